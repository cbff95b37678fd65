// Real inputs, from the folder that the environment variable ACCY_DATA_DIR names.
#pragma once

#include <string>
#include <vector>

namespace accy::data {

struct DataFile {
  std::string name;  // without folder or extension
  std::string path;
};

// The files of "matrices", "points" or "random", in order of name. Empty where there are none.
std::vector<DataFile> data_files(const std::string& kind);

}  // namespace accy::data
