// Writes hits into the lists on the CPU, in whole vectors.
#pragma once

#include <accy/simd.hpp>

#include "../point.hpp"

namespace accy::spatial {

// A *tag* is a point's number, with its home packed into the bits that the number leaves free. So one word for each
// candidate gives both the neighbour and the shift. With no bits for homes, a tag says that its home is the box itself.
template <u32 Dims>
struct TagFormat {
  bool holds(const Point<i32, 3>& home) const {
    u32 any = 0;
    for (u32 axis = 0; axis < Dims; ++axis) any |= biased(home[axis]);
    return any <= home_mask();
  }

  i32 tag(i32 point, const Point<i32, 3>& home) const {
    u32 tag = point;
    for (u32 axis = 0; axis < Dims; ++axis) tag |= (biased(home[axis]) & home_mask()) << position_of(axis);
    return tag;
  }

  u32 biased(i32 home) const { return home + (1 << home_bits >> 1); }
  u32 point_mask() const { return (1u << point_bits) - 1; }
  u32 home_mask() const { return (1u << home_bits) - 1; }
  u32 position_of(u32 axis) const { return point_bits + axis * home_bits; }

  u32 point_bits;
  u32 home_bits;  // for each axis
};

struct Lists {
  const i64* offsets;
  i32* neighbors;
  i32* shifts;
  u64 capacity;
};

// For the hits of one image.
template <u32 Dims, bool Periodic>
class ListWriter {
 public:
  ACCY_INLINE ListWriter(const Lists& lists, TagFormat<Dims> format, const Point<i32, Dims>& shift)
      : neighbors_(lists.neighbors),
        shifts_(lists.shifts),
        point_mask_(hn::Set(d, format.point_mask())),
        home_mask_(hn::Set(d, format.home_mask())) {
    for (u32 part = 0; Periodic && part < Dims; ++part) {
      const Words axes = simd::vector_of<u32>([=](u32 lane) { return (part * kLanes + lane) % Dims; });
      positions_[part] = hn::Set(d, format.position_of(0));
      image_[part] = hn::Set(d, shift[0]);
      for (u32 axis = 1; axis < Dims; ++axis) {
        const auto is_axis = hn::Eq(axes, hn::Set(d, axis));
        positions_[part] = hn::IfThenElse(is_axis, hn::Set(d, format.position_of(axis)), positions_[part]);
        image_[part] = hn::IfThenElse(is_axis, hn::Set(d, shift[axis]), image_[part]);
      }
    }
  }

  // Lists lie in the points' order, so each is a miss in the cache. The hardware follows a long one by itself.
  ACCY_INLINE void prefetch(u64 entry, u64 end) const {
    constexpr u64 kMostEntries = 96;
    constexpr u64 kLine = simd::kCacheLine / sizeof(i32);
    for (end = smaller(end, entry + kMostEntries); entry < end + kLine - 1; entry += kLine) {
      __builtin_prefetch(neighbors_ + entry, 1);
      for (u32 i = 0; Periodic && i < Dims; ++i) __builtin_prefetch(shifts_ + entry * Dims + i * kLine, 1);
    }
  }

  // `tags` may be read to the end of a vector.
  ACCY_INLINE void write(u64 entry, i32 own_tag, const i32* tags, size_t size) const {
    Words origins[Dims];
    for (u32 part = 0; Periodic && part < Dims; ++part) origins[part] = image_[part] + homes(hn::Set(d, own_tag), part);
    const auto write_vector = [&](size_t first, i32* neighbors, i32* shifts, auto store) {
      const Words some = hn::LoadU(d, reinterpret_cast<const u32*>(tags) + first);
      store(Periodic ? some & point_mask_ : some, neighbors + first, size - first);
#pragma GCC unroll 3
      for (u32 part = 0; Periodic && part < Dims; ++part) {
        const auto owners = simd::vector_of<u32>([=](u32 lane) { return (part * kLanes + lane) / Dims; });
        const Words apart = origins[part] - homes(hn::TableLookupLanes(some, hn::IndicesFromVec(d, owners)), part);
        const size_t words = (size - first) * Dims;
        store(apart, shifts + first * Dims + part * kLanes, words - smaller<size_t>(part * kLanes, words));
      }
    };
    const auto store_whole = [](Words words, i32* to, size_t) { hn::StoreU(words, d, reinterpret_cast<u32*>(to)); };
    i32* const neighbors = neighbors_ + entry;
    i32* const shifts = Periodic ? shifts_ + entry * Dims : nullptr;
    size_t first = 0;
    for (; first + kLanes < size; first += kLanes) write_vector(first, neighbors, shifts, store_whole);
    if (!HWY_MEM_OPS_MIGHT_FAULT) {
      return write_vector(first, neighbors, shifts, [](Words words, i32* to, size_t left) {
        simd::store_first(words, d, reinterpret_cast<u32*>(to), left);
      });
    }
    // With no fast masked store, the last vector overlaps the one before it. Fewer entries are copied by a single loop,
    // whose end is the only branch to mispredict.
    if (size >= kLanes) return write_vector(size - kLanes, neighbors, shifts, store_whole);
    i32 few_neighbors[kLanes], few_shifts[kLanes * Dims];
    write_vector(0, few_neighbors, few_shifts, store_whole);
    for (size_t i = 0; i < size; ++i, simd::keep_as_loop()) {
      neighbors[i] = few_neighbors[i];
      for (u32 axis = 0; Periodic && axis < Dims; ++axis) shifts[i * Dims + axis] = few_shifts[i * Dims + axis];
    }
  }

 private:
  using Words = simd::Vec<u32>;
  static constexpr simd::Tag<u32> d{};
  static constexpr u32 kLanes = simd::kLanes<u32>;

  // A vector of entries has Dims vectors of shifts. Each lane of such a part is for one axis.
  ACCY_INLINE Words homes(Words tags, u32 part) const { return tags >> positions_[part] & home_mask_; }

  i32* neighbors_;
  i32* shifts_;
  Words point_mask_;
  Words home_mask_;
  Words positions_[Dims];
  Words image_[Dims];
};

}  // namespace accy::spatial
