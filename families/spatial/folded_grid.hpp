// The grid of the neighbour searches, for the GPU and the CPU. It covers every point with cells barely wider than the
// radius, and folds them into a table of 2^bits buckets. It depends on the radius alone, so no outlier stretches it and
// no pass has to find the points' bounds.
//
// Why no pair is missed. Let u be the format's kRounding and t its kLeastRoot, and let two points pass the distance
// test with coordinates a and b on an axis.
//  1. Rounding is monotonic, so round(d^2) <= round(r^2), where d = round(a - b). Each square is off by at most a
//     factor 1 + u or, when it underflows, by t^2 / 4. Hence |a - b| < (r + t) * (1 + 3u), even for r = 0.
//  2. The width w is 1% more than r + t, which also covers the rounding of w and of 1/w. So a/w and b/w are less
//     than 1 apart, and their truncations at most 1. The product with 1/w must not be rounded to nearest first: far
//     from the origin that error is a large part of a cell.
//  3. From w / u outwards, consecutive floats are at least w apart, so a = b. Any function of the value will do
//     there, and a hash of its bits spreads such points over the table.
//  4. A bucket is the sum of each axis's cell number times its step, modulo the table's size. The fold is linear, so
//     adjacent cells land in buckets that differ by a step, whatever else shares them. The distance test rejects the
//     rest.
//
// Why the time follows points plus near pairs. A cell is about as wide as the distances that pass the test, so m points
// in one make on the order of m^2 near pairs. Cells that share a bucket add a constant number of tests per point on
// average, as in any hash table. A non-finite coordinate is near nothing, not even its copies, so it hashes the point's
// number instead.
#pragma once

#include "distance.hpp"

namespace accy::spatial {

// A cell is cut into `Columns` columns along the first axis, so a neighbour is up to that many buckets to the side.
template <typename T, u32 Dims, u32 Columns = 1>
class FoldedGrid {
 public:
  // Cells are this much wider than the radius. It is not a round number, so that a lattice spaced at a round multiple
  // of the radius does not fold onto few buckets.
  static constexpr T kMargin = 1.01371f;

  // For bits <= 30. The rows around a cell lie at least 3 buckets apart from 5 bits on in 2-D, and at least 24 apart
  // from 9 bits on in either dimension.
  ACCY_INLINE FoldedGrid(T radius, u32 bits)
      : row_step_((Dims == 2 ? kGoldenStep : kPlasticStep) >> (32 - bits) | 1),
        layer_step_(kPlasticSquaredStep >> (32 - bits) | 1),
        buckets_(1u << bits) {
    const T width = exact::mul(exact::add(radius, Format::kLeastRoot), kMargin);
    scale_ = exact::div(T{1}, width);
    far_ = width * (1 / Format::kRounding);
  }

  ACCY_INLINE u32 buckets() const { return buckets_; }
  ACCY_INLINE u32 step(u32 axis) const { return axis == 0 ? 1 : axis == 1 ? row_step_ : layer_step_; }
  ACCY_INLINE u32 wrap(u32 bucket) const { return bucket & (buckets_ - 1); }

  // For cells whose bounds are known.
  ACCY_INLINE void set_steps(u32 row_step, u32 layer_step) {
    row_step_ = row_step;
    layer_step_ = layer_step;
  }

  // The cell's number along one axis, modulo 2^32.
  ACCY_INLINE u32 along(u32 axis, T value, u32 point) const {
    if (magnitude(value) < far_) return truncated_product(value, axis == 0 ? scale_ * Columns : scale_);
    const u64 bits = bits_as<BitsOf<T>>(value);
    const u32 word = static_cast<u32>(bits) ^ scatter(bits >> 32);
    return scatter(magnitude(value) <= Format::kLargest ? word : point ^ (axis == 0 ? ~0u : 0));
  }

  ACCY_INLINE u32 bucket(const Point<T, Dims>& position, u32 point) const {
    u32 sum = 0;
    ACCY_UNROLL
    for (u32 axis = 0; axis < Dims; ++axis) sum += along(axis, position[axis], point) * step(axis);
    return wrap(sum);
  }

 private:
  using Format = FloatFormat<T>;

  // 2^32 over the golden ratio squared. Rows this far apart, for the table's size, spread evenly: a box of any shape
  // folds with little or no overlap until it fills about a third of the table.
  static constexpr u32 kGoldenStep = 0x61c88647;
  // 2^32 over the plastic number, and over its square, which do the same for rows and layers.
  static constexpr u32 kPlasticStep = 0xc13fa9a9;
  static constexpr u32 kPlasticSquaredStep = 0x91e10da5;

  ACCY_INLINE static u32 scatter(u32 word) {
    word = (word ^ word >> 16) * kGoldenStep;
    word = (word ^ word >> 15) * kGoldenStep;
    return word ^ word >> 16;
  }

  // Truncates the exact product, for b > 0.
  ACCY_INLINE static i32 truncated_product(float a, float b) {
#ifdef __CUDACC__
    static_assert(Columns == 1, "rounding toward zero keeps the integer part only below 2^24");
    return static_cast<i32>(__fmul_rz(a, b));  // Most GPUs are slow at f64.
#else
    return static_cast<i32>(static_cast<double>(a) * b);
#endif
  }

  ACCY_INLINE static i64 truncated_product(double a, double b) {
    static_assert(Columns == 1, "a rounded product is within 1 of the exact one only below 2^53");
#ifdef __CUDACC__
    return static_cast<i64>(__dmul_rz(a, b));
#else
    const double product = a * b;
    const i64 whole = static_cast<i64>(product);
    if (static_cast<double>(whole) != product) return whole;
    const double error = product_error(a, b);
    return whole - (whole > 0 && error < 0) + (whole < 0 && error > 0);
#endif
  }

  u32 row_step_;
  u32 layer_step_;
  u32 buckets_;
  T scale_;
  T far_;
};

}  // namespace accy::spatial
