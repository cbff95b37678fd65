// Lists of dependencies in Make's syntax, as compilers write them and build tools read them.
#pragma once

#include <string>
#include <vector>

namespace accy::generator {

// The prerequisites of all its rules.
std::vector<std::string> parse_depfile(std::string_view text);
// GNU ld escapes nothing. But as other linkers do, it repeats each name on a line of its own.
std::vector<std::string> parse_linker_depfile(std::string_view text);

// Fails if a name cannot be written in this syntax. A target that is `always_stale` gets one more prerequisite, which
// never exists.
std::string format_depfile(const std::string& target, const std::vector<std::string>& prerequisites,
                           bool always_stale = false);

}  // namespace accy::generator
