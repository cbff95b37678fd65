#pragma once

#include <atomic>
#include <map>
#include <optional>

#include "support/files.hpp"

namespace accy::generator {

using NamedBytes = std::map<std::string, std::string>;

// A folder of results by key, shared between builds and machines. It only saves time: a damaged entry is a miss, and
// one that cannot be written is left out.
class Cache {
 public:
  // An empty folder gives a cache that holds nothing.
  explicit Cache(const fs::path& folder);
  // If this build stored anything, removes the entries least recently used until the rest fit ACCY_CACHE_SIZE.
  ~Cache();

  // ACCY_CACHE_DIR, else the user's cache folder.
  static fs::path default_folder();

  // Keys are 32 hex digits.
  std::optional<NamedBytes> find(const std::string& key) const;
  void store(const std::string& key, const NamedBytes& entry);

 private:
  fs::path path_of(const std::string& key) const { return folder_ / key.substr(0, 2) / key; }

  fs::path folder_;
  uint64_t max_bytes_;
  std::atomic<bool> has_grown_ = false;
};

}  // namespace accy::generator
