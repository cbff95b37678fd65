// A quick test of f64 pairs on the CPU. Measured from one of a group's points, near candidates fit f32, which has twice
// the lanes and may be fused. It answers only where rounding cannot matter, so the lists are those of is_near().
#pragma once

#include "batch.hpp"

namespace accy::spatial {

template <u32 Dims>
class Screen {
 public:
  // Converting a batch costs about what two points save. The radius's square must be far from f32's limits.
  static bool suits(u32 points, const Batch& batch, double radius) {
    return simd::kLanes<double> > 1 && points >= 4 && batch.size() > kMaskBits && radius > 0x1p-40 && radius < 0x1p40;
  }

  ACCY_INLINE Screen(const Batch::Column<double>* candidates, size_t size, const Point<double, Dims>& origin,
                     const Point<double, Dims>& translation, double radius)
      : origin_(origin), radius_(radius), size_(size) {
    constexpr simd::Tag<double> wide;
    constexpr hn::Rebind<float, simd::Tag<double>> narrow;
    for (u32 axis = 0; axis < Dims; ++axis) {
      // The sum with a translation is rounded to 53 bits, here and in is_near().
      least_extent_ = larger(least_extent_, magnitude(translation[axis]) * 0x1p-26);
      const auto from = hn::Set(wide, origin[axis]), moved = hn::Set(wide, translation[axis]);
      for (size_t first = 0; first < size; first += kMaskBits) {
        for (size_t i = first; i < first + kMaskBits; i += simd::kLanes<double>) {
          const auto offsets = hn::Load(wide, candidates[axis].values + i) - from + moved;
          hn::Store(hn::DemoteTo(narrow, offsets), narrow, offsets_[axis].values + i);
        }
      }
    }
  }

  // False if some pair is too close to call. The hits must then be found again.
  ACCY_INLINE bool find_near(u64* hits, const Point<double, Dims>& position) const {
    constexpr simd::Tag<float> d;
    constexpr simd::Tag<i32> bits;
    Point<simd::Vec<float>, Dims> own;
    double extent = least_extent_;
    for (u32 axis = 0; axis < Dims; ++axis) {
      own[axis] = hn::Set(d, static_cast<float>(position[axis] - origin_[axis]));
      extent += magnitude(position[axis] - origin_[axis]);
    }
    if (!(extent < 1024 * radius_)) return false;

    const auto start = hn::Set(d, static_cast<float>(-square(radius_)));
    auto closest = hn::Set(bits, 0x7fffffff);  // as bits, among which a NaN is large
    auto* masks = reinterpret_cast<HitMask*>(hits);
    for (size_t first = 0; first < size_; first += kMaskBits) {
      store_hits<float>(masks++, [&](u32 lane) {
        auto excess = start;
        for (u32 axis = 0; axis < Dims; ++axis) {
          const auto gap = own[axis] - hn::Load(d, offsets_[axis].values + first + lane);
          excess = hn::MulAdd(gap, gap, excess);
        }
        closest = hn::Min(closest, hn::BitCast(bits, hn::Abs(excess)));
        return excess < hn::Zero(d);
      });
    }
    // At about the radius, rounding moves the excess by less than 2^-24 * radius * (8 * extent + 20 * radius).
    const auto margin = static_cast<float>(0x1p-20 * radius_ * (extent + 2 * radius_));
    return hn::AllTrue(bits, closest > hn::Set(bits, bits_as<i32>(margin)));
  }

 private:
  Batch::Column<float> offsets_[Dims];
  Point<double, Dims> origin_;
  double radius_;
  double least_extent_ = 0;
  size_t size_;
};

}  // namespace accy::spatial
