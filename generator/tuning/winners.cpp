#include <algorithm>
#include <set>

#include "bundle/admission.hpp"
#include "support/error.hpp"
#include "tuning/fallback.hpp"
#include "tuning/table.hpp"

namespace accy::generator {
namespace {

bool is_live(const schema::TuningRecordT& record, const Contents& contents) {
  const auto named = contents.entries.find(record.target);
  if (named == contents.entries.end()) return false;
  const schema::EntryT& entry = named->second.metadata;
  return entry.family == record.family && entry.version == record.version &&
         entry.family_fingerprint == record.family_fingerprint && operation_of(entry) == record.operation;
}

// Entries with one operation and the same bounds compete under the default rule. Static and narrowed ones stand apart.
std::string contest_of(const schema::EntryT& entry) {
  std::string contest = concat(entry.family, ' ', operation_of(entry));
  for (const auto& argument : entry.arguments) contest += concat(' ', argument->is_static, bounds_text(*argument));
  return contest;
}

}  // namespace

void keep_winners(Contents& contents) {
  std::set<std::string> kept;
  for (const schema::TuningRecordT& record : contents.tuning) {
    if (is_live(record, contents)) kept.insert(record.target);
  }
  std::map<std::string, std::vector<const schema::EntryT*>> contests;
  for (const auto& [target, entry] : contents.entries) contests[contest_of(entry.metadata)].push_back(&entry.metadata);
  for (auto& [contest, entries] : contests) {
    std::ranges::stable_sort(entries, {}, [](const schema::EntryT* entry) {
      return std::pair(entry->only_on_request, entry->default_distance);
    });
    std::vector<PreferredEntry> earlier;
    for (const schema::EntryT* entry : entries) {
      const auto covers_it = [&](const PreferredEntry& preferred) { return preferred.covers(*entry); };
      if (entry->only_on_request ? !earlier.empty() : std::ranges::any_of(earlier, covers_it)) continue;
      kept.insert(entry->target);
      earlier.emplace_back(*entry);
    }
  }
  std::erase_if(contents.entries, [&](const auto& entry) { return !kept.contains(entry.first); });
}

}  // namespace accy::generator
