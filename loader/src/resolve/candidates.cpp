// Gathers a selector's entries and tuning records.
#include <algorithm>

#include "bundle/images.hpp"
#include "resolve/operation.hpp"
#include "resolve/selector.hpp"

namespace accy::loader {

Selector::Selector(const accy_bundle& bundle, const TuningTables::Node* tuning, const accy_device_info& device,
                   const char* family, const char* parameters)
    : family_(family) {
  gather_candidates(bundle, device, parameters);
  compare_candidates();
  gather_records(tuning, device.fingerprint);
}

void Selector::gather_candidates(const accy_bundle& bundle, const accy_device_info& device, const char* parameters) {
  for (const auto& [entry, only_if_tuned] : members_of_operation(bundle, family_.c_str(), parameters)) {
    if (choose_image(*entry, device) == kNoImage) {
      without_code_.push_back(entry);
    } else {
      candidates_.push_back({Plan(*entry, device, Statics::Passed), only_if_tuned});
    }
  }
  if (candidates_.empty()) required_image(*without_code_.front(), device);
}

void Selector::compare_candidates() {
  const accy_entry& first = first_plan().entry();
  const Plan* loosest = &first_plan();
  for (const Candidate& candidate : candidates_) {
    require_same_arguments(first, candidate.plan.entry());
    slot_count_ = std::max(slot_count_, candidate.plan.slot_count());
    if (candidate.plan.takes_the_addresses_of(*loosest)) loosest = &candidate.plan;
  }
  for (uint32_t i = 0; i < items(first.about().arguments()).size(); ++i) {
    const auto has_extent = [&](const Candidate& it) { return it.plan.entry().argument(i).is_extent(); };
    if (std::ranges::any_of(candidates_, has_extent)) extent_arguments_.push_back(i);
  }

  // None is the loosest if, say, one takes any `x` and another any `y`.
  if (!std::ranges::all_of(candidates_, [&](const Candidate& it) { return loosest->takes_the_addresses_of(it.plan); }))
    return;
  for (Candidate& it : candidates_) it.takes_any_addresses = it.plan.takes_the_addresses_of(*loosest);
}

void Selector::gather_records(const TuningTables::Node* tuning, const char* fingerprint) {
  for (const auto* table = tuning; table != nullptr; table = table->older) {
    const auto& records = items(table->item.records);
    for (uint32_t i = records.size(); i-- > 0;) {
      if (family_ == text(records[i]->family()) && !add_record(*records[i], fingerprint)) ++records_passed_over_;
    }
  }
}

bool Selector::add_record(const schema::TuningRecord& record, const char* fingerprint) {
  if (!same(fingerprint, text(record.device()))) return false;
  const auto winner = std::ranges::find_if(
      candidates_, [&](const Candidate& it) { return is_current_winner(record, it.plan.entry()); });
  if (winner == candidates_.end() || items(record.extents()).size() != extent_arguments_.size()) return false;
  const accy_entry& entry = winner->plan.entry();
  const auto first_extent = static_cast<uint32_t>(extents_.size());
  for (const uint8_t argument : extent_arguments_) {
    const schema::Extent* found = find_named(record.extents(), entry.argument_name(argument));
    if (found == nullptr) return false;
    extents_.push_back({found->value(), logarithm(found->value())});
  }
  records_.push_back({&*winner, winner->only_if_tuned ? kReachOnRequest : kReach, first_extent, &record});
  return true;
}

}  // namespace accy::loader
