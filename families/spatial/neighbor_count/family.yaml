family: spatial.neighbor_count
summary: How many other points lie within a radius of each point.
description: |
  Gives exactly what testing every pair gives, for any coordinates. Two points are neighbours if
  `dx*dx + dy*dy <= radius*radius`, with each operation rounded to f32 on its own. So points at one position are
  neighbours even at radius 0, as are points so close that the squares underflow. A point with an infinite or NaN
  coordinate has none.

  The call hashes the points into a grid of its own, which depends on the radius but not on the points' bounds. The time
  follows the number of points plus the number of near pairs, however tight the clusters or far the outliers. As with
  any hash table, points chosen to collide can make it slower, but never wrong.
target: accy.kernel.spatial.neighbor_count_family_{threads}_f32
parameters:
  threads: {default: 256, min: 32, max: 1024, tune: [32, 64, 128, 256, 512, 1024], summary: Threads per block.}
  direct_limit:
    default: 4096
    min: 0
    max: 65536
    tune: [1024, 2048, 4096, 8192]
    summary: Up to this many points, a GPU tests all pairs in one launch.
let:
  direct: count <= direct_limit
  bits: bit_width(clamp(count, 32, 1 << 30) - 1)
  buckets: 1 << bits
  blocks: ceil_div(count, threads)
  # Until the points fill the GPU twice over, two lanes share each.
  point_lanes: "count < 4096 * sm_count ? 2 : 1"
arguments:
  - {name: neighbors, out: i32, shape: [count], summary: Each point's number of neighbours.}
  - {name: x, in: f32, shape: [count], summary: First coordinates.}
  - {name: y, in: f32, shape: [count], summary: Second coordinates.}
  - {name: count, scalar: u32, axis: p, summary: The number of points.}
  - {name: radius, scalar: f32, summary: The greatest distance of a neighbour.}
require:
  - {check: threads % 32 == 0, message: threads must be a multiple of 32}
  - {check: radius >= 0 && finite(f32(radius * radius)), message: "radius must not be negative, and its square must be finite in f32"}
scratch:
  - {name: starts, type: u32, shape: [buckets + 1], when: "!direct"}
  - {name: records, type: f32x4, shape: [count], when: "!direct"}
source: kernels.cu
steps:
  - cases:
      - when: direct
        kernel: accy::spatial::test_all_pairs<{threads}>
        grid: ["ceil_div(count, threads / 32)"]
        block: [threads]
        overlap: any
      - otherwise:
          - kernel: accy::scan::clear<accy::u32>
            args: [starts, u32(buckets + 1)]
            grid: ["min(ceil_div(buckets + 1, 1024), 64 * sm_count)"]
            block: [256]
            overlap: any
          - kernel: accy::spatial::size_buckets<{threads}>
            args: [starts, x, y, count, radius, u32(bits)]
            grid: [blocks]
            block: [threads]
            overlap: any
          - family: scan.prefix_sum
            parameters: {mode: inclusive, dtype: u32}
            args: [starts, starts, u64(buckets + 1)]
          - kernel: accy::spatial::fill_buckets<{threads}>
            args: [records, starts, x, y, count, radius, u32(bits)]
            grid: [blocks]
            block: [threads]
            overlap: any
          - for: {lanes: [1, 2]}
            steps:
              - when: lanes == point_lanes
                kernel: accy::spatial::test_near_buckets<{threads}, {lanes}>
                args: [neighbors, records, starts, count, radius, u32(bits)]
                grid: ["ceil_div(count, threads / lanes)"]
                block: [threads]
                overlap: any
cpu:
  source: cpu.cpp
  function: accy::spatial::neighbor_count
  options: [-fno-trapping-math]
  workspace: [count]
