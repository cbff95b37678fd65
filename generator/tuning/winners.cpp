#include <algorithm>
#include <set>

#include "bundle/describe.hpp"
#include "run/select_entry.hpp"
#include "support/error.hpp"
#include "tuning/fallback.hpp"
#include "tuning/table.hpp"

namespace accy::generator {
namespace {

// Nothing is compiled yet, so the loader is shown the entries without their steps.
std::string pack_without_code(const Contents& contents) {
  Contents bare{.tuning = contents.tuning};
  for (const auto& [target, entry] : contents.entries) {
    schema::EntryT& metadata = bare.entries[target].metadata = entry.metadata;
    *metadata.kernels = {};
    metadata.native.reset();
  }
  return pack(bare);
}

// Entries with the same bounds compete under the default rule. Static and narrowed ones stand apart.
std::string contest_of(const schema::EntryT& entry) {
  std::string contest;
  for (const auto& argument : entry.arguments) contest += concat(' ', argument->is_static, bounds_text(*argument));
  return contest;
}

}  // namespace

void keep_winners(Contents& contents) {
  const std::string bytes = pack_without_code(contents);
  const Bundle bundle(bytes.data(), bytes.size());
  std::set<std::string> kept;
  std::set<std::pair<std::string, std::string>> operations;
  for (const auto& [target, entry] : contents.entries) {
    if (bundle.find(target).is_tuned()) kept.insert(target);
    operations.emplace(entry.metadata.family, operation_of(entry.metadata));
  }
  for (const auto& [family, operation] : operations) {
    std::map<std::string, std::vector<PreferredEntry>> contests;
    for (const schema::EntryT* entry : entries_of(Signature(bundle, {}, family, operation), contents)) {
      std::vector<PreferredEntry>& earlier = contests[contest_of(*entry)];
      const auto covers_it = [&](const PreferredEntry& preferred) { return preferred.covers(*entry, bundle); };
      if (entry->only_on_request ? !earlier.empty() : std::ranges::any_of(earlier, covers_it)) continue;
      kept.insert(entry->target);
      earlier.emplace_back(*entry);
    }
  }
  std::erase_if(contents.entries, [&](const auto& entry) { return !kept.contains(entry.first); });
}

}  // namespace accy::generator
