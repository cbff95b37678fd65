// One pass over an array on all cores, for jobs where each chunk needs the sum over the chunks before it.
#pragma once

#include <accy/cpu.hpp>
#include <accy/simd.hpp>

namespace accy::scan {

// A chunk's results wait in a buffer on the stack until its carry is known.
template <typename Buffered>
inline constexpr u32 kChunk = (32 << 10) / sizeof(Buffered);

template <typename T>
struct Chunk {
  // Each of the two phases asks for half of the worker's next chunk as it goes, so that reads never pause. Call these
  // once per vector, with the position in the chunk.
  ACCY_INLINE void prefetch_first_half(size_t at) const { prefetch(at, 0); }
  ACCY_INLINE void prefetch_second_half(size_t at) const { prefetch(at, size / 2); }

  ACCY_INLINE void prefetch(size_t at, size_t from) const {
    if (at % (2 * simd::kCacheLine / sizeof(T)) < simd::kLanes<T>) __builtin_prefetch(next + from + at / 2, 0, 2);
  }

  u64 begin;
  size_t size;
  const T* data;
  const T* next;
};

// More would gain nothing: passing the turn around them all takes longer than a chunk does.
inline constexpr u32 kMaxWorkers = 32;

// Chunks add their totals in turn, so the sum associates alike for any number of threads.
//
// A thread that the system suspends would hold up all others. So one of them at a time may help: it reads the chunk,
// adds its total, and leaves the owner a note of the sum before it.
template <typename S>
class alignas(simd::kCacheLine) Chain {
 public:
  // Waits for the chunk's turn, or until the chain has stalled. Returns the chunk whose turn it is.
  u64 await(u64 chunk) const {
    constexpr u32 kPatience = 2048;
    u64 turn = current();
    for (u32 polls = 0; turn < chunk && polls < kPatience; ++polls) {
      hwy::Pause();
      const u64 now = current();
      if (now != turn) polls = 0;
      turn = now;
    }
    return turn;
  }

  // For the chunk's owner, once its turn has come. Returns the sum over the earlier chunks. From then on no helper
  // reads the chunk, so it may be overwritten.
  S add(u64 chunk, S total) {
    S before{};
    const bool was_first = try_add(chunk, total, before);
    while (__atomic_load_n(&helped_, __ATOMIC_SEQ_CST) == chunk) hwy::Pause();
    if (was_first) return before;
    Note& note = find_note(chunk);
    before = note.before;
    __atomic_store_n(&note.chunk, kNone, __ATOMIC_RELEASE);
    return before;
  }

  // Adds find_total() for another thread's chunk, unless its turn has passed or some thread is already helping.
  template <typename FindTotal>
  void help(u64 chunk, FindTotal find_total) {
    u64 none = kNone;
    if (!__atomic_compare_exchange_n(&helped_, &none, chunk, false, __ATOMIC_SEQ_CST, __ATOMIC_RELAXED)) return;
    // Either this sees that the owner has added the total, or the owner sees `helped_`.
    if (S before; __atomic_load_n(&state_, __ATOMIC_SEQ_CST) == 2 * chunk && try_add(chunk, find_total(), before)) {
      Note& note = find_note(kNone);
      note.before = before;
      __atomic_store_n(&note.chunk, chunk, __ATOMIC_RELAXED);
    }
    __atomic_store_n(&helped_, kNone, __ATOMIC_SEQ_CST);
  }

  S sum() const { return sum_; }

 private:
  static constexpr u64 kNone = ~u64{0};

  struct Note {
    u64 chunk = kNone;
    S before;
  };

  u64 current() const { return __atomic_load_n(&state_, __ATOMIC_RELAXED) / 2; }

  // In the chunk's turn, succeeds for one caller, and gives it the sum over the earlier chunks.
  bool try_add(u64 chunk, S total, S& before) {
    u64 open = 2 * chunk;
    if (!__atomic_compare_exchange_n(&state_, &open, open + 1, false, __ATOMIC_SEQ_CST, __ATOMIC_SEQ_CST)) return false;
    before = sum_;
    sum_ += total;
    __atomic_store_n(&state_, open + 2, __ATOMIC_RELEASE);
    return true;
  }

  Note& find_note(u64 chunk) {
    Note* note = notes_;
    while (__atomic_load_n(&note->chunk, __ATOMIC_ACQUIRE) != chunk) ++note;
    return *note;
  }

  u64 state_ = 0;  // twice the turn, plus one while its total is being added
  S sum_{};
  alignas(simd::kCacheLine) u64 helped_ = kNone;
  Note notes_[2 * kMaxWorkers];  // A worker owns two chunks at a time, so these never run out.
};

// `least` elements repay a worker's start.
inline u64 workers_for(const cpu::Context& context, u64 extent, u64 least) {
  return clamped<u64>(extent / least, 1, smaller(context.threads(), kMaxWorkers));
}

// For each chunk calls total = prepare(chunk, buffer), then finish(chunk, buffer, sum of earlier totals, total).
// Returns the sum of all totals. The buffer has room for a vector's elements on either side.
//
// `prepare` may run several times for a chunk, and must write only to the buffer. `finish` runs once, after all of
// them, and may overwrite the chunk.
template <typename S, typename Buffered, typename T, typename Prepare, typename Finish>
S for_each_chunk(const cpu::Context& context, const T* data, u64 extent, Prepare prepare, Finish finish) {
  constexpr size_t kSpare = simd::kCacheLine / sizeof(T);
  constexpr size_t kSize = kChunk<Buffered>;
  const u64 chunks = ceil_div<u64>(extent, kSize);
  Chain<S> chain;
  alignas(simd::kCacheLine) u64 tickets = 0;
  context.parallel_for(workers_for(context, extent, 8 * kSize), [&](u64, u32) {
    const auto take = [&] { return __atomic_fetch_add(&tickets, 1, __ATOMIC_RELAXED); };
    alignas(simd::kCacheLine) Buffered buffer[kSpare + kSize + kSpare];
    for (u64 mine = take(), next = take(); mine < chunks;) {
      const auto chunk_at = [&](u64 index) {
        const u64 begin = index * kSize;
        return Chunk<T>{begin, smaller<size_t>(extent - begin, kSize), data + begin,
                        data + (next + 1 < chunks ? next : index) * kSize};
      };
      u64 buffered = mine;
      const auto fill_buffer = [&](u64 index) {
        buffered = index;
        return prepare(chunk_at(index), buffer + kSpare);
      };
      const S total = fill_buffer(mine);
      for (u64 turn; (turn = chain.await(mine)) < mine;) chain.help(turn, [&] { return fill_buffer(turn); });
      const S before = chain.add(mine, total);
      if (buffered != mine) fill_buffer(mine);
      const Chunk<T> chunk = chunk_at(mine);
      // An atomic operation waits until earlier streaming stores reach memory, so none closely follows `finish`.
      mine = next;
      next = take();
      finish(chunk, buffer + kSpare, before, total);
    }
    hwy::FlushStream();
  });
  return chain.sum();
}

}  // namespace accy::scan
