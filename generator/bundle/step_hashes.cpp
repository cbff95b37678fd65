#include "bundle/step_hashes.hpp"

#include <accy/format/opcodes.hpp>

#include "support/hash.hpp"

namespace accy::generator {
namespace {

std::vector<uint64_t> hash_slots(const schema::EntryT& entry) {
  std::vector<uint64_t> slots;
  while (slots.size() < program::kFactCount) slots.push_back(Hash().add("fact").add(slots.size()).value());
  for (const auto& argument : entry.arguments) slots.push_back(Hash().add("argument").add(argument->name).value());
  for (const int64_t value : entry.program->constants) slots.push_back(Hash().add(value).value());
  for (const schema::FactSlot& it : entry.program->facts)
    slots.at(it.slot()) = Hash().add("fact").add(static_cast<uint64_t>(it.fact())).value();
  for (const auto& it : entry.program->architectures) slots.at(it->slot) = Hash().add(it->names).value();
  for (const auto& step : entry.kernels->steps) {
    if (step->resident_blocks != 0) slots.at(step->resident_blocks) = Hash().add("resident_blocks").value();
  }
  for (const schema::Instruction& it : entry.program->code) {
    slots.push_back(Hash()
                        .add(static_cast<uint64_t>(it.op()))
                        .add(slots.at(it.a()))
                        .add(slots.at(it.b()))
                        .add(slots.at(it.c()))
                        .value());
  }
  return slots;
}

void add_operand(const schema::Operand& operand, const schema::StepT& step, const std::vector<uint64_t>& slots,
                 Hash& hash) {
  hash.add(operand.type());
  if (operand.source() == schema::Source::Part) {
    const schema::Part& part = step.parts.at(operand.index());
    hash.add(slots.at(part.buffer())).add(slots.at(part.offset()));
  } else if (operand.source() != schema::Source::Members) {
    hash.add(slots.at(operand.index() + (operand.source() == schema::Source::Argument ? program::kFactCount : 0)));
  }
}

}  // namespace

StepHashes hash_steps(const schema::EntryT& entry) {
  const std::vector<uint64_t> slots = hash_slots(entry);
  Hash work, launches;
  for (const schema::PlanT* plan : {entry.kernels.get(), entry.native.get()}) {
    if (plan == nullptr) continue;
    for (const auto& scratch : plan->scratch) launches.add(slots.at(scratch->bytes));
    for (const auto& step : plan->steps) {
      work.add(static_cast<uint64_t>(step->kind)).add(step->name).add(slots.at(step->when));
      for (const schema::Operand& operand : step->operands) add_operand(operand, *step, slots, work);
      // In any order in which the family file lists them.
      uint64_t members = 0;
      for (const auto& member : step->members) {
        Hash hash;
        add_operand(*member->value, *step, slots, hash.add(member->operand).add(member->byte_offset));
        members += hash.value();
      }
      work.add(members);
      if (step->kind != schema::StepKind::Kernel) continue;
      launches.add(slots.at(step->shared_bytes)).add(step->cooperative).add(step->overlap).add(step->overlaps_any);
      for (const auto* sizes : {&step->grid, &step->block, &step->cluster}) {
        for (const uint16_t slot : *sizes) launches.add(slots.at(slot));
      }
    }
  }
  return {work.value(), launches.value()};
}

}  // namespace accy::generator
