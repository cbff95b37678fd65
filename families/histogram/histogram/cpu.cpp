// Vectors find the bins, and scalar increments count them: about one a cycle, which is what bounds the time.
#include <accy/cpu.hpp>
#include <accy/simd.hpp>

#include "bin_rule.hpp"
#include "sizes.hpp"

namespace accy::histogram {

constexpr simd::Tag<i32> kWhole;
constexpr u32 kLanes = simd::kLanes<i32>;

using Whole = simd::Vec<i32>;

struct Job {
  u32* dst;  // unsigned, so that counts wrap
  u32 bins;
  u32 count;
};

template <typename T, bool Inclusive>
struct Values {
  // Calls use(rule) with the fastest rule for counting them.
  template <typename Use>
  ACCY_INLINE void with_rule(Use use) const {
    using Rule = Rules<T, Inclusive>;
    if (Rule::is_wide(axis)) {
      use(typename Rule::Wide(axis));
    } else {
      use(typename Rule::Any(axis));
    }
  }

  const T* data;
  Axis<Real<T>> axis;
};

// A dropped value gets `bins`. The compiler vectorizes this loop, given -fno-trapping-math, unless it unrolls it first.
template <typename T, typename Rule>
ACCY_INLINE void find_bins(i32* __restrict found, const T* values, u64 count, Rule bin_of, u32 bins) {
#pragma GCC unroll 1
  for (u64 i = 0; i < count; ++i) found[i] = static_cast<i32>(smaller(bin_of(values[i]), bins));
}

// Counts those of values [begin, job.count) that fall in bins [first_bin, first_bin + own_bins) straight into dst.
void count_directly(const Job& job, const auto& values, u32 begin, u32 first_bin, u32 own_bins) {
  constexpr u32 kBatch = 512;
  alignas(simd::kCacheLine) i32 bins[kBatch];
  for (; begin < job.count; begin += kBatch) {
    const u32 size = smaller(kBatch, job.count - begin);
    values.with_rule([&](auto bin_of) { find_bins(bins, values.data + begin, size, bin_of, job.bins); });
    u32 kept = 0;
    for (u32 i = 0; i < size; ++i) {
      const i32 bin = bins[i];
      bins[kept] = bin;
      kept += bin - first_bin < own_bins;
    }
    for (u32 i = 0; i < kept; ++i) ++job.dst[bins[i]];
  }
}

// A thread's private counters. Each counts a symbol: a value's bin or, when Paired, the bins of two values at once.
// Byte counters keep millions of bins in cache, and carry into dst when they wrap.
template <typename Counter, bool Paired>
class Tally {
 public:
  static constexpr u32 kGroup = 16;  // symbols that are counted together
  static constexpr u32 kGroupValues = Paired ? 2 * kGroup : kGroup;

  // The counters of one copy: the symbols, and a spare one for each of a group. An odd number of cache lines, so that
  // the copies of a counter fall in different sets.
  static u64 copy_size(u32 bins) {
    constexpr u64 kLine = simd::kCacheLine / sizeof(Counter);
    return (ceil_div(symbols(bins) + kGroup, kLine) | 1) * kLine;
  }

  static u64 bytes(u32 bins, u32 count) { return sizeof(Counter) * copies(bins, count) * copy_size(bins); }

  Tally(const Job& job, u8* memory)
      : job_(job),
        counters_(reinterpret_cast<Counter*>(memory)),
        copy_size_(copy_size(job.bins)),
        copies_(copies(job.bins, job.count)) {}

  void clear() const { __builtin_memset(counters_, 0, sizeof(Counter) * copies_ * copy_size_); }

  // The increments trail the vector work by some groups, so that the two overlap.
  template <typename T, typename Rule>
  void count(const T* data, u64 groups, Rule bin_of) const {
    constexpr u32 kLag = 8;
    alignas(simd::kCacheLine) i32 slots[2 * kLag][kGroup];
    const u32 bins = job_.bins;
    const Whole radix = hn::Set(kWhole, static_cast<i32>(bins + 1));
    const u32 first_spare = symbols(bins);
    Whole spares[kGroup / kLanes];
    Whole copy_starts[kGroup / kLanes];
    for (u32 v = 0; v < kGroup / kLanes; ++v) {
      const Whole lane = hn::Iota(kWhole, v * kLanes);
      spares[v] = lane + hn::Set(kWhole, first_spare);
      copy_starts[v] = (lane & hn::Set(kWhole, copies_ - 1)) * hn::Set(kWhole, copy_size_);
    }
    Counter* const counters = counters_;

    // Increments of one counter wait for each other. So a symbol that keeps recurring is counted in a register, and its
    // increments go to the spare counters. Even and odd groups each have their own, as choosing it takes longer than
    // counting a group.
    u32 hot = 0;
    u32 next_hot = 0;
    const auto find_slots = [&](u64 group) {
      const T* values = data + group * kGroupValues;
      for (u32 i = 0; i < kGroupValues; i += simd::kCacheLine / sizeof(T))
        __builtin_prefetch(values + i + kPrefetchBytes / sizeof(T));
      alignas(simd::kCacheLine) i32 found[kGroupValues];
      find_bins(found, values, kGroupValues, bin_of, bins);
      const Whole hot_symbol = hn::Set(kWhole, hot);
      u32 matches = 0;
      u32 candidate = 0;
      for (u32 v = 0; v < kGroup / kLanes; ++v) {
        Whole symbol = hn::Load(kWhole, found + v * kLanes);
        if constexpr (Paired) symbol = symbol * radix + hn::Load(kWhole, found + kGroup + v * kLanes);
        if constexpr (kLanes > 1) {  // with one lane this costs more than the waits
          const auto is_hot = symbol == hot_symbol;
          matches += hn::CountTrue(kWhole, is_hot);
          candidate = hn::GetLane(symbol);
          symbol = hn::IfThenElse(is_hot, spares[v], symbol);
        }
        hn::Store(symbol + copy_starts[v], kWhole, slots[group % (2 * kLag)] + v * kLanes);
      }
      add(counters, hot, matches);
      const u32 chosen = hot ^ ((hot ^ candidate) & -static_cast<u32>(matches < 2));  // a branch would be unpredictable
      hot = next_hot;
      next_hot = chosen;
    };
    const auto increment = [&](u64 group) {
#pragma GCC unroll 8
      for (u32 i = 0; i < kGroup; i += 2) {
        u64 two_slots;
        __builtin_memcpy(&two_slots, slots[group % (2 * kLag)] + i, sizeof two_slots);
        add(counters, static_cast<u32>(two_slots), 1);
        add(counters, two_slots >> 32, 1);
      }
    };

    const u64 lag = smaller<u64>(kLag, groups);
    for (u64 group = 0; group < lag; ++group) find_slots(group);
    for (u64 group = lag; group < groups; ++group) {
      find_slots(group);
      if constexpr (sizeof(Counter) == 1) {
        for (const u32 slot : slots[(group - 1) % (2 * kLag)]) __builtin_prefetch(counters + slot);
      }
      increment(group - kLag);
    }
    for (u64 group = groups - lag; group < groups; ++group) increment(group);
  }

  // Adds the counts of bins [begin, end) to dst.
  void add_to_dst(u64 begin, u64 end) const {
    u32* __restrict const dst = job_.dst;
    const u64 radix = job_.bins + 1;
    for (u64 copy = 0; copy < copies_; ++copy) {
      const Counter* const counters = counters_ + copy * copy_size_;
      for (u64 row = 0; row < (Paired ? radix : 1); ++row) {
        for (u64 bin = begin; bin < end; ++bin) dst[bin] += counters[row * radix + bin];
      }
      if constexpr (Paired) {
        for (u64 bin = begin; bin < end; ++bin) {
          for (u64 column = 0; column < radix; ++column) dst[bin] += counters[bin * radix + column];
        }
      }
    }
  }

 private:
  // Copies shorten the waits of the symbols that are frequent but not the hottest, as long as they stay in L2.
  static constexpr u32 kMaxCopies = sizeof(Counter) == 1 ? 1 : 4;
  static constexpr u32 kCopyBytes = 256 << 10;
  static constexpr u32 kPrefetchBytes = 4096;

  static u64 symbols(u64 bins) { return Paired ? (bins + 1) * (bins + 1) : bins + 1; }

  // A short input does not repay clearing and adding up many copies.
  static u32 copies(u32 bins, u32 count) {
    const u64 room = smaller(count, kCopyBytes) / sizeof(Counter);
    u32 copies = 1;
    while (copies < kMaxCopies && u64{2} * copies * copy_size(bins) <= room) copies *= 2;
    return copies;
  }

  ACCY_INLINE void add(Counter* counters, u64 slot, Counter amount) const {
    counters[slot] += amount;
    if (sizeof(Counter) == 1 && __builtin_expect(counters[slot] < amount, false)) carry(slot);
  }

  [[gnu::noinline]] void carry(u64 slot) const {
    if (slot < job_.bins) __atomic_fetch_add(job_.dst + slot, 256, __ATOMIC_RELAXED);
  }

  const Job& job_;
  Counter* counters_;
  u32 copy_size_;
  u32 copies_;
};

constexpr u64 kBinsPerTask = 1 << 17;
constexpr u32 kValuesPerTask = 1 << 15;

// Each of `tallies` threads counts into a table of its own. With fewer values than bins none does.
struct Workspace {
  Workspace(cpu::Arena& arena, u32 bins, u32 count)
      : tallies(count < bins ? 0 : clamped(count / larger(kValuesPerTask, bins / 2), 1u, arena.threads())) {
    if (tallies == 0) return;
    constexpr u64 kGap = 512;  // keeps one core's prefetches out of the next one's table
    with_best_table(bins, count, [&]<typename Table>() { pitch = Table::bytes(bins, count) + kGap; });
    tables = arena.take<u8>(tallies * pitch);
  }

  // Calls use<Table>() with the fastest kind of table that stays in the cache.
  template <typename Use>
  void with_best_table(u32 bins, u32 count, Use use) const {
    constexpr u32 kMostPairs = 1 << 17;
    constexpr u32 kMostWords = 1 << 21;
    using Pairs = Tally<u32, true>;
    if (Pairs::copy_size(bins) <= smaller(kMostPairs, count / tallies / 4)) return use.template operator()<Pairs>();
    if (bins <= kMostWords) return use.template operator()<Tally<u32, false>>();
    use.template operator()<Tally<u8, false>>();
  }

  u32 tallies;
  u64 pitch = 0;
  u8* tables = nullptr;
};

template <typename Table>
void count_in_tallies(const cpu::Context& context, const Job& job, const auto& values, const Workspace& workspace) {
  const u32 tallies = workspace.tallies;
  const auto table = [&](u64 index) { return Table(job, workspace.tables + index * workspace.pitch); };
  const u64 groups = job.count / Table::kGroupValues;
  const u64 piece = clamped<u64>(groups / tallies / 8, 256, 4096);
  u64 next_group = 0;
  context.parallel_for(tallies, [&](u64 index, u32) {
    const Table own = table(index);
    own.clear();
    for (u64 group; (group = __atomic_fetch_add(&next_group, piece, __ATOMIC_RELAXED)) < groups;) {
      const auto* const first = values.data + group * Table::kGroupValues;
      values.with_rule([&](auto bin_of) { own.count(first, smaller(piece, groups - group), bin_of); });
    }
  });
  context.parallel_ranges(job.bins, kBinsPerTask, [&](u64 begin, u64 end, u32) {
    for (u64 index = 0; index < tallies; ++index) table(index).add_to_dst(begin, end);
  });
  count_directly(job, values, groups * Table::kGroupValues, 0, job.bins);
}

void count_values(const cpu::Context& context, const Job& job, const auto& values, const Workspace& workspace) {
  if (workspace.tallies == 0) {
    const u64 slices = clamped(job.count / kValuesPerTask, 1u, context.threads());
    context.parallel_ranges(job.bins, ceil_div<u64>(job.bins, slices),
                            [&](u64 begin, u64 end, u32) { count_directly(job, values, 0, begin, end - begin); });
  } else {
    workspace.with_best_table(job.bins, job.count,
                              [&]<typename Table>() { count_in_tallies<Table>(context, job, values, workspace); });
  }
}

// Adds the number of each value to `totals`. Bytes are their own slots, so they need no vectors. With eight tables,
// equal values do not wait for each other.
inline void count_bytes(const cpu::Context& context, u32* totals, const u8* data, u32 count) {
  const u32 tasks = clamped(count / kValuesPerTask, 1u, 4 * context.threads());
  context.parallel_ranges(count, ceil_div(count, tasks) + 1, [=](u64 at, u64 end, u32) {
    constexpr u32 kTables = sizeof(u64);
    u32 tables[kTables][kByteValues + simd::kCacheLine / sizeof(u32)] = {};  // a value's counters lie in different sets
    for (; at + kTables <= end; at += kTables) {
      u64 bytes;
      __builtin_memcpy(&bytes, data + at, sizeof bytes);
      for (u32 i = 0; i < kTables; ++i) ++tables[i][bytes >> 8 * i & 0xff];
    }
    for (; at < end; ++at) ++tables[0][data[at]];
    for (u32 i = 1; i < kTables; ++i) {
      for (u32 value = 0; value < kByteValues; ++value) tables[0][value] += tables[i][value];
    }
    for (u32 value = 0; value < kByteValues; ++value) {
      if (tasks == 1) {
        totals[value] += tables[0][value];
      } else {
        __atomic_fetch_add(totals + value, tables[0][value], __ATOMIC_RELAXED);
      }
    }
  });
}

template <typename T, bool Inclusive>
void histogram(const cpu::Context& context, i32* dst, const T* data, u32 bins, u32 count, Real<T> lo, Real<T> width,
               bool accumulate, const Workspace& workspace) {
  const Job job{reinterpret_cast<u32*>(dst), bins, count};
  const Values<T, Inclusive> values{data, {bins, lo, width}};
  if (!accumulate) {
    context.parallel_ranges(bins, kBinsPerTask, [&](u64 begin, u64 end, u32) {
      __builtin_memset(dst + begin, 0, (end - begin) * sizeof(i32));
    });
  }
  if constexpr (same_type<T, u8>) {
    u32 totals[kByteValues] = {};
    count_bytes(context, totals, data, count);
    for (u32 value = 0; value < kByteValues; ++value) {
      if (const u32 bin = Rules<T, Inclusive>::bin_of(values.axis, value); bin < bins) job.dst[bin] += totals[value];
    }
  } else {
    count_values(context, job, values, workspace);
  }
}

}  // namespace accy::histogram
