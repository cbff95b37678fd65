family: histogram.histogram
version: 3
summary: Counts values into bins of equal width.
description: |
  Edge `b` is the exact `lo + b·width`, rounded once to the type of `lo`, for `b` from 0 to `bins`. That type is f32 for
  f32 values, and f64 for all others. A value goes to the last bin whose edge is not above it, so where several edges
  round to one float, the bins between them stay empty. A value is dropped if it lies below the first edge, if it lies
  on or above the last, or if it is NaN.

  With `last_edge_inclusive`, a value on the last edge goes to the last bin, as in NumPy. A `width` that was rounded
  from `(hi − lo) / bins` can leave that edge just below `hi`. To count `hi` too, raise `width` to the next float until
  `fma(bins, width, lo) >= hi`.

  The counts are the same on every device and in every variant. With no values, `dst` is still cleared. With
  `accumulate`, counts wrap at 32 bits.

  On a GPU, `auto` counts in shared memory, with a copy of the bins for each lane where they fit. With more bins than
  one block holds, several blocks read the same values and take a slice of the bins each. Past `max_slices` of them it
  uses global atomics behind a cache of the frequent bins. A small input takes one launch. Bytes are counted by
  value, so their speed does not depend on the bins.
target:
  - {when: variant == auto, pattern: "accy.kernel.histogram.histogram_family_auto_{threads}_{dtype}"}
  - {when: variant == direct, pattern: "accy.kernel.histogram.histogram_family_{threads}_{dtype}"}
  - {when: variant == shared_bins, pattern: "accy.kernel.histogram.histogram_family_shared{max_bins}_{threads}_{dtype}"}
parameters:
  variant:
    values: [auto, direct, shared_bins]
    tune: true
    summary: direct uses global atomics, and shared_bins one set of bins per block.
  dtype: {values: [f32, f64, i32, u8], summary: The type of the values.}
  binning:
    values: [lower_inclusive_upper_exclusive, last_edge_inclusive]
    summary: A bin includes its lower edge. With last_edge_inclusive, the last bin includes its upper edge too.
  threads:
    default: 256
    min: 1
    max: 1024
    tune: [32, 64, 128, 256, 512, 1024]
    summary: Threads per block. auto takes four times as many, in whole warps and at most 1024.
  accumulate: {values: [false, true], summary: Adds the counts to what dst holds.}
  max_bins:
    when: variant == shared_bins
    default: 4096
    min: 1
    max: 4096
    tune: [256, 1024, 4096]
    summary: The most bins that a call may have.
  loads:
    when: variant == auto
    default: "{dtype == u8 ? 2 : 4}"
    min: 1
    max: 8
    tune: [2, 4, 6]
    summary: 16-byte loads that a thread has in flight.
  max_slices:
    when: variant == auto
    default: 6
    min: 1
    max: 16
    tune: [1, 3, 6, 10]
    summary: The most times that the values are read so as to keep the bins in shared memory.
  one_launch_count:
    when: variant == auto
    default: "{dtype == f64 ? 8192 : dtype == i32 ? 16384 : 32768}"
    min: 0
    max: 1048576
    tune: [8192, 32768, 65536]
    summary: Up to this many values, one block counts them all for its bins.
arguments:
  - {name: dst, when: "!accumulate", out: i32, shape: [bins], summary: The counts.}
  - {name: dst, when: accumulate, inout: i32, shape: [bins], summary: The counts to add to.}
  - {name: data, in: dtype, shape: [count], summary: The values.}
  - {name: bins, scalar: u32, axis: b, min: 1, summary: The number of bins.}
  - {name: count, scalar: u32, axis: n, summary: The number of values.}
  - {name: lo, scalar: "dtype == f32 ? f32 : f64", summary: The lower edge of the first bin.}
  - {name: width, scalar: "dtype == f32 ? f32 : f64", summary: The width of a bin.}
constants:
  sizes.hpp:
    spare_counters: accy::histogram::kSpareCounters
    byte_values: accy::histogram::kByteValues
    cache_bytes: sizeof(accy::histogram::CacheSlots)
let:
  inclusive: binning == last_edge_inclusive
  by_value: dtype == u8
  counters: "by_value ? byte_values : bins"
  # For auto. A multiprocessor runs up to 1024 of its threads, and each thread takes at least one load of 16 bytes.
  block: min(1024, round_up(4 * threads, 32))
  blocks_per_sm: min(16, 1024 / block)
  busy_blocks: ceil_div(count * sizeof(dtype), 16 * block)
  # The counters that fit in one block's shared memory. More bins than that are cut into slices.
  capacity: max_shared_bytes / sizeof(i32) - spare_counters
  fewest_slices: ceil_div(counters, capacity)
  # One block also clears the bins of bytes, so they must be few.
  one_launch: "count <= one_launch_count && bins <= (by_value ? 4096 : sm_count * capacity)"
require:
  - {check: width > 0, message: width must be positive}
  - check: dtype != f32 || (finite(lo) && finite(f32(bins * width)) && finite(f32(lo + bins * width)))
    message: lo, bins * width and their sum must be finite in f32
  - {check: dtype == f32 || finite(lo + bins * width), message: "lo, bins * width and their sum must be finite"}
  - {check: variant != shared_bins || bins <= max_bins, message: bins must not exceed max_bins}
source: kernels.cu
steps:
  - cases:
      - when: variant == direct
        steps:
          - &clear_counts
            when: "!accumulate && (variant != auto || !one_launch)"
            kernel: accy::scan::clear<int>
            args: [dst, bins]
            grid: ["min(ceil_div(bins, 1024), 64 * sm_count)"]
            block: [256]
            overlap: any
          - kernel: accy::histogram::count_direct<{dtype}, {inclusive}, {threads}>
            grid: ["ceil_div(count, threads)"]
            block: [threads]
            overlap: any
      - when: variant == shared_bins
        steps:
          - *clear_counts
          - kernel: accy::histogram::count_per_block<{dtype}, {inclusive}, {threads}, {max_bins}>
            grid: ["ceil_div(count, threads)"]
            block: [threads]
            overlap: any

      # Count in shared memory. Each slice of the bins has a row of blocks, which reads all the values.
      - when: by_value || one_launch || fewest_slices <= max_slices
        let:
          # More slices mean more values for a block, but fewer bins to clear and add up. These balance near a root.
          balanced_slices: min(max_slices, ceil_div(counters, 2048), floor_pow2(isqrt(512 * counters / max(1, count))))
          # With one block for each slice, more slices are the only way to use more multiprocessors.
          spread_slices: min(sm_count, ceil_div(counters, 8192))
          slices: "max(fewest_slices, one_launch ? spread_slices : balanced_slices)"
          slice_bins: ceil_div(counters, slices)
          # The blocks that share a multiprocessor, with 2 KB each to spare. Together the rows fill the GPU once.
          resident: clamp(max_shared_bytes / (sizeof(i32) * slice_bins + 2048), 1, blocks_per_sm)
          row_blocks: "one_launch ? 1 : min(busy_blocks, max(1, sm_count * resident / slices))"
          # Copies of the bins spare the lanes from colliding. They leave 2/5 of the memory to L1, which holds the
          # loads in flight, and do not outnumber a block's values.
          copy_room: min(capacity * 3 / 5 / resident, count / max(1, row_blocks))
          copies: min(32, floor_pow2(copy_room / slice_bins))
          overwrites: one_launch && !accumulate
        steps:
          - *clear_counts
          - kernel: accy::histogram::count_in_shared<{dtype}, {inclusive}, {loads}>
            args: [dst, data, bins, count, lo, width, u32(slice_bins), u32(copies), overwrites]
            grid: [row_blocks, "ceil_div(counters, slice_bins)"]
            block: [block]
            shared_bytes: sizeof(i32) * round_up(slice_bins * copies + spare_counters, 4)
            overlap: any

      # Count in global memory, behind a cache. The driver takes 1 KB of each block's shared memory.
      - otherwise:
          - *clear_counts
          - kernel: accy::histogram::count_in_global<{dtype}, {inclusive}, {loads}>
            grid: ["min(busy_blocks, sm_count * min(blocks_per_sm, max_shared_bytes / (cache_bytes + 1024)))"]
            block: [block]
            overlap: any
cpu:
  source: cpu.cpp
  function: accy::histogram::histogram<{dtype}, {inclusive}>
  options: [-fno-trapping-math]
  args: [dst, data, bins, count, lo, width, accumulate]
  workspace: [bins, "u32(dtype == u8 ? 0 : count)"]  # bytes are counted on the stack
