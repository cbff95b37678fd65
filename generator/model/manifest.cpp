#include "model/manifest.hpp"

#include <algorithm>
#include <set>

#include "model/schemas.hpp"

namespace accy::generator {

Manifest read_manifest(const NodePtr& document, const fs::path& file, Problems& problems) {
  const Fields fields(without_extensions(document), schemas::kManifest, problems);
  Manifest manifest{file};
  problems.attempt([&] { manifest.name = fields.text("name", file.stem()); });

  manifest.architectures = read_architectures(fields.find("architectures"), problems);
  if (!fields.find("architectures")) {
    for (const char* name : {"sm_75", "sm_80", "sm_90", "sm_100", "sm_120", "compute_75", "cpu"})
      manifest.architectures.emplace(Architecture::parse(name, fields.place()), fields.place());
  }

  manifest.family_folders = items_of(fields.find("families"));
  manifest.includes = items_of(fields.find("include"));
  problems.attempt([&] {
    if (!manifest.includes.empty() && !fields.find("instances")) return;
    const NodePtr list = fields.get("instances");
    manifest.instances = items_of(list);
    if (manifest.instances.empty()) fail_at(list->place, "instances is empty; list at least one");
  });
  return manifest;
}

std::vector<Manifest> read_manifests(const std::vector<std::string>& files, Problems& problems) {
  std::vector<Manifest> manifests;
  std::set<fs::path> seen;
  const auto read_once = [&](const fs::path& file) {
    std::error_code is_a_pipe;
    const fs::path identity = fs::canonical(file, is_a_pipe);
    if (!is_a_pipe && !seen.insert(identity).second) return false;
    manifests.push_back(read_manifest(read_document(file), file, problems));
    return true;
  };
  for (const std::string& file : files) problems.attempt([&] { read_once(file); });
  for (size_t i = 0; i < manifests.size(); ++i) {
    const fs::path folder = manifests[i].file.parent_path();
    for (const NodePtr& name : std::vector(manifests[i].includes)) {
      problems.attempt([&] {
        const fs::path file = folder / text_of(*name, "a manifest to include");
        std::error_code ignored;
        if (!fs::is_regular_file(file, ignored)) fail_at(name->place, "there is no file ", file.string());
        if (read_once(file)) manifests.back().architectures.clear();
      });
    }
  }
  if (!files.empty() && std::ranges::all_of(manifests, [](const Manifest& each) { return each.instances.empty(); })) {
    problems.fail_if_any();
    fail(files[0], ": no manifest lists an instance");
  }
  return manifests;
}

}  // namespace accy::generator
