architectures: [cpu, emulator]
families: [families]
instances:
  - {family: test.axpy, dtype: [f32, f64], sign: [plus, minus], threads: tune}
  - {family: test.axpy, dtype: f64, sign: minus, skew: 1}
  - {family: test.axpy, threads: 16, static: {n: 4}, target: test.axpy4}
  - {family: test.axpy, threads: 16, profile: {n: {min: 100, max: 200, axis: size}}, target: test.narrow}
  - family: test.rows
  - family: test.echo
