family: sparse.spmv_sell
version: 2
summary: y = A·x, for a matrix in slices of rows, each padded to its own width.
description: |
  Each slice of `slice_size` rows is stored slot by slot. Row `r` reads from
  `slice_offsets[r / slice_size] + r % slice_size`, in steps of `slice_size`, up to the next slice's offset. Sums are
  kept in `accumulation_dtype` and rounded once. Their order is open, but an entry gives the same bits on every run on
  one device.

  A negative column marks padding, which may stand anywhere and adds nothing, even if its value or `x` holds NaN. A
  column from `x_extent` on makes its row NaN, unless its value is 0: then it is padding too.

  Every row of a slice is NaN if the slice's offsets decrease, or lie outside `[0, values_size]`. Other slices may then
  overlap. They still get their sums, except that one of more than 1,024 whole slots is tested as `sparse.spmv_csr`
  tests a row of more than 1,024 entries. So time stays linear.

  `auto` shares a very wide slice among warps or cores. On a GPU it is fastest when `slice_size` and the offsets are
  multiples of 4.
target: accy.kernel.sparse.spmv_sell_{structure}_slice{slice_size}_family_{threads}_{dtype}
parameters:
  structure: {values: [auto, row_thread], tune: true, summary: row_thread gives each row a thread.}
  dtype: {values: [f32, f16, f64], summary: "The type of the values, x and y."}
  accumulation_dtype:
    values: [f32, f64]
    default: "{dtype == f64 ? f64 : f32}"
    summary: The type of the sums. It follows dtype.
  slice_size: {default: 32, min: 1, max: 2147483647, summary: Rows per slice.}
  threads:
    default: 256
    min: 1
    max: 1024
    tune: [32, 64, 128, 256, 512, 1024]
    summary: Threads per block. auto rounds up to whole warps.
  chunks_per_sm:
    when: structure == auto
    default: 64
    min: 1
    max: 1024
    tune: [16, 64, 256]
    summary: About how many warps per SM stand by to share out wide slices.
arguments:
  - {name: y, out: dtype, shape: [rows], summary: The product.}
  - name: slice_offsets
    in: i32
    shape: ["ceil_div(rows, slice_size) + 1"]
    summary: Where each slice starts, and where the last one ends.
  - {name: cols, in: i32, shape: [values_size], summary: "Each slot's column, or a negative number."}
  - {name: values, in: dtype, shape: [values_size], summary: Each slot's value.}
  - {name: x, in: dtype, shape: [x_extent], summary: The vector.}
  - {name: rows, scalar: u32, axis: r, summary: The number of rows.}
  - {name: values_size, scalar: u32, axis: n, summary: "The number of slots, padding included."}
  - {name: x_extent, scalar: u32, axis: x, summary: The number of columns.}
constants:
  ../sizes.hpp: {cut_bytes: sizeof(accy::sparse::CutSegment), join_threads: accy::sparse::kJoinThreads}
let:
  # For auto, in the terms of segments.cuh. A segment is a slice, and yields a sum for each of its rows.
  slices: ceil_div(rows, slice_size)
  mean_slots: values_size / max(1, slices * slice_size)
  warps: ceil_div(threads, 32)
  # A lane takes a pack of adjacent rows.
  pack: "slice_size % 4 == 0 ? 4 : 1"
  packs: ceil_div(min(slice_size, rows), pack)
  # A slice's slots are shared out in parts: to give each multiprocessor 1024 threads, or to give a narrow slice 8 lanes
  # that read side by side. Each part keeps about 4 slots.
  parts_to_fill: "min(next_pow2(ceil_div(1024 * sm_count, max(1, slices * packs))), pack == 4 ? 8 : 4)"
  parts_to_widen: 8 / next_pow2(packs)
  parts: min(max(parts_to_fill, parts_to_widen), next_pow2(mean_slots / 4))
  # A team is `lanes * parts` of a warp's 32 lanes. A warp takes one tile of the packs, for one bundle of the slices.
  lanes: min(next_pow2(packs), 32 / parts)
  tiles: ceil_div(packs, lanes)
  bundles: ceil_div(slices, 32 / (lanes * parts))
  # Extra warps share out the very wide slices, in chunks of at least 16 slots for each lane. A small matrix has none.
  wanted_chunks: max(1, chunks_per_sm * sm_count / max(1, tiles))
  chunk: clamp(ceil_div(values_size, wanted_chunks), slice_size * (16 * 32 / lanes), 1 << 31)
  chunks: "values_size > 8 * chunk ? ceil_div(values_size, chunk) : 0"
  # The kernel that joins them takes a warp for each pack and each 32 chunks.
  join_blocks: ceil_div(packs * ceil_div(chunks, 32), join_threads / 32)
require:
  - check: "accumulation_dtype == (dtype == f64 ? f64 : f32)"
    message: accumulation_dtype must be f64 for f64, and f32 otherwise
source: kernels.cu
scratch:
  - {name: cuts, when: structure == auto, type: u8, shape: [chunks, cut_bytes]}
  - {name: partials, when: structure == auto, type: accumulation_dtype, shape: [packs, chunks, pack]}
steps:
  - when: structure == row_thread
    kernel: accy::sparse::sell_row_thread<{dtype}, {slice_size}>
    grid: ["ceil_div(rows, threads)"]
    block: [threads]
    overlap: any
  - when: structure == auto
    steps:
      - kernel: accy::sparse::sell_segments<{dtype}, {slice_size}, {pack}>
        args: [y, slice_offsets, cols, values, x, rows, values_size, x_extent, u32(packs), u32(lanes), u32(parts),
               u32(chunk), u32(chunks), cuts, partials]
        grid: ["ceil_div((chunks + bundles) * tiles, warps)"]
        block: [32 * warps]
        overlap: any
      - kernel: accy::sparse::join_slices<{dtype}, {pack}>
        args: [y, rows, u32(slice_size), u32(packs), u32(chunks), cuts, partials]
        grid: [join_blocks]
        block: [join_threads]
        overlap: any
cpu:
  source: cpu.cpp
  function: accy::sparse::spmv_sell<{dtype}, {slice_size}>
  workspace: [rows, values_size]
