family: test.echo
summary: Copies arguments of the unusual types to its outputs
types:
  Pair: {header: pair.h}
arguments:
  - {name: pairs, out: Pair, shape: [1]}
  - {name: moved, out: f32x2, shape: [n]}
  - {name: seeds, out: u64, shape: [1]}
  - {name: points, in: f32x2, shape: [n]}
  - {name: n, scalar: u8}
  - {name: pair, scalar: Pair}
  - {name: shift, scalar: f32x2}
  - {name: seed, scalar: u64}
source: echo.cu
steps:
  - {kernel: echo, grid: [1], block: [1]}
cpu: emulated
