#include "data_folder.hpp"

#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <stdexcept>

namespace accy::data {

std::vector<DataFile> data_files(const std::string& kind) {
  const char* variable = std::getenv("ACCY_DATA_DIR");
  if (variable == nullptr || *variable == '\0') return {};
  const std::filesystem::path root = variable;
  if (!is_directory(root)) throw std::runtime_error("ACCY_DATA_DIR is not a folder: " + root.string());
  if (!is_directory(root / kind)) return {};

  std::vector<DataFile> files;
  for (const auto& file : std::filesystem::directory_iterator(root / kind)) {
    const std::filesystem::path& path = file.path();
    if (path.extension() == (kind == "matrices" ? ".mtx" : ".txt")) files.push_back({path.stem(), path});
  }
  std::sort(files.begin(), files.end(), [](const DataFile& a, const DataFile& b) { return a.name < b.name; });
  return files;
}

}  // namespace accy::data
