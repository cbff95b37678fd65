#pragma once

#include <cstdint>
#include <memory>
#include <string_view>

namespace accy::generator {

// Pages that cost nothing until they are touched. Never null, even when empty.
class HostMemory {
 public:
  // Zeroed.
  explicit HostMemory(uint64_t bytes = 0);
  // Part of a file, with no copy until it is written. Writes never reach the file.
  HostMemory(int descriptor, uint64_t offset, uint64_t bytes);

  char* data() const { return pages_.get() + offset_; }
  std::string_view bytes() const { return {data(), pages_.get_deleter().bytes - offset_}; }

 private:
  struct Unmap {
    uint64_t bytes;
    void operator()(char* pages) const;
  };

  std::unique_ptr<char, Unmap> pages_;
  uint64_t offset_ = 0;
};

}  // namespace accy::generator
