family: spatial.neighbor_list
summary: The points within a radius of each point, in 2-D or 3-D, in open space or a periodic box.
description: |
  Point `i`'s neighbours are `neighbors[offsets[i]]` up to, but not including, `neighbors[offsets[i + 1]]`. With
  `pairs: half` each pair appears once, in the list of either of its points. A point with an infinite or NaN coordinate
  has no neighbours. Every device gives a list the same entries. Their order is open, but on one device a given target
  gives the same on every run, for any number of CPU threads.

  `offsets` is always complete, so `offsets[count]` is the true total. Entries from `capacity` on are left out: if the
  total is greater, call again with more room. A capacity of 0 only counts.

  **In open space** the pairs are exactly those of testing all with `dx*dx + dy*dy + dz*dz <= radius*radius`, where each
  operation is rounded to `dtype` on its own, from left to right. As in `spatial.neighbor_count`, the time follows the
  number of points plus the number of near pairs, however tight the clusters or far the outliers.

  **In a periodic box** the rows of `box` are the cell's vectors, and may be skewed. An entry `j` with the shift `S` says
  that `positions[j] + S·box` is within the radius of `positions[i]`. Only `i` itself with `S` = 0 is left out. Points
  may lie outside the cell. The radius may exceed the cell, and a pair then appears once for each image. A pair may go
  either way if its distance is within rounding of the radius, at the scale of the box and the coordinates. Even so a
  full list is symmetric.

  The search uses a *reduced* box: short vectors, nearly at right angles, that repeat space in the same way. Shifts still
  count the rows of `box`. So at any skew the time is as in open space, until a periodic vector is about a million radii
  long. From there cells grow along the coordinates in which it is that long. An open axis's vector costs nothing.

  All of `offsets` is −1, and nothing else is written, if:

  - The box is singular or not finite. Its volume must be at least 2⁻²⁰ of the product of its vectors' lengths, and those
    between 10⁻⁴⁸ and 10⁴⁸. **An open axis needs a vector too**, though it has no part in the result. So replace a zero
    row by a unit vector at right angles to the others: give the slab `diag(10, 10, 0)` as `diag(10, 10, 1)`. In ASE,
    `cell.complete()` does that.
  - More than 65,536 images are in reach. Each periodic axis multiplies them by `2k + 1`, where `k` is the radius over the
    reduced box's height along that axis, with a margin of about 1.4%, rounded up. A cube allows a radius of 18 edges.
  - A finite point lies more than about 2²⁸ boxes, or 2⁴⁰ reduced boxes, away along a periodic axis.
  - An open direction is not that of a coordinate axis, and a finite point lies too far along it. Up to 2¹⁴ radii from
    the origin (2⁴³ in f64) is never too far.
target: "accy.kernel.spatial.neighbor_list_family_{dims}d_{periodic ? 'periodic' : 'open'}_{pairs}_{dtype}"
parameters:
  dims: {values: [3, 2], summary: Coordinates per point.}
  dtype: {values: [f32, f64], summary: The type of the coordinates.}
  periodic: {values: [false, true], summary: "Takes a box, and gives each entry a shift."}
  pairs: {values: [full, half], summary: Whether a pair appears in both its points' lists.}
  threads: {default: 128, values: [32, 64, 128], tune: true, summary: Threads per block that writes the lists.}
  largest_team: {default: 8, values: [1, 4, 8, 16], tune: true, summary: The most GPU threads that search for one point.}
arguments:
  - {name: offsets, out: i64, shape: [count + 1], summary: Where each point's list starts.}
  - {name: neighbors, out: i32, shape: [capacity], summary: The lists.}
  - {name: shifts, out: i32, shape: [capacity, dims], when: periodic, summary: "Each entry's image, in box vectors."}
  - {name: positions, in: dtype, shape: [count, dims], summary: The points.}
  - {name: box, in: dtype, shape: [dims, dims], when: periodic, summary: One cell vector per row.}
  - {name: count, scalar: u32, axis: p, summary: The number of points.}
  - {name: capacity, scalar: u64, summary: The entries that there is room for.}
  - {name: radius, scalar: dtype, summary: The greatest distance of a neighbour.}
  - name: periodic_axes
    scalar: u32
    when: periodic
    default: (1 << dims) - 1
    summary: Bit `a` is set if space repeats along row `a` of the box.
constants:
  sizes.hpp:
    space_bytes: sizeof(accy::spatial::Space<{dtype}, {dims}, {periodic}>)
    placed_bytes: sizeof(accy::spatial::PlacedPoint<{dtype}, {dims}, {periodic}>)
    quad_bytes: sizeof(accy::spatial::Quad<{dtype}, {dims}>)
    label_bytes: sizeof(accy::spatial::Label<{periodic}>)
    cell_bytes: sizeof(accy::spatial::Cell)
    count_threads: accy::spatial::kCountThreads
    quad_size: accy::spatial::kQuadSize
    taped_steps: accy::spatial::kTapedSteps<{dims}>
    least_bits: accy::spatial::kLeastBucketBits
let:
  bits: clamp(bit_width(max(count, 1) - 1), least_bits, 30)
  table_size: (1 << bits) + 1
  is_half: pairs == half
  box_or_null: "periodic ? box : null"
  shifts_or_null: "periodic ? shifts : null"
  axes: "periodic ? periodic_axes : 0"
  # Where the points alone would leave the GPU idle, a team of threads searches for each.
  busy_threads: 512 * sm_count
  team: clamp(floor_pow2(busy_threads / max(count, 1)), 1, largest_team)
  team_bits: bit_width(team - 1)
  searchers: round_up((count + 1) * team, 32)
  # Unlike `searchers`, these never fall as the count grows, so a workspace serves all smaller calls too.
  most_in_teams: round_up(min((count + 1) * largest_team, busy_threads + largest_team), 32)
  most_searchers: max(searchers, most_in_teams)
  point_blocks: ceil_div(count, 256)
require:
  - check: radius >= 0 && finite(dtype(radius * radius))
    message: radius must not be negative, and its square must be finite in dtype
  - {check: axes < (1 << dims), message: periodic_axes has a bit beyond the last axis}
scratch:
  - {name: space, type: u8, shape: [space_bytes]}
  - {name: failed, type: u32, shape: [1]}
  - {name: starts, type: u32, shape: [table_size]}
  - {name: buckets, type: u32, shape: [count]}
  - {name: members, type: u32, shape: [count]}
  - {name: quads, type: u8, shape: ["ceil_div(count, quad_size)", quad_bytes]}
  - {name: labels, type: u8, shape: [count, label_bytes]}
  - {name: cells, type: u8, shape: [count, cell_bytes]}
  - {name: within_list, type: u64, shape: ["largest_team > 1 ? most_in_teams : 0"]}
  # The tape takes over once the placed points are sorted.
  - {name: placed_then_tape, type: u8, shape: [most_searchers, "max(placed_bytes, 4 * taped_steps)"]}
source: kernels.cu
steps:
  - kernel: accy::spatial::make_space<{dtype}, {dims}, {periodic}>
    args: [space, failed, starts, box_or_null, u32(axes), radius, u32(bits)]
    grid: ["ceil_div(table_size, 256)"]
    block: [256]
    overlap: any
  - kernel: accy::spatial::place_points<{dtype}, {dims}, {periodic}>
    args: [placed_then_tape, buckets, starts, failed, space, positions, count]
    grid: [point_blocks]
    block: [256]
    overlap: any
  - family: scan.prefix_sum
    parameters: {mode: inclusive, dtype: u32}
    args: [starts, starts, u64(table_size)]
  - kernel: accy::spatial::list_members
    args: [members, starts, buckets, count]
    grid: [point_blocks]
    block: [256]
    overlap: any
  - kernel: accy::spatial::sort_points<{dtype}, {dims}, {periodic}>
    args: [quads, labels, cells, placed_then_tape, members, starts, count]
    grid: [point_blocks]
    block: [256]
    overlap: any
  - kernel: accy::spatial::count_neighbors<{dtype}, {dims}, {periodic}>
    args: [offsets, within_list, placed_then_tape, space, starts, quads, labels, cells, count, radius, is_half,
           u32(team_bits)]
    grid: ["ceil_div(searchers, count_threads)"]
    block: [count_threads]
    overlap: any
  - family: scan.prefix_sum
    parameters: {mode: exclusive, dtype: i64}
    args: [offsets, offsets, u64(count + 1)]
  - kernel: accy::spatial::write_neighbors<{dtype}, {dims}, {periodic}, {threads}>
    args: [offsets, neighbors, shifts_or_null, within_list, placed_then_tape, failed, space, starts, quads, labels,
           cells, count, capacity, radius, is_half, u32(team_bits)]
    grid: ["ceil_div(searchers, threads)"]
    block: [threads]
    overlap: any
cpu:
  source: cpu.cpp
  function: accy::spatial::neighbor_list<{dtype}, {dims}, {periodic}>
  args: [offsets, neighbors, shifts_or_null, positions, box_or_null, count, capacity, radius, u32(axes), is_half,
         u32(bits)]
  workspace: [count, u32(bits)]
