#pragma once

#include <vector>

#include "support/files.hpp"

namespace accy::generator {

// Files and folders of this machine, under the names by which a job sees them. A job runs in an empty folder with a
// symbolic link for each, so no real path reaches a command line, a cache key or the compiled code.
class Links {
 public:
  std::string add(const fs::path& path);
  void create_in(const fs::path& folder) const;
  // The real path of a file, by the name that a job has for it.
  std::string real_path(const std::string& name) const;
  // The name and the absolute path of each.
  std::vector<std::pair<std::string, fs::path>> all() const;
  // Puts the real paths into a compiler's messages.
  std::string resolve(std::string text) const;

 private:
  static std::string name_of(size_t index);

  std::vector<fs::path> paths_;
};

}  // namespace accy::generator
