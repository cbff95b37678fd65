#include "lower/origins.hpp"

#include <algorithm>

namespace accy::generator::lower {
namespace {

// What a register may hold, whatever the order of the instructions.
struct Source {
  enum Kind {
    Nothing,  // so far, or a null pointer
    Number,   // which may be a pointer from elsewhere
    Pointer,
    Difference,  // or another number made of pointers. Compilers add one to a pointer to reach another buffer.
    Anything,
  };

  bool operator==(const Source&) const = default;

  Kind kind = Nothing;
  Object object;
};

constexpr Source kSomePointer{Source::Pointer, {Origin::Several}};

Source either(Source a, Source b) {
  if (a.kind > b.kind) std::swap(a, b);
  if (a == b || a.kind == Source::Nothing) return b;
  if (a.kind == Source::Pointer && b.kind == Source::Pointer) return kSomePointer;
  return {a.kind == Source::Number && b.kind == Source::Difference ? Source::Difference : Source::Anything};
}

Source sum(Source a, Source b) {
  if (a.kind > b.kind) std::swap(a, b);
  if (a.kind <= Source::Number) return b;
  if (a.kind == Source::Pointer && b.kind == Source::Difference) return kSomePointer;
  return {b.kind == Source::Difference ? Source::Difference : Source::Anything};
}

class OriginFinder {
 public:
  explicit OriginFinder(const Function& function) : function_(function) {
    for (const RegisterInfo& each : function.registers) {
      const bool is_pointer = each.points_into.origin != Origin::Unknown;
      sources.push_back({is_pointer                       ? Source::Pointer
                         : each.constant.value_or(0) != 0 ? Source::Number
                                                          : Source::Nothing,
                         each.points_into});
    }
    for (bool grew = true; std::exchange(grew, false);) {
      for (const Block& block : function.blocks) {
        for (const Instruction& it : block.code) {
          for (const Register result : it.results) {
            if (function.registers[result].points_into.origin != Origin::Unknown) continue;
            const Source source = either(sources[result], source_of(it, result));
            grew |= std::exchange(sources[result], source) != source;
          }
        }
      }
    }
  }

  std::vector<Source> sources;

 private:
  Source source_of(const Instruction& it, Register result) const {
    using enum Operation;
    const auto operand = [&](size_t index) { return sources[it.operands[index]]; };
    const auto is = [&](auto... operations) { return (it.is(operations) || ...); };
    if (it.effect || function_.registers[result].type == Type::Predicate) return {Source::Number};
    // A shared address has 32 bits.
    const bool is_shared = operand(0).object.origin == Origin::SharedArray;
    if (is(Move32, Move64, WidenU) || (is_shared && is(Narrow, WidenS))) return operand(0);
    if (is(Add32, Add64, Or32, Or64, Xor32, Xor64)) return sum(operand(0), operand(1));
    if (is(Subtract32, Subtract64) && operand(1).kind <= Source::Number) return sum(operand(0), operand(1));
    if (is(Select32, Select64)) return either(operand(1), operand(2));
    const bool aligns = is(And32, And64) && (function_.registers[it.operands[1]].constant.value_or(0) >> 31) != 0;
    if (aligns && (is(And32) || *function_.registers[it.operands[1]].constant >> 63 != 0)) return operand(0);
    const bool has_pointer =
        std::ranges::any_of(it.operands, [&](Register each) { return sources[each].kind > Source::Number; });
    return {has_pointer ? Source::Difference : Source::Number};
  }

  const Function& function_;
};

}  // namespace

void find_origins(Function& function) {
  const std::vector<Source> sources = OriginFinder(function).sources;
  for (Block& block : function.blocks) {
    for (Instruction& it : block.code) {
      if (it.is_access() && sources[it.operands[0]].kind == Source::Pointer) it.object = sources[it.operands[0]].object;
    }
  }
}

}  // namespace accy::generator::lower
