// Tables of PTX instructions, each with the result that the PTX ISA defines. They share no code with the emulator.
#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "support/error.hpp"

namespace accy::instructions {

using generator::concat;
using Names = std::vector<std::string>;
using Operands = std::array<uint64_t, 4>;
using Whole = __int128;    // holds any integer operand
using Real = long double;  // holds any operand at all

inline uint64_t low_bits(Whole value, uint32_t count) { return value & ((Whole{1} << count) - 1); }

// Such as s16, bf16x2 or pred.
struct Type {
  Type(const std::string& name);
  bool is_float() const { return fraction_bits != 0; }
  uint32_t total_bits() const { return bits * elements; }
  Whole whole(uint64_t word) const;
  Real real(uint64_t word) const;
  Whole least() const { return is_signed ? -(Whole{1} << (bits - 1)) : 0; }
  Whole greatest() const { return least() + (Whole{1} << bits) - 1; }

  uint32_t bits = 1, elements = 1, fraction_bits = 0;  // the bits are those of one element
  bool is_signed = false;
};

struct Form {
  // Statements that set `d` from `a`, `b`, `c` and `e`. They may use the predicate `p`, a spare register `t` of
  // the result's type, and the thread's own word at the addresses `global` and `shared`.
  std::string text;
  std::vector<Type> types;  // of the result, then of the operands
  std::function<uint64_t(const Operands* warp, uint32_t lane)> expected;
  // For an approximate instruction: the error that is allowed, given the expected result.
  std::function<Real(const Operands&, Real)> tolerance;
};

class Table {
 public:
  // A text without operands gets them in order. The formula is applied to each element of a pair.
  void whole(const std::string& text, const Names& types,
             const std::function<Whole(Whole, Whole, Whole, Whole)>& formula);
  // The formula's exact result is then flushed, clamped and rounded as the text's modifiers say.
  Form& real(const std::string& text, const Names& types, const std::function<Real(Real, Real, Real, Real)>& formula);
  Form& add(const std::string& text, const Names& types, decltype(Form::expected) expected);

  std::vector<Form> forms;
};

// The bits of a number in a type.
uint64_t encode(Real value, const Type& type, const std::string& modifiers);

void add_integer_forms(Table& table);
void add_float_forms(Table& table);
void add_warp_and_atomic_forms(Table& table);

}  // namespace accy::instructions

#define FORMULA(...)                                                                                        \
  [=]([[maybe_unused]] auto a, [[maybe_unused]] auto b, [[maybe_unused]] auto c, [[maybe_unused]] auto e) { \
    return __VA_ARGS__;                                                                                     \
  }
