family: random.threefry
summary: Fills a buffer from any place in one random stream.
description: |
  A seed names a stream of 2⁶⁴ words. Word `p` is word `p % 2` of the Threefry-2x32 block whose counter is `p / 2` and
  whose key is `seed`, each with its low half first. `dst[i]` is word `offset + i`, wrapping at 2⁶⁴; for f32 it is a
  float in [0, 1), made of that word's top 23 bits.

  With `distribution: normal`, each block gives two independent standard normals, by the Box–Muller transform. Read its
  words as signed numbers `a` and `b`, and let `t = a + (b mod 2²³ + ½) / 2²³`. The radius is `√(−2 ln(|t| / 2³¹))` with
  the sign of `t`, and the angle is `π·b / 2³²`. The first element takes the cosine, and the second the sine. They are
  computed in f32, with the same bits on every device. They are always finite, and the tails reach 8.7.

  An element depends only on the seed and its position. So a job split over calls, GPUs or hosts, each with the `offset`
  of its part, has the bits of a single call.
target: accy.kernel.random.threefry_family_{rounds}r_{threads}_{dtype}
parameters:
  dtype: {values: [f32, u32], summary: Floats or raw words.}
  distribution: {values: [uniform, normal], summary: "normal has mean 0 and variance 1, and is for f32 only."}
  rounds: {default: 20, min: 1, max: 32, summary: Rounds of the cipher.}
  threads:
    default: 256
    min: 1
    max: 1024
    tune: [32, 64, 128, 256, 512, 1024]
    summary: Threads per block, rounded up to whole warps.
  vectors:
    default: 4
    min: 1
    max: 4
    tune: [1, 2, 4]
    summary: 16-byte vectors that a thread makes at once in a large job.
arguments:
  - {name: dst, out: dtype, shape: [count], summary: The elements.}
  - {name: count, scalar: u64, axis: n, summary: The number of elements.}
  - {name: seed, scalar: u64, summary: Chooses the stream.}
  - {name: offset, scalar: u64, summary: "The position of dst[0] in the stream."}
let:
  is_normal: distribution == normal
  block: round_up(threads, 32)
  # Enough to give every multiprocessor 1024 busy threads.
  large: count >= sm_count * 4096 * vectors
require:
  - {check: distribution == uniform || dtype == f32, message: a normal distribution needs the dtype f32}
source: kernels.cu
steps:
  - when: "!large"
    kernel: accy::random::fill_stream<{dtype}, {is_normal}, {rounds}, {block}, 1>
    grid: ["ceil_div(count, 4 * block)"]
    block: [block]
    overlap: any
  - when: large
    kernel: accy::random::fill_stream<{dtype}, {is_normal}, {rounds}, {block}, {vectors}>
    grid: ["min(ceil_div(count, 4 * vectors * block), sm_count * 8192 / block)"]
    block: [block]
    overlap: any
cpu:
  source: cpu.cpp
  function: accy::random::threefry<{dtype}, {is_normal}, {rounds}>
  options: [-fno-math-errno]
