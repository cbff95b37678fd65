// The workspaces that a kernel owns, for the launches that lend it none.
#pragma once

#include <array>

#include "launch/device.hpp"

namespace accy::loader {

// A call holds a workspace while it runs or queues its steps. Queued steps outlive the call, so on a GPU something must
// order a workspace's uses. The first streams each get their own, which costs a launch nothing. Later streams take
// turns with a few, by fences, so that a program that makes streams without end needs no more memory.
class Workspaces {
 public:
  explicit Workspaces(accy_device& device) : device_(device) {}
  Workspaces(const Workspaces&) = delete;
  ~Workspaces();

  // Runs a call that the plan has admitted, and that needs a workspace.
  void run(const Plan& plan, Frame& frame, void* stream);
  // Sets the least size of a workspace, and allocates one for the next stream that needs it.
  void reserve(size_t bytes);

 private:
  static constexpr size_t kMostDedicated = 16;
  static constexpr size_t kShared = 8;

  struct Block {
    Lock in_use;
    void* memory = nullptr;
    size_t bytes = 0;
  };
  struct Dedicated : Block {
    StreamId stream;
    bool captured = false;  // by a graph, which may be replayed at any time
  };
  struct Shared : Block {
    std::unique_ptr<Fence> last_use;
  };

  // Returns it locked, or null if the stream must share.
  Dedicated* take_dedicated(void* stream, bool capturing);
  void run_dedicated(Dedicated& block, const Plan& plan, Frame& frame, void* stream, bool capturing);
  void run_shared(const Plan& plan, Frame& frame, void* stream);
  void run_in(const Block& block, const Plan& plan, Frame& frame, void* stream);

  size_t wanted_bytes(const Frame& frame) const { return std::max<size_t>(frame.workspace.bytes, reserved_bytes_); }
  // No queued work or graph may use the block's old memory.
  void replace_memory(Block& block, size_t bytes);

  accy_device& device_;
  GrowingList<std::unique_ptr<Dedicated>> dedicated_;
  std::atomic<size_t> dedicated_count_{0};
  std::array<Shared, kShared> shared_;
  std::atomic<size_t> next_shared_{0};
  Block spare_;
  std::atomic<size_t> reserved_bytes_{0};
  GrowingList<void*> outgrown_;  // memory that was still in use when it became too small
};

}  // namespace accy::loader
