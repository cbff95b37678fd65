// The modifiers that floating-point instructions share, and the 16-bit types, which are computed on as f32.
#pragma once

#include <functional>

#include "lower/statement.hpp"

namespace accy::generator::lower {

using emulator::Rounding;

Rounding take_rounding(Statement& s);

Value float_constant(Value like, double number);
Value negated(Value a);
Value absolute(Value a);
Value is_nan(Value a);
// For any rounding but to the nearest.
Value directed_fma(Value a, Value b, Value c, Rounding rounding);

struct FloatForm {
  explicit FloatForm(ptx::Type own_type) : type(own_type) {}
  FloatForm(Statement& s, ptx::Type own_type);

  // An element of a register, as f32 or f64.
  Value unpack(Value whole, uint32_t element = 0) const;
  // As `sat` and `relu` say.
  Value clamped(Value result) const;
  // An f32 or f64 result as an element's bits. One for a 16-bit type may be exact, or rounded to odd.
  Value pack(Value result, Rounding rounding = emulator::kNearest) const;
  // Writes what `compute` gives for each element of the first `operands` operands.
  void apply(Statement& s, size_t operands, const std::function<Value(const std::vector<Value>&)>& compute) const;

  ptx::Type type;
  bool flushes = false, saturates = false, rectifies = false;
};

}  // namespace accy::generator::lower
