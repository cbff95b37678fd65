// The geometry of a periodic box, in f64, for the GPU and the CPU. A 2-D box is a 3-D one with a unit vector along z.
#pragma once

#include "basis.hpp"

namespace accy::spatial {

template <u32 Dims>
class Box {
 public:
  template <typename T>
  ACCY_INLINE Box(const T* box, u32 periodic_axes) : edges_{{}, {}, {0, 0, 1}} {
    Point<double, Dims> rows[Dims];
    ACCY_UNROLL
    for (u32 axis = 0; axis < Dims; ++axis) {
      is_periodic[axis] = (periodic_axes >> axis & 1) != 0;
      rows[axis] = is_periodic[axis] ? point_at<double, Dims>(box + axis * Dims) : Point<double, Dims>{};
      periods[axis] = {rows[axis], {}};
      periods[axis].counts[axis] = is_periodic[axis] ? 1 : 0;
      ACCY_UNROLL
      for (u32 k = 0; k < Dims; ++k) edges_[axis][k] = box[axis * Dims + k];
    }
    is_regular = has_volume();
    if (is_regular) reduce_basis(periods, rows);
    ACCY_UNROLL
    for (u32 axis = 0; axis < Dims; ++axis) {
      ACCY_UNROLL
      for (u32 k = 0; k < Dims; ++k) {
        edges_[axis][k] = periods[axis].vector[k];
        extents[k] += magnitude(edges_[axis][k]);
      }
    }
    square_open_edges();
    ACCY_UNROLL
    for (u32 axis = 0; axis < Dims; ++axis) normals[axis] = normal(axis);
  }

  LatticeVector<Dims> periods[Dims];  // reduced, or zero for open axes
  Point<double, Dims> normals[Dims];
  bool is_periodic[Dims];
  Point<double, Dims> extents{};  // how far the periods spread each coordinate
  bool is_regular;

 private:
  using Vector = Point<double, 3>;

  // The unit vector at right angles to the other edges, on the side of this one.
  ACCY_INLINE Point<double, Dims> normal(u32 axis) const {
    const Vector across = cross(edges_[(axis + 1) % 3], edges_[(axis + 2) % 3]);
    const double length = exact::sqrt(dot(across, across));
    const double divisor = dot(across, edges_[axis]) < 0 ? -length : length;
    Point<double, Dims> unit;
    ACCY_UNROLL
    for (u32 k = 0; k < Dims; ++k) unit[k] = exact::div(across[k], divisor);  // exactly 1 along a coordinate axis
    return unit;
  }

  // The volume must be 2^-20 of what the edges would span at right angles. Their lengths' limits hold every f32, and
  // keep these products within f64.
  ACCY_INLINE bool has_volume() const {
    bool are_in_range = true;
    double least_square = 0x1p-40;
    ACCY_UNROLL
    for (const Vector& edge : edges_) {
      are_in_range &= dot(edge, edge) >= 1e-96 && dot(edge, edge) <= 1e96;
      least_square = times(least_square, dot(edge, edge));
    }
    return are_in_range && square(dot(edges_[0], cross(edges_[1], edges_[2]))) >= least_square;
  }

  // An open edge has no part in the result. So each becomes one at right angles to the others, and where the periods
  // allow it along a coordinate axis: distances along that are exact however far out a point lies.
  ACCY_INLINE void square_open_edges() {
    ACCY_UNROLL
    for (u32 axis = 0; axis < Dims; ++axis) {
      if (is_periodic[axis]) continue;
      const Vector a = edges_[(axis + 1) % 3], b = edges_[(axis + 2) % 3];
      const bool has_a = dot(a, a) > 0, has_b = dot(b, b) > 0;
      const Vector first = has_a ? a : has_b ? b : Vector{0, 0, 1};
      const Vector across = cross(first, has_a && has_b ? b : furthest_axis(first));
      edges_[axis] = across * exact::div(1.0, magnitude(across[0]) + magnitude(across[1]) + magnitude(across[2]));
    }
  }

  // The coordinate axis that is nearest to a right angle with the vector.
  ACCY_INLINE static Vector furthest_axis(const Vector& vector) {
    const double x = magnitude(vector[0]), y = magnitude(vector[1]), z = magnitude(vector[2]);
    return x <= y && x <= z ? Vector{1, 0, 0} : y <= z ? Vector{0, 1, 0} : Vector{0, 0, 1};
  }

  Vector edges_[3];
};

}  // namespace accy::spatial
