// Some of a group's candidates in one image, on the CPU. They are copied side by side, so that each of the group's
// points goes through them in whole vectors, with no branch.
#pragma once

#include <accy/simd.hpp>

#include "../../compaction/compress.hpp"
#include "images.hpp"

namespace accy::spatial {

// A point's hits are a bit for each candidate, in 64-bit words. They are made and read 16 at a time.
using HitMask [[gnu::may_alias]] = u16;
inline constexpr u32 kMaskBits = 16;

// Stores the answers of test(lane), each of which is for a vector of T from that lane on.
template <typename T, typename Test>
ACCY_INLINE void store_hits(HitMask* hits, Test test) {
  constexpr bool kFillsBytes = simd::kLanes<T> % 8 == 0;
  u32 mask = 0;
#pragma GCC unroll 16
  for (u32 lane = 0; lane < kMaskBits; lane += simd::kLanes<T>) {
    u64 bits = 0;
    u8* const to = kFillsBytes ? reinterpret_cast<u8*>(hits) + lane / 8 : reinterpret_cast<u8*>(&bits);
    hn::StoreMaskBits(simd::Tag<T>{}, test(lane), to);
    mask |= bits << lane;
  }
  if (!kFillsBytes) *hits = mask;
}

class Batch {
 public:
  static constexpr u32 kSize = 512;
  static constexpr u32 kMostRuns = 2 * 9;  // of an image

  // Room for one value per candidate, and for the vector that passes the last.
  template <typename T>
  struct alignas(simd::kCacheLine) Column {
    T values[kSize + kMaskBits];
  };

  u32 size() const { return size_; }

  u32 words() const { return ceil_div(size_, 64u); }  // of one point's hits

  // Takes as many of the run's slots as fit. Returns whether that was all.
  bool take(Run& run) {
    const u32 taken = smaller(run.end - run.begin, kSize - size_);
    pieces_[piece_count_++] = {{run.begin, run.begin + taken}, size_};
    size_ += taken;
    run.begin += taken;
    return run.begin == run.end;
  }

  // Fills a column from each array, which must be readable for a vector past the last slot. What follows the last
  // candidate has every bit set, which for a coordinate is NaN.
  template <typename T, u32 Count>
  ACCY_INLINE void gather(Column<T>* columns, const Point<T*, Count> by_slot) const {
    constexpr simd::Tag<T> d;
    for (u32 i = 0; i < piece_count_; ++i) {
      const Piece piece = pieces_[i];
      size_t to = piece.first;
      for (size_t slot = piece.slots.begin; slot < piece.slots.end; slot += simd::kLanes<T>, to += simd::kLanes<T>) {
        for (u32 k = 0; k < Count; ++k) hn::StoreU(hn::LoadU(d, by_slot[k] + slot), d, columns[k].values + to);
      }
    }
    for (u32 k = 0; k < Count; ++k) __builtin_memset(columns[k].values + size_, 0xff, kMaskBits * sizeof(T));
  }

  // Calls visit(slot, candidate) for each of the given slots that is in the batch.
  template <typename Visit>
  ACCY_INLINE void find(Run slots, Visit visit) const {
    for (u32 i = 0; i < piece_count_; ++i) {
      const Piece piece = pieces_[i];
      for (u32 slot = larger(slots.begin, piece.slots.begin); slot < smaller(slots.end, piece.slots.end); ++slot) {
        visit(slot, piece.first + slot - piece.slots.begin);
      }
    }
  }

  // Packs the values of the hits, and returns their number. May write a vector more.
  ACCY_INLINE u32 select(i32* chosen, const Column<i32>& column, const u64* hits) const {
    const auto* masks = reinterpret_cast<const HitMask*>(hits);
    constexpr simd::Tag<i32> d;
    constexpr u32 kLanes = simd::kLanes<i32>;
    const size_t size = size_;
    size_t count = 0;
    for (size_t first = 0; first < size; first += kMaskBits) {
      const i32* values = column.values + first;
      u32 bits = *masks++;
      if constexpr (kLanes == 1) {
        for (; bits != 0; bits &= bits - 1) chosen[count++] = values[__builtin_ctz(bits)];
      } else {
        for (u32 lane = 0; lane < kMaskBits; lane += kLanes) {
          const u64 some = bits >> lane & ((1 << kLanes) - 1);
          hn::StoreU(compaction::compress_words(hn::Load(d, values + lane), some), d, chosen + count);
          count += hwy::PopCount(some);
        }
      }
    }
    return count;
  }

 private:
  struct Piece {
    Run slots;
    u32 first;
  };

  Piece pieces_[kMostRuns];
  u32 piece_count_ = 0;
  u32 size_ = 0;
};

}  // namespace accy::spatial
