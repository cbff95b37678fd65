// A bundle's bytes, in a file or in memory. Everything is read into the loader's own memory before it is checked, so a
// file that changes later can make a load fail, but can never change what was checked.
#pragma once

#include <cstdint>
#include <memory>
#include <string>

#include "base/descriptor.hpp"

namespace accy::loader {

// Aligned for any type.
using Bytes = std::unique_ptr<uint8_t[]>;

class Storage {
 public:
  explicit Storage(const char* path);
  Storage(const void* data, size_t size);

  const char* name() const { return name_.c_str(); }
  uint64_t size() const { return size_; }

  // The range must lie within size().
  void read(uint64_t offset, size_t size, void* to) const;
  // Null if the checksum differs.
  Bytes read_checked(uint64_t offset, size_t size, uint64_t checksum) const;

  struct Metadata {
    Bytes index;
    size_t index_size;
    uint64_t entries_start, end, images_start;
  };
  // Checks the header, and the checksum of all the metadata.
  Metadata read_metadata() const;

  [[noreturn]] void fail_damaged(const std::string& reason) const;

 private:
  Bytes read(uint64_t offset, size_t size) const;

  std::string name_;
  Descriptor file_;
  const uint8_t* memory_ = nullptr;
  uint64_t size_ = 0;
};

}  // namespace accy::loader
