// Which bin a value falls in: the one definition, for GPU threads and SIMD lanes alike.
#pragma once

#include <accy/portable.hpp>

namespace accy::histogram {

// `Lanes` supplies the types Real (f32) and Whole (i32), and what C++ has no operator for on vectors: splat, min,
// both, either, select, and a truncate that saturates.
template <typename Lanes>
class BinRule {
 public:
  using Real = typename Lanes::Real;
  using Whole = typename Lanes::Whole;

  ACCY_INLINE BinRule(u32 bins, float lo, float width, float hi, i32 dropped = -1)
      : lo_(Lanes::splat(lo)),
        width_(Lanes::splat(width)),
        hi_(Lanes::splat(hi)),
        bins_(Lanes::splat(static_cast<i32>(bins))),
        last_bin_(Lanes::splat(static_cast<i32>(bins - 1))),
        dropped_(Lanes::splat(dropped)) {}

  // The bin of `value`, or `dropped`.
  ACCY_INLINE Whole operator()(Real value) const { return place(value, whole_quotient(value)); }

  ACCY_INLINE Whole bins() const { return bins_; }

  ACCY_INLINE Real offset(Real value) const { return value - lo_; }

  ACCY_INLINE Whole whole_quotient(Real value) const { return Lanes::truncate(offset(value) / width_); }

  // The quotient is compared as an integer, since f32 cannot hold every count of bins.
  ACCY_INLINE Whole place(Real value, Whole quotient) const {
    const auto counts = Lanes::both(value >= lo_, Lanes::either(quotient < bins_, value < hi_));
    return Lanes::select(counts, Lanes::min(quotient, last_bin_), dropped_);
  }

 private:
  Real lo_;
  Real width_;
  Real hi_;
  Whole bins_;
  Whole last_bin_;
  Whole dropped_;
};

}  // namespace accy::histogram
