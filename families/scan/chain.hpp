// One pass over an array on all cores, for jobs where each chunk needs the sum over the chunks before it.
#pragma once

#include <sched.h>

#include <accy/cpu.hpp>
#include <accy/simd.hpp>

namespace accy::scan {

// A chunk's results wait in a buffer on the stack until its carry is known.
inline constexpr u32 kChunk = 8192;

template <typename T>
struct Chunk {
  // Each of the two phases asks for half of the worker's next chunk as it goes, so that reads never pause. Call these
  // once per vector, with the position in the chunk.
  ACCY_INLINE void prefetch_first_half(size_t at) const { prefetch(at, 0); }
  ACCY_INLINE void prefetch_second_half(size_t at) const { prefetch(at, kChunk / 2); }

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
  // Returns the sum over the earlier chunks.
  S add(u64 chunk, S total) {
    for (u32 polls = 0; __atomic_load_n(&turn_, __ATOMIC_ACQUIRE) != chunk; ++polls) {
      if (polls < kPollsBeforeYield) {
        hwy::Pause();
      } else {
        sched_yield();
      }
    }
    const S before = sum_;
    sum_ += total;
    __atomic_store_n(&turn_, chunk + 1, __ATOMIC_RELEASE);
    return before;
  }

  S sum() const { return sum_; }

 private:
  static constexpr u32 kPollsBeforeYield = 256;

  u64 turn_ = 0;
  S sum_{};
};

// For each chunk calls total = prepare(chunk, buffer), then finish(chunk, buffer, sum of earlier totals, total).
// Returns the sum of all totals. The buffer has a cache line to spare on either side.
template <typename S, typename Buffered, typename T, typename Prepare, typename Finish>
S for_each_chunk(const cpu::Context& context, const T* data, u64 extent, Prepare prepare, Finish finish) {
  constexpr u64 kChunksPerWorker = 16;
  constexpr size_t kSpare = simd::kCacheLine / sizeof(Buffered);
  const u64 chunks = ceil_div<u64>(extent, kChunk);
  const u64 workers = clamped<u64>(chunks / kChunksPerWorker, 1, context.threads());
  Chain<S> chain;
  alignas(simd::kCacheLine) u64 tickets = 0;
  context.parallel_for(workers, [&](u64, u32) {
    // By ticket, so that a chunk waits only for workers that have started.
    const auto take = [&] { return workers == 1 ? tickets++ : __atomic_fetch_add(&tickets, 1, __ATOMIC_RELAXED); };
    alignas(simd::kCacheLine) Buffered buffer[kSpare + kChunk + kSpare];
    for (u64 index = take(), next; index < chunks; index = next) {
      next = take();
      const u64 begin = index * kChunk;
      const Chunk<T> chunk{begin, smaller<size_t>(extent - begin, kChunk), data + begin,
                           data + (next + 1 < chunks ? next : index) * kChunk};
      const S total = prepare(chunk, buffer + kSpare);
      finish(chunk, buffer + kSpare, chain.add(index, total), total);
    }
    hwy::FlushStream();
  });
  return chain.sum();
}

}  // namespace accy::scan
