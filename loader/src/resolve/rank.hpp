#pragma once

#include <tuple>

#include "bundle/bundle.hpp"

namespace accy::loader {

// Lower is better: the distance from the defaults, then static before narrowed before general entries.
struct Rank {
  explicit Rank(const accy_entry& entry)
      : distance(entry.about().default_distance()), has_no_narrowed(items(entry.about().architectures()).size() == 0) {
    for (const auto* argument : items(entry.about().arguments())) {
      static_count += argument->is_static();
      has_no_narrowed = has_no_narrowed && !argument->is_narrowed();
    }
  }
  auto key() const { return std::tuple(distance, static_count == 0, has_no_narrowed); }
  bool is_general() const { return static_count == 0 && has_no_narrowed; }

  uint32_t distance;
  uint32_t static_count = 0;
  bool has_no_narrowed;  // scalars or architectures
};

// Whether `a` should speak for an operation before `b` does, when no call is at hand to choose between them.
inline bool is_more_general(const accy_entry* a, const accy_entry* b) {
  const auto key = [](const accy_entry* entry) {
    const Rank rank(*entry);
    return std::tuple(rank.static_count, entry->about().only_on_request(), !rank.has_no_narrowed);
  };
  return key(a) < key(b);
}

}  // namespace accy::loader
