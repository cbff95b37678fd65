// The operators and functions of the expression language: how each is parsed, computed and printed.
#pragma once

#include <algorithm>
#include <array>
#include <optional>
#include <string_view>

#include "bundle_generated.h"

namespace accy::generator {

// C's binary operators lie between these precedences.
inline constexpr int kChoicePrecedence = 0, kUnaryPrecedence = 11, kFunctionPrecedence = 12;

struct Operator {
  std::string_view spelling;
  int precedence;
  // `!=`, `>` and `>=` have none: they become another comparison.
  std::optional<schema::Op> on_integers, on_floats;
  bool is_binary = true;

  bool is_function() const { return precedence == kFunctionPrecedence; }
  bool is_comparison() const { return precedence == 6 || precedence == 7; }
};

// Longer spellings come before their prefixes.
inline constexpr auto kOperators = [] {
  using enum schema::Op;
  return std::to_array<Operator>({
      {"||", 1, Or},
      {"&&", 2, And},
      {"==", 6, Equal, FloatEqual},
      {"!=", 6},
      {"<=", 7, LessEqual, FloatLessEqual},
      {">=", 7},
      {"<<", 8, ShiftLeft},
      {">>", 8, ShiftRight},
      {"|", 3, BitOr},
      {"^", 4, BitXor},
      {"&", 5, BitAnd},
      {"<", 7, Less, FloatLess},
      {">", 7},
      {"+", 9, Add, FloatAdd},
      {"-", 9, Subtract, FloatSubtract},
      {"*", 10, Multiply, FloatMultiply},
      {"/", 10, Divide, FloatDivide},
      {"%", 10, Remainder},
      {"ceil_div", kFunctionPrecedence, CeilDiv},
      {"min", kFunctionPrecedence, Min, FloatMin},
      {"max", kFunctionPrecedence, Max, FloatMax},
      {"next_pow2", kFunctionPrecedence, NextPow2, {}, false},
      {"floor_pow2", kFunctionPrecedence, FloorPow2, {}, false},
      {"bit_width", kFunctionPrecedence, BitWidth, {}, false},
      {"isqrt", kFunctionPrecedence, Isqrt, {}, false},
  });
}();

// Null if there is none.
inline const Operator* find_operator(std::string_view spelling) {
  const auto* found = std::ranges::find(kOperators, spelling, &Operator::spelling);
  return found != kOperators.end() ? found : nullptr;
}

inline const Operator* find_operator(schema::Op op) {
  const auto* found =
      std::ranges::find_if(kOperators, [&](const Operator& it) { return it.on_integers == op || it.on_floats == op; });
  return found != kOperators.end() ? found : nullptr;
}

}  // namespace accy::generator
