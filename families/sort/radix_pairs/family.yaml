family: sort.radix_pairs
summary: Stable sort of 32-bit keys and their values
description: |
  Sorts ascending, and keeps equal keys in their input order. With `key_bits` 32, keys compare by value, so negative
  i32 keys come first. With fewer, they compare by their low `key_bits` bits as an unsigned number, and the other bits
  travel along. The inputs are not changed.

  A GPU takes one launch for up to `threads * items` pairs. For more it takes two, and one per 8 key bits.
target: accy.kernel.sort.radix_pairs_family_{dtype}
parameters:
  dtype: {values: [i32, u32], summary: The type of the keys.}
  numbered: {values: [false, true], summary: "Takes no values, and sorts 0, 1, 2… along with the keys."}
  threads: {default: 384, min: 256, max: 1024, tune: [256, 384, 512], summary: Threads per block.}
  items: {default: 15, min: 4, max: 24, tune: [11, 15, 21], summary: The most pairs that a thread holds.}
arguments:
  - {name: sorted_keys, out: dtype, shape: [extent], summary: The keys in order.}
  - {name: sorted_values, out: i32, shape: [extent], summary: Their values.}
  - {name: keys, in: dtype, shape: [extent], summary: The keys.}
  - {name: values, in: i32, shape: [extent], when: "!numbered", summary: One value per key.}
  - {name: extent, scalar: u32, axis: n, summary: The number of pairs.}
  - {name: key_bits, scalar: u32, min: 1, max: 32, summary: How many of the keys' low bits decide the order.}
constants:
  ../sizes.hpp:
    digit_bits: accy::sort::kDigitBits
    buckets: accy::sort::kBuckets
    total_count: accy::sort::kTotals
let:
  values_or_null: "numbered ? null : values"
  pair_bytes: sizeof(dtype) + sizeof(i32)
  passes: ceil_div(key_bits, digit_bits)
  # A block sorts a tile of the pairs. Tiles are short where long ones would leave most multiprocessors idle.
  many_tiles: extent > threads * items
  short_items: 4
  short_limit: threads * items * sm_count / 2
  short_tiles: extent <= short_limit
  tile_items: "short_tiles ? short_items : items"
  tiles: ceil_div(extent, threads * tile_items)
  # Unlike `tiles`, this never falls as the extent grows, so a workspace serves all smaller calls too.
  max_tiles: max(tiles, ceil_div(min(extent, short_limit), threads * short_items))
require:
  - {check: threads % 32 == 0, message: threads must be a multiple of 32}
scratch:
  - {name: totals, type: u32, shape: [total_count], when: many_tiles}
  - {name: states, type: u32, shape: [2, max_tiles, buckets], when: many_tiles}
  - {name: spare_keys, type: dtype, shape: [extent], when: many_tiles && passes > 1}
  - {name: spare_values, type: i32, shape: [extent], when: many_tiles && passes > 1}
source: kernels.cu
steps:
  - when: "!many_tiles"
    kernel: accy::sort::sort_one_tile<{dtype}, {threads}, {items}>
    grid: ["min(extent, 1)"]
    block: [threads]
    shared_bytes: pair_bytes * threads * items
    args: [sorted_keys, sorted_values, keys, values_or_null, extent, key_bits]

  # Count the digits of all passes at once. Then each pass moves the pairs into the order of its digit.
  - when: many_tiles
    steps:
      - kernel: accy::scan::clear<accy::u32>
        grid: ["ceil_div(total_count, 256)"]
        block: [256]
        args: [totals, u32(total_count)]
      - kernel: accy::sort::count_digits<{dtype}, 512>
        grid: ["min(ceil_div(extent, 4096), 2 * sm_count)"]
        block: [512]
        args: [totals, states, keys, extent, key_bits, u32(tiles)]
        overlap: true
      - for: {pass: [0, 1, 2, 3]}
        let:
          # The passes alternate between the outputs and the spares, so that the last one writes the outputs.
          writes_outputs: (passes - pass) % 2 == 1
          to_keys: "writes_outputs ? sorted_keys : spare_keys"
          to_values: "writes_outputs ? sorted_values : spare_values"
          previous_keys: "writes_outputs ? spare_keys : sorted_keys"
          previous_values: "writes_outputs ? spare_values : sorted_values"
          from_keys: "pass == 0 ? keys : previous_keys"
          from_values: "pass == 0 ? values_or_null : previous_values"
        steps:
          - when: pass < passes
            cases:
              - when: short_tiles
                kernel: accy::sort::sort_pass<{dtype}, {threads}, {short_items}>
                <<: &launch
                  grid: [tiles]
                  block: [threads]
                  shared_bytes: pair_bytes * threads * tile_items
                  args: [to_keys, to_values, from_keys, from_values, extent, key_bits, u32(pass), totals, states]
                  overlap: true
              - otherwise:
                  kernel: accy::sort::sort_pass<{dtype}, {threads}, {items}>
                  <<: *launch
cpu:
  source: cpu.cpp
  function: accy::sort::radix_pairs<{dtype}>
  args: [sorted_keys, sorted_values, keys, values_or_null, extent, key_bits]
  workspace: [extent]
