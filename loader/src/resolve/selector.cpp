#include "resolve/selector.hpp"

#include "base/error.hpp"

namespace accy::loader {
namespace {

Slot slot_of(const accy_entry& entry, const schema::Argument& argument, const accy_named_scalar& scalar) {
  const accy_type type = argument.type();
  if (is_real(type))
    return {program::float_bits(type == ACCY_F32 ? static_cast<float>(scalar.real) : scalar.real), true};
  if (!is_integral(type)) return {0, false};
  if (!holds(type, scalar.integer)) {
    fail(ACCY_ERROR_OUT_OF_RANGE, "%s: '%s' is %" PRId64 ", which does not fit %s", accy_entry_family(&entry),
         scalar.name, scalar.integer, name_of(type).c_str());
  }
  return {scalar.integer, type != ACCY_U64 || scalar.integer >= 0};
}

}  // namespace

Selector::Choice Selector::nearest_record(const Frame& frame, std::span<const Candidate* const> tried) const {
  Extent wanted[program::kMaxArguments];
  const size_t count = extent_arguments_.size();
  for (size_t i = 0; i < count; ++i) {
    const int64_t value = frame.slots[argument_slot(extent_arguments_[i])].bits;
    wanted[i] = {value, logarithm(value)};
  }
  Choice best;
  double least = INFINITY;
  for (const Record& record : records_) {
    const Extent* extents = extents_.data() + record.first_extent;
    double distance = 0;
    size_t in_reach = 0;
    for (; in_reach < count; ++in_reach) {
      const double gap = std::abs(extents[in_reach].logarithm - wanted[in_reach].logarithm);
      if (gap > record.reach) break;
      distance += gap;
    }
    if (in_reach != count) continue;
    // Large extents that differ can still have equal logarithms.
    const auto is_same = [](const Extent& a, const Extent& b) { return a.value == b.value; };
    const bool exact = distance == 0 && std::equal(wanted, wanted + count, extents, is_same);
    if ((distance >= least && !exact) || std::ranges::count(tried, record.winner) != 0) continue;
    best = {record.winner, &record, exact};
    least = distance;
    if (exact) break;
  }
  return best;
}

template <typename Take>
Selector::Choice Selector::first_taken(const Frame& frame, Take take) const {
  if (!records_.empty()) {
    const Candidate* tried[kMostWinnersTried];
    for (size_t count = 0; count < kMostWinnersTried; ++count) {
      const Choice nearest = nearest_record(frame, {tried, count});
      if (nearest.candidate == nullptr) break;
      if (take(*nearest.candidate)) return nearest;
      tried[count] = nearest.candidate;
    }
  }
  for (const Candidate& candidate : candidates_) {
    if (!candidate.only_if_tuned && take(candidate)) return {&candidate};
  }
  return {};
}

Selector::Choice Selector::first_admitted(Admit admit, Frame& frame) const {
  Refusal refusal;
  const Choice choice = first_taken(frame, [&](const Candidate& candidate) {
    refusal = (candidate.plan.*admit)(frame);
    return !refusal || refusal.is_final();
  });
  return refusal ? Choice{} : choice;
}

const Plan& Selector::prepare(Arguments args, Frame& frame) const {
  first_plan().read(args, frame);
  const Choice choice = first_admitted(&Plan::admit_call, frame);
  if (choice.candidate == nullptr) fail_call(&Plan::admit_call, frame);
  return choice.candidate->plan;
}

const Plan& Selector::choose(Arguments args, Frame& frame, Explanation explanation) const {
  first_plan().read(args, frame);
  Admit admit = &Plan::admit_call;
  Choice choice = first_admitted(admit, frame);
  if (choice.candidate == nullptr) {
    admit = &Plan::admit_scalars;
    choice = first_admitted(admit, frame);
  }
  explain(choice, admit, frame, explanation);
  if (choice.candidate == nullptr) fail_call(admit, frame);
  return choice.candidate->plan;
}

uint64_t Selector::workspace_size(Arguments args, Frame& frame) const {
  first_plan().read(args, frame);
  uint64_t most = 0;
  const Plan* previous = nullptr;
  first_taken(frame, [&](const Candidate& candidate) {
    // A launch reaches a later entry only with addresses that the earlier ones refuse.
    if (previous != nullptr && previous->takes_the_addresses_of(candidate.plan)) return false;
    if (candidate.plan.admit_scalars(frame)) return false;
    most = std::max(most, frame.workspace.bytes);
    previous = &candidate.plan;
    return candidate.takes_any_addresses;
  });
  if (previous == nullptr) fail_call(&Plan::admit_scalars, frame);
  return most;
}

void Selector::read(std::span<const accy_named_scalar> scalars, Frame& frame) const {
  const accy_entry& entry = first_plan().entry();
  const auto& arguments = items(entry.about().arguments());
  uint64_t unknown = 0;
  for (uint32_t i = 0; i < arguments.size(); ++i) {
    frame.slots.set(argument_slot(i), {0, false});
    unknown |= uint64_t{!is_buffer(*arguments[i]) || arguments[i]->optional()} << i;
  }
  for (const accy_named_scalar& scalar : scalars) {
    const char* name = &required(scalar.name, "a scalar's name");
    uint64_t open = unknown;
    while (open != 0 && !same(text(arguments[std::countr_zero(open)]->name()), name)) open &= open - 1;
    const int i = std::countr_zero(open);
    if (open == 0 || is_buffer(*arguments[i])) {
      fail(ACCY_ERROR_USAGE, "%s has no scalar '%s', or it is given twice", family_.c_str(), name);
    }
    frame.slots.set(argument_slot(i), slot_of(entry, *arguments[i], scalar));
    unknown &= ~(uint64_t{1} << i);
  }
  for (const uint8_t i : extent_arguments_) {
    if ((unknown >> i & 1) != 0) {
      fail(ACCY_ERROR_USAGE, "resolving %s needs the extent '%s'", family_.c_str(), entry.argument_name(i));
    }
  }
  frame.unknown = unknown;
}

const Plan& Selector::choose(std::span<const accy_named_scalar> scalars, Frame& frame, Explanation explanation) const {
  read(scalars, frame);
  const Choice choice = first_admitted(&Plan::admit_scalars, frame);
  explain(choice, &Plan::admit_scalars, frame, explanation);
  if (choice.candidate == nullptr)
    fail(ACCY_ERROR_NOT_FOUND, "%s", explain(choice, &Plan::admit_scalars, frame).c_str());
  return choice.candidate->plan;
}

}  // namespace accy::loader
