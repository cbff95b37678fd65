// Lists of dependencies in Make's syntax, as compilers write them and build tools read them.
#pragma once

#include <string>
#include <vector>

namespace accy::generator {

// The prerequisites of a file with one rule.
std::vector<std::string> parse_depfile(std::string_view text);

// Fails if a name cannot be written in this syntax.
std::string format_depfile(const std::string& target, const std::vector<std::string>& prerequisites);

}  // namespace accy::generator
