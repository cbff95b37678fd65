// What the workers of one launch share.
#pragma once

#include <accy/emulator/program.hpp>
#include <array>
#include <atomic>
#include <memory>
#include <string>
#include <vector>

namespace accy::emulator {

using Triple = std::array<u32, 3>;

inline Triple triple(const u32 (&sizes)[3]) { return {sizes[0], sizes[1], sizes[2]}; }
inline u64 volume(Triple sizes) { return u64{sizes[0]} * sizes[1] * sizes[2]; }
inline Triple position(u64 index, Triple sizes) {
  return {static_cast<u32>(index % sizes[0]), static_cast<u32>(index / sizes[0] % sizes[1]),
          static_cast<u32>(index / sizes[0] / sizes[1])};
}

[[gnu::format(printf, 1, 2)]] std::string format(const char* text, ...);
std::string format_triple(Triple values);

// Whether the process has memory there.
bool is_mapped(u64 address);

// Ends the launch. Its text is for the user.
struct Fault {
  std::string text;
};

// Aligned for any access, and not cleared.
class Memory {
 public:
  explicit Memory(size_t bytes) : bytes_(new u8[bytes + kAlignment]) {}
  u8* data() const { return bytes_.get() + -address_of(bytes_.get()) % kAlignment; }
  u64 address() const { return address_of(data()); }

 private:
  static constexpr size_t kAlignment = 1024;
  static u64 address_of(const u8* bytes) { return reinterpret_cast<u64>(bytes); }

  std::unique_ptr<u8[]> bytes_;
};

class Grid {
 public:
  Grid(const Kernel& launched, const accy_host_call& host_call);

  // Only the first fault is kept.
  void fail(const std::string& text);
  bool failed() const { return failed_.load(std::memory_order_relaxed); }

  // Such as "scan.cu:41: block (0, 0, 0), thread (32, 0, 0): " and then `text`.
  Fault fault(Triple block_index, u32 thread, u16 place, const std::string& text) const;
  std::string trap_text() const;
  static std::string assert_text(u64 condition);

  const Kernel& kernel;
  const accy_host_call& call;
  const Triple size, block_size, cluster_size;
  const u32 block_threads;
  const u32 shared_bytes;  // static and dynamic
  const u32 parameter_bytes;
  const Memory parameters;
  std::vector<std::string> buffer_names;  // by parameter, for checks
  alignas(64) u32 barrier_words[2] = {};
  // The interpreter takes blocks, or clusters, in order, so one that waits for an earlier one waits for a started one.
  alignas(64) std::atomic<u64> next{0};

 private:
  std::atomic<bool> failed_{false};
};

// Calls work(task, worker) for `count` tasks on the pool's threads, and gives the grid any fault.
template <typename Work>
void run_tasks(Grid& grid, u64 count, Work work) {
  auto guarded = [&](u64 task, u32 worker) {
    try {
      work(task, worker);
    } catch (const Fault& fault) {
      grid.fail(fault.text);
    } catch (const std::bad_alloc&) {
      grid.fail("there is no memory for the threads of a block");
    }
  };
  if (count == 1) return guarded(0, 0);
  const accy_task task = [](void* closure, uint64_t index, uint32_t worker) {
    (*static_cast<decltype(guarded)*>(closure))(index, worker);
  };
  grid.call.pool->parallel_for(grid.call.pool->state, count, task, &guarded);
}

void interpret(Grid& grid);

}  // namespace accy::emulator
