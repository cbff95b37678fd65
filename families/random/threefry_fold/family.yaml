family: random.threefry_fold
summary: Folds many Threefry samples into each output.
description: |
  Output `i` folds both words of the Threefry-2x32 blocks with counters `(i, 0)` … `(i, samples − 1)` and the key
  `(seed_lo, seed_hi)`. For i32 the words are XORed. For f32 each becomes a float in [0, 1), made of its top 23 bits,
  and these are added one by one: sample after sample, word 0 before word 1.

  The cipher is the one of Random123. The result has the same bits on every device, for any `threads`.
target: accy.kernel.random.threefry_fold_family_{rounds}r_{threads}_{dtype}
parameters:
  dtype: {values: [f32, i32], summary: "f32 sums uniform floats, and i32 XORs words."}
  rounds: {default: 20, min: 1, max: 32, summary: Rounds of the cipher.}
  threads: {default: 256, min: 1, max: 1024, tune: [32, 64, 128, 256, 512, 1024], summary: The most threads in a block.}
  unroll: {default: 4, min: 1, max: 8, tune: [2, 4, 8], summary: Samples that a thread works on at once.}
arguments:
  - {name: dst, out: dtype, shape: [count], summary: The folded samples.}
  - {name: count, scalar: u32, axis: n, summary: The number of outputs.}
  - {name: samples, scalar: u32, axis: k, min: 1, summary: Blocks folded into each output.}
  - {name: seed_lo, scalar: u32, summary: Word 0 of the key.}
  - {name: seed_hi, scalar: u32, summary: Word 1 of the key.}
let:
  # Few outputs get short blocks, so that they reach every multiprocessor.
  block: "count < 8 * sm_count * threads ? min(threads, 64) : threads"
source: kernels.cu
steps:
  - kernel: accy::random::fold_samples<{dtype}, {rounds}, {threads}, {unroll}>
    grid: ["ceil_div(count, block)"]
    block: [block]
    overlap: any
cpu:
  source: cpu.cpp
  function: accy::random::threefry_fold<{dtype}, {rounds}>
