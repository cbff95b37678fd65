#pragma once

#include <cstdint>
#include <memory>
#include <string_view>

namespace accy::generator {

// Zeroed pages, which cost nothing until they are touched. Never null, even when empty.
class HostMemory {
 public:
  explicit HostMemory(uint64_t bytes = 0);

  char* data() const { return pages_.get(); }
  std::string_view bytes() const { return {data(), pages_.get_deleter().bytes}; }

 private:
  struct Unmap {
    uint64_t bytes;
    void operator()(char* pages) const;
  };

  std::unique_ptr<char, Unmap> pages_;
};

}  // namespace accy::generator
