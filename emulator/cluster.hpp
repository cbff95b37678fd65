// The blocks that share memory, which one host thread interprets a warp at a time. Most launches have one block in
// each. cluster.cpp steers the lanes, synchronization.cpp makes them meet, memory.cpp moves their data, and checks.cpp
// checks their accesses.
#pragma once

#include "races.hpp"

namespace accy::emulator {

// Scrambles the bits, for orders that follow from a seed.
inline u64 mix(u64 value) {
  value = (value ^ value >> 30) * 0xbf58476d1ce4e5b9;
  value = (value ^ value >> 27) * 0x94d049bb133111eb;
  return value ^ value >> 31;
}

class Cluster {
 public:
  enum class State {
    Ended,
    Polling,  // a thread is in a loop that may be waiting for another cluster
    Stalled,  // and no thread has done anything else
  };

  Cluster(Grid& grid, u8* constants);

  void start(u64 index);
  State run();
  // Of a stalled cluster. A loop that computes while it polls changes its registers.
  size_t hash_of_registers() const;
  Fault endless_wait() const;

 private:
  struct Barrier {
    std::vector<Mask> arrived, waiting;  // by warp
    u32 arrivals = 0;
    u32 expected = 0;  // threads, or 0 for all that live
    u32 votes = 0;
    const Instruction* first = nullptr;
  };
  struct Block {
    Triple index{};
    u32 live_threads = 0;
    std::array<Barrier, 16> barriers;
  };
  struct Region {
    const char* name;
    u64 begin, bytes;
    bool is_writable;
    accy_host_buffer* buffer = nullptr;
  };

  // Returns true if it stopped because it polls.
  bool run_warp(Warp& warp);
  bool run_group(Warp& warp, Group group);
  Mask lanes_taking(const Warp& warp, const Instruction& branch, Mask lanes) const;
  void read_special(Warp& warp, const Instruction& it, Mask lanes);
  void call(Warp& warp, u32 pc, Mask lanes);
  void return_from_call(Warp& warp, Mask lanes);
  void exit(Warp& warp, Mask lanes);
  void run_library_call(Warp& warp, const Instruction& it, Mask lanes);

  // Returns true if all the lanes can go on. Otherwise they have been made to wait, or been made ready.
  bool join_collective(Warp& warp, u32 pc, Mask lanes);
  void complete_collectives(Warp& warp);
  template <typename InstructionOf>
  void exchange(Warp& warp, Mask lanes, InstructionOf instruction_of);
  void arrive_at_barrier(Warp& warp, u32 pc, Mask lanes);
  void arrive(Barrier& barrier, const Warp& warp, Mask lanes);
  void open_if_complete(Barrier& barrier, u32 first_block, u32 block_count);
  Fault deadlock() const;

  void access(Warp& warp, const Instruction& it, Mask lanes);
  void check_access(Warp& warp, const Instruction& it, Mask lanes, const u64* addresses);
  void check_overlap(const Warp& warp, const Instruction& it, Mask lanes, const Region& region) const;
  void check_shared(Warp& warp, const Instruction& it, u32 lane, u64 offset, Poison* loaded);
  std::optional<Region> own_region(const Warp& warp, const Instruction& it, u32 lane, u64 address) const;
  Region shared_array(u32 index, u64 offset) const;
  // Faults if the slot's value is undefined in one of the lanes. `use` completes "a value that ... ".
  void refuse_poison(const Warp& warp, const Instruction& it, u16 slot, Mask lanes, const char* use) const;

  Fault fault(const Warp& warp, u32 lane, const Instruction& it, const std::string& text) const {
    return grid_.fault(blocks_[warp.block].index, warp.first_thread + lane, it.place, text);
  }
  const char* place(u16 index) const { return kernel_.module->places[index]; }
  u64 stack_of(const Warp& warp, u32 lane) const {
    return stacks_.address() + u64{kernel_.stack_bytes} * (warp.index * kWarpSize + lane);
  }

  Grid& grid_;
  const Kernel& kernel_;
  const u32 block_warps_;
  std::vector<Block> blocks_;
  std::vector<Warp> warps_;
  std::vector<u32> order_, meeting_;  // of warps
  Barrier cluster_barrier_;
  const u64 shared_span_;
  const u32 block_cells_;
  Memory registers_, shared_, stacks_;
  const bool is_strict_;
  Races races_;
  u64 random_ = 0;
  bool has_progressed_ = false;
  const Warp* last_poller_ = nullptr;
  Group last_poll_{};
};

}  // namespace accy::emulator
