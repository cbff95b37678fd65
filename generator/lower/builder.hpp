// Appends code to a function. Values have operators, so that a lowering reads as the formula that defines it.
#pragma once

#include <map>

#include "lower/code.hpp"

namespace accy::generator::lower {

class Builder;

struct Value {
  Type type() const;
  bool is_wide() const { return lower::is_wide(type()); }
  std::optional<uint64_t> constant() const;
  // A constant as wide as this value.
  Value like(uint64_t bits) const;

  Builder* builder = nullptr;
  Register id = 0;
};

class Builder {
 public:
  explicit Builder(Function& target) : function(target) {}
  Builder(const Builder&) = delete;

  Value constant(Type type, uint64_t bits);
  Value word(uint32_t bits) { return constant(Type::U32, bits); }
  Value wide(uint64_t bits) { return constant(Type::U64, bits); }
  Value predicate(bool holds) { return constant(Type::Predicate, holds ? ~0U : 0); }
  Value variable(Type type) { return {this, function.add_register(type)}; }

  // Folds constants, and drops operations that change nothing.
  Value compute(Operation operation, const std::vector<Value>& operands, std::optional<Type> type = {});
  void assign(Value variable, Value value);
  // The instruction is valid until the next one is added.
  Instruction& add(Effect effect, const std::vector<Value>& results, const std::vector<Value>& operands);
  Value add_with_result(Effect effect, Type type, const std::vector<Value>& operands, uint8_t detail = 0);
  Value special(Special special, int32_t offset = 0);

  BlockIndex new_block();
  // Each ends the current block. Code that follows is unreachable, until `block` is set.
  void jump(BlockIndex target);
  void branch(Value condition, BlockIndex taken, BlockIndex other);
  void end_with(Effect effect, const std::vector<Value>& operands = {});
  // What `body` adds runs only where the condition holds.
  void when(Value condition, const auto& body) {
    if (condition.constant()) return *condition.constant() != 0 ? void(body()) : void();
    const BlockIndex inside = new_block(), after = new_block();
    branch(condition, inside, after);
    block = inside;
    body();
    jump(after);
    block = after;
  }

  Function& function;
  BlockIndex block = 0;
  uint16_t place = 0;

 private:
  std::optional<Value> simplified(Operation operation, const std::vector<Value>& operands);

  std::map<std::pair<Type, uint64_t>, Register> constants_;
};

Value compute(Operation operation, const std::vector<Value>& operands);
// Of an operation with two widths, `narrow` names the 32-bit one. The last operand's width picks.
Value sized(Operation narrow, const std::vector<Value>& operands);

// On integers of equal width. Shifts to the right fill with zeros.
#define ACCY_DEFINE_OPERATOR(sign, operation)                                                  \
  inline Value operator sign(Value a, Value b) { return sized(Operation::operation, {a, b}); } \
  inline Value operator sign(Value a, uint64_t b) { return a sign a.like(b); }                 \
  inline Value operator sign(uint64_t a, Value b) { return b.like(a) sign b; }
ACCY_DEFINE_OPERATOR(+, Add32)
ACCY_DEFINE_OPERATOR(-, Subtract32)
ACCY_DEFINE_OPERATOR(*, Multiply32)
ACCY_DEFINE_OPERATOR(&, And32)
ACCY_DEFINE_OPERATOR(|, Or32)
ACCY_DEFINE_OPERATOR(^, Xor32)
ACCY_DEFINE_OPERATOR(<<, ShiftLeft32)
ACCY_DEFINE_OPERATOR(>>, ShiftRightU32)
#undef ACCY_DEFINE_OPERATOR

Value operator~(Value a);
Value shift_right(Value a, Value count, bool is_signed);
Value divide(Value a, Value b, bool is_signed = false);
Value remainder(Value a, Value b, bool is_signed = false);
Value min(Value a, Value b, bool is_signed = false);
Value max(Value a, Value b, bool is_signed = false);

// These give predicates.
Value compare(Operation narrow, Value a, Value b);
Value less(Value a, Value b, bool is_signed = false);
Value equal(Value a, Value b);
inline Value equal(Value a, uint64_t b) { return equal(a, a.like(b)); }
Value select(Value condition, Value a, Value b);

Value narrow(Value a);
Value widen(Value a, bool is_signed = false);
// Fills the bits above the lowest `bits`.
Value extend(Value a, uint32_t bits, bool is_signed);

// What `body` adds runs for 0, and for each further multiple of `step` below `end`.
void repeat(Value end, uint32_t step, const auto& body) {
  Builder& builder = *end.builder;
  const Value counter = builder.variable(Type::U32);
  const BlockIndex header = builder.new_block(), after = builder.new_block();
  builder.assign(counter, builder.word(0));
  builder.jump(header);
  builder.block = header;
  body(counter);
  builder.assign(counter, counter + step);
  builder.branch(less(counter, end), header, after);
  builder.block = after;
}

}  // namespace accy::generator::lower
