// Packing the chosen lanes of a vector of 32-bit elements.
#pragma once

#include <accy/simd.hpp>

namespace accy::compaction {

// For each mask of up to 8 lanes, the lanes that it chooses.
struct CompressTable {
  constexpr CompressTable() {
    for (u32 mask = 0; mask < 256; ++mask) {
      for (u32 lane = 0, count = 0; lane < 8; ++lane) {
        if (mask >> lane & 1) lanes[mask][count++] = static_cast<u8>(lane);
      }
    }
  }

  alignas(simd::kCacheLine) u8 lanes[256][8] = {};
};

inline constexpr CompressTable kCompressTable;

// Stores a whole vector that starts with the chosen lanes, and returns their number. Highway's CompressStore is slow
// in two places: its AVX-512 instruction is microcoded on Zen 4, and older versions copy their AVX2 table at each use.
template <typename D>
ACCY_INLINE size_t compress_store(hn::Vec<D> vector, hn::Mask<D> chosen, D d, hn::TFromD<D>* address) {
  if constexpr (hn::MaxLanes(D{}) == 8) {
    u8 mask[8];
    hn::StoreMaskBits(d, chosen, mask);
    const auto lanes = hn::Load(hn::Rebind<u8, D>{}, kCompressTable.lanes[mask[0]]);
    vector = hn::TableLookupLanes(vector, hn::IndicesFromVec(d, hn::PromoteTo(hn::RebindToSigned<D>{}, lanes)));
  } else {
    vector = hn::Compress(vector, chosen);
  }
  hn::StoreU(vector, d, address);
  return hn::CountTrue(d, chosen);
}

}  // namespace accy::compaction
