// Building messages.
#pragma once

#include <cinttypes>
#include <string>

namespace accy::loader {

[[gnu::format(printf, 1, 2)]] std::string format(const char* pattern, ...);

// Adds to a list with commas.
void add_item(std::string& list, const std::string& item);

}  // namespace accy::loader
