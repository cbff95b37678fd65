// A manifest, read as far as it can be without its families.
#pragma once

#include "document/fields.hpp"
#include "model/architecture.hpp"

namespace accy::generator {

struct Manifest {
  fs::path file;
  std::string name;
  Architectures architectures;
  std::vector<NodePtr> includes;
  std::vector<NodePtr> family_folders;
  std::vector<NodePtr> instances;

  fs::path folder() const { return folder_of(file); }
};

Manifest read_manifest(const NodePtr& document, const fs::path& file, Problems& problems);

// Reads the files and those that they include, each once. An included manifest gives its families and instances alone.
std::vector<Manifest> read_manifests(const std::vector<std::string>& files, Problems& problems);

}  // namespace accy::generator
