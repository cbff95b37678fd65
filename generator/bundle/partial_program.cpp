#include "bundle/partial_program.hpp"

#include <accy/format/architecture.hpp>
#include <accy/format/facts.hpp>
#include <accy/format/opcodes.hpp>
#include <algorithm>

#include "expression/operators.hpp"
#include "support/error.hpp"
#include "support/text.hpp"
#include "support/types.hpp"

namespace accy::generator {
namespace {

using program::kFactCount;
using schema::Op;

struct Notation {
  std::string_view symbol;
  int precedence;
  bool is_binary = true;
};

Notation notation(Op op) {
  if (const Operator* it = find_operator(op)) return {it->spelling, it->precedence, it->is_binary};
  switch (op) {
    case Op::Select: return {"?", kChoicePrecedence};
    case Op::Not: return {"!", kUnaryPrecedence, false};
    case Op::Finite: return {"finite", kFunctionPrecedence, false};
    case Op::RoundToF32: return {"f32", kFunctionPrecedence, false};
    case Op::ToFloat: return {"f64", kFunctionPrecedence, false};
    default: return {"i64", kFunctionPrecedence, false};
  }
}

bool takes_reals(Op op) { return op >= Op::FloatAdd && op <= Op::ToInteger && op != Op::ToFloat; }

}  // namespace

KnownScalars always_known(const schema::EntryT& entry) {
  KnownScalars known;
  for (const auto& argument : entry.arguments) {
    std::optional<int64_t>& value = known.emplace_back();
    if (argument->is_static) value = argument->min;
    if (argument->access != schema::Access::Scalar && !argument->optional) value = 1;
  }
  return known;
}

PartialProgram::PartialProgram(const schema::EntryT& entry, const KnownScalars& known, const accy_device_info* device,
                               std::string_view running)
    : entry_(entry) {
  const auto fact_state = [&](schema::Fact fact) {
    if (device != nullptr) return State{program::fact_value(fact, *device), false};
    return State{std::nullopt, true, program::kFactNames.at(static_cast<size_t>(fact))};
  };
  for (unsigned fact = 0; fact < kFactCount; ++fact) slots_.push_back(fact_state(static_cast<schema::Fact>(fact)));
  for (const std::optional<int64_t>& value : known) slots_.push_back({value, !value});
  for (const int64_t constant : entry.program->constants) slots_.push_back({constant, false});
  for (const schema::FactSlot& later : entry.program->facts) slots_.at(later.slot()) = fact_state(later.fact());
  for (const auto& wanted : entry.program->architectures) {
    const bool holds =
        std::ranges::any_of(wanted->names, [&](const std::string& it) { return is_code_for(running, it); });
    slots_.at(wanted->slot) = running.empty()
                                  ? State{std::nullopt, true, concat("code_is_for(", join(wanted->names, ", "), ')')}
                                  : State{holds, false};
  }
  for (const auto& step : entry.kernels->steps) {
    if (step->resident_blocks != 0) slots_.at(step->resident_blocks) = {std::nullopt, true, "resident_blocks"};
  }
  const auto operand = [&](unsigned slot) { return program::Slot{value(slot).value_or(0), value(slot).has_value()}; };
  for (const schema::Instruction& code : entry.program->code) {
    const program::Slot result = program::apply(code.op(), operand(code.a()), operand(code.b()), operand(code.c()));
    slots_.push_back(result.valid ? State{result.bits, false}
                                  : State{std::nullopt, is_open(code.a()) || is_open(code.b()) || is_open(code.c())});
  }
}

const schema::Instruction* PartialProgram::instruction(unsigned slot) const {
  const size_t first = slots_.size() - entry_.program->code.size();
  return slot < first ? nullptr : &entry_.program->code.at(slot - first);
}

unsigned PartialProgram::simplified(unsigned slot) const {
  while (const schema::Instruction* code = instruction(slot)) {
    const Op op = code->op();
    const std::optional<int64_t> first = value(code->a());
    if (op == Op::InRange && is_open(slot)) {
      slot = code->a();
    } else if (op == Op::Select && first) {
      slot = *first != 0 ? code->b() : code->c();
    } else if ((op == Op::And || op == Op::Or) && first && is_open(slot)) {
      slot = code->b();
    } else {
      break;
    }
  }
  return slot;
}

std::string PartialProgram::text(unsigned slot) const {
  std::string text;
  print(slot, false, kChoicePrecedence, text);
  return text;
}

void PartialProgram::print(unsigned slot, bool is_real, int outer_precedence, std::string& text) const {
  // Shared subexpressions can double the text at each level.
  constexpr size_t kLongest = 2000;
  const auto add = [&](std::string_view part) {
    if (text.size() < kLongest) text += concat(part, text.size() + part.size() < kLongest ? "" : "...");
  };
  if (text.size() >= kLongest) return;
  slot = simplified(slot);
  if (const auto bits = value(slot)) return add(slot_text(is_real ? ACCY_F64 : ACCY_I64, *bits));
  if (!slots_[slot].name.empty()) return add(slots_[slot].name);
  const schema::Instruction* code = instruction(slot);
  if (code == nullptr) {
    const schema::ArgumentT& argument = *entry_.arguments.at(slot - kFactCount);
    return add(argument.access == schema::Access::Scalar ? argument.name : concat("present(", argument.name, ')'));
  }

  const auto [symbol, precedence, is_binary] = notation(code->op());
  const bool reals = takes_reals(code->op());
  if (precedence < outer_precedence) add("(");
  if (precedence == kChoicePrecedence) {
    print(code->a(), false, kChoicePrecedence + 1, text);
    add(" ? ");
    print(code->b(), is_real, kChoicePrecedence + 1, text);
    add(" : ");
    print(code->c(), is_real, kChoicePrecedence, text);
  } else if (precedence == kUnaryPrecedence) {
    add(symbol);
    print(code->a(), false, kUnaryPrecedence, text);
  } else if (precedence == kFunctionPrecedence) {
    add(concat(symbol, '('));
    print(code->a(), reals, kChoicePrecedence, text);
    if (is_binary) {
      add(", ");
      print(code->b(), reals, kChoicePrecedence, text);
    }
    add(")");
  } else {
    print(code->a(), reals, precedence, text);
    add(concat(' ', symbol, ' '));
    print(code->b(), reals, precedence + 1, text);
  }
  if (precedence < outer_precedence) add(")");
}

std::vector<std::pair<std::string, std::string>> PartialProgram::name_shared_terms(const std::vector<unsigned>& roots) {
  constexpr size_t kLongText = 80, kLongTerm = 24;
  std::vector<std::pair<std::string, std::string>> terms;
  if (std::ranges::none_of(roots, [&](unsigned root) { return text(root).size() > kLongText; })) return terms;
  std::vector<unsigned> uses(slots_.size());
  for (const unsigned root : roots) ++uses[simplified(root)];
  for (size_t slot = slots_.size(); const schema::Instruction* code = instruction(--slot);) {
    if (uses[slot] == 0 || !is_open(slot)) continue;
    ++uses[simplified(code->a())];
    if (notation(code->op()).is_binary) ++uses[simplified(code->b())];
    if (code->op() == Op::Select) ++uses[simplified(code->c())];
  }
  for (size_t slot = 0; slot < slots_.size(); ++slot) {
    if (uses[slot] < 2 || instruction(slot) == nullptr || text(slot).size() <= kLongTerm) continue;
    slots_[slot].name = terms.emplace_back(concat('$', terms.size() + 1), text(slot)).first;
  }
  return terms;
}

}  // namespace accy::generator
