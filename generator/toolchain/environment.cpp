#include "toolchain/environment.hpp"

#include <algorithm>

#include "support/error.hpp"
#include "support/process.hpp"
#include "support/text.hpp"

namespace accy::generator {
namespace {

const std::vector<std::string> kFolderLists{"PATH",         "CPATH",         "C_INCLUDE_PATH", "CPLUS_INCLUDE_PATH",
                                            "LIBRARY_PATH", "COMPILER_PATH", "LD_LIBRARY_PATH"};

}  // namespace

std::string search_path(const std::string& name) {
  std::string value = environment_variable(name.c_str());
  if (std::ranges::count(kFolderLists, name) == 0) return value;
  // An empty item stands for the working folder. Most come from `X=$X:dir` where X was unset, and would make every file
  // there a dependency, so they are dropped.
  return join(split(value, ':'), ":", [](const std::string& folder) { return fs::absolute(folder).string(); });
}

std::vector<std::string> compiler_environment() {
  // A compiler that sees Make's flags prints its job server, which differs in each run.
  std::vector<std::string> settings{"LC_ALL=C", "MAKEFLAGS="};
  for (const std::string& name : kFolderLists) {
    if (const std::string folders = search_path(name); !folders.empty()) settings.push_back(concat(name, '=', folders));
  }
  return settings;
}

}  // namespace accy::generator
