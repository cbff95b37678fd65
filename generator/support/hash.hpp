#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace accy::generator {

// A 128-bit hash of a sequence of values. Bundles and tuning tables hold some, so it must never change.
class Hash {
 public:
  Hash& add(std::string_view bytes);
  Hash& add(uint64_t number);
  Hash& add(const std::vector<std::string>& list);

  uint64_t value() const { return low_; }
  // All 32 hex digits.
  std::string text() const;

 private:
  uint64_t low_ = 0;
  uint64_t high_ = 0;
};

}  // namespace accy::generator
