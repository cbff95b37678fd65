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

// Chunks add their totals in turn, so the sum associates alike for any number of threads.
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

  // In the chunk's turn, succeeds for one caller, and gives it the sum over the earlier chunks.
  bool try_add(u64 chunk, S total, S& before) {
    u64 open = 2 * chunk;
    if (!__atomic_compare_exchange_n(&state_, &open, open + 1, false, __ATOMIC_ACQUIRE, __ATOMIC_RELAXED)) return false;
    before = sum_;
    sum_ += total;
    __atomic_store_n(&state_, open + 2, __ATOMIC_RELEASE);
    return true;
  }

  S sum() const { return sum_; }

 private:
  u64 current() const { return __atomic_load_n(&state_, __ATOMIC_RELAXED) / 2; }

  u64 state_ = 0;  // twice the turn, plus one while its total is being added
  S sum_{};
};

inline u64 workers_for(const cpu::Context& context, u64 extent) {
  constexpr u64 kElementsPerWorker = 196608;
  return clamped<u64>(extent / kElementsPerWorker, 1, context.threads());
}

// For each chunk calls total = prepare(chunk, buffer), then finish(chunk, buffer, sum of earlier totals, total).
// Returns the sum of all totals. The buffer has room for a vector's elements on either side.
//
// A thread that the system suspends would hold up all others, so they take over its chunk. `prepare` may thus run
// again, even during the chunk's one `finish`, and must write only to the buffer.
template <typename S, typename Buffered, typename T, typename Prepare, typename Finish>
S for_each_chunk(const cpu::Context& context, const T* data, u64 extent, Prepare prepare, Finish finish) {
  constexpr size_t kSpare = simd::kCacheLine / sizeof(T);
  constexpr size_t kSize = kChunk<Buffered>;
  const u64 chunks = ceil_div<u64>(extent, kSize);
  Chain<S> chain;
  alignas(simd::kCacheLine) u64 tickets = 0;
  context.parallel_for(workers_for(context, extent), [&](u64, u32) {
    const auto take = [&] { return __atomic_fetch_add(&tickets, 1, __ATOMIC_RELAXED); };
    alignas(simd::kCacheLine) Buffered buffer[kSpare + kSize + kSpare];
    u64 mine = take(), next = take();
    for (u64 index = mine; mine < chunks;) {
      const u64 begin = index * kSize;
      const Chunk<T> chunk{begin, smaller<size_t>(extent - begin, kSize), data + begin,
                           data + (next + 1 < chunks ? next : index) * kSize};
      const S total = prepare(chunk, buffer + kSpare);
      if (const u64 turn = chain.await(index); turn < index) {
        index = turn;
        continue;
      }
      if (S before; chain.try_add(index, total, before)) finish(chunk, buffer + kSpare, before, total);
      if (index == mine) {
        mine = next;
        next = take();
      }
      index = mine;
    }
    hwy::FlushStream();
  });
  return chain.sum();
}

}  // namespace accy::scan
