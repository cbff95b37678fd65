#include "derive/entries.hpp"

#include "derive/sweep.hpp"
#include "document/limits.hpp"

namespace accy::generator {
namespace {

// One fault repeats across a sweep, and must not hide those of later ones.
constexpr size_t kMostFailuresOfASweep = 500;

// All are read before any is expanded, so that too many instances are refused at once.
std::vector<Sweep> read_sweeps(const std::vector<Manifest>& manifests, Catalog& catalog, Problems& problems) {
  bool has_all_families = true;
  for (const Manifest& manifest : manifests) {
    for (const NodePtr& folder : manifest.family_folders) {
      has_all_families &= problems.attempt([&] {
        const fs::path name = fs::path(text_of(*folder, "a folder of families")).lexically_normal();
        catalog.add_folder(name == "." ? manifest.folder() : manifest.file.parent_path() / name, folder->place);
      });
    }
  }
  // A family whose file has a mistake would also be called unknown.
  if (!has_all_families) return {};
  std::vector<Sweep> sweeps;
  size_t total = 0;
  for (const Manifest& manifest : manifests) {
    for (const NodePtr& item : manifest.instances) {
      problems.attempt([&] { total += sweeps.emplace_back(item, manifest.folder(), catalog, problems).size(); });
      if (total > limits::kInstances) {
        problems.add(
            concat(item->place, ": the sweeps pass the limit of ", limits::kInstances, " instances in a bundle"));
        return {};
      }
    }
  }
  return sweeps;
}

bool same_instance(const schema::EntryT& a, const schema::EntryT& b) {
  const auto same_parameter = [](const auto& x, const auto& y) { return x->name == y->name && x->value == y->value; };
  const auto same_argument = [](const auto& x, const auto& y) {
    return std::tie(x->is_static, x->min, x->max, x->axis) == std::tie(y->is_static, y->min, y->max, y->axis);
  };
  return a.target == b.target && a.family == b.family && a.architectures == b.architectures &&
         std::ranges::equal(a.parameters, b.parameters, same_parameter) &&
         std::ranges::equal(a.arguments, b.arguments, same_argument);
}

class EntrySet {
 public:
  void add(const Instance& instance, DerivedEntry derived) {
    const schema::EntryT& entry = derived.entry.metadata;
    const auto earlier = by_entry_name_.find(entry.entry_name);
    if (earlier == by_entry_name_.end()) {
      const std::string name = entry.entry_name;
      by_entry_name_.emplace(name, Added{std::move(derived), instance.description(), instance.place});
      return;
    }
    const auto& [rival, description, place] = earlier->second;
    if (same_instance(entry, rival.entry.metadata)) return;
    fail_at(instance.place, instance.description(), " and ", description, " at ", place, " are both named ",
            entry.target == rival.entry.metadata.target ? entry.target : entry.entry_name,
            "; give one its own `target`");
  }

  std::vector<DerivedEntry> sorted() && {
    std::vector<DerivedEntry> entries;
    entries.reserve(by_entry_name_.size());
    for (auto& [name, known] : by_entry_name_) entries.push_back(std::move(known.derived));
    std::ranges::sort(entries, {},
                      [](const DerivedEntry& each) { return std::string_view(each.entry.metadata.target); });
    return entries;
  }

 private:
  struct Added {
    DerivedEntry derived;
    std::string description;
    SourceLocation place;
  };
  std::map<std::string, Added> by_entry_name_;
};

}  // namespace

std::vector<DerivedEntry> derive_entries(const std::vector<Manifest>& manifests, const DeriveContext& context,
                                         Problems& problems) {
  EntrySet entries;
  for (const Sweep& sweep : read_sweeps(manifests, context.catalog, problems)) {
    std::vector<Instance> instances;
    problems.attempt([&] { instances = sweep.expand(); });
    size_t passed_over = 0, failed = 0;
    for (const Instance& instance : instances) {
      if (failed == kMostFailuresOfASweep) break;
      failed += !problems.attempt([&] {
        std::optional<DerivedEntry> derived = derive(instance, context);
        if (derived) return entries.add(instance, std::move(*derived));
        if (++passed_over == instances.size())
          fail_at(sweep.place(), instance.family->name, " allows none of these candidates");
      });
    }
  }
  return std::move(entries).sorted();
}

}  // namespace accy::generator
