#include "resolve/operation.hpp"

#include <algorithm>
#include <span>
#include <string_view>

#include "base/error.hpp"
#include "launch/refusal.hpp"
#include "resolve/rank.hpp"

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
  for (const std::string_view item : split(parameters, ',')) {
    const size_t equals = std::min(item.find('='), item.size());
    const Setting setting{trimmed(item.substr(0, equals)), trimmed(item.substr(std::min(equals + 1, item.size())))};
    const bool repeated = std::ranges::count(settings, setting.name, &Setting::name) != 0;
    if (setting.name.empty() || setting.value.empty() || repeated) {
      fail(ACCY_ERROR_USAGE, "the parameters '%s' must be like 'dtype=f64,threads=128', with each name once",
           parameters);
    }
    settings.push_back(setting);
  }
  return settings;
}

bool has_all(const accy_entry& entry, const std::vector<Setting>& settings) {
  size_t found = 0;
  for (const auto* parameter : items(entry.about().parameters())) {
    for (const Setting& it : settings)
      found += it.name == text(parameter->name()) && it.value == text(parameter->value());
  }
  return found == settings.size();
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

// Those that have the settings, whatever their other parameters are, in the order of Rank.
std::vector<const accy_entry*> entries_with(const accy_bundle& bundle, const char* family,
                                            const std::vector<Setting>& settings) {
  std::vector<const accy_entry*> entries;
  const auto rank = [](const accy_entry* entry) { return Rank(*entry).key(); };
  for (size_t i = 0; i < bundle.entries.size(); ++i) {
    if (!same(family, accy_entry_family(&bundle.entries[i])) || !has_all(bundle.entry(i), settings)) continue;
    const accy_entry* entry = &bundle.entries[i];
    entries.insert(std::ranges::upper_bound(entries, rank(entry), {}, rank), entry);
  }
  return entries;
}

// An argument may be missing from some entries, but not from all.
void check_names(const std::vector<const accy_entry*>& entries, std::span<const accy_named_type> types) {
  for (const accy_named_type& it : types) {
    const char* name = &required(it.name, "an array's name");
    const auto has_it = [&](const accy_entry* entry) { return find_argument(entry->about(), name) != nullptr; };
    if (std::ranges::any_of(entries, has_it)) continue;
    std::string names;
    for (const accy_entry* entry : entries) {
      for (const auto* argument : items(entry->about().arguments())) append_once(names, text(argument->name()));
    }
    fail(ACCY_ERROR_USAGE, "%s has no argument '%s'; it has %s", accy_entry_family(entries[0]), name,
         names.empty() ? "none" : names.c_str());
  }
}

// Whether each parameter that is not tunable is its default, or the only value among `entries`.
bool is_settled(const accy_entry& entry, const std::vector<const accy_entry*>& entries) {
  for (const auto* parameter : items(entry.about().parameters())) {
    if (parameter->tunable() || parameter->is_default()) continue;
    for (const accy_entry* other : entries) {
      const char* value = accy_entry_parameter(other, text(parameter->name()));
      if (value != nullptr && !same(value, text(parameter->value()))) return false;
    }
  }
  return true;
}

const accy_entry& match(const accy_bundle& bundle, const char* family, const char* parameters,
                        std::span<const accy_named_type> types) {
  std::vector<const accy_entry*> entries = entries_with(bundle, family, parse_settings(parameters));
  if (entries.empty()) fail_no_match(bundle, family, parameters);
  check_names(entries, types);
  // If none takes the arrays, the one that the defaults choose says which is wrong.
  const auto refuses = [&](const accy_entry* entry) { return first_misfit(*entry, types) != nullptr; };
  const bool all_refuse = std::ranges::all_of(entries, refuses);
  if (!all_refuse) std::erase_if(entries, refuses);
  const accy_entry* best = nullptr;
  for (const accy_entry* entry : entries) {
    if (is_settled(*entry, entries) && (best == nullptr || is_more_general(entry, best))) best = entry;
  }
  if (best == nullptr && all_refuse) {  // no parameter would help, so the nearest one says it
    best = *std::ranges::max_element(entries, {}, [&](const accy_entry* it) { return first_misfit(*it, types); });
  }
  if (best == nullptr) {
    std::string operations;
    for (const accy_entry* entry : entries) append_once(operations, accy_entry_operation(entry));
    fail(ACCY_ERROR_USAGE, "the bundle lacks the default %s; give the parameters of one of %s", family,
         operations.c_str());
  }
  if (const accy_named_type* wrong = first_misfit(*best, types)) {
    size_t argument = 0;
    while (!same(best->argument_name(argument), wrong->name)) ++argument;
    const bool written = is_written(best->argument(argument));
    fail_type(*best, argument, {written ? ACCY_ARG_BUFFER : ACCY_ARG_CONST_BUFFER, wrong->type, 0, 0}, types);
  }
  return *best;
}

}  // namespace

std::vector<Member> members_of_operation(const accy_bundle& bundle, const char* family, const char* parameters) {
  const std::vector<Setting> settings = parse_settings(parameters);
  std::vector<Member> members;
  for (const accy_entry* entry : entries_with(bundle, family, settings)) {
    bool has_defaults = true, is_requested = false;
    for (const auto* parameter : items(entry->about().parameters())) {
      if (parameter->is_default()) continue;
      const bool is_named = std::ranges::count(settings, text(parameter->name()), &Setting::name) != 0;
      has_defaults = has_defaults && (is_named || parameter->tunable());
      is_requested = is_requested || (is_named && parameter->tunable());
    }
    if (has_defaults) members.push_back({entry, entry->about().only_on_request() && !is_requested});
  }
  if (members.empty()) fail_no_match(bundle, family, parameters);
  return members;
}

void require_same_arguments(const accy_entry& first, const accy_entry& second) {
  const auto &a = items(first.about().arguments()), &b = items(second.about().arguments());
  bool equal = a.size() == b.size();
  for (uint32_t i = 0; equal && i < a.size(); ++i) {
    equal = same(text(a[i]->name()), text(b[i]->name())) && a[i]->access() == b[i]->access() &&
            a[i]->type() == b[i]->type() && a[i]->optional() == b[i]->optional() &&
            items(a[i]->shape()).size() == items(b[i]->shape()).size();
  }
  if (!equal) {
    fail(ACCY_ERROR_INTERFACE, "%s and %s take different arguments; name the parameter that tells them apart",
         first.target(), second.target());
  }
}

// A family may have gained parameters since the record was made. At their defaults they change nothing.
bool is_current_winner(const schema::TuningRecord& record, const accy_entry& entry) {
  return same(text(record.target()), entry.target()) && same(text(record.family()), accy_entry_family(&entry)) &&
         record.family_fingerprint() == entry.about().family_fingerprint() &&
         record.version() == entry.about().version() && is_operation_of(text(record.operation()), entry.about(), true);
}

}  // namespace accy::loader

using namespace accy::loader;

accy_status accy_bundle_match(const accy_bundle* bundle, const char* family, const char* parameters,
                              const accy_named_type* types, size_t type_count, const accy_entry** out) {
  return guarded([&] {
    const accy_entry*& entry = output(out);
    if (type_count != 0) required(types, "types");
    entry = &match(required(bundle, "bundle"), &required(family, "family"), parameters != nullptr ? parameters : "",
                   {types, type_count});
  });
}

int accy_entry_is_tuned(const accy_entry* entry) {
  if (entry == nullptr) return 0;
  const auto names_it = [&](const auto* record) { return is_current_winner(*record, *entry); };
  const auto has_it = [&](const TuningTable& table) { return std::ranges::any_of(items(table.records), names_it); };
  return entry->bundle->tuning.find(has_it) != nullptr;
}
