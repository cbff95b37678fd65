// The operations that compute one value from others. The generator lowers each PTX instruction to a few of these, and
// folds constants with them. The interpreter and translated code then run the same functions.
#pragma once

#include <accy/emulator/floats.hpp>

// Name, meaning, whether that runs on whole vectors, result, operands. Only a conversion mixes widths.
// clang-format off
#define ACCY_OPERATIONS(X)                                                \
  X(Move32,            move,                 true,  u32, u32)             \
  X(Move64,            move,                 true,  u64, u64)             \
  X(Add32,             add,                  true,  u32, u32, u32)        \
  X(Add64,             add,                  true,  u64, u64, u64)        \
  X(Subtract32,        subtract,             true,  u32, u32, u32)        \
  X(Subtract64,        subtract,             true,  u64, u64, u64)        \
  X(Multiply32,        multiply,             true,  u32, u32, u32)        \
  X(Multiply64,        multiply,             true,  u64, u64, u64)        \
  X(And32,             bit_and,              true,  u32, u32, u32)        \
  X(And64,             bit_and,              true,  u64, u64, u64)        \
  X(Or32,              bit_or,               true,  u32, u32, u32)        \
  X(Or64,              bit_or,               true,  u64, u64, u64)        \
  X(Xor32,             bit_xor,              true,  u32, u32, u32)        \
  X(Xor64,             bit_xor,              true,  u64, u64, u64)        \
  X(ShiftLeft32,       shift_left,           true,  u32, u32, u32)        \
  X(ShiftLeft64,       shift_left,           true,  u64, u64, u64)        \
  X(ShiftRightU32,     shift_right,          true,  u32, u32, u32)        \
  X(ShiftRightU64,     shift_right,          true,  u64, u64, u64)        \
  X(ShiftRightS32,     shift_right_signed,   true,  u32, u32, u32)        \
  X(ShiftRightS64,     shift_right_signed,   true,  u64, u64, u64)        \
  X(MinU32,            smaller,              true,  u32, u32, u32)        \
  X(MinU64,            smaller,              true,  u64, u64, u64)        \
  X(MinS32,            smaller,              true,  s32, s32, s32)        \
  X(MinS64,            smaller,              true,  s64, s64, s64)        \
  X(MaxU32,            larger,               true,  u32, u32, u32)        \
  X(MaxU64,            larger,               true,  u64, u64, u64)        \
  X(MaxS32,            larger,               true,  s32, s32, s32)        \
  X(MaxS64,            larger,               true,  s64, s64, s64)        \
  X(LessU32,           less,                 true,  u32, u32, u32)        \
  X(LessU64,           less,                 true,  u64, u64, u64)        \
  X(LessS32,           less,                 true,  u32, s32, s32)        \
  X(LessS64,           less,                 true,  u64, s64, s64)        \
  X(Equal32,           equal,                true,  u32, u32, u32)        \
  X(Equal64,           equal,                true,  u64, u64, u64)        \
  X(Select32,          select,               true,  u32, s32, u32, u32)   \
  X(Select64,          select,               true,  u64, s64, u64, u64)   \
  X(MultiplyHighU32,   multiply_high,        false, u32, u32, u32)        \
  X(MultiplyHighU64,   multiply_high,        false, u64, u64, u64)        \
  X(MultiplyHighS32,   multiply_high,        false, s32, s32, s32)        \
  X(MultiplyHighS64,   multiply_high,        false, s64, s64, s64)        \
  X(DivideU32,         divide_integers,      false, u32, u32, u32)        \
  X(DivideU64,         divide_integers,      false, u64, u64, u64)        \
  X(DivideS32,         divide_integers,      false, s32, s32, s32)        \
  X(DivideS64,         divide_integers,      false, s64, s64, s64)        \
  X(CountOnes,         count_ones,           false, u32, u32)             \
  X(LeadingZeros,      leading_zeros,        false, u32, u32)             \
  X(ReverseBits,       reverse_bits,         true,  u32, u32)             \
  X(PermuteBytes,      permute_bytes,        true,  u32, u32, u32, u32)   \
  X(NthSetBit,         nth_set_bit,          false, u32, u32, u32, s32)   \
  X(Narrow,            to<u32>,              true,  u32, u64)             \
  X(WidenU,            to<u64>,              true,  u64, u32)             \
  X(WidenS,            to<s64>,              true,  s64, s32)             \
  X(AddF32,            add,                  true,  f32, f32, f32)        \
  X(AddF64,            add,                  true,  f64, f64, f64)        \
  X(SubtractF32,       subtract,             true,  f32, f32, f32)        \
  X(SubtractF64,       subtract,             true,  f64, f64, f64)        \
  X(MultiplyF32,       multiply,             true,  f32, f32, f32)        \
  X(MultiplyF64,       multiply,             true,  f64, f64, f64)        \
  X(DivideF32,         divide,               true,  f32, f32, f32)        \
  X(DivideF64,         divide,               true,  f64, f64, f64)        \
  X(FmaF32,            multiply_add,         true,  f32, f32, f32, f32)   \
  X(FmaF64,            multiply_add,         true,  f64, f64, f64, f64)   \
  X(FmaDownF32,        multiply_add_down,    true,  f32, f32, f32, f32)   \
  X(FmaDownF64,        multiply_add_down,    false, f64, f64, f64, f64)   \
  X(NegateF32,         negate,               true,  f32, f32)             \
  X(NegateF64,         negate,               true,  f64, f64)             \
  X(AbsoluteF32,       absolute,             true,  f32, f32)             \
  X(AbsoluteF64,       absolute,             true,  f64, f64)             \
  X(MinF32,            minimum,              true,  f32, f32, f32)        \
  X(MinF64,            minimum,              true,  f64, f64, f64)        \
  X(MaxF32,            maximum,              true,  f32, f32, f32)        \
  X(MaxF64,            maximum,              true,  f64, f64, f64)        \
  X(LessF32,           less,                 true,  u32, f32, f32)        \
  X(LessF64,           less,                 true,  u64, f64, f64)        \
  X(AtMostF32,         at_most,              true,  u32, f32, f32)        \
  X(AtMostF64,         at_most,              true,  u64, f64, f64)        \
  X(EqualF32,          equal,                true,  u32, f32, f32)        \
  X(EqualF64,          equal,                true,  u64, f64, f64)        \
  X(SelectF32,         select,               true,  f32, s32, f32, f32)   \
  X(SelectF64,         select,               true,  f64, s64, f64, f64)   \
  X(SaturateF32,       saturate,             true,  f32, f32)             \
  X(SaturateF64,       saturate,             true,  f64, f64)             \
  X(SquareRootF32,     square_root,          true,  f32, f32)             \
  X(SquareRootF64,     square_root,          true,  f64, f64)             \
  X(RoundEvenF32,      whole<kToEven>,       true,  f32, f32)             \
  X(RoundEvenF64,      whole<kToEven>,       true,  f64, f64)             \
  X(RoundDownF32,      whole<kToLower>,      true,  f32, f32)             \
  X(RoundDownF64,      whole<kToLower>,      true,  f64, f64)             \
  X(TruncateF32,       whole<kToZero>,       true,  f32, f32)             \
  X(TruncateF64,       whole<kToZero>,       true,  f64, f64)             \
  X(Flush,             flush,                true,  f32, f32)             \
  X(PowerOfTwo,        power_of_two,         true,  f32, f32)             \
  X(BinaryLogarithm,   binary_logarithm,     false, f32, f32)             \
  X(Sine,              sine,                 false, f32, f32)             \
  X(Cosine,            cosine,               false, f32, f32)             \
  X(HyperbolicTangent, hyperbolic_tangent,   false, f32, f32)             \
  X(AddToOddF32,       add_to_odd,           true,  f32, f32, f32)        \
  X(AddToOddF64,       add_to_odd,           true,  f64, f64, f64)        \
  X(DivideRounded,     divide_rounded,       false, f64, f64, f64, u64)   \
  X(SquareRootRounded, square_root_rounded,  false, f64, f64, u64)        \
  X(F32FromS32,        to<f32>,              true,  f32, s32)             \
  X(F32FromU32,        to<f32>,              true,  f32, u32)             \
  X(F32FromS64,        to<f32>,              false, f32, s64)             \
  X(F32FromU64,        to<f32>,              false, f32, u64)             \
  X(F32FromF64,        to<f32>,              true,  f32, f64)             \
  X(F32ToOdd,          narrow_to_odd,        false, f32, f64)             \
  X(F32Rounded,        narrow_rounded,       false, f32, f64, u64)        \
  X(F32FromHalf,       half_to_float,        true,  f32, u32)             \
  X(F64FromS32,        to<f64>,              true,  f64, s32)             \
  X(F64FromS64,        to<f64>,              false, f64, s64)             \
  X(F64FromU64,        to<f64>,              false, f64, u64)             \
  X(F64FromF32,        to<f64>,              true,  f64, f32)             \
  X(HalfFromF32,       float_to_half,        true,  u32, f32)             \
  X(BfloatFromF32,     float_to_bfloat,      true,  u32, f32)             \
  X(S32FromF32,        to_integer<s32>,      true,  s32, f32)             \
  X(U32FromF32,        to_integer<u32>,      false, u32, f32)             \
  X(S32FromF64,        to_integer<s32>,      false, s32, f64)             \
  X(U32FromF64,        to_integer<u32>,      false, u32, f64)             \
  X(S64FromF64,        to_integer<s64>,      false, s64, f64)             \
  X(U64FromF64,        to_integer<u64>,      false, u64, f64)
// clang-format on

namespace accy::emulator::operation {

#define ACCY_DEFINE_OPERATION(name, function, on_vectors, result, ...) \
  struct name {                                                        \
    using Signature = result (*)(__VA_ARGS__);                         \
    static constexpr bool kRunsOnVectors = on_vectors;                 \
    ACCY_LANE_INLINE static auto apply(auto... operands) {             \
      using namespace meaning;                                         \
      return function(operands...);                                    \
    }                                                                  \
  };
ACCY_OPERATIONS(ACCY_DEFINE_OPERATION)
#undef ACCY_DEFINE_OPERATION

}  // namespace accy::emulator::operation
