// The state of 32 threads on the interpreter.
#pragma once

#include <accy/emulator/numbers.hpp>
#include <utility>
#include <vector>

#include "grid.hpp"

namespace accy::emulator {

inline constexpr Mask kAllLanes = ~Mask{0};

inline u32 first_lane(Mask lanes) { return __builtin_ctz(lanes); }
inline bool has_lane(Mask lanes, u32 lane) { return (lanes >> lane & 1) != 0; }

// A register holds one value for each lane: one row of words, or two rows for 64 bits.
class Registers {
 public:
  static constexpr size_t kRowBytes = kWarpSize * sizeof(u32);

  Registers() = default;
  Registers(u8* own, u8* constants) : bases_{own, constants} {}

  template <typename T>
  T* lanes(u16 slot) const {
    return reinterpret_cast<T*>(bases_[slot / kConstantSlot] + slot % kConstantSlot * kRowBytes);
  }

 private:
  u8* bases_[2] = {};
};

// A value that a GPU leaves undefined. Having one is no fault, as long as it has no effect.
struct Poison {
  enum Cause : u8 {
    kInactiveLane,
    kUnwritten,
    kPadding  // unwritten, but read together with what was written. It may be copied anywhere.
  };

  Mask lanes = 0;
  u16 place = 0;  // where it arose
  Cause cause = kInactiveLane;
};

// Lanes that are at the same instruction.
struct Group {
  u32 pc;
  Mask lanes;
};

struct CallRecord {
  u32 return_pc;
  u64 frame, arguments;  // the caller's
  std::vector<u64> registers;
  std::vector<Poison> poison;  // empty if it has none
};

struct Warp {
  // Adds lanes to those that can run.
  void make_ready(u32 pc, Mask lanes);
  // Lets waiting lanes go on after their instruction.
  void release(Mask lanes);
  void wait_at(u32 pc, Mask lanes);

  Poison poison_of(u16 slot) const { return has_poison && slot < kConstantSlot ? poison[slot] : Poison{}; }
  // Of the lanes that were written, those in `now.lanes` become poisoned and the others clean.
  void set_poison(u16 slot, Mask written, Poison now = {});

  u32 index = 0;  // within the cluster
  u32 block = 0;  // its rank in the cluster
  u32 first_thread = 0;
  Registers registers;
  Mask live = 0;
  std::vector<Group> ready;   // by falling pc
  Mask benched = 0;           // they have polled for long, so the others go first
  u32 polls = 0, rounds = 0;  // of polling loops, and of others
  Mask in_collective = 0;
  Mask has_awaited = 0;  // the previous kernel
  u32 waiting_pc[kWarpSize] = {};
  u64 frame[kWarpSize] = {}, arguments[kWarpSize] = {};
  std::vector<std::vector<CallRecord>> calls;  // by lane
  bool has_poison = false;
  std::vector<Poison> poison;  // by slot
};

// For an opcode of operations.hpp.
void compute(Warp& warp, const Instruction& instruction, Mask lanes);

}  // namespace accy::emulator
