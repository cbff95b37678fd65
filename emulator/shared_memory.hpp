// Poisons and guards a worker's shared memory, for strict launches.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>

namespace accy::emulator {

constexpr size_t kMaxSharedBytes = size_t{227} << 10;

// A NaN in every floating-point format, and a huge integer.
constexpr uint64_t kPoison = 0x7ffb7ffb7ffb7ffb;

// The start of this worker's dynamic shared memory. All its shared memory is at fixed distances from there.
unsigned char* dynamic_shared();

class SharedMemoryGuard {
 public:
  explicit SharedMemoryGuard(size_t dynamic_bytes);

  // Call before each block.
  void poison();
  // The offset of a byte that was written past the dynamic shared memory. Looks just past its end, or everywhere.
  std::optional<size_t> find_overrun(bool everywhere) const;

 private:
  struct Range {
    unsigned char* begin = nullptr;
    unsigned char* end = nullptr;
  };
  void find_written_statics();

  size_t dynamic_bytes_;
  Range statics_[2];  // before and after the dynamic arena
  Range written_[2];  // the parts of them that this kernel is known to use
  uint64_t blocks_ = 0;
};

}  // namespace accy::emulator
