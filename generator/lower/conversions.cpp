// `cvt`.
#include <cmath>

#include "lower/float_form.hpp"

namespace accy::generator::lower {
namespace {

using enum Operation;

// To the range of `type`.
Value clamp_integer(Value a, bool is_signed, ptx::Type type) {
  const uint32_t width = a.is_wide() ? 64 : 32, magnitude_bits = type.bits - (type.is_signed() ? 1 : 0);
  if (is_signed) a = max(a, a.like(type.is_signed() ? UINT64_MAX << std::min(magnitude_bits, width - 1) : 0), true);
  return magnitude_bits < width ? min(a, a.like((uint64_t{1} << magnitude_bits) - 1), is_signed) : a;
}

Value between_integers(Statement& s, ptx::Type to, ptx::Type from) {
  Value a = s.read_extended(1, from);
  if (s.take("sat")) a = clamp_integer(a, from.is_signed(), to);
  return to.bits == 64 ? widen(a, from.is_signed()) : narrow(a);
}

Value round_to_whole(std::string_view direction, Value a) {
  if (direction == "rpi") return negated(sized(RoundDownF32, {negated(a)}));
  return sized(direction == "rni" ? RoundEvenF32 : direction == "rmi" ? RoundDownF32 : TruncateF32, {a});
}

Value float_to_integer(Statement& s, ptx::Type to, ptx::Type from) {
  const std::string_view direction = s.take_one({"rni", "rzi", "rmi", "rpi"});
  Value a = FloatForm(s, from).unpack(s.read(1, from));
  if (direction != "rzi") a = round_to_whole(direction, a);
  if (to.bits == 64)
    return compute(to.is_signed() ? S64FromF64 : U64FromF64, {a.is_wide() ? a : compute(F64FromF32, {a})});
  if (to.bits == 32 && !to.is_signed()) return compute(a.is_wide() ? U32FromF64 : U32FromF32, {a});
  const Value result = compute(a.is_wide() ? S32FromF64 : S32FromF32, {a});
  if (to.bits == 32) return result;
  const Value clamped = clamp_integer(result, true, to);
  return a.is_wide() ? select(is_nan(a), result.like(1U << (to.bits - 1)), clamped) : clamped;
}

Value exact_double(Value a, bool is_signed) {
  if (is_signed) return compute(F64FromS32, {a});
  const Value shifted = compute(F64FromS32, {a ^ 0x80000000});
  return compute(AddF64, {shifted, float_constant(shifted, 0x1p31)});
}

Value integer_to_float(Statement& s, ptx::Type to, ptx::Type from) {
  const Rounding rounding = take_rounding(s);
  const FloatForm form(s, to);
  const Value a = s.read_extended(1, from), mode = s.builder.wide(rounding);
  const bool is_signed = from.is_signed() || from.bits < 32, is_nearest = rounding == emulator::kNearest;
  if (from.bits < 32 && to.bits < 64) return form.pack(compute(F32FromS32, {a}), rounding);
  if (to.bits == 32 && is_nearest)
    return form.pack(
        compute(a.is_wide() ? (is_signed ? F32FromS64 : F32FromU64) : (is_signed ? F32FromS32 : F32FromU32), {a}));
  Value wide;
  if (!a.is_wide()) {
    wide = exact_double(a, is_signed);
  } else if (to.bits == 64 && is_nearest) {
    wide = compute(is_signed ? F64FromS64 : F64FromU64, {a});
  } else {
    const Value high = exact_double(narrow(a >> 32), is_signed), low = exact_double(narrow(a), false);
    const Value scale = float_constant(high, 0x1p32);
    wide = to.bits == 64 ? directed_fma(high, scale, low, rounding)
                         : compute(AddToOddF64, {compute(MultiplyF64, {high, scale}), low});
  }
  return form.pack(to.bits == 32 ? compute(F32Rounded, {wide, mode}) : wide, rounding);
}

// It keeps 10 bits of the fraction.
Value to_tf32(Statement& s) {
  const std::string_view rounding = s.take_one({"rna", "rn", "rz"});
  const Value a = s.read(1);
  const Value rounded = rounding == "rna" ? a + 0x1000 : rounding == "rn" ? a + 0xfff + (a >> 13 & 1) : a;
  return select(is_nan(a), a.like(0x7fffffff), rounded) & ~0x1fffU;
}

Value between_floats(Statement& s, ptx::Type to, ptx::Type from) {
  const std::string_view direction = s.take_any({"rni", "rzi", "rmi", "rpi"});
  const Rounding rounding = take_rounding(s);
  const bool stays_finite = to.is_half() && s.take("satfinite");
  FloatForm result(s, to), source(s, from);
  // Only f32 is flushed.
  source.flushes = result.flushes && from.bits == 32;
  result.flushes &= to.bits == 32;
  const auto convert = [&](size_t operand) {
    Value a = source.unpack(s.read(operand, from));
    if (!direction.empty()) a = round_to_whole(direction, a);
    if (to.bits == 64 && !a.is_wide()) a = compute(F64FromF32, {a});
    if (to.bits == 32 && a.is_wide())
      a = rounding == emulator::kNearest ? compute(F32FromF64, {a})
                                         : compute(F32Rounded, {a, s.builder.wide(rounding)});
    const Value bits = result.pack(a, rounding);
    return stays_finite ? bits + equal(bits & 0x7fff, to.kind == ptx::Type::Bfloat ? 0x7f80 : 0x7c00) : bits;
  };
  return to.is_pair ? convert(1) << 16 | convert(2) : convert(1);
}

// Two clamped integers, the first above the second. What room is left holds the low bits of a third operand.
Value pack_integers(Statement& s) {
  s.take_one({"sat"});
  const ptx::Type to = s.take_type({"u8", "s8", "u16", "s16"});
  s.take_type({"s32"});
  const auto part = [&](size_t index) { return extend(clamp_integer(s.read(index), true, to), to.bits, false); };
  const Value packed = part(1) << to.bits | part(2);
  return s.take("b32") ? s.read(3) << 2 * to.bits | packed : packed;
}

// An 8-bit floating-point type. Its NaN is 0x7f.
struct Quarter {
  uint32_t fraction_bits;
  int bias;
  double greatest;
};
constexpr Quarter kE4m3{3, 7, 448}, kE5m2{2, 15, 57344};

// To the nearest finite value.
Value to_quarter(Quarter type, Value a) {
  const uint32_t dropped = 23 - type.fraction_bits;
  const Value size = min(a & 0x7fffffff, float_constant(a, type.greatest));
  const Value rebiased = size - ((127 - type.bias) << 23);
  const Value normal = (rebiased + ((1U << (dropped - 1)) - 1) + (size >> dropped & 1)) >> dropped;
  // Adding this leaves a subnormal's fraction in the low bits.
  const Value shifter = float_constant(a, std::ldexp(1, 1 - type.bias + static_cast<int>(dropped)));
  const Value finite =
      select(less(rebiased, a.like(1U << 23), true), compute(AddF32, {size, shifter}) - shifter, normal);
  return select(is_nan(a), a.like(0x7f), finite | (a >> 24 & 0x80));
}

// As f32. Bits above the byte do not count.
Value from_quarter(Quarter type, Value byte) {
  const Value size = byte & 0x7f;
  const Value half = compute(F32FromHalf, {(byte & 0x80) << 8 | size << (10 - type.fraction_bits)});
  return select(equal(size, 0x7f), float_constant(half, NAN),
                compute(MultiplyF32, {half, float_constant(half, 1 << (15 - type.bias))}));
}

Value convert_quarters(Statement& s, Quarter type) {
  s.take_one({"rn"});
  const ptx::Type other = s.take_type({"f32", "f16x2"});
  const FloatForm form(s, other);
  if (!s.take("satfinite")) {
    s.require(other.is_pair);
    return form.pack(from_quarter(type, s.read(1) >> 8)) << 16 | form.pack(from_quarter(type, s.read(1)));
  }
  const auto byte = [&](uint32_t element) {
    return to_quarter(type, form.clamped(other.is_pair ? form.unpack(s.read(1), element) : s.read(2 - element)));
  };
  return byte(1) << 8 | byte(0);
}

}  // namespace

void lower_conversion(Statement& s) {
  if (s.take("pack")) return s.write(pack_integers(s));
  if (const std::string_view name = s.take_any({"e4m3x2", "e5m2x2"}); !name.empty())
    return s.write(convert_quarters(s, name == "e4m3x2" ? kE4m3 : kE5m2));
  const ptx::Type to = s.take_type(), from = s.take_type();
  s.require(!from.is_pair && from.kind != ptx::Type::Tf32 && s.operand_count() == (to.is_pair ? 3 : 2));
  if (to.kind == ptx::Type::Tf32) return s.write(to_tf32(s));
  if (to.is_integer())
    return s.write(from.is_integer() ? between_integers(s, to, from) : float_to_integer(s, to, from), to);
  s.write(from.is_integer() ? integer_to_float(s, to, from) : between_floats(s, to, from));
}

}  // namespace accy::generator::lower
