// The environment of a compiler, which runs in another folder than the user's.
#pragma once

#include <string>
#include <vector>

namespace accy::generator {

// The value of a variable. In a list of folders, those that are relative become absolute.
std::string search_path(const std::string& name);

// NAME=VALUE settings to add to accy's own.
std::vector<std::string> compiler_environment();

}  // namespace accy::generator
