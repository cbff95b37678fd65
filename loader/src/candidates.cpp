// Gathers a selector's entries and tuning records, and puts its choices into words.
#include <algorithm>
#include <string_view>

#include "error.hpp"
#include "images.hpp"
#include "refusal.hpp"
#include "selector.hpp"

namespace accy::loader {
namespace {

struct Setting {
  std::string_view name, value;
};

std::string_view trimmed(std::string_view text) {
  text.remove_prefix(std::min(text.find_first_not_of(' '), text.size()));
  return text.substr(0, text.find_last_not_of(' ') + 1);
}

List<Setting> parse_settings(const char* parameters) {
  List<Setting> settings(std::strlen(parameters));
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

Match match(const schema::Entry& entry, const List<Setting>& settings) {
  size_t named = 0;
  bool requested = false;
  for (const auto* parameter : items(entry.parameters())) {
    const Setting* setting = settings.begin();
    while (setting != settings.end() && setting->name != text(parameter->name())) ++setting;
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

constexpr uint64_t kGeneral = 3;

// Lower is better: the distance from the defaults, then static before narrowed before general entries.
uint64_t rank(const schema::Entry& entry) {
  uint64_t generality = kGeneral;
  for (const auto* argument : items(entry.arguments())) {
    generality &= ~(uint64_t{argument->is_static()} << 1 | argument->is_narrowed());
  }
  return uint64_t{entry.default_distance()} << 2 | generality;
}

void append_once(Text& list, const char* item) {
  constexpr size_t kLongest = 1500;
  if (list.size() > kLongest || std::strstr(list.c_str(), format("'%s'", item).c_str()) != nullptr) return;
  list.add_item("'%s'", item);
  if (list.size() > kLongest) list.add_item("...");
}

[[noreturn]] void fail_no_match(const accy_bundle& bundle, const char* family, const char* parameters) {
  Text families, choices;
  for (size_t i = 0; i < bundle.entries.size(); ++i) {
    const char* name = accy_entry_family(&bundle.entries[i]);
    append_once(families, name);
    if (!same(name, family)) continue;
    Text choice;
    for (const auto* it : items(bundle.entry(i).about().parameters())) {
      choice.add("%s%s=%s", choice.empty() ? "" : ",", text(it->name()), text(it->value()));
    }
    append_once(choices, choice.c_str());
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

Selector::Selector(const accy_bundle& bundle, const accy_device_info& device, const char* family,
                   const char* parameters)
    : family_(format("%s", family)),
      parameters_(format("%s", parameters)),
      fingerprint_(format("%s", device.fingerprint != nullptr ? device.fingerprint : "")),
      device_(device),
      tuning_(bundle.tuning.newest()) {
  device_.name = device_.fingerprint = device_.reason = nullptr;
  gather_candidates(bundle);
  check_interfaces();
  gather_records();
}

Selector::~Selector() = default;

void Selector::gather_candidates(const accy_bundle& bundle) {
  constexpr int kIndexBits = 30;  // no metadata under 2 GiB lists more
  const List<Setting> settings = parse_settings(parameters_.c_str());
  without_code_ = List<const accy_entry*>(bundle.entries.size());
  List<uint64_t> ranked(bundle.entries.size());  // each rank, above its entry's index
  for (size_t i = 0; i < bundle.entries.size(); ++i) {
    if (!same(family_.c_str(), accy_entry_family(&bundle.entries[i]))) continue;
    const accy_entry& entry = bundle.entry(i);
    if (match(entry.about(), settings) == Match::None) continue;
    if (choose_image(entry, device_) == kNoImage) {
      without_code_.push_back(&entry);
    } else {
      ranked.push_back(rank(entry.about()) << kIndexBits | i);
    }
  }
  if (ranked.empty()) {
    if (!without_code_.empty()) required_image(*without_code_.front(), device_);
    fail_no_match(bundle, family_.c_str(), parameters_.c_str());
  }
  std::make_heap(ranked.begin(), ranked.end());
  std::sort_heap(ranked.begin(), ranked.end());
  candidates_ = List<Candidate>(ranked.size());
  for (const uint64_t item : ranked) {
    const accy_entry& entry = bundle.entries[item % (1U << kIndexBits)];
    Specializer specializer(entry.about(), device_, Statics::Passed);
    candidates_.push_back({Signature(entry, Statics::Passed, specializer), specializer.finish(),
                           entry.about().only_on_request() && match(entry.about(), settings) != Match::Requested});
  }
}

void Selector::check_interfaces() {
  const accy_entry& first = candidates_.front().signature.entry();
  const auto& arguments = items(first.about().arguments());
  uint64_t extents = 0;
  for (const Candidate& candidate : candidates_) {
    const accy_entry& entry = candidate.signature.entry();
    if (!same_arguments(first.about(), entry.about())) {
      fail(ACCY_ERROR_INTERFACE, "%s and %s take different arguments; name the parameter that tells them apart",
           first.target(), entry.target());
    }
    for (uint32_t i = 0; i < arguments.size(); ++i) {
      extents |= uint64_t{entry.about().arguments()->Get(i)->is_extent()} << i;
    }
  }
  for (; extents != 0; extents &= extents - 1) extent_arguments_.push_back(std::countr_zero(extents));
}

void Selector::gather_records() {
  size_t count = 0;
  for (const auto* table = tuning_; table != nullptr; table = table->older) {
    for (const auto* record : items(table->item.records)) count += same(family_.c_str(), text(record->family()));
  }
  records_ = List<Record>(count);
  extents_ = List<Extent>(count * extent_arguments_.size());
  for (const auto* table = tuning_; table != nullptr; table = table->older) {
    const auto& records = items(table->item.records);
    for (uint32_t i = records.size(); i-- > 0;) {
      if (same(family_.c_str(), text(records[i]->family())) && !add_record(*records[i])) ++records_passed_over_;
    }
  }
}

bool Selector::add_record(const schema::TuningRecord& record) {
  if (!same(fingerprint_.c_str(), text(record.device()))) return false;
  const Candidate* candidate = candidates_.begin();
  while (candidate != candidates_.end() && !same(candidate->signature.entry().target(), text(record.target())))
    ++candidate;
  if (candidate == candidates_.end()) return false;
  const accy_entry& entry = candidate->signature.entry();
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
  records_.push_back({static_cast<uint32_t>(candidate - candidates_.begin()), first_extent, &record});
  return true;
}

void Selector::fail_call(Slot* slots) const {
  for (const bool general_only : {true, false}) {
    for (size_t i = 0; i < candidates_.size(); ++i) {
      const accy_entry& entry = candidates_[i].signature.entry();
      if (general_only && rank(entry.about()) % 4 != kGeneral) continue;
      if (const Refusal refusal = admit(i, slots, 0)) fail_refused(refusal, entry, slots);
    }
  }
  fail(ACCY_ERROR_NOT_FOUND, "%s", explain({candidates_.size()}, slots, 0).c_str());
}

Text Selector::explain(Choice choice, Slot* slots, uint64_t unknown) const {
  const bool chosen = choice.candidate < candidates_.size();
  const accy_entry* winner = chosen ? &candidates_[choice.candidate].signature.entry() : nullptr;
  Text lines;
  if (!chosen) {
    lines.add("no entry of %s admits the call", family_.c_str());
  } else if (choice.record != nullptr) {
    Text extents;
    for (const auto* it : items(choice.record->about->extents())) {
      extents.add_item("%s = %" PRId64, text(it->name()), it->value());
    }
    lines.add("%s: the %s tuning record (%s) names it", winner->target(), choice.exact ? "exact" : "nearest",
              extents.c_str());
  } else {
    lines.add("%s: it is the closest to the family's defaults, and no tuning record applies", winner->target());
  }
  for (size_t i = 0; i < candidates_.size(); ++i) {
    if (i == choice.candidate) continue;
    const accy_entry& entry = candidates_[i].signature.entry();
    Text refused;
    const char* reason = nullptr;
    if (const Refusal refusal = admit(i, slots, unknown)) {
      refused = describe(refusal, entry, slots, unknown);
      reason = refused.c_str();
    } else if (choice.record != nullptr) {
      reason = "the record names another";
    } else if (candidates_[i].only_if_tuned) {
      reason = "it is chosen only when named or tuned";
    } else if (entry.about().default_distance() != winner->about().default_distance()) {
      reason = "it is further from the defaults";
    } else {
      reason = rank(entry.about()) != rank(winner->about()) ? "it is less specialised" : "it is later in target order";
    }
    lines.add("\n  not %s: %s", entry.target(), reason);
  }
  for (const accy_entry* entry : without_code_) lines.add("\n  not %s: no code for the device", entry->target());
  if (records_passed_over_ != 0) {
    lines.add("\n  tuning records passed over as stale, or for other devices or entries: %u", records_passed_over_);
  }
  return lines;
}

}  // namespace accy::loader
