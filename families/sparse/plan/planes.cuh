// Moves a group's values or columns between registers and the planes of a tile.
#pragma once

#include <accy/memory.cuh>

#include "tiles.hpp"

namespace accy::sparse::plan {

template <typename Item>
using Group = Packet<Item, kGroupSlots>;

template <typename Item>
inline constexpr u32 kPlanes = kGroupSlots / Packet<Item>::kSize;

template <typename Item>
ACCY_INLINE Group<Item> load_from_planes(const u8* planes, u32 pitch, u32 group) {
  Packet<Item> packets[kPlanes<Item>];
  ACCY_UNROLL
  for (u32 i = 0; i < kPlanes<Item>; ++i)
    packets[i] = load_streaming(part_at<Packet<Item>>(planes, 0) + (i * pitch + group));
  return bits_as<Group<Item>>(packets);
}

template <typename Item>
ACCY_INLINE void store_in_planes(u8* planes, u32 pitch, u32 group, const Group<Item>& items) {
  const auto packets = bits_as<Packet<Packet<Item>, kPlanes<Item>>>(items);
  ACCY_UNROLL
  for (u32 i = 0; i < kPlanes<Item>; ++i) part_at<Packet<Item>>(planes, 0)[i * pitch + group] = packets[i];
}

}  // namespace accy::sparse::plan
