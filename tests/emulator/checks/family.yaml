family: test.checks
summary: Launches one of the small kernels in this folder, which makes the numbered mistake, or none for 0.
target: "{kernel}"
parameters:
  kernel: {default: none}
arguments:
  - {name: y, inout: i32, shape: [n]}
  - {name: x, in: i32, shape: [n]}
  - {name: n, scalar: u32}
  - {name: mistake, scalar: i32}
  - {name: blocks, scalar: u32}
  - {name: threads, scalar: u32}
  - {name: depth, scalar: u32, summary: The height and depth of the grid and of each block.}
  - {name: shared_bytes, scalar: u32}
  - {name: cluster_blocks, scalar: u32}
  - {name: cooperative, scalar: bool}
source: kernels.cu
steps:
  - {when: kernel == 'overlapping', kernel: produce, args: [y], grid: [1], block: [threads]}
  - cases:
      - when: kernel == 'overlapping'
        <<: &step
          kernel: "{kernel}"
          args: [y, x, mistake]
          grid: [blocks, depth, depth]
          block: [threads, depth, depth]
          shared_bytes: shared_bytes
        overlap: true
      - {<<: *step, when: cooperative, cooperative: true}
      - {<<: *step, when: cluster_blocks > 1, cluster: [cluster_blocks]}
      - otherwise: *step
cpu: emulated
