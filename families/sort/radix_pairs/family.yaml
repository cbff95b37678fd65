family: sort.radix_pairs
summary: Stable sort of keys and their values
description: |
  Keeps equal keys in their input order, whether it sorts ascending or descending. The inputs are not changed.

  If `key_bits` is the keys' width, they compare by value, so negative keys are the least. With fewer, integers compare
  by their low `key_bits` bits as an unsigned number, and the other bits travel along.

  Among floats, -0 equals +0, and all NaNs are equal and greater than infinity. Every key keeps its bits.

  Values are only moved, so pass floats as integers of the same width: `values.view(np.int32)` in NumPy.

  A GPU takes one launch for as many pairs as a block holds. For more it may take two, and one per 8 key bits.
target: accy.kernel.sort.radix_pairs_family_{dtype}
parameters:
  dtype: {values: [i32, u32, i64, u64, f32, f64], summary: The type of the keys.}
  order: {values: [ascending, descending], summary: Whether the least or the greatest key comes first.}
  keys_only: {values: [false, true], summary: Sorts keys that have no values.}
  value_dtype: {when: "!keys_only", values: [i32, i64], summary: The type of the values.}
  numbered:
    when: "!keys_only"
    values: [false, true]
    summary: Takes no values, and sorts 0, 1, 2… along with the keys.
  threads: {default: 384, min: 256, max: 1024, tune: [256, 384, 512], summary: Threads per block.}
  items:
    default: 15
    min: 4
    max: 24
    tune: [11, 15, 21]
    summary: The most pairs that a thread holds. It takes three fifths if keys or values have 64 bits.
arguments:
  - {name: sorted_keys, out: dtype, shape: [extent], summary: The keys in order.}
  - {name: sorted_values, out: value_dtype, shape: [extent], when: "!keys_only", summary: Their values.}
  - {name: keys, in: dtype, shape: [extent], summary: The keys.}
  - {name: values, in: value_dtype, shape: [extent], when: "!keys_only && !numbered", summary: One value per key.}
  - {name: extent, scalar: u32, axis: n, summary: The number of pairs.}
  - name: key_bits
    scalar: u32
    min: "dtype == f32 || dtype == f64 ? 8 * sizeof(dtype) : 1"
    max: 8 * sizeof(dtype)
    default: 8 * sizeof(dtype)
    summary: How many of the keys' low bits decide the order. Floats need all.
constants:
  ../sizes.hpp:
    digit_bits: accy::sort::kDigitBits
    buckets: accy::sort::kBuckets
    total_count: accy::sort::kTotals
let:
  is_signed: dtype == i32 || dtype == i64
  descending_order: order == descending
  key_type: "dtype == i32 ? u32 : dtype == i64 ? u64 : dtype"
  value_bytes: "keys_only ? 0 : sizeof(value_dtype)"
  values_or_null: "keys_only || numbered ? null : values"
  sorted_values_or_null: "keys_only ? null : sorted_values"
  pair_bytes: sizeof(dtype) + value_bytes
  passes: ceil_div(key_bits, digit_bits)
  # Comparing all pairs wins while the multiprocessors have few blocks each, and the keys fit in shared memory.
  compares_all: "extent <= min((passes == 1 ? 16 : 64) * sm_count, 7680)"
  # A block sorts a tile of the pairs. Tiles are short where long ones would leave most multiprocessors idle.
  long_items: "sizeof(dtype) == 8 || value_bytes == 8 ? 3 * items / 5 : items"
  many_tiles: extent > threads * long_items
  short_items: min(4, long_items)
  short_limit: threads * long_items * sm_count / 2
  short_tiles: extent <= short_limit
  tile_items: "short_tiles ? short_items : long_items"
  tiles: ceil_div(extent, threads * tile_items)
  counter_bytes: threads / 32 * buckets * sizeof(u32)
  # A block that counts digits has copies of its counters: as many as its keys pay for, and leave room for L1.
  copy_bytes: passes * buckets * sizeof(u32)
  copies: min(32, floor_pow2(min(extent / (8 * buckets * sm_count), max_shared_bytes * 3 / 5 / copy_bytes)))
  # Unlike `tiles`, this never falls as the extent grows, so a workspace serves all smaller calls too.
  max_tiles: max(tiles, ceil_div(min(extent, short_limit), threads * short_items))
require:
  - {check: threads % 32 == 0, message: threads must be a multiple of 32}
scratch:
  - {name: totals, type: u32, shape: [total_count], when: many_tiles}
  - {name: states, type: u32, shape: [2, max_tiles, buckets], when: many_tiles}
  - {name: spare_keys, type: dtype, shape: [extent], when: many_tiles && passes > 1}
  - {name: spare_values, type: value_dtype, shape: [extent], when: "!keys_only && many_tiles && passes > 1"}
source: kernels.cu
steps:
  - when: compares_all
    kernel: accy::sort::compare_all<{key_type}, accy::sort::Value<{value_bytes}>>
    grid: ["ceil_div(extent, 32)"]
    block: [1024]
    shared_bytes: round_up(extent, 32) * sizeof(dtype)
    args: &whole_job [sorted_keys, sorted_values_or_null, keys, values_or_null, extent, key_bits, is_signed,
                      descending_order]
    overlap: any

  - when: "!compares_all && !many_tiles"
    kernel: accy::sort::sort_one_tile<{key_type}, accy::sort::Value<{value_bytes}>, {threads}, {long_items}>
    grid: [1]
    block: [threads]
    shared_bytes: max(pair_bytes * threads * long_items, counter_bytes)
    args: *whole_job
    overlap: any

  # Count the digits of all passes at once. Then each pass moves the pairs into the order of its digit.
  - when: "!compares_all && many_tiles"
    steps:
      - kernel: accy::scan::clear<accy::u32>
        grid: ["ceil_div(total_count, 256)"]
        block: [256]
        args: [totals, u32(total_count)]
        overlap: any
      - kernel: accy::sort::count_digits<{key_type}, 1024>
        grid: ["min(ceil_div(extent * sizeof(dtype), 16384), sm_count)"]
        block: [1024]
        shared_bytes: copies * copy_bytes
        args: [totals, states, keys, extent, key_bits, is_signed, descending_order, u32(tiles), u32(copies)]
        overlap: any
      - for: {pass: [0, 1, 2, 3, 4, 5, 6, 7]}
        let:
          # The passes alternate between the outputs and the spares, so that the last one writes the outputs.
          writes_outputs: (passes - pass) % 2 == 1
          to_keys: "writes_outputs ? sorted_keys : spare_keys"
          to_values: "writes_outputs ? sorted_values_or_null : spare_values"
          previous_keys: "writes_outputs ? spare_keys : sorted_keys"
          previous_values: "writes_outputs ? spare_values : sorted_values_or_null"
          from_keys: "pass == 0 ? keys : previous_keys"
          from_values: "pass == 0 ? values_or_null : previous_values"
        steps:
          - when: pass < sizeof(dtype) && pass < passes
            cases:
              - when: short_tiles
                kernel: accy::sort::sort_pass<{key_type}, accy::sort::Value<{value_bytes}>, {threads}, {short_items}>
                <<: &launch
                  grid: [tiles]
                  block: [threads]
                  shared_bytes: max(pair_bytes * threads * tile_items, counter_bytes)
                  args: [to_keys, to_values, from_keys, from_values, extent, key_bits, is_signed, descending_order,
                         u32(pass), totals, states]
                  overlap: any
              - otherwise:
                  kernel: accy::sort::sort_pass<{key_type}, accy::sort::Value<{value_bytes}>, {threads}, {long_items}>
                  <<: *launch
cpu:
  source: cpu.cpp
  function: accy::sort::radix_pairs<{dtype}, accy::sort::Value<{value_bytes}>, {descending_order}>
  args: [sorted_keys, sorted_values_or_null, keys, values_or_null, extent, key_bits]
  workspace: [extent]
