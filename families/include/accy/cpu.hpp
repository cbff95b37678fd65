// What a family's native CPU function gets from the loader. The function takes a Context, then the step's arguments.
#pragma once

#include <accy/host_abi.h>

#include <accy/half.hpp>
#include <accy/portable.hpp>
#include <exception>

namespace accy::cpu {

class Context {
 public:
  explicit Context(const accy_thread_pool& pool) : pool_(pool) {}

  // The device fact `cpu_threads`.
  u32 threads() const { return pool_.threads; }

  // Calls body(index, worker) for each index below `count`. Workers are below threads(), and take indices as they come
  // free. No task may wait for one that has not started, or throw. A single task wakes no thread.
  template <typename Body>
  void parallel_for(u64 count, Body body) const {
    if (count == 1) {
      body(u64{0}, u32{0});
    } else if (count > 1) {
      const accy_task task = [](void* closure, uint64_t index, uint32_t worker) {
        (*static_cast<Body*>(closure))(u64{index}, u32{worker});
      };
      pool_.parallel_for(pool_.state, count, task, &body);
    }
  }

  // Calls body(begin, end, worker) over [0, count), in pieces of `grain`.
  template <typename Body>
  void parallel_ranges(u64 count, u64 grain, Body body) const {
    parallel_for(ceil_div(count, grain), [&](u64 piece, u32 worker) {
      const u64 begin = piece * grain;
      body(begin, begin + smaller(grain, count - begin), worker);
    });
  }

 private:
  const accy_thread_pool& pool_;
};

// Hands out the buffers of a function's workspace. The workspace's constructor runs twice for a call: first on an arena
// with no memory, to measure, and then on the real one. So it must not touch the buffers, and must take the same ones.
class Arena {
 public:
  static constexpr u64 kAlignment = 256;

  // One that only measures.
  explicit Arena(u32 threads) : threads_(threads) {}
  Arena(u32 threads, void* memory, u64 bytes) : threads_(threads), memory_(static_cast<char*>(memory)), size_(bytes) {}
  Arena(const Arena&) = delete;

  u32 threads() const { return threads_; }
  u64 used_bytes() const { return used_; }

  // Room for `count` values, which may hold anything. It is null for a count of 0, and while measuring.
  template <typename T>
  T* take(u64 count) {
    static_assert(alignof(T) <= kAlignment);
    if (count == 0) return nullptr;
    const u64 start = ceil_div(used_, kAlignment) * kAlignment;
    if (start > size_ || count > (size_ - start) / sizeof(T)) throw Overflow();
    used_ = start + count * sizeof(T);
    return memory_ != nullptr ? reinterpret_cast<T*>(memory_ + start) : nullptr;
  }

 private:
  struct Overflow : std::exception {
    const char* what() const noexcept override {
      return "the workspace takes more than it measured, or than 2^56 bytes";
    }
  };

  u32 threads_;
  char* memory_ = nullptr;
  u64 size_ = u64{1} << 56;
  u64 used_ = 0;
};

}  // namespace accy::cpu
