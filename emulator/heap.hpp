// The memory that kernels take with malloc or new. It lasts from one launch to the next, until the image is unloaded.
#pragma once

#include <map>
#include <mutex>
#include <optional>

#include "grid.hpp"

namespace accy::emulator {

class Heap {
 public:
  struct Allocation {
    u64 address, bytes;
  };

  // 0 if there is no memory.
  u64 allocate(u64 bytes) {
    if (bytes > kMostBytes) return 0;
    Memory memory(bytes + 2 * kMargin);
    const u64 address = memory.address() + kMargin;
    const std::lock_guard lock(mutex_);
    blocks_.emplace(address, Block{bytes, std::move(memory)});
    return address;
  }

  // False if nothing is allocated there.
  bool free(u64 address) {
    const std::lock_guard lock(mutex_);
    return address == 0 || blocks_.erase(address) != 0;
  }

  // The allocation that holds the address, or that it has just missed.
  std::optional<Allocation> around(u64 address) const {
    const std::lock_guard lock(mutex_);
    auto found = blocks_.upper_bound(address + kMargin);
    if (found == blocks_.begin() || address >= (--found)->first + found->second.bytes + kMargin) return std::nullopt;
    return Allocation{found->first, found->second.bytes};
  }

 private:
  static constexpr u64 kMargin = 256, kMostBytes = u64{1} << 32;
  struct Block {
    u64 bytes;
    Memory memory;
  };

  mutable std::mutex mutex_;
  std::map<u64, Block> blocks_;
};

inline Heap heap;

}  // namespace accy::emulator
