family: test.records
summary: points[i] = origin + steps[i].count * steps[i].size[1] + start.size, with both a struct and a vector of each kind
types:
  Step: {header: step.h}
arguments:
  - {name: points, out: f32x2, shape: [n], align: 256}
  - {name: steps, in: Step, shape: [n]}
  - {name: n, scalar: u32, axis: n}
  - {name: origin, scalar: f32x2}
  - {name: start, scalar: Step}
source: records.cu
steps:
  - {kernel: walk, grid: [n], block: [1], args: [points, steps, origin, start]}
cpu: emulated
