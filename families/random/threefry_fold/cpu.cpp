#include <accy/cpu.hpp>

#include "../simd_lanes.hpp"

namespace accy::random {

// A lane for each of `size` outputs from `first` on.
template <typename T, u32 Rounds>
void fold_outputs(T* dst, u32 first, u32 size, u32 samples, Threefry<SimdLanes, Rounds> cipher) {
  const SimdLanes::Word indices = SimdLanes::count_from(first);
  auto totals = draw<T, SimdLanes>(SimdLanes::splat(0u));
  for (u32 sample = 0; sample < samples; ++sample) {
    totals = fold<T, SimdLanes>(totals, cipher(indices, SimdLanes::splat(sample)));
  }
  decltype(draw<T, OneLane>(0)) results[kBatch];
  totals.store(results);
  if (size == kBatch) {
    __builtin_memcpy(dst + first, results, sizeof results);
  } else {
    __builtin_memcpy(dst + first, results, size * sizeof(T));
  }
}

// A lane for each sample of one output. Only the fold itself is serial.
template <typename T, u32 Rounds>
T fold_one_output(u32 index, u32 samples, Threefry<SimdLanes, Rounds> cipher) {
  auto total = draw<T, OneLane>(0);
  for (u32 sample = 0; sample < samples; sample += kBatch) {
    const auto blocks = cipher(SimdLanes::splat(index), SimdLanes::count_from(sample));
    u32 firsts[kBatch];
    u32 seconds[kBatch];
    blocks.first.store(firsts);
    blocks.second.store(seconds);
    for (u32 i = 0; i < smaller(kBatch, samples - sample); ++i)
      total = fold<T, OneLane>(total, {firsts[i], seconds[i]});
  }
  return static_cast<T>(total);
}

template <typename T, u32 Rounds>
void threefry_fold(const cpu::Context& context, T* dst, u32 count, u32 samples, u32 seed_lo, u32 seed_hi) {
  constexpr u64 kBlocksPerTask = 1 << 15;
  const Threefry<SimdLanes, Rounds> cipher(seed_lo, seed_hi);
  const u64 outputs_per_task = ceil_div<u64>(kBlocksPerTask, samples);
  // Few outputs would leave most lanes or threads idle.
  if (samples >= kBatch && count < u64{kBatch / 4} * context.threads()) {
    context.parallel_ranges(count, outputs_per_task, [&](u64 begin, u64 end, u32) {
      for (u64 i = begin; i < end; ++i) dst[i] = fold_one_output<T>(i, samples, cipher);
    });
  } else {
    context.parallel_ranges(count, ceil_div<u64>(outputs_per_task, kBatch) * kBatch, [&](u64 begin, u64 end, u32) {
      for (u64 i = begin; i < end; i += kBatch) fold_outputs(dst, i, smaller<u64>(kBatch, end - i), samples, cipher);
    });
  }
}

}  // namespace accy::random
