#include "lower/builder.hpp"

#include <algorithm>
#include <bit>

namespace accy::generator::lower {
namespace {

using enum Operation;

std::vector<Register> ids_of(const std::vector<Value>& values) {
  std::vector<Register> ids(values.size());
  std::ranges::transform(values, ids.begin(), &Value::id);
  return ids;
}

Operation at_width(Operation narrow, bool is_wide) { return Operation(static_cast<int>(narrow) + (is_wide ? 1 : 0)); }

}  // namespace

Type Value::type() const { return builder->function.registers[id].type; }
std::optional<uint64_t> Value::constant() const { return builder->function.registers[id].constant; }

Value Value::like(uint64_t bits) const {
  const bool is_truth = type() == Type::Predicate && (bits == 0 || static_cast<uint32_t>(bits) == ~0U);
  return builder->constant(is_truth ? Type::Predicate : is_wide() ? Type::U64 : Type::U32, bits);
}

Value Builder::constant(Type type, uint64_t bits) {
  if (!is_wide(type)) bits &= UINT32_MAX;
  const auto [found, is_new] = constants_.try_emplace({type, bits});
  if (is_new) found->second = function.add_register(type, bits);
  return {this, found->second};
}

// It never returns an operand that is a variable, whose value may change before the result is used.
std::optional<Value> Builder::simplified(Operation operation, const std::vector<Value>& operands) {
  const Value first = operands[0], last = operands.back();
  const auto is = [&](Operation narrow) { return operation == at_width(narrow, last.is_wide()); };
  const auto copy = [&](Value value) { return compute(at_width(Move32, value.is_wide()), {value}, value.type()); };
  if (first.constant() && (is(Select32) || is(SelectF32))) return copy(operands[*first.constant() != 0 ? 1 : 2]);
  const bool commutes = is(Add32) || is(Multiply32) || is(And32) || is(Or32) || is(Xor32);
  if (commutes && first.constant()) return compute(operation, {last, first});
  if (!last.constant()) return std::nullopt;
  const uint64_t number = *last.constant();
  if (number == 0 && (is(Multiply32) || is(And32))) return last;
  if (number == 0 && (commutes || is(Subtract32) || is(ShiftLeft32) || is(ShiftRightU32))) return copy(first);
  if (std::has_single_bit(number) && is(Multiply32)) return first << std::countr_zero(number);
  if (std::has_single_bit(number) && is(DivideU32)) return first >> std::countr_zero(number);
  return std::nullopt;
}

Value Builder::compute(Operation operation, const std::vector<Value>& operands, std::optional<Type> type) {
  const auto is_predicate = [](Value value) { return value.type() == Type::Predicate; };
  const bool is_logic = operation == And32 || operation == Or32 || operation == Xor32 || operation == Select32;
  if (!type) type = is_logic && std::ranges::all_of(operands, is_predicate) ? Type::Predicate : info(operation).result;
  if (std::ranges::all_of(operands, [](Value value) { return value.constant().has_value(); })) {
    uint64_t bits[3] = {};
    std::ranges::transform(operands, bits, [](Value value) { return *value.constant(); });
    return constant(*type, info(operation).evaluate(bits));
  }
  if (const std::optional<Value> simpler = simplified(operation, operands)) return *simpler;
  const Value result = variable(*type);
  function.blocks[block].code.push_back({{}, operation, {result.id}, ids_of(operands)});
  return result;
}

void Builder::assign(Value variable, Value value) {
  function.blocks[block].code.push_back({{}, at_width(Move32, variable.is_wide()), {variable.id}, {value.id}});
}

Instruction& Builder::add(Effect effect, const std::vector<Value>& results, const std::vector<Value>& operands) {
  Instruction& added =
      function.blocks[block].code.emplace_back(Instruction{effect, {}, ids_of(results), ids_of(operands)});
  added.place = place;
  return added;
}

Value Builder::add_with_result(Effect effect, Type type, const std::vector<Value>& operands, uint8_t detail) {
  const Value result = variable(type);
  add(effect, {result}, operands).detail = detail;
  return result;
}

Value Builder::special(Special special, int32_t offset) {
  const Value result = add_with_result(Effect::Special, special >= Special::SharedMemory ? Type::U64 : Type::U32, {},
                                       static_cast<uint8_t>(special));
  function.blocks[block].code.back().offset = offset;
  return result;
}

BlockIndex Builder::new_block() {
  function.blocks.emplace_back();
  return function.blocks.size() - 1;
}

void Builder::jump(BlockIndex target) {
  function.blocks[block].successors = {target};
  function.blocks[block].place = place;
  block = new_block();
}

void Builder::branch(Value condition, BlockIndex taken, BlockIndex other) {
  if (condition.constant() || taken == other) return jump(condition.constant() == 0 ? other : taken);
  Block& ended = function.blocks[block];
  ended.successors = {taken, other};
  ended.condition = condition.id;
  ended.place = place;
  block = new_block();
}

void Builder::end_with(Effect effect, const std::vector<Value>& operands) {
  add(effect, {}, operands);
  block = new_block();
}

Value compute(Operation operation, const std::vector<Value>& operands) {
  return operands[0].builder->compute(operation, operands);
}

Value sized(Operation narrow, const std::vector<Value>& operands) {
  return compute(at_width(narrow, operands.back().is_wide()), operands);
}

Value operator~(Value a) { return a ^ UINT64_MAX; }

Value shift_right(Value a, Value count, bool is_signed) {
  return sized(is_signed ? ShiftRightS32 : ShiftRightU32, {a, count});
}
Value divide(Value a, Value b, bool is_signed) { return sized(is_signed ? DivideS32 : DivideU32, {a, b}); }
Value min(Value a, Value b, bool is_signed) { return sized(is_signed ? MinS32 : MinU32, {a, b}); }
Value max(Value a, Value b, bool is_signed) { return sized(is_signed ? MaxS32 : MaxU32, {a, b}); }

Value remainder(Value a, Value b, bool is_signed) {
  if (!is_signed && std::has_single_bit(b.constant().value_or(0))) return a & (b - 1);
  return select(equal(b, 0), a.like(UINT64_MAX), a - divide(a, b, is_signed) * b);
}

Value compare(Operation narrow, Value a, Value b) {
  if (!a.is_wide()) return a.builder->compute(narrow, {a, b}, Type::Predicate);
  return a.builder->compute(Narrow, {sized(narrow, {a, b})}, Type::Predicate);
}

Value less(Value a, Value b, bool is_signed) { return compare(is_signed ? LessS32 : LessU32, a, b); }
Value equal(Value a, Value b) { return compare(Equal32, a, b); }

Value select(Value condition, Value a, Value b) {
  const bool is_float = a.type() == Type::F32 || a.type() == Type::F64;
  return sized(is_float ? SelectF32 : Select32, {a.is_wide() ? widen(condition, true) : condition, a, b});
}

Value narrow(Value a) { return a.is_wide() ? compute(Narrow, {a}) : a; }
Value widen(Value a, bool is_signed) { return a.is_wide() ? a : compute(is_signed ? WidenS : WidenU, {a}); }

Value extend(Value a, uint32_t bits, bool is_signed) {
  const uint32_t spare = (a.is_wide() ? 64 : 32) - bits;
  if (spare == 0) return a;
  return is_signed ? shift_right(a << spare, a.like(spare), true) : a & ((uint64_t{1} << bits) - 1);
}

}  // namespace accy::generator::lower
