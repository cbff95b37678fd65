#include "program.hpp"

namespace accy::loader {

Specializer::Specializer(const schema::Entry& entry, const accy_device_info& device, Statics statics)
    : slots_(argument_slot(items(entry.arguments()).size()) + entry.program()->constants()->size() +
             entry.program()->code()->size()) {
  const auto add = [&](int64_t value, bool known) { slots_.push_back({{value, true}, known}); };
  static_assert(program::kFactCount == 4);
  for (const uint32_t fact :
       {device.sm_count, device.compute_capability, device.max_shared_bytes, device.cpu_threads}) {
    add(fact, true);
  }
  for (const auto* argument : items(entry.arguments())) {
    if (is_buffer(*argument)) {
      add(1, !argument->optional());
    } else {
      add(argument->min(), argument->is_static() && statics == Statics::Bound);
    }
  }
  for (const int64_t value : *entry.program()->constants()) add(value, true);
  for (const auto* instruction : *entry.program()->code()) fold(*instruction);
}

void Specializer::fold(const schema::Instruction& instruction) {
  using schema::Op;
  Program::Instruction it{instruction.op(), instruction.a(), instruction.b(), instruction.c()};
  // A settled condition leaves one operand unread, which then need not be computed.
  if (const int64_t* condition = constant(it.a)) {
    if (it.op == Op::Select) it.b = it.c = *condition != 0 ? it.b : it.c;
    if (it.op == (*condition != 0 ? Op::Or : Op::And)) it.b = it.c = it.a;
  }
  const State &a = slots_[it.a], &b = slots_[it.b], &c = slots_[it.c];
  const bool known = a.known && b.known && c.known;
  if (!known) it.result = slots_.size();
  slots_.push_back({program::apply(it.op, a.value, b.value, c.value), known, false, it});
}

Program Specializer::finish() {
  size_t constants = 0, instructions = 0;
  for (size_t slot = slots_.size(); slot-- > 0;) {
    const Program::Instruction& it = slots_[slot].instruction;
    if (!slots_[slot].needed) continue;
    constants += slots_[slot].known;
    if (it.result == 0) continue;
    ++instructions;
    for (const uint16_t operand : {it.a, it.b, it.c}) need(operand);
  }
  Program program;
  program.constants_ = List<Program::Constant>(constants);
  program.code_ = List<Program::Instruction>(instructions);
  for (size_t slot = 0; slot < slots_.size(); ++slot) {
    const State& state = slots_[slot];
    if (!state.needed) continue;
    if (state.known) program.constants_.push_back({state.value.bits, state.value.valid, static_cast<uint16_t>(slot)});
    if (state.instruction.result == 0) continue;
    static_assert(program::kMaxSlots * sizeof(Slot) <= UINT16_MAX);
    Program::Instruction& it = program.code_.push_back(state.instruction);
    for (uint16_t* number : {&it.a, &it.b, &it.c, &it.result}) *number *= sizeof(Slot);
  }
  return program;
}

}  // namespace accy::loader
