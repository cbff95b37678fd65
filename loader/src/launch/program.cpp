#include "launch/program.hpp"

#include <accy/format/facts.hpp>
#include <array>

#include "bundle/images.hpp"

namespace accy::loader {
namespace {

using schema::Op;

template <Op op>
void run_instruction(const Program::Instruction* it, SlotValues slots) {
  slots.set(it->result, program::apply(op, slots[it->a], slots[it->b], slots[it->c]));
  it[1].run(it + 1, slots);
}

template <size_t... op>
constexpr auto functions_of(std::index_sequence<op...>) {
  return std::array{&run_instruction<Op{op}>...};
}

// By opcode.
constexpr auto kFunctions = functions_of(std::make_index_sequence<static_cast<size_t>(Op::MAX) + 1>());

}  // namespace

std::vector<CallArgument> call_arguments(const accy_entry& entry, Statics statics) {
  std::vector<CallArgument> passed;
  uint8_t argument = 0;
  for (const auto* it : items(entry.about().arguments())) {
    if (!it->is_static() || statics == Statics::Passed)
      passed.push_back({it, argument, static_cast<uint8_t>(passed.size())});
    ++argument;
  }
  return passed;
}

void Program::add(const Instruction& instruction, uint64_t arguments) {
  // Bounds the stack, where the compiler does not turn the calls into jumps.
  constexpr size_t kLongestChain = 48;
  constexpr Instruction kEnd{[](const Instruction*, SlotValues) {}};
  auto next = std::ranges::upper_bound(chains_, arguments, {}, &Chain::arguments);
  if (next == chains_.begin() || next[-1].arguments != arguments || next[-1].code.size() == kLongestChain) {
    next = chains_.insert(next, {arguments, {kEnd}}) + 1;
  }
  next[-1].code.back() = instruction;
  next[-1].code.push_back(kEnd);
}

const Program::Instruction* Program::instruction_for(uint16_t slot) const {
  for (const Chain& chain : chains_) {
    for (const Instruction& it : std::span(chain.code).first(chain.code.size() - 1)) {
      if (it.result == slot) return &it;
    }
  }
  return nullptr;
}

Specializer::Specializer(const accy_entry& source, const accy_device_info& device, Statics statics) {
  const schema::Entry& entry = source.about();
  const accy_device_info facts = facts_for(source, device);
  const auto add = [&](int64_t value, bool known) {
    slots_.push_back({{value, true}, known ? 0 : uint64_t{1} << (slots_.size() - argument_slot(0))});
  };
  for (unsigned fact = 0; fact < program::kFactCount; ++fact) {
    add(program::fact_value(static_cast<schema::Fact>(fact), facts), true);
  }
  for (const auto* argument : items(entry.arguments())) {
    if (is_buffer(*argument)) {
      add(1, !argument->optional());
    } else {
      add(argument->min(), argument->is_static() && statics == Statics::Bound);
    }
  }
  for (const int64_t value : *entry.program()->constants()) add(value, true);
  for (const auto* later : items(entry.program()->facts())) {
    slots_[later->slot()].value.bits = program::fact_value(later->fact(), facts);
  }
  for (const auto* wanted : items(entry.program()->architectures())) {
    slots_[wanted->slot()].value.bits = has_code_for(*wanted, source, device);
  }
  for (const auto* step : items(entry.kernels()->steps())) {
    if (step->kind() == schema::StepKind::Kernel && step->resident_blocks() != 0)
      slots_[step->resident_blocks()].arguments = kEverything;
  }
  for (const auto* instruction : *entry.program()->code()) fold(*instruction);
}

void Specializer::fold(const schema::Instruction& instruction) {
  Program::Instruction it{kFunctions[static_cast<size_t>(instruction.op())], instruction.op(), instruction.a(),
                          instruction.b(), instruction.c()};
  // A settled condition leaves one operand unread, which then need not be computed.
  if (const int64_t* condition = constant(it.a)) {
    if (it.op == Op::Select) it.b = it.c = *condition != 0 ? it.b : it.c;
    if (it.op == (*condition != 0 ? Op::Or : Op::And)) it.b = it.c = it.a;
  }
  const State &a = slots_[it.a], &b = slots_[it.b], &c = slots_[it.c];
  const uint64_t arguments = a.arguments | b.arguments | c.arguments;
  if (arguments != 0) it.result = slots_.size();
  slots_.push_back({program::apply(it.op, a.value, b.value, c.value), arguments, false, false, it});
}

Program Specializer::take_program() {
  for (size_t slot = slots_.size(); slot-- > 0;) {
    const Program::Instruction& it = slots_[slot].instruction;
    if (!slots_[slot].needed || it.result == 0) continue;
    for (const uint16_t operand : {it.a, it.b, it.c}) need(operand);
  }
  Program program;
  for (size_t slot = 0; slot < slots_.size(); ++slot) {
    State& state = slots_[slot];
    if (!state.needed || state.taken) continue;
    state.taken = true;
    if (state.arguments == 0)
      program.constants_.push_back({state.value.bits, state.value.valid, static_cast<uint16_t>(slot)});
    if (state.instruction.result != 0) program.add(state.instruction, state.arguments);
  }
  return program;
}

}  // namespace accy::loader
