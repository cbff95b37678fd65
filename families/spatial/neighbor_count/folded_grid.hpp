// The grid that neighbor_count chooses, for the GPU and the CPU. It covers every f32 point with cells barely wider than
// the radius, and folds them into a table of 2^bits buckets. It depends on the radius alone, so no outlier stretches
// it and no pass has to find the points' bounds.
//
// Why no pair is missed. Let u = 2^-24, and let two points pass the distance test with coordinates a and b on an axis.
//  1. Rounding is monotonic, so round(d^2) <= round(r^2), where d = round(a - b). Each square is off by at most a
//     factor 1 + u or, when it underflows, by 2^-150. Hence |a - b| < (r + 2^-74) * (1 + 3u), even for r = 0.
//  2. The width w is 1% more than r + 2^-74, which also covers the rounding of w and of 1/w. So a/w and b/w are less
//     than 1 apart, and their truncations at most 1. The product with 1/w must not be rounded to nearest first: far
//     from the origin that error is a large part of a cell.
//  3. From 2^24 * w outwards, consecutive floats are at least w apart, so a = b. Any function of the value will do
//     there, and a hash of its bits spreads such points over the table.
//  4. A bucket is row * row_step + column, modulo the table's size. The fold is linear, so adjacent cells land in
//     buckets that differ by 1 or row_step, whatever else shares them. The distance test rejects the rest.
//
// Why the time follows points plus near pairs. A cell is about as wide as the distances that pass the test, so m points
// in one make on the order of m^2 near pairs. Cells that share a bucket add a constant number of tests per point on
// average, as in any hash table. A non-finite coordinate is near nothing, not even its copies, so it hashes the point's
// number instead.
#pragma once

#include <accy/exact.hpp>

namespace accy::spatial {

// A cell is cut into `Columns` columns, so a neighbour is up to that many buckets to the side.
template <u32 Columns>
class FoldedGrid {
 public:
  // For 5 <= bits <= 30, which keeps the three rows' buckets apart when Columns is 1.
  ACCY_INLINE FoldedGrid(float radius, u32 bits) : row_step_(kGoldenStep >> (32 - bits) | 1), buckets_(1u << bits) {
    const float width = exact::mul(exact::add(radius, 0x1p-74f), kMargin);
    scale_ = exact::div(1, width);
    far_ = width * 0x1p24f;
  }

  ACCY_INLINE u32 buckets() const { return buckets_; }
  ACCY_INLINE u32 row_step() const { return row_step_; }
  ACCY_INLINE u32 wrap(u32 bucket) const { return bucket & (buckets_ - 1); }

  ACCY_INLINE u32 bucket(float x, float y, u32 point) const {
    return wrap(along(y, scale_, point) * row_step_ + along(x, scale_ * Columns, ~point));
  }

 private:
  // Not a round number, so that a lattice spaced at a round multiple of the radius does not fold onto few buckets.
  static constexpr float kMargin = 1.01371f;
  // 2^32 over the golden ratio squared. Rows this far apart, for the table's size, spread evenly: a box of any shape
  // folds with little or no overlap until it fills about a third of the table.
  static constexpr u32 kGoldenStep = 0x61c88647;

  ACCY_INLINE static u32 scatter(u32 word) {
    word = (word ^ word >> 16) * kGoldenStep;
    word = (word ^ word >> 15) * kGoldenStep;
    return word ^ word >> 16;
  }

  // Truncates the exact product.
  ACCY_INLINE static i32 truncated_product(float a, float b) {
#ifdef __CUDACC__
    static_assert(Columns == 1, "rounding toward zero keeps the integer part only below 2^24");
    return static_cast<i32>(__fmul_rz(a, b));  // Most GPUs are slow at f64.
#else
    return static_cast<i32>(static_cast<double>(a) * b);
#endif
  }

  ACCY_INLINE u32 along(float value, float scale, u32 salt) const {
    constexpr u32 kExponent = 0x7f800000;
    const u32 bits = bits_as<u32>(value);
    if (bits_as<float>(bits & 0x7fffffff) < far_) return truncated_product(value, scale);
    return scatter((bits & kExponent) == kExponent ? salt : bits);
  }

  u32 row_step_;
  u32 buckets_;
  float scale_;
  float far_;
};

// `near` counts the point itself, unless it is not finite, and then it is 0.
ACCY_INLINE i32 without_itself(u32 near) { return static_cast<i32>(larger(near, 1u) - 1); }

}  // namespace accy::spatial
