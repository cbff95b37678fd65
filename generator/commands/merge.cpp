#include <algorithm>

#include "bundle/contents.hpp"
#include "bundle/fatbin.hpp"
#include "commands/bundle_tools.hpp"
#include "compile/compiled_module.hpp"
#include "report/launch_preview.hpp"
#include "support/error.hpp"
#include "support/once.hpp"
#include "support/outputs.hpp"
#include "tuning/table.hpp"

namespace accy::generator {
namespace {

// What is the same for any architectures.
schema::EntryT without_code(schema::EntryT entry) {
  for (const schema::PlanT* plan : {entry.kernels.get(), entry.native.get()}) {
    if (plan == nullptr) continue;
    for (const auto& step : plan->steps) {
      step->symbol = step->host_symbol = "";
      step->usage = {};
    }
  }
  return entry;
}

// Takes `from` unless it is empty.
void take_name(const std::string& from, std::string& to, const std::string& what) {
  if (!from.empty() && !to.empty() && from != to) fail("its ", what, " differs");
  if (!from.empty()) to = from;
}

class Merger {
 public:
  void add(const std::string& path) {
    path_ = path;
    Contents part = read_bundle(path);
    if (part.shard) shards_[{part.shard->build(), part.shard->count()}][part.shard->number()] = path;
    if (merged_.name.empty()) merged_.name = part.name;
    for (const std::string& name : part.architectures)
      architectures_.emplace(Architecture::parse(name, {}), SourceLocation{});
    for (const std::string& folder : part.family_folders) {
      if (is_new("the folder " + folder, "")) merged_.family_folders.push_back(folder);
    }
    for (auto& [name, tool] : part.tools) {
      if (is_new("the tool " + name, concat(tool.version, ' ', tool.options), true)) merged_.tools[name] = tool;
    }
    for (auto& [name, image] : part.images) {
      image.metadata.offset = 0;
      if (is_new("the image " + name, packed(image.metadata))) merged_.images[name] = std::move(image);
    }
    for (auto& [target, entry] : part.entries) {
      is_new("the target with the entry name " + entry.metadata.entry_name, target, true);
      if (is_new("the entry " + target, packed(without_code(entry.metadata)))) {
        merged_.entries[target] = std::move(entry);
        continue;
      }
      try {
        add_code(entry, merged_.entries.at(target));
      } catch (const Failure& failure) {
        fail("cannot merge ", seen_.at("the entry " + target).second, " and ", path_, ": the entry ", target,
             " differs: ", failure.what());
      }
    }
    for (const schema::TuningRecordT& record : part.tuning) {
      if (is_new("the winner of " + key_text(record), record.target, true)) merged_.tuning.push_back(record);
    }
  }

  const Contents& merged() {
    merged_.architectures = names_of(architectures_);
    for (const auto& [build, paths] : shards_) check_all_there(build.second, paths);
    return merged_;
  }

 private:
  using ShardPaths = std::map<uint32_t, std::string>;  // by number

  const std::string& fatbin_with(const std::string& first, const std::string& second) {
    if (first.empty() || second.empty() || first == second) return first.empty() ? second : first;
    return unions_.get({first, second}, [&] {
      Image both = named_image(first.substr(0, first.rfind('-')),
                               fatbin_union(merged_.images.at(first), merged_.images.at(second)));
      const std::string name = both.metadata.name;
      merged_.images.emplace(name, std::move(both));
      return name;
    });
  }

  void add_images(const ImageSet& from, ImageSet& to) {
    to.cuda_image = fatbin_with(to.cuda_image, from.cuda_image);
    take_name(from.emulator_image, to.emulator_image, "emulator image");
    std::map<std::pair<std::string, schema::CpuLevel>, std::string> by_level;
    for (const ImageSet* set : {&from, static_cast<const ImageSet*>(&to)}) {
      for (const std::string& name : set->cpu_images) {
        const schema::ImageT& image = merged_.images.at(name).metadata;
        take_name(name, by_level[{image.machine, image.level}], "cpu image");
      }
    }
    to.cpu_images.clear();
    for (const auto& [level, name] : by_level) to.cpu_images.push_back(name);
  }

  // The same entry, built for other architectures.
  void add_code(const Entry& from, Entry& to) {
    std::vector<std::map<std::string, schema::Usage>> usages;
    for (size_t i = 0; i < to.metadata.kernels->steps.size(); ++i) {
      auto& by_architecture = usages.emplace_back();
      for (const Entry* entry : {&from, static_cast<const Entry*>(&to)})
        std::ranges::copy(usage_of(merged_, *entry, *entry->metadata.kernels->steps[i]),
                          std::inserter(by_architecture, by_architecture.end()));
    }
    for (size_t set = 0; set <= to.more_images.size(); ++set) add_images(from.image_set(set), to.image_set(set));
    for (const auto plan : {&schema::EntryT::kernels, &schema::EntryT::native}) {
      for (size_t i = 0; to.metadata.*plan != nullptr && i < (to.metadata.*plan)->steps.size(); ++i) {
        schema::StepT& step = *(to.metadata.*plan)->steps[i];
        const schema::StepT& other = *(from.metadata.*plan)->steps[i];
        take_name(other.symbol, step.symbol, "kernel's signature");
        take_name(other.host_symbol, step.host_symbol, "function");
        if (plan == &schema::EntryT::kernels) set_usage(usages[i], to.image_set(step.image_set).cuda_image, step);
      }
    }
  }

  void set_usage(const std::map<std::string, schema::Usage>& by_architecture, const std::string& image,
                 schema::StepT& step) const {
    if (image.empty()) return;
    const std::vector<std::string>& names = merged_.images.at(image).metadata.architectures;
    step.usage.clear();
    for (uint32_t index = 0; index < names.size(); ++index) {
      if (by_architecture.contains(names[index]))
        step.usage.push_back(on_architecture(index, by_architecture.at(names[index])));
    }
  }

  void check_all_there(uint32_t count, const ShardPaths& paths) const {
    if (paths.size() >= count) return;
    uint32_t first_missing = 1;
    while (paths.contains(first_missing)) ++first_missing;
    const size_t others = count - paths.size() - 1;
    fail("cannot merge: ", paths.begin()->second, " is shard ", paths.begin()->first, '/', count, ", but shard ",
         first_missing, '/', count, " of the same build is missing",
         others != 0 ? concat(", with ", others, " more") : "",
         shards_.size() > 1 ? ". The shards given come from builds that differ in their manifests, families or options."
                            : "");
  }

  // Fails if an earlier bundle gave the thing another value.
  bool is_new(const std::string& thing, const std::string& value, bool is_readable = false) {
    const auto [earlier, inserted] = seen_.try_emplace(thing, value, path_);
    const auto& [earlier_value, earlier_path] = earlier->second;
    if (earlier_value != value) {
      fail("cannot merge ", earlier_path, " and ", path_, ": ", thing, " differs",
           is_readable ? concat(" (", earlier_value, " against ", value, ')') : "");
    }
    return inserted;
  }

  Contents merged_;
  Architectures architectures_;
  Once<std::pair<std::string, std::string>, std::string> unions_;
  std::string path_;
  std::map<std::pair<uint64_t, uint32_t>, ShardPaths> shards_;  // by build and count
  std::map<std::string, std::pair<std::string, std::string>> seen_;
};

}  // namespace

void merge(const MergeOptions& options) {
  check_outputs({options.output}, {options.bundles.begin(), options.bundles.end()});
  Merger merger;
  for (const std::string& path : options.bundles) merger.add(path);
  write_file(options.output, pack(merger.merged()));
}

}  // namespace accy::generator
