// Gathers a selector's entries and tuning records.
#include <algorithm>
#include <string_view>

#include "base/error.hpp"
#include "bundle/images.hpp"
#include "resolve/rank.hpp"
#include "resolve/selector.hpp"

namespace accy::loader {
namespace {

struct Setting {
  std::string_view name, value;
};

std::string_view trimmed(std::string_view text) {
  text.remove_prefix(std::min(text.find_first_not_of(' '), text.size()));
  return text.substr(0, text.find_last_not_of(' ') + 1);
}

std::vector<Setting> parse_settings(const char* parameters) {
  std::vector<Setting> settings;
  for (std::string_view rest = parameters; !rest.empty();) {
    const std::string_view item = rest.substr(0, rest.find(','));
    rest.remove_prefix(std::min(item.size() + 1, rest.size()));
    const size_t equals = std::min(item.find('='), item.size());
    const Setting setting{trimmed(item.substr(0, equals)), trimmed(item.substr(std::min(equals + 1, item.size())))};
    bool repeated = false;
    for (const Setting& earlier : settings) repeated = repeated || earlier.name == setting.name;
    if (setting.name.empty() || setting.value.empty() || repeated) {
      fail(ACCY_ERROR_USAGE, "the parameters '%s' must be like 'dtype=f64,threads=128', with each name once",
           parameters);
    }
    settings.push_back(setting);
  }
  return settings;
}

// Requested: the caller named a tunable parameter of the entry that is not the default.
enum class Match { None, Plain, Requested };

Match match(const schema::Entry& entry, const std::vector<Setting>& settings) {
  size_t named = 0;
  bool requested = false;
  for (const auto* parameter : items(entry.parameters())) {
    const auto setting = std::ranges::find(settings, text(parameter->name()), &Setting::name);
    if (setting == settings.end()) {
      if (!parameter->tunable() && !parameter->is_default()) return Match::None;
    } else {
      if (setting->value != text(parameter->value())) return Match::None;
      ++named;
      requested = requested || (parameter->tunable() && !parameter->is_default());
    }
  }
  return named < settings.size() ? Match::None : requested ? Match::Requested : Match::Plain;
}

void append_once(std::string& list, const std::string& item) {
  constexpr size_t kLongest = 1500;
  const std::string quoted = "'" + item + "'";
  if (list.size() > kLongest || list.find(quoted) != std::string::npos) return;
  add_item(list, quoted);
  if (list.size() > kLongest) add_item(list, "...");
}

[[noreturn]] void fail_no_match(const accy_bundle& bundle, const char* family, const char* parameters) {
  std::string families, choices;
  for (size_t i = 0; i < bundle.entries.size(); ++i) {
    const char* name = accy_entry_family(&bundle.entries[i]);
    append_once(families, name);
    if (!same(name, family)) continue;
    std::string choice;
    for (const auto* it : items(bundle.entry(i).about().parameters())) {
      choice += format("%s%s=%s", choice.empty() ? "" : ",", text(it->name()), text(it->value()));
    }
    append_once(choices, choice);
  }
  if (choices.empty()) {
    fail(ACCY_ERROR_NOT_FOUND, "%s has no family '%s'; it has %s", bundle.storage.name(), family,
         families.empty() ? "none" : families.c_str());
  }
  fail(ACCY_ERROR_NOT_FOUND, "no entry of %s has %s%s%sthe default of each parameter left out; the entries have %s",
       family, *parameters != '\0' ? "'" : "", parameters, *parameters != '\0' ? "' and " : "", choices.c_str());
}

bool same_arguments(const schema::Entry& first, const schema::Entry& second) {
  const auto &a = items(first.arguments()), &b = items(second.arguments());
  bool equal = a.size() == b.size();
  for (uint32_t i = 0; equal && i < a.size(); ++i) {
    equal = same(text(a[i]->name()), text(b[i]->name())) && a[i]->access() == b[i]->access() &&
            a[i]->type() == b[i]->type() && a[i]->optional() == b[i]->optional();
  }
  return equal;
}

}  // namespace

Selector::Selector(const accy_bundle& bundle, const TuningTables::Node* tuning, const accy_device_info& device,
                   const char* family, const char* parameters)
    : family_(family) {
  gather_candidates(bundle, device, parameters);
  compare_candidates();
  gather_records(tuning, device.fingerprint);
}

void Selector::gather_candidates(const accy_bundle& bundle, const accy_device_info& device, const char* parameters) {
  const std::vector<Setting> settings = parse_settings(parameters);
  std::vector<std::pair<Rank, size_t>> ranked;  // with each entry's index, which is in target order
  for (size_t i = 0; i < bundle.entries.size(); ++i) {
    if (family_ != accy_entry_family(&bundle.entries[i])) continue;
    const accy_entry& entry = bundle.entry(i);
    if (match(entry.about(), settings) == Match::None) continue;
    if (choose_image(entry, device) == kNoImage) {
      without_code_.push_back(&entry);
    } else {
      ranked.emplace_back(Rank(entry), i);
    }
  }
  if (ranked.empty()) {
    if (!without_code_.empty()) required_image(*without_code_.front(), device);
    fail_no_match(bundle, family_.c_str(), parameters);
  }
  std::ranges::sort(ranked, {}, [](const auto& item) { return std::pair(item.first.key(), item.second); });
  candidates_.reserve(ranked.size());
  for (const auto& [rank, index] : ranked) {
    const accy_entry& entry = bundle.entries[index];
    candidates_.push_back({Plan(entry, device, Statics::Passed),
                           entry.about().only_on_request() && match(entry.about(), settings) != Match::Requested});
  }
}

void Selector::compare_candidates() {
  const accy_entry& first = first_plan().entry();
  const auto& arguments = items(first.about().arguments());
  uint64_t extents = 0;
  const Plan* loosest = &first_plan();
  for (const Candidate& candidate : candidates_) {
    const accy_entry& entry = candidate.plan.entry();
    if (!same_arguments(first.about(), entry.about())) {
      fail(ACCY_ERROR_INTERFACE, "%s and %s take different arguments; name the parameter that tells them apart",
           first.target(), entry.target());
    }
    for (uint32_t i = 0; i < arguments.size(); ++i) {
      extents |= uint64_t{entry.about().arguments()->Get(i)->is_extent()} << i;
    }
    slot_count_ = std::max(slot_count_, candidate.plan.slot_count());
    if (candidate.plan.takes_the_addresses_of(*loosest)) loosest = &candidate.plan;
  }
  for (; extents != 0; extents &= extents - 1) extent_arguments_.push_back(std::countr_zero(extents));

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
      candidates_, [&](const Candidate& it) { return same(it.plan.target, text(record.target())); });
  if (winner == candidates_.end()) return false;
  const accy_entry& entry = winner->plan.entry();
  if (record.family_fingerprint() != entry.about().family_fingerprint() ||
      record.version() != entry.about().version() || !same(text(record.operation()), text(entry.record->operation())) ||
      items(record.extents()).size() != extent_arguments_.size()) {
    return false;
  }
  const auto first_extent = static_cast<uint32_t>(extents_.size());
  for (const uint8_t argument : extent_arguments_) {
    const schema::Extent* found = nullptr;
    for (const auto* extent : *record.extents()) {
      if (same(text(extent->name()), argument_name(entry, argument))) found = extent;
    }
    if (found == nullptr) return false;
    extents_.push_back({found->value(), logarithm(found->value())});
  }
  records_.push_back({&*winner, first_extent, &record});
  return true;
}

}  // namespace accy::loader
