// Moves values between the points' order and the cells' on the CPU. These random accesses get passes of their own:
// mixed into a query they overlap poorly, and cost several times as much. `order` may hold anything.
#pragma once

#include <accy/cpu.hpp>

namespace accy::spatial {

// Calls visit(slot, point) over [begin, end), and fetches values[point] ahead of it.
template <typename T, typename Visit>
ACCY_INLINE void walk_slots(const T* values, const i32* order, u32 count, u64 begin, u64 end, Visit visit) {
  constexpr u64 kDistance = 64;
  for (u64 slot = begin; slot < end; ++slot) {
    const T* const ahead = values + smaller<u32>(order[smaller(slot + kDistance, end - 1)], count);
    __builtin_prefetch(ahead);
    // A larger value can lie in two lines.
    if constexpr (sizeof(T) > alignof(T)) __builtin_prefetch(reinterpret_cast<const char*>(ahead) + sizeof(T) - 1);
    visit(slot, static_cast<u32>(order[slot]));
  }
}

// A point out of range gets NaN, which is near nothing.
inline void gather_positions(const cpu::Context& context, float* slot_x, float* slot_y, const float* x, const float* y,
                             const i32* order, u32 count) {
  constexpr u64 kSlotsPerTask = 1 << 14;
  context.parallel_ranges(count, kSlotsPerTask, [=](u64 begin, u64 end, u32) {
    const auto gather = [=](float* to, const float* from) {
      walk_slots(from, order, count, begin, end,
                 [=](u64 slot, u32 point) { to[slot] = point < count ? from[point] : __builtin_nanf(""); });
    };
    gather(slot_x, x);
    gather(slot_y, y);
  });
}

// Skips points out of range. The slots of a point that is named twice must hold the same count.
inline void scatter_counts(const cpu::Context& context, i32* counts, const i32* slot_counts, const i32* order,
                           u32 count) {
  constexpr u64 kSlotsPerTask = 1 << 18;  // Cores that scatter into a short array fight over its lines.
  context.parallel_ranges(count, kSlotsPerTask, [=](u64 begin, u64 end, u32) {
    walk_slots(counts, order, count, begin, end, [=](u64 slot, u32 point) {
      if (point < count) __atomic_store_n(counts + point, slot_counts[slot], __ATOMIC_RELAXED);
    });
  });
}

}  // namespace accy::spatial
