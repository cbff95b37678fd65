// Lattice basis reduction, in f64, for the GPU and the CPU. A skewed box has small heights, so its cells hold far more
// than a point's neighbours. Shorter vectors that span the same lattice are nearly at right angles.
#pragma once

#include "../distance.hpp"

namespace accy::spatial {

template <u32 Dims>
struct LatticeVector {
  ACCY_INLINE LatticeVector plus(double multiple, const LatticeVector& other) const {
    return {vector + other.vector * multiple, counts + other.counts * multiple};
  }

  Point<double, Dims> vector;
  Point<double, Dims> counts;  // of each of the box's rows; whole numbers
};

// Keeps shifts, which count the box's rows, within their type.
inline constexpr double kLargestCount = 0x1p20;

// To the nearest whole number, below 2^51.
ACCY_INLINE double nearest_whole(double value) {
  constexpr double kRounder = 0x1.8p52;
  return value + kRounder - kRounder;
}

// Takes the best multiple of `step` from `edge`, if that gains enough. Either may be zero.
template <u32 Dims>
ACCY_INLINE bool shorten(LatticeVector<Dims>& edge, const LatticeVector<Dims>& step) {
  constexpr double kLeastGain = 0.9;  // in the square. It leaves ties alone, and bounds the number of steps.
  const double overlap = dot(edge.vector, step.vector), step_square = dot(step.vector, step.vector);
  if (2 * magnitude(overlap) <= step_square) return false;
  const LatticeVector<Dims> shorter = edge.plus(-nearest_whole(exact::div(overlap, step_square)), step);
  bool gains = dot(shorter.vector, shorter.vector) < times(kLeastGain, dot(edge.vector, edge.vector));
  ACCY_UNROLL
  for (u32 row = 0; row < Dims; ++row) gains &= magnitude(shorter.counts[row]) <= kLargestCount;
  if (gains) edge = shorter;
  return gains;
}

// counts · rows. Its terms cancel, so the rounding error of each product and sum is carried along.
template <u32 Dims>
ACCY_INLINE Point<double, Dims> compensated_sum(const Point<double, Dims>& counts,
                                                const Point<double, Dims> (&rows)[Dims]) {
  Point<double, Dims> sum{}, error{};
  ACCY_UNROLL
  for (u32 row = 0; row < Dims; ++row) {
    const auto term = rows[row] * counts[row], next = sum + term, added = next - sum;
    error = error + ((sum - (next - added)) + (term - added));
    ACCY_UNROLL
    for (u32 k = 0; k < Dims; ++k) error[k] += product_error(rows[row][k], counts[row]);
    sum = next;
  }
  return sum + error;
}

// Up to three dimensions, a basis is reduced in Minkowski's sense once no edge gets shorter by the others, their sum or
// their difference. `edges` start as `rows`, which are independent or zero. A zero edge has no counts, and stays.
template <u32 Dims>
ACCY_INLINE void reduce_basis(LatticeVector<Dims> (&edges)[Dims], const Point<double, Dims> (&rows)[Dims]) {
  for (bool changed = true; changed;) {
    changed = false;
    // The edges take turns at the front, so that the code is short and has fixed indices.
    ACCY_NO_UNROLL
    for (u32 turn = 0; turn < Dims; ++turn) {
      LatticeVector<Dims> edge = edges[0];
      bool gained = shorten(edge, edges[Dims - 1]);
      if constexpr (Dims == 3) {
        ACCY_NO_UNROLL
        for (i32 multiple = -1; multiple <= 1; ++multiple) gained |= shorten(edge, edges[1].plus(multiple, edges[2]));
      }
      if (gained) edge.vector = compensated_sum(edge.counts, rows);
      ACCY_UNROLL
      for (u32 axis = 1; axis < Dims; ++axis) edges[axis - 1] = edges[axis];
      edges[Dims - 1] = edge;
      changed |= gained;
    }
  }
}

}  // namespace accy::spatial
