// Evens out the ways in which a file can be saved.
#pragma once

#include <string>

namespace accy::generator {

bool is_utf8(const std::string& text);

// As UTF-8 with line feeds, and no byte-order mark.
std::string as_plain_text(std::string bytes, const std::string& file_name);

}  // namespace accy::generator
