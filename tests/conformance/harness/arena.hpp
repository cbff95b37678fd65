// Buffers that share one allocation, each between guard zones. One copy takes them all to the device and one brings
// them back, because on a GPU the number of copies counts for more than their size.
#pragma once

#include <cstddef>
#include <memory>
#include <span>
#include <string>
#include <vector>

namespace accy::conformance {

class Arena {
 public:
  struct Region {
    std::string name;
    std::size_t start;
    std::size_t bytes;
    bool is_written;
  };

  // The region starts `shift_bytes` past an aligned address. In a bare run, an arena takes only one.
  Region add(std::string name, std::size_t bytes, std::size_t shift_bytes, bool is_written);
  // Call once, after the last add().
  void allocate();

  std::byte* address(const Region& region) const { return memory_.get() + region.start; }
  // What upload() puts there.
  std::span<std::byte> initial(const Region& region) { return {initial_.data() + region.start, region.bytes}; }
  // What verify() found there.
  std::span<const std::byte> result(const Region& region) const {
    return {result_.data() + region.start, region.bytes};
  }

  void upload() const;
  // The same, with zeros at the start of each region.
  void upload_scrambled() const;
  // Downloads. Fails the test if a guard zone or an input changed, or with `is_refused` if anything did.
  void verify(bool is_refused);

  // Lets AddressSanitizer catch stray reads, which leave no trace in a guard zone.
  void set_guards_poisoned(bool poisoned) const;

 private:
  std::vector<Region> regions_;
  std::vector<std::byte> initial_;
  std::vector<std::byte> result_;
  std::shared_ptr<std::byte> memory_;
};

}  // namespace accy::conformance
