family: test.echo
summary: Copies an array and a scalar
target: echo_{dtype}
parameters:
  dtype: {values: [bool, i8, i16, i32, i64, u8, u16, u32, u64, f16, bf16, f32, f64], default: f32}
arguments:
  - {name: copy, out: dtype, shape: [n], may_alias: [data]}
  - {name: scalar_copy, out: dtype, shape: []}
  - {name: data, in: dtype, shape: [n]}
  - {name: n, scalar: u32, axis: n}
  - {name: value, scalar: dtype}
source: echo.cu
steps:
  - {kernel: "echo<{dtype}>", grid: [1], block: [1]}
cpu: emulated
