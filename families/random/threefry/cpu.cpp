#include <accy/cpu.hpp>

#include "../normal.hpp"
#include "../simd_lanes.hpp"

namespace accy::random {

// The 2 * kBatch elements of the blocks from `block` on, whose counters must share one high half.
template <typename T, bool Normal, u32 Rounds>
[[gnu::noinline]] void write_batch(T* dst, u64 block, const Threefry<SimdLanes, Rounds>& cipher) {
  const auto words = cipher(SimdLanes::count_from(block), SimdLanes::splat(static_cast<u32>(block >> 32)));
  const auto [firsts, seconds] = draw_pair<T, Normal, SimdLanes>(words);
  for (u32 c = 0; c < kChains; ++c) {
    hn::StoreInterleaved2(firsts.parts[c], seconds.parts[c], Batch<T>::kTag, dst + 2 * c * simd::kLanes<T>);
  }
}

template <typename T, bool Normal, u32 Rounds>
void threefry(const cpu::Context& context, T* dst, u64 count, u64 seed, u64 offset) {
  constexpr u64 kElements = 2 * kBatch;
  constexpr u64 kElementsPerCarry = u64{2} << 32;
  constexpr u64 kElementsPerTask = (1 << 17) / kElements * kElements;
  const Threefry<SimdLanes, Rounds> cipher(static_cast<u32>(seed), static_cast<u32>(seed >> 32));
  context.parallel_ranges(count, kElementsPerTask, [&](u64 begin, u64 end, u32) {
    while (begin < end) {
      const u64 position = offset + begin;
      const u64 skipped = position % 2;
      const u64 size =
          smaller(smaller(kElements - skipped, end - begin), kElementsPerCarry - position % kElementsPerCarry);
      if (size == kElements) {
        write_batch<T, Normal>(dst + begin, position / 2, cipher);
      } else {
        T batch[kElements];
        write_batch<T, Normal>(batch, position / 2, cipher);
        __builtin_memcpy(dst + begin, batch + skipped, size * sizeof(T));
      }
      begin += size;
    }
  });
}

}  // namespace accy::random
