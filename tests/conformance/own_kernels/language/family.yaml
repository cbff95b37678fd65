family: own.language
parameters:
  kernel: [count_bits, recurse, call_virtual, call_pointer, sort_digits, look_up, build_list]
arguments:
  - {name: results, out: i32, shape: [n]}
  - {name: values, in: i32, shape: [n]}
  - {name: n, scalar: i32, axis: n}
source: language.cu
steps:
  - {kernel: "apply<{kernel}>", grid: ["ceil_div(n, 64)"], block: [64]}
cpu: emulated
