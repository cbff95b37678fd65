#include <algorithm>
#include <set>

#include "bundle/contents.hpp"
#include "commands/bundle_tools.hpp"
#include "support/error.hpp"
#include "support/outputs.hpp"
#include "support/text.hpp"
#include "tuning/table.hpp"

namespace accy::generator {
namespace {

template <typename Object>
std::string packed(const Object& object) {
  flatbuffers::FlatBufferBuilder builder;
  builder.Finish(Object::TableType::Pack(builder, &object));
  return {reinterpret_cast<const char*>(builder.GetBufferPointer()), builder.GetSize()};
}

class Merger {
 public:
  void add(const std::string& path) {
    path_ = path;
    Contents part = read_bundle(path);
    if (part.shard) shards_[{part.shard->build(), part.shard->count()}][part.shard->number()] = path;
    if (merged_.name.empty()) merged_.name = part.name;
    // A bundle of tuning records has none.
    if (merged_.architectures.empty()) merged_.architectures = part.architectures;
    if (!part.architectures.empty()) {
      const std::set<std::string> sorted(part.architectures.begin(), part.architectures.end());
      is_new("the list of architectures", join({sorted.begin(), sorted.end()}, ", "), true);
    }
    for (const std::string& folder : part.family_folders) {
      if (is_new("the folder " + folder, "")) merged_.family_folders.push_back(folder);
    }
    for (auto& [name, tool] : part.tools) {
      if (is_new("the tool " + name, concat(tool.version, ' ', tool.options), true)) merged_.tools[name] = tool;
    }
    for (auto& [target, entry] : part.entries) {
      is_new("the target with the entry name " + entry.metadata.entry_name, target, true);
      const std::string images = join(entry.image_names(), " ");
      if (is_new("the entry " + target, packed(entry.metadata) + images)) merged_.entries[target] = std::move(entry);
    }
    for (auto& [name, image] : part.images) {
      image.metadata.offset = 0;
      if (is_new("the image " + name, packed(image.metadata))) merged_.images[name] = std::move(image);
    }
    for (const schema::TuningRecordT& record : part.tuning) {
      if (is_new("the winner of " + key_text(record), record.target, true)) merged_.tuning.push_back(record);
    }
  }

  const Contents& merged() const {
    for (const auto& [build, paths] : shards_) check_all_there(build.second, paths);
    return merged_;
  }

 private:
  using ShardPaths = std::map<uint32_t, std::string>;  // by number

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
