#include "lower/float_form.hpp"

#include <bit>

namespace accy::generator::lower {
namespace {

using enum Operation;

Value from_half(ptx::Type type, Value bits) {
  return type.kind == ptx::Type::Bfloat ? bits << 16 : compute(F32FromHalf, {bits});
}

Value flushed_half(ptx::Type type, Value bits) {
  return select(equal(bits & (type.kind == ptx::Type::Bfloat ? 0x7f80 : 0x7c00), 0), bits & 0x8000, bits);
}

// The nearest, or its neighbour if that lies on the wrong side.
Value to_half(ptx::Type type, Value a, Rounding rounding) {
  const Value nearest = compute(type.kind == ptx::Type::Bfloat ? BfloatFromF32 : HalfFromF32, {a});
  if (rounding == emulator::kNearest) return nearest;
  const Value size = absolute(a), found = absolute(from_half(type, nearest));
  const Value is_positive = equal(nearest & 0x8000, 0);
  const Value grows = rounding == emulator::kUp     ? is_positive
                      : rounding == emulator::kDown ? ~is_positive
                                                    : is_positive.like(0);
  // A predicate that holds is -1.
  return nearest - (grows & compare(LessF32, found, size)) + (~grows & compare(LessF32, size, found));
}

}  // namespace

Rounding take_rounding(Statement& s) {
  const std::string_view name = s.take_any({"rn", "rz", "rm", "rp"});
  return name == "rz"   ? emulator::kTowardZero
         : name == "rm" ? emulator::kDown
         : name == "rp" ? emulator::kUp
                        : emulator::kNearest;
}

Value float_constant(Value like, double number) {
  return like.is_wide() ? like.builder->constant(Type::F64, std::bit_cast<uint64_t>(number))
                        : like.builder->constant(Type::F32, std::bit_cast<uint32_t>(static_cast<float>(number)));
}

Value negated(Value a) { return sized(NegateF32, {a}); }
Value absolute(Value a) { return sized(AbsoluteF32, {a}); }
Value is_nan(Value a) { return ~compare(EqualF32, a, a); }

Value directed_fma(Value a, Value b, Value c, Rounding rounding) {
  const auto down = [&] { return sized(FmaDownF32, {a, b, c}); };
  const auto up = [&] { return negated(sized(FmaDownF32, {negated(a), b, negated(c)})); };
  if (rounding != emulator::kTowardZero) return rounding == emulator::kDown ? down() : up();
  const Value lower = down(), upper = up();
  return select(compare(LessF32, absolute(lower), absolute(upper)), lower, upper);
}

FloatForm::FloatForm(Statement& s, ptx::Type own_type)
    : type(own_type), flushes(s.take("ftz")), saturates(s.take("sat")), rectifies(s.take("relu")) {}

Value FloatForm::unpack(Value whole, uint32_t element) const {
  if (!type.is_half()) return flushes && !whole.is_wide() ? compute(Flush, {whole}) : whole;
  const Value bits = whole >> 16 * element;
  return from_half(type, flushes ? flushed_half(type, bits) : bits);
}

Value FloatForm::clamped(Value result) const {
  if (saturates) result = sized(SaturateF32, {result});
  if (rectifies)
    result = select(compare(AtMostF32, result, float_constant(result, 0)), float_constant(result, 0), result);
  return result;
}

Value FloatForm::pack(Value result, Rounding rounding) const {
  result = clamped(result);
  if (!type.is_half()) return flushes && !result.is_wide() ? compute(Flush, {result}) : result;
  const Value bits = to_half(type, result.is_wide() ? compute(F32ToOdd, {result}) : result, rounding);
  return flushes ? flushed_half(type, bits) : bits;
}

void FloatForm::apply(Statement& s, size_t operands,
                      const std::function<Value(const std::vector<Value>&)>& compute) const {
  s.require(s.operand_count() == operands + 1);
  const auto element = [&](uint32_t index) {
    std::vector<Value> values(operands);
    for (size_t i = 0; i < operands; ++i) values[i] = unpack(s.read(i + 1, type), index);
    return pack(compute(values));
  };
  const Value low = element(0);
  s.write(type.is_pair ? low | element(1) << 16 : low);
}

}  // namespace accy::generator::lower
