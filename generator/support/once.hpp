#pragma once

#include <exception>
#include <map>
#include <variant>

#include "support/error.hpp"

namespace accy::generator {

// Makes each key's value once. A failure is kept as well, and thrown again each time that its key is asked for.
template <typename Key, typename Value>
class Once {
 public:
  template <typename Make>
  const Value& get(const Key& key, Make make) {
    auto found = results_.find(key);
    if (found == results_.end()) {
      try {
        found = results_.emplace(key, make()).first;
      } catch (const Failure&) {
        found = results_.emplace(key, std::current_exception()).first;
      }
    }
    if (const auto* failure = std::get_if<std::exception_ptr>(&found->second)) std::rethrow_exception(*failure);
    return std::get<Value>(found->second);
  }

 private:
  std::map<Key, std::variant<Value, std::exception_ptr>> results_;
};

}  // namespace accy::generator
