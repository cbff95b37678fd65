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
let:
  passes: ceil_div(key_bits, 8)
  many_tiles: extent > threads * items
  # Short tiles, where long ones would leave most multiprocessors idle.
  short_limit: threads * items * sm_count / 2
  tile_items: "extent <= short_limit ? 4 : items"
  tiles: ceil_div(extent, threads * tile_items)
  # Unlike `tiles`, this never falls as the extent grows, so a workspace serves all smaller calls too.
  max_tiles: max(tiles, ceil_div(min(extent, short_limit), threads * 4))
  total_count: 4 * 256 + 4
require:
  - {check: threads % 32 == 0, message: threads must be a multiple of 32}
scratch:
  - {name: totals, type: u32, shape: [total_count], when: many_tiles}
  - {name: states, type: u32, shape: [2, max_tiles, 256], when: many_tiles}
  - {name: spare_keys, type: dtype, shape: ["passes > 1 ? extent : 0"], when: many_tiles}
  - {name: spare_values, type: i32, shape: ["passes > 1 ? extent : 0"], when: many_tiles}
source: kernels.cu
steps:
  - when: "!many_tiles"
    kernel: accy::sort::sort_one_tile<{dtype}, {threads}, {items}>
    grid: ["min(extent, 1)"]
    block: [threads]
    shared_bytes: 8 * threads * items
    args: [sorted_keys, sorted_values, keys, "numbered ? null : values", extent, key_bits]

  - when: many_tiles
    kernel: accy::scan::clear<accy::u32>
    grid: ["ceil_div(total_count, 256)"]
    block: [256]
    args: [totals, u32(total_count)]
  - when: many_tiles
    kernel: accy::sort::count_digits<{dtype}, 512>
    grid: ["min(ceil_div(extent, 4096), 2 * sm_count)"]
    block: [512]
    args: [totals, states, keys, extent, key_bits, u32(tiles)]
    overlap: true
  # The passes alternate between the outputs and the spares, and end in the outputs.
  - for: {pass: [0, 1, 2, 3]}
    steps:
      - for: {short: [false, true]}
        steps:
          - when: many_tiles && pass < passes && short == (extent <= short_limit)
            kernel: "accy::sort::sort_pass<{dtype}, {threads}, {short ? 4 : items}>"
            grid: [tiles]
            block: [threads]
            shared_bytes: 8 * threads * tile_items
            args:
              - "(passes - pass) % 2 == 1 ? sorted_keys : spare_keys"
              - "(passes - pass) % 2 == 1 ? sorted_values : spare_values"
              - "pass == 0 ? keys : (passes - pass) % 2 == 1 ? spare_keys : sorted_keys"
              - "pass == 0 ? (numbered ? null : values) : (passes - pass) % 2 == 1 ? spare_values : sorted_values"
              - extent
              - key_bits
              - u32(pass)
              - totals
              - states
            overlap: true
cpu:
  source: cpu.cpp
  function: accy::sort::radix_pairs<{dtype}>
  scratch:
    - {name: spare, type: u64, shape: ["extent <= 16384 ? 2 * extent : extent + 16384 + 131072 * cpu_threads"]}
  args: [sorted_keys, sorted_values, keys, "numbered ? null : values", extent, key_bits, spare]
