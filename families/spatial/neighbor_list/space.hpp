// Open and periodic space, for the GPU and the CPU. images.hpp defines the words.
#pragma once

#include "box.hpp"
#include "images.hpp"

namespace accy::spatial {

template <typename T, u32 Dims, bool Periodic>
class Space;

template <typename T, u32 Dims>
class Space<T, Dims, false> {
 public:
  ACCY_INLINE Space(const T* /*box*/, u32 /*periodic_axes*/, T radius, u32 bits) : grid_(radius, bits) {}

  ACCY_INLINE bool is_valid() const { return true; }
  ACCY_INLINE const auto& grid() const { return grid_; }

  ACCY_INLINE bool place(PlacedPoint<T, Dims, false>& placed, const Point<T, Dims>& position, i32 point) const {
    placed = {{point}, {grid_.bucket(position, point), 0}, position};
    return true;
  }

  template <typename Visit>
  ACCY_INLINE void for_each_image(Faces /*faces*/, bool /*half*/, Visit visit) const {
    visit(Image<Dims>{});
  }

  ACCY_INLINE Point<i32, Dims> shift_in_rows(const Image<Dims>& /*image*/) const { return {}; }
  ACCY_INLINE Point<T, Dims> translation(const Image<Dims>& /*image*/) const { return {}; }

 private:
  FoldedGrid<T, Dims> grid_;
};

// The box is centred on the origin, so moving a point into it costs no more precision than its coordinates have. Each
// periodic axis is cut into a whole number of cells, and an open one is cut as open space is.
//
// The axes are those of the reduced basis. Only homes, and what shift_in_rows() returns, count the rows as given.
template <typename T, u32 Dims>
class Space<T, Dims, true> {
 public:
  static constexpr double kMostImages = 65536;
  // So that no shift overflows.
  static constexpr i64 kFurthestHome = 1 << 28;
  static constexpr double kLongestWay = 0x1p40;

  ACCY_INLINE Space(const T* box, u32 periodic_axes, T radius, u32 bits)
      : Space(Box<Dims>(box, periodic_axes), radius, bits) {}

  ACCY_INLINE bool is_valid() const { return is_valid_; }
  ACCY_INLINE const auto& grid() const { return grid_; }

  // Returns false if the point is out of range. Such a point, like one that is not finite, is near nothing.
  ACCY_INLINE bool place(PlacedPoint<T, Dims, true>& placed, const Point<T, Dims>& position, i32 point) const {
    Vector inside = converted<double>(position);
    Vector home{};
    // A long way in is rounded so coarsely that it can end outside the box.
    const double way = move_inside(inside, home);
    if (way > 4) move_inside(inside, home);
    placed.position = converted<T>(inside);

    bool is_finite = true;
    bool is_in_range = is_valid_ && way <= kLongestWay;
    ACCY_UNROLL
    for (u32 axis = 0; axis < Dims; ++axis) {
      is_finite &= magnitude(position[axis]) <= Format::kLargest;
      is_in_range &= magnitude(inside[axis]) <= bounds_[axis];
    }
    const Point<i64, Dims> given_home = in_rows(converted<i64>(is_in_range ? home : Vector{}));
    ACCY_UNROLL
    for (u32 row = 0; row < Dims; ++row) is_in_range &= larger(given_home[row], -given_home[row]) <= kFurthestHome;
    placed.label = {{}, point};
    if (!is_in_range) {
      placed.position[0] = bits_as<T>(~BitsOf<T>{0});  // NaN
      placed.cell = {grid_.wrap(grid_.along(0, placed.position[0], point)), 0};
      return !is_finite;
    }
    ACCY_UNROLL
    for (u32 axis = 0; axis < Dims; ++axis) placed.label.home[axis] = static_cast<i32>(given_home[axis]);
    placed.cell = cell_of(inside, point);
    return true;
  }

  // Visits the box itself and the images behind the given faces. The last axis changes most slowly.
  template <typename Visit>
  ACCY_INLINE void for_each_image(Faces faces, bool half, Visit visit) const {
    const auto first = [&](u32 axis) { return faces & low_face(axis) ? -axes_[axis].images : 0; };
    const auto last = [&](u32 axis) { return faces & high_face(axis) ? axes_[axis].images : 0; };
    Point<i32, Dims> shift;
    ACCY_UNROLL
    for (u32 axis = 0; axis < Dims; ++axis) shift[axis] = half ? 0 : first(axis);
    for (bool carry = false; !carry;) {
      visit(image_at(shift));
      carry = true;
      ACCY_UNROLL
      for (u32 axis = 0; axis < Dims; ++axis) {
        if (!carry) continue;
        carry = shift[axis] == last(axis);
        shift[axis] = carry ? first(axis) : shift[axis] + 1;
      }
    }
  }

  ACCY_INLINE Point<i32, Dims> shift_in_rows(const Image<Dims>& image) const { return in_rows(image.shift); }

  // shift · periods. Opposite shifts give exactly opposite translations.
  ACCY_INLINE Point<T, Dims> translation(const Image<Dims>& image) const {
    return image.is_own() ? Point<T, Dims>{} : converted<T>(periods(converted<double>(image.shift)));
  }

 private:
  using Format = FloatFormat<T>;
  using Vector = Point<double, Dims>;
  using Grid = FoldedGrid<double, Dims>;

  // Positions in the box and translations are rounded to T, and the normals are good to 2^-31. Together that moves a
  // pair, in each coordinate, by less than this part of the box's extent in it.
  static constexpr double kSlack = same_type<T, float> ? 0x1p-20 : 0x1p-26;
  // Beyond this many radii, the rounding of a coordinate would use up the cells' margin.
  static constexpr double kFurthestRadii = 0x1p-10 / Format::kRounding;

  struct Axis {
    Vector period;            // zero if the axis is open
    Vector normal;            // of unit length, and at right angles to the other axes' periods
    double per_height;        // boxes per unit of length along the normal, or zero
    i32 cells;                // or zero
    i32 images;               // in reach on either side
    Point<i32, Dims> counts;  // of the box's rows in the period
  };

  // How far apart along a normal two points that pass the test can be. Only the coordinates that it leans on count.
  ACCY_INLINE static double reach_along(const Vector& normal, const Box<Dims>& box, T radius) {
    double extent = 0;
    ACCY_UNROLL
    for (u32 k = 0; k < Dims; ++k) extent += times(magnitude(normal[k]), box.extents[k]);
    return reach_of(radius) + times(extent, kSlack);
  }

  // The open axes share the grid's width of a cell.
  ACCY_INLINE static double open_reach(const Box<Dims>& box, T radius) {
    double reach = reach_of(radius);
    ACCY_UNROLL
    for (u32 axis = 0; axis < Dims; ++axis) {
      if (!box.is_periodic[axis]) reach = larger(reach, reach_along(box.normals[axis], box, radius));
    }
    return reach;
  }

  ACCY_INLINE Space(const Box<Dims>& box, T radius, u32 bits) : grid_(open_reach(box, radius), bits) {
    double images = 1;
    double furthest_image = 0;  // in the box's rows
    ACCY_UNROLL
    for (u32 axis = 0; axis < Dims; ++axis) {
      const double bound = 2 * box.extents[axis] + reach_of(radius) * kFurthestRadii;
      bounds_[axis] = box.extents[axis] == 0 ? Format::kLargest : smaller<double>(bound, Format::kLargest);
      const LatticeVector<Dims>& period = box.periods[axis];
      Axis& to = axes_[axis] = {period.vector, box.normals[axis], 0, 0, 0, converted<i32>(period.counts)};
      if (!box.is_periodic[axis] || !box.is_regular) continue;
      const double width = times(reach_along(to.normal, box, radius), Grid::kMargin);
      const double height = dot(to.normal, to.period);
      to.per_height = exact::div(1.0, height);
      to.cells = larger(static_cast<i32>(exact::div(height, width)), 1);
      to.images = static_cast<i32>(smaller(times(width, to.per_height), kMostImages)) + 1;
      images *= 2 * to.images + 1;
      ACCY_UNROLL
      for (u32 row = 0; row < Dims; ++row) furthest_image += to.images * magnitude(period.counts[row]);
    }
    is_valid_ = box.is_regular && images <= kMostImages && furthest_image <= 4.0 * kFurthestHome;
    lay_out_in_order();
  }

  // If the table has about enough room for all the cells, they need no hash. In their natural order neighbouring rows
  // stay in the cache, and a group's cells mostly touch the same faces. An empty cell ends each row, and a row each
  // layer.
  ACCY_INLINE void lay_out_in_order() {
    double steps[3] = {1, larger<double>(axes_[0].cells + 1, kLeastRowGap), 0};
    steps[2] = steps[1] * larger(axes_[1].cells + 1, 3);
    bool fits =
        3 * steps[Dims - 1] <= grid_.buckets() && steps[Dims - 1] * axes_[Dims - 1].cells <= 2.0 * grid_.buckets();
    ACCY_UNROLL
    for (const Axis& axis : axes_) fits &= axis.cells > 0;
    if (fits) grid_.set_steps(static_cast<u32>(steps[1]), Dims == 3 ? static_cast<u32>(steps[2]) : 0);
  }

  // The sum of amounts[axis] periods.
  ACCY_INLINE Vector periods(const Vector& amounts) const {
    Vector sum = axes_[0].period * amounts[0];
    ACCY_UNROLL
    for (u32 axis = 1; axis < Dims; ++axis) sum = sum + axes_[axis].period * amounts[axis];
    return sum;
  }

  // The same sum, as a number of each of the box's rows.
  template <typename Integer>
  ACCY_INLINE Point<Integer, Dims> in_rows(const Point<Integer, Dims>& amounts) const {
    Point<Integer, Dims> sum{};
    ACCY_UNROLL
    for (u32 axis = 0; axis < Dims; ++axis) sum = sum + converted<Integer>(axes_[axis].counts) * amounts[axis];
    return sum;
  }

  // Returns the most boxes that it moved along an axis.
  ACCY_INLINE double move_inside(Vector& position, Vector& home) const {
    Vector boxes;
    double most = 0;
    ACCY_UNROLL
    for (u32 axis = 0; axis < Dims; ++axis) {
      boxes[axis] = nearest_whole(times(dot(axes_[axis].normal, position), axes_[axis].per_height));
      most = larger(most, magnitude(boxes[axis]));
    }
    position = position - periods(boxes);
    home = home + boxes;
    return most;
  }

  ACCY_INLINE Cell cell_of(const Vector& inside, i32 point) const {
    Cell cell{};
    ACCY_UNROLL
    for (u32 axis = 0; axis < Dims; ++axis) {
      const Axis& of = axes_[axis];
      const double distance = dot(of.normal, inside);
      u32 number;
      if (of.cells == 0) {
        number = grid_.along(axis, distance, point);
      } else {
        const u32 last = of.cells - 1;
        number = clamp_index(static_cast<i32>(times(times(distance, of.per_height) + 0.5, 1.0 * of.cells)), last);
        cell.faces |= (number == 0 ? low_face(axis) : 0) | (number == last ? high_face(axis) : 0);
      }
      cell.bucket += number * grid_.step(axis);
    }
    cell.bucket = grid_.wrap(cell.bucket);
    return cell;
  }

  ACCY_INLINE Image<Dims> image_at(const Point<i32, Dims>& shift) const {
    Image<Dims> image{shift, 0};
    if (image.is_own()) return image;
    ACCY_UNROLL
    for (u32 axis = 0; axis < Dims; ++axis) {
      image.bucket_offset -= clamped(shift[axis], -1, 1) * (axes_[axis].cells - 1) * grid_.step(axis);
    }
    return image;
  }

  Grid grid_;
  Axis axes_[Dims];
  Vector bounds_;  // of each coordinate, once a point is in the box
  bool is_valid_;
};

}  // namespace accy::spatial
