#include "selector.hpp"

#include <cstdio>

#include "error.hpp"
#include "refusal.hpp"
#include "types.hpp"

namespace accy::loader {
namespace {

Slot slot_of(const accy_entry& entry, const schema::Argument& argument, const accy_named_scalar& scalar) {
  const accy_type type = argument.type();
  if (is_real(type))
    return {program::float_bits(type == ACCY_F32 ? static_cast<float>(scalar.real) : scalar.real), true};
  if (!is_integral(type)) return {0, false};
  const size_t bits = 8 * accy_type_size(type) - is_signed(type);
  const int64_t beyond = bits < 63 ? scalar.integer >> bits : 0;
  if (beyond != 0 && !(beyond == -1 && is_signed(type))) {
    fail(ACCY_ERROR_OUT_OF_RANGE, "%s: '%s' is %" PRId64 ", which does not fit %s", accy_entry_family(&entry),
         scalar.name, scalar.integer, name_of(type).c_str());
  }
  return {scalar.integer, type != ACCY_U64 || scalar.integer >= 0};
}

}  // namespace

const Selector& Selector::of(const accy_bundle& bundle, const accy_device_info& device, const char* family,
                             const char* parameters) {
  if (parameters == nullptr) parameters = "";
  const auto* made =
      bundle.selectors.find([&](const auto& it) { return it->answers(bundle, device, family, parameters); });
  if (made != nullptr) return **made;
  return *bundle.selectors.add(std::unique_ptr<Selector>(new Selector(bundle, device, family, parameters)));
}

bool Selector::answers(const accy_bundle& bundle, const accy_device_info& device, const char* family,
                       const char* parameters) const {
  return tuning_ == bundle.tuning.newest() && same(family_.c_str(), family) && same(parameters_.c_str(), parameters) &&
         std::memcmp(&device_, &device, offsetof(accy_device_info, name)) == 0 &&
         same(fingerprint_.c_str(), device.fingerprint != nullptr ? device.fingerprint : "");
}

Refusal Selector::admit(size_t candidate, Slot* slots, uint64_t unknown) const {
  const Candidate& it = candidates_[candidate];
  return it.signature.admit(it.requirements, slots, unknown);
}

Selector::Choice Selector::nearest_record(Slot* slots, uint64_t unknown) const {
  Extent wanted[program::kMaxArguments];
  const size_t count = extent_arguments_.size();
  for (size_t i = 0; i < count; ++i) {
    const int64_t value = slots[argument_slot(extent_arguments_[i])].bits;
    wanted[i] = {value, logarithm(value)};
  }
  const auto search = [&](bool admitted_only) {
    Choice best{candidates_.size(), nullptr, false};
    double least = INFINITY;
    for (const Record& record : records_) {
      const Extent* extents = extents_.begin() + record.first_extent;
      double distance = 0;
      for (size_t i = 0; i < count; ++i) distance += std::abs(extents[i].logarithm - wanted[i].logarithm);
      // Large extents that differ can still have equal logarithms.
      bool exact = distance == 0;
      for (size_t i = 0; exact && i < count; ++i) exact = extents[i].value == wanted[i].value;
      if ((distance >= least && !exact) || (admitted_only && admit(record.candidate, slots, unknown))) continue;
      best = {record.candidate, &record, exact};
      least = distance;
      if (exact) break;
    }
    return best;
  };
  // The nearest record's entry nearly always admits the call, so no other is asked at first.
  const Choice nearest = search(false);
  return admit(nearest.candidate, slots, unknown) ? search(true) : nearest;
}

size_t Selector::choose(Slot* slots, uint64_t unknown, Explanation explanation) const {
  const size_t none = candidates_.size();
  Choice choice = records_.empty() ? Choice{none, nullptr, false} : nearest_record(slots, unknown);
  for (size_t i = 0; choice.candidate == none && i < none; ++i) {
    if (!candidates_[i].only_if_tuned && !admit(i, slots, unknown)) choice.candidate = i;
  }
  if (explanation.text != nullptr) {
    std::snprintf(explanation.text, explanation.size, "%s", explain(choice, slots, unknown).c_str());
  }
  return choice.candidate;
}

size_t Selector::choose(Arguments args, Frame& frame, Explanation explanation) const {
  candidates_.front().signature.read(args, frame);
  const size_t chosen = choose(frame.slots, 0, explanation);
  if (chosen == candidates_.size()) fail_call(frame.slots);
  return chosen;
}

size_t Selector::choose(const accy_named_scalar* scalars, size_t count, Frame& frame, Explanation explanation) const {
  const accy_entry& entry = candidates_.front().signature.entry();
  const auto& arguments = items(entry.about().arguments());
  uint64_t unknown = 0;
  for (uint32_t i = 0; i < arguments.size(); ++i) {
    frame.slots[argument_slot(i)] = {0, false};
    unknown |= uint64_t{!is_buffer(*arguments[i]) || arguments[i]->optional()} << i;
  }
  for (size_t given = 0; given < count; ++given) {
    const char* name = &required(scalars[given].name, "a scalar's name");
    uint64_t open = unknown;
    while (open != 0 && !same(text(arguments[std::countr_zero(open)]->name()), name)) open &= open - 1;
    const int i = std::countr_zero(open);
    if (open == 0 || is_buffer(*arguments[i])) {
      fail(ACCY_ERROR_USAGE, "%s has no scalar '%s', or it is given twice", family_.c_str(), name);
    }
    frame.slots[argument_slot(i)] = slot_of(entry, *arguments[i], scalars[given]);
    unknown &= ~(uint64_t{1} << i);
  }
  for (const uint8_t i : extent_arguments_) {
    if ((unknown >> i & 1) != 0) {
      fail(ACCY_ERROR_USAGE, "resolving %s needs the extent '%s'", family_.c_str(), argument_name(entry, i));
    }
  }
  const size_t chosen = choose(frame.slots, unknown, explanation);
  if (chosen == candidates_.size()) fail(ACCY_ERROR_NOT_FOUND, "%s", explain({chosen}, frame.slots, unknown).c_str());
  return chosen;
}

}  // namespace accy::loader

accy_status accy_bundle_resolve_sized(size_t device_size, const accy_bundle* bundle, const accy_device_info* device,
                                      const char* family, const char* parameters, const accy_named_scalar* scalars,
                                      size_t scalar_count, const accy_entry** out, char* explanation,
                                      size_t explanation_size) {
  using namespace accy::loader;
  return guarded([&] {
    const accy_entry*& entry = output(out);
    if (explanation != nullptr && explanation_size != 0) *explanation = '\0';
    if (scalar_count != 0) required(scalars, "scalars");
    accy_device_info described{};
    std::memcpy(&described, &required(device, "device"), std::min(device_size, sizeof described));
    const Selector& selector =
        Selector::of(required(bundle, "bundle"), described, &required(family, "family"), parameters);
    Frame frame;
    const size_t chosen = selector.choose(scalars, scalar_count, frame, {explanation, explanation_size});
    entry = &selector.candidates()[chosen].signature.entry();
  });
}

#undef accy_bundle_resolve
accy_status accy_bundle_resolve(const accy_bundle* bundle, const accy_device_info* device, const char* family,
                                const char* parameters, const accy_named_scalar* scalars, size_t scalar_count,
                                const accy_entry** out, char* explanation, size_t explanation_size) {
  return accy_bundle_resolve_sized(offsetof(accy_device_info, l2_bytes), bundle, device, family, parameters, scalars,
                                   scalar_count, out, explanation, explanation_size);
}
