#pragma once

#include <tuple>

#include "bundle/bundle.hpp"

namespace accy::loader {

// Lower is better: the distance from the defaults, then static before narrowed before general entries.
struct Rank {
  explicit Rank(const accy_entry& entry) : distance(entry.about().default_distance()) {
    for (const auto* argument : items(entry.about().arguments())) {
      has_no_static = has_no_static && !argument->is_static();
      has_no_narrowed = has_no_narrowed && !argument->is_narrowed();
    }
  }
  auto key() const { return std::tuple(distance, has_no_static, has_no_narrowed); }
  bool is_general() const { return has_no_static && has_no_narrowed; }

  uint32_t distance;
  bool has_no_static = true;
  bool has_no_narrowed = true;
};

}  // namespace accy::loader
