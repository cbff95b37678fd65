#pragma once

#include <functional>
#include <vector>

namespace accy::generator {

// What `convert`, a function or a member, gives for each item.
template <typename Items, typename Convert>
auto mapped(const Items& items, Convert convert) {
  std::vector<std::decay_t<decltype(std::invoke(convert, *items.begin()))>> results;
  results.reserve(items.size());
  for (const auto& item : items) results.push_back(std::invoke(convert, item));
  return results;
}

}  // namespace accy::generator
