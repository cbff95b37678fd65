// Finding a family's entries in a bundle.
#pragma once

#include <accy/accy.hpp>
#include <sstream>
#include <string>
#include <vector>

namespace accy::data {

// Those that have all of `parameters`, like "dtype=f32,mode=exclusive". One left out may have any value.
inline std::vector<Entry> matching_entries(const Bundle& bundle, const std::string& family,
                                           const std::string& parameters) {
  std::vector<Entry> entries;
  for (std::size_t i = 0; i < bundle.size(); ++i) {
    const Entry entry = bundle.entry(i);
    bool matches = entry.family() == family;
    std::istringstream pairs(parameters);
    for (std::string name, value; std::getline(pairs >> std::ws, name, '=') && std::getline(pairs, value, ',');) {
      matches = matches && entry.parameter(name) == value;
    }
    if (matches) entries.push_back(entry);
  }
  return entries;
}

}  // namespace accy::data
