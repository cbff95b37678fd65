// The selectors that accy_bundle_resolve has lately used. A family's kernel owns its own.
#pragma once

#include <accy/accy.h>

#include <array>

#include "sync.hpp"

namespace accy::loader {

struct CachedSelector;

// Set-associative, so that its size and the cost of a look-up are bounded whatever a program asks.
class SelectorCache {
 public:
  SelectorCache();
  ~SelectorCache();

  Reference<const CachedSelector> find_or_make(const accy_bundle& bundle, const accy_device_info& device,
                                               const char* family, const char* parameters);

 private:
  struct Set {
    std::array<Reference<const CachedSelector>, 8> ways;
    size_t oldest = 0;
  };

  Lock lock_;
  std::array<Set, 32> sets_;
};

}  // namespace accy::loader
