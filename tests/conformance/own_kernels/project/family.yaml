family: own.project
summary: Differences of neighbours, from two linked sources, with a struct, dim3, offsets and a grid by occupancy
arguments:
  - {name: y, out: i32, shape: [n]}
  - {name: x, in: i32, shape: [n]}
  - {name: n, scalar: u32, min: 1}
  - {name: staged_bytes, scalar: u32}
source: [difference.cu, weigh.cu]
steps:
  - {fill: y, count: 1}
  - cases:
      - architectures: [sm_90a]
        kernel: difference<true>
        <<: &launch
          grid: [sm_count * resident_blocks]
          block: [128]
          shared_bytes: staged_bytes
          args: [{struct: Rows, fields: {out: y + 1, in: x + 1, count: n - 1}}, "dim3(3, 5)"]
      - otherwise:
          - {kernel: difference<false>, <<: *launch}
cpu: emulated
