// Building messages, and reading lists.
#pragma once

#include <cinttypes>
#include <string>
#include <vector>

namespace accy::loader {

[[gnu::format(printf, 1, 2)]] std::string format(const char* pattern, ...);

// Adds to a list with commas.
void add_item(std::string& list, const std::string& item);

// Keeps empty parts, but for a last one.
std::vector<std::string_view> split(std::string_view text, char separator);

}  // namespace accy::loader
