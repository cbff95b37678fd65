// What `setp` and `set` do with a comparison, whatever was compared.
#pragma once

#include "lower/statement.hpp"

namespace accy::generator::lower {

inline Value combine(std::string_view logic, Value a, Value b) {
  return logic == "and" ? a & b : logic == "or" ? a | b : a ^ b;
}

// A function that combines a result with the instruction's own predicate, if it has one.
inline auto with_last_operand(Statement& s) {
  return [&s, logic = s.take_any({"and", "or", "xor"})](Value result) {
    return logic.empty() ? result : combine(logic, result, s.read_predicate(3));
  };
}

// A second destination gets the opposite, unless there is a second result.
inline void write_predicates(Statement& s, Value first, std::optional<Value> second = {}) {
  const auto combined = with_last_operand(s);
  s.write(s.items(0)[0], combined(first));
  if (s.items(0).size() > 1) s.write(s.items(0)[1], combined(second ? *second : ~first));
}

// True is 1.0 in a float, and all ones in an integer.
inline Value truth_as(ptx::Type type, Value predicate) {
  if (type.is_integer()) return predicate;
  return predicate & (type.kind == ptx::Type::Bfloat ? 0x3f80 : type.bits == 16 ? 0x3c00 : 0x3f800000);
}

}  // namespace accy::generator::lower
