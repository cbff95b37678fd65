// Packing the chosen lanes of a vector of 32-bit or 64-bit elements.
#pragma once

#include <accy/simd.hpp>

namespace accy::compaction {

template <typename T>
inline constexpr size_t kLine = simd::kCacheLine / sizeof(T);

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

// Moves the lanes whose bits are set to the front.
ACCY_INLINE simd::Vec<i32> compress_words(simd::Vec<i32> words, u64 chosen);

// Moves the chosen lanes to the front. Highway's own Compress is slow on x86: on Zen its AVX-512 form waits for the
// previous result, and older versions copy their AVX2 table at each use.
template <typename D>
ACCY_INLINE hn::Vec<D> compress([[maybe_unused]] D d, hn::Vec<D> vector, hn::Mask<D> chosen) {
#if HWY_ARCH_X86 && HWY_TARGET <= HWY_AVX3
  auto lanes = hn::BitCast(hn::RebindToSigned<D>{}, vector);
  if constexpr (sizeof(hn::TFromD<D>) == sizeof(u64)) {
    lanes.raw = _mm512_mask_compress_epi64(lanes.raw, chosen.raw, lanes.raw);
  } else {
    lanes.raw = _mm512_mask_compress_epi32(lanes.raw, chosen.raw, lanes.raw);
  }
  return hn::BitCast(d, lanes);
#elif HWY_TARGET == HWY_AVX2
  constexpr simd::Tag<i32> words;  // A 64-bit element moves as two.
  const u32 bits = simd::bits_of(words, hn::MaskFromVec(hn::BitCast(words, hn::VecFromMask(d, chosen))));
  return hn::BitCast(d, compress_words(hn::BitCast(words, vector), bits));
#else
  return hn::Compress(vector, chosen);
#endif
}

ACCY_INLINE simd::Vec<i32> compress_words(simd::Vec<i32> words, u64 chosen) {
  constexpr simd::Tag<i32> d;
#if HWY_TARGET == HWY_AVX2
  const auto lanes = hn::PromoteTo(d, hn::Load(hn::Rebind<u8, simd::Tag<i32>>{}, kCompressTable.lanes[chosen]));
  return hn::TableLookupLanes(words, hn::IndicesFromVec(d, lanes));
#else
  return compress(d, words, hn::LoadMaskBits(d, reinterpret_cast<const u8*>(&chosen)));
#endif
}

}  // namespace accy::compaction
