// Evens out the ways in which a file can be saved.
#pragma once

#include <string>

namespace accy::generator {

bool is_utf8(const std::string& text);

// A YAML or JSON file as yaml-cpp reads it rightly: UTF-8, with line feeds, and no escaped surrogate pairs.
std::string as_plain_yaml(std::string bytes, const std::string& file_name);

}  // namespace accy::generator
