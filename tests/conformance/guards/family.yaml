family: test.stray
summary: Copies one element to wherever it is told, so that the harness has faults to find.
arguments:
  - {name: dst, out: i32, shape: [1]}
  - {name: src, in: i32, shape: [1]}
  - {name: buffer, scalar: i32, summary: "0 for dst, 1 for src, 2 for the workspace, 3 to hang."}
  - {name: index, scalar: i32}
scratch:
  - {name: spare, type: i32, shape: [64]}
source: stray.cu
steps:
  - {kernel: stray, args: [dst, src, spare, buffer, index], grid: [1], block: [1]}
cpu: emulated
