// Where a point's neighbours can be, for the GPU and the CPU.
//
// A *space* moves each point into the box, and gives it a bucket of a folded grid. A search then takes a *group* of
// points through each *image* of the box that some of them can reach, and within an image through the *rows* of buckets
// around their own. Open space has one image. No bucket comes twice in an image, so no pair is listed twice; a bucket
// that a point did not need only costs tests that fail.
//
// Images, rows, buckets and slots each come in an order that reverses when two points swap places. So a half list is
// the part of the search that lies ahead of the point itself.
#pragma once

#include "../folded_grid.hpp"
#include "../grid.hpp"

namespace accy::spatial {

// The search needs rows that lie well apart in the table.
inline constexpr u32 kLeastBucketBits = 9;
inline constexpr u32 kLeastRowGap = 24;

// The faces of the box that a cell touches.
using Faces = u32;
ACCY_INLINE constexpr Faces low_face(u32 axis) { return 1u << axis; }
ACCY_INLINE constexpr Faces high_face(u32 axis) { return 8u << axis; }

// What a list says of a point. `home` is the image of the box that it was given in.
template <bool Periodic>
struct Label {
  i32 point;
};

template <>
struct alignas(16) Label<true> {
  Point<i32, 3> home;
  i32 point;
};

struct alignas(8) Cell {
  u32 bucket;
  Faces faces;
};

template <typename T, u32 Dims, bool Periodic>
struct PlacedPoint {
  Label<Periodic> label;
  Cell cell;
  Point<T, Dims> position;  // in the box
};

template <u32 Dims>
struct Image {
  ACCY_INLINE bool is_own() const {
    i32 any = 0;
    ACCY_UNROLL
    for (u32 axis = 0; axis < Dims; ++axis) any |= shift[axis];
    return any == 0;
  }

  // Whether a cell that touches these faces can reach the image.
  ACCY_INLINE bool is_behind(Faces faces) const {
    Faces needed = 0;
    ACCY_UNROLL
    for (u32 axis = 0; axis < Dims; ++axis) {
      needed |= shift[axis] < 0 ? low_face(axis) : shift[axis] > 0 ? high_face(axis) : 0;
    }
    return (needed & ~faces) == 0;
  }

  // Calls visit(offset, width) for each row: the `width` buckets from `offset` past a point's own. On an axis with a
  // shift, only the cell at the opposite face is near.
  template <typename Grid, typename Visit>
  ACCY_INLINE void for_each_row(const Grid& grid, bool half, Visit visit) const {
    const auto spread = [&](u32 axis) -> i32 { return axis < Dims && shift[axis % Dims] == 0; };
    const bool starts_at_own = half && is_own();
    i32 first_row = starts_at_own ? 0 : -spread(1);
    i32 first_column = starts_at_own ? 0 : -spread(0);
    ACCY_NO_UNROLL
    for (i32 layer = starts_at_own ? 0 : -spread(2); layer <= spread(2); ++layer, first_row = -spread(1)) {
      ACCY_NO_UNROLL
      for (i32 row = first_row; row <= spread(1); ++row, first_column = -spread(0)) {
        visit(bucket_offset + layer * grid.step(2) + row * grid.step(1) + first_column, spread(0) + 1 - first_column);
      }
    }
  }

  Point<i32, Dims> shift;
  u32 bucket_offset;  // from a cell at a face to the one at the opposite face
};

// The pair test. Swapping the points and negating the translation negates each term exactly, so lists are symmetric.
template <bool Translated, typename T, u32 Dims>
ACCY_INLINE auto is_near(const Point<T, Dims>& own, const Point<T, Dims>& other, const Point<T, Dims>& translation,
                         T limit) {
  return within(Translated ? other - own + translation : other - own, limit);
}

// Consecutive buckets. They make two runs of slots if they pass the table's end.
struct Row {
  ACCY_INLINE Run take_run(const u32* starts, u32 buckets) {
    const u32 taken = smaller(width, buckets - first);
    const Run run{starts[first], starts[first + taken]};
    first = 0;
    width -= taken;
    return run;
  }

  u32 first;
  u32 width;
};

}  // namespace accy::spatial
