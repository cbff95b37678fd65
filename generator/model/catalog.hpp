#pragma once

#include "model/family.hpp"
#include "support/once.hpp"

namespace accy::generator {

// The families that a manifest can name: the built-in ones, and those under the folders that it lists.
class Catalog {
 public:
  explicit Catalog(ProjectOptions project = {}) : project_(std::move(project)) {}

  // Reads every family file under the folder.
  void add_folder(const fs::path& folder, const SourceLocation& place);

  const Family& find(const std::string& name, const SourceLocation& place);
  // Null if there is none.
  const Family* try_find(const std::string& name);
  // By name.
  const std::map<std::string, Family>& all();

 private:
  void add_file(const fs::path& file);
  void add(Family family);

  ProjectOptions project_;
  std::map<std::string, Family> families_;
  Once<fs::path, bool> files_, folders_;
};

}  // namespace accy::generator
