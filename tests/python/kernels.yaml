families: [families]
instances:
  - {family: test.echo, dtype: [bool, i8, i16, i32, i64, u8, u16, u32, u64, f16, bf16, f32, f64]}
  - {family: test.rows, dtype: f32, scaled: [false, true]}
  - {family: test.rows, dtype: f64, scaled: true}
  - {family: test.records}
  - {family: test.handshake}
