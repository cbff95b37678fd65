// The stable sort of unsigned keys and their values on the CPU. All cores split the pairs by their leading digit; then
// each sorts whole buckets in its cache. A bucket too large for that is split again.
#pragma once

#include <accy/cpu.hpp>

#include "cached_sort.hpp"

namespace accy::sort {

// Up to this many pairs, the calling thread sorts them without a split.
inline constexpr size_t kSmallSort = 16384;
inline constexpr size_t kBytesPerWorker = 1 << 20;
inline constexpr u32 kMaxSplitWidth = 12;
inline constexpr u32 kMaxDigits = 1 << kMaxSplitWidth;

// What one split makes of its pairs.
struct Buckets {
  size_t size(size_t bucket) const { return starts[bucket + 1] - starts[bucket]; }

  u32 count;
  u32 starts[kMaxDigits + 1];
  u16 of_digit[kMaxDigits];
};

// It serves a sort of up to `count` pairs.
template <typename Word, typename V>
struct SorterWorkspace {
  // A split has more than kSmallSort pairs, so it leaves a bucket that is split again at least 9 bits fewer. A
  // logarithmic one, which only the first can be, may leave more.
  static constexpr u32 kMaxDepth = 1 + ceil_div(kKeyBits<Word>, 9u);

  SorterWorkspace(cpu::Arena& arena, size_t count)
      : splits(arena.take<Buckets>(count > kSmallSort ? kMaxDepth : 0)),
        areas(arena.take<u8>(count > kSmallSort ? arena.threads() * kBytesPerWorker : 0)),
        pairs(arena.take<Pair<Word, V>>(count + smaller(count, kSmallSort))) {}

  Buckets* splits;       // by depth
  u8* areas;             // one for each worker
  Pair<Word, V>* pairs;  // a small sort needs room for them twice
};

template <typename Word, typename V>
class Sorter {
 public:
  using P = Pair<Word, V>;

  Sorter(const cpu::Context& context, const SorterWorkspace<Word, V>& workspace, size_t count)
      : context_(context),
        workspace_(workspace),
        bucket_limit_(clamped<size_t>(count / (2 * context.threads()), kSmallSort, kBytesPerWorker / sizeof(P))) {}

  // `input` may be `output`. `pairs` is room for `count`.
  void sort(Output<Word, V> output, Input<Word, V> input, P* pairs, size_t count, Range<Word> range,
            u32 depth = 0) const {
    const Slices slices{count, clamped<size_t>(count / (kSmallSort / 2), 1, context_.threads())};
    range = narrow(input, slices, range);
    const u32 width = smaller(range.bits, smaller(bit_width(count) - 6, kMaxSplitWidth));
    const bool is_last_digit = width == range.bits;
    const u32 target = clamped<size_t>(count / 1024, 4096, bucket_limit_ / 2);
    Buckets& buckets = workspace_.splits[depth];
    const Digit leading(range, range.bits - width, width);
    if (depth == 0 && !is_last_digit && crowds_near_zero(input.keys, count, leading)) {
      split(pairs, buckets, input, slices, LogarithmicDigit(range, width), target);
    } else {
      split(pairs, buckets, input, slices, leading, is_last_digit ? 1 : target);
    }
    if (is_last_digit) return write(output, pairs, count);

    const u32 grain = ceil_div(buckets.count, 32 * context_.threads());
    context_.parallel_ranges(buckets.count, grain, [&](u64 bucket, u64 end, u32 worker) {
      for (; bucket < end; ++bucket) {
        const size_t begin = buckets.starts[bucket], size = buckets.size(bucket);
        if (size <= bucket_limit_)
          (output + begin).write(cached_sort(pairs + begin, spare_pairs(worker), size, range), size);
      }
      hwy::FlushStream();
    });
    for (u32 bucket = 0; bucket < buckets.count; ++bucket) {
      const size_t begin = buckets.starts[bucket], size = buckets.size(bucket);
      if (size <= bucket_limit_) continue;
      const auto part = output + begin;
      write(part, pairs + begin, size);
      sort(part, {part.keys, part.values}, pairs + begin, size, range, depth + 1);
    }
  }

 private:
  // Equal parts of the input, one per task.
  struct Slices {
    size_t begin(size_t slice) const { return elements * slice / count; }

    size_t elements;
    size_t count;
  };

  // What a slice keeps in a worker's area during a split.
  struct Tally {
    Span<Word> span;
    u32 digit_counts[kMaxDigits];
    u32 bucket_next[kMaxDigits];
  };
  static_assert(sizeof(Tally) <= kBytesPerWorker);

  u8* area(size_t worker) const { return workspace_.areas + worker * kBytesPerWorker; }
  P* spare_pairs(size_t worker) const { return reinterpret_cast<P*>(area(worker)); }
  Tally& tally(size_t slice) const { return *reinterpret_cast<Tally*>(area(slice)); }

  template <typename Body>
  void for_each(Slices slices, Body body) const {
    context_.parallel_for(slices.count,
                          [&](u64 slice, u32) { body(tally(slice), slices.begin(slice), slices.begin(slice + 1)); });
  }

  Range<Word> narrow(Input<Word, V> input, Slices slices, Range<Word> range) const {
    for_each(slices, [=](Tally& mine, size_t begin, size_t end) {
      mine.span = span_of(input.keys + begin, end - begin, range);
    });
    Span<Word> all = tally(0).span;
    for (size_t slice = 1; slice < slices.count; ++slice) {
      all = {smaller(all.least, tally(slice).span.least), larger(all.greatest, tally(slice).span.greatest)};
    }
    return range.narrowed(all);
  }

  // Whether a quarter of some evenly spaced keys have the least digit.
  static bool crowds_near_zero(const Word* keys, size_t count, Digit<Word> digit) {
    constexpr size_t kSamples = 64;
    size_t least = 0;
    for (size_t i = 0; i < kSamples; ++i) least += digit(keys[i * (count / kSamples)]) == 0;
    return least >= kSamples / 4;
  }

  // Neighbouring digits share a bucket of up to `target` pairs, so that skewed keys give even buckets too. A larger
  // bucket has a single digit.
  void plan(Buckets& buckets, Slices slices, u32 digits, u32 target) const {
    u32 position = 0;
    buckets.count = 0;
    const auto close_bucket = [&](u32 first_digit, u32 end_digit) {
      buckets.starts[buckets.count] = position;
      for (size_t slice = 0; slice < slices.count; ++slice) {
        tally(slice).bucket_next[buckets.count] = position;
        for (u32 digit = first_digit; digit < end_digit; ++digit) position += tally(slice).digit_counts[digit];
      }
      buckets.starts[++buckets.count] = position;
    };
    u32 first_digit = 0;
    for (u32 digit = 0, size = 0; digit < digits; ++digit) {
      u32 count = 0;
      for (size_t slice = 0; slice < slices.count; ++slice) count += tally(slice).digit_counts[digit];
      if (size > 0 && size + count > target) {
        close_bucket(first_digit, digit);
        first_digit = digit;
        size = 0;
      }
      size += count;
      buckets.of_digit[digit] = static_cast<u16>(buckets.count);
    }
    close_bucket(first_digit, digits);
  }

  void split(P* pairs, Buckets& buckets, Input<Word, V> input, Slices slices, auto digit, u32 target) const {
    for_each(slices, [=](Tally& mine, size_t begin, size_t end) {
      __builtin_memset(mine.digit_counts, 0, digit.buckets() * sizeof(u32));
      count_digits(mine.digit_counts, input.keys + begin, end - begin, digit);
    });
    plan(buckets, slices, digit.buckets(), target);
    for_each(slices, [&](Tally& mine, size_t begin, size_t end) {
      scatter(pairs, input, begin, end, digit, buckets.of_digit, mine.bucket_next);
    });
  }

  static void scatter(P* pairs, Input<Word, V> input, size_t begin, size_t end, auto digit, const u16* bucket_of,
                      u32* next) {
#pragma GCC unroll 4
    for (size_t i = begin; i < end; ++i) {
      const P pair = input[i];
      P* slot = pairs + next[bucket_of[digit(key_of(pair))]]++;
      *slot = pair;
      // There are more streams than the hardware follows.
      __builtin_prefetch(slot + simd::kCacheLine / sizeof(P), 1);  // NOLINT(bugprone-sizeof-expression)
    }
  }

  void write(Output<Word, V> output, const P* pairs, size_t count) const {
    context_.parallel_ranges(count, kSmallSort, [=](u64 begin, u64 end, u32) {
      (output + begin).write(pairs + begin, end - begin);
      hwy::FlushStream();
    });
  }

  const cpu::Context& context_;
  SorterWorkspace<Word, V> workspace_;
  size_t bucket_limit_;
};

// Keys from a range about as wide as their number need one counting sort, straight into the output. That beats the
// split while one core's cache holds it all. `next` is the room for the pairs. Returns whether it applied.
template <typename Word, typename V>
bool sort_dense_keys(Output<Word, V> output, Input<Word, V> input, size_t count, Range<Word> range, u32 threads,
                     u32* next) {
  if (input.keys == output.keys) return false;
  if (count <= kInsertionReach || count > larger(kSmallSort, (size_t{1} << 19) / threads)) return false;
  const size_t most_counters = count * smaller<size_t>(sizeof(Pair<Word, V>) / sizeof(u32), 2);
  const auto is_dense = [&](Range<Word> narrow) { return narrow.bits < bit_width(most_counters); };
  if (!is_dense(range.narrowed(span_of(input.keys, kInsertionReach, range)))) return false;
  range = range.narrowed(span_of(input.keys, count, range));
  if (!is_dense(range)) return false;

  const Digit digit(range, 0, range.bits);
  find_starts(next, input.keys, count, digit);
#pragma GCC unroll 4
  for (size_t i = 0; i < count; ++i) {
    const Word key = input.keys[i];
    const V value = input.value(i);
    const u32 at = next[digit(key)]++;
    output.keys[at] = key;
    if constexpr (has_values<V>) output.values[at] = value;
  }
  return true;
}

// The input's keys may be the output's.
template <typename Word, typename V>
void sort_words(const cpu::Context& context, Output<Word, V> output, Input<Word, V> input, size_t count,
                Range<Word> range, const SorterWorkspace<Word, V>& workspace) {
  Pair<Word, V>* const pairs = workspace.pairs;
  if (sort_dense_keys(output, input, count, range, context.threads(), reinterpret_cast<u32*>(pairs))) return;
  if (count <= kSmallSort) {
    for (size_t i = 0; i < count; ++i) pairs[i] = input[i];
    output.write(cached_sort(pairs, pairs + count, count, range), count);
  } else {
    Sorter<Word, V>(context, workspace, count).sort(output, input, pairs, count, range);
  }
}

}  // namespace accy::sort
