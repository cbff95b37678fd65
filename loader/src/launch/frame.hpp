// The state of one call. It lives on the stack, and is only as large as the entry's program needs.
#pragma once

#include <accy/accy.h>
#include <alloca.h>

#include <accy/format/opcodes.hpp>
#include <new>

#include "base/float_mode.hpp"

namespace accy::loader {

using program::Slot;

constexpr uint16_t argument_slot(size_t argument) { return program::kFactCount + argument; }

// A view of a call's slots. Bits and flags lie apart, so that a slot takes 9 bytes and not 16.
struct SlotValues {
  Slot operator[](size_t slot) const { return {bits[slot], valid[slot]}; }
  void set(size_t slot, Slot value) const {
    bits[slot] = value.bits;
    valid[slot] = value.valid;
  }

  int64_t* bits;
  bool* valid;
};

// The slots' bits follow it directly, so one offset locates either a range or a slot.
struct Frame {
  // An argument's `value`, or a scratch buffer's address; and the bytes of a buffer that the call may touch.
  struct Range {
    uint64_t address;
    uint64_t bytes;
  };

  // By buffer number: the arguments, then the scratch buffers, and -1 for a null pointer.
  Range& range(int64_t number) { return ranges[number + 1]; }
  const Range& range(int64_t number) const { return ranges[number + 1]; }

  // For a question that leaves scalars open.
  bool knows(size_t argument) const { return (unknown >> argument & 1) == 0; }
  void forget(size_t argument) {
    slots.set(argument_slot(argument), {0, false});
    unknown |= uint64_t{1} << argument;
  }
  void learn(size_t argument, Slot value) {
    slots.set(argument_slot(argument), value);
    unknown &= ~(uint64_t{1} << argument);
  }

  static uint32_t range_offset(int64_t number) { return offsetof(Frame, ranges) + (number + 1) * sizeof(Range); }
  static uint32_t slot_offset(uint16_t slot) { return sizeof(Frame) + slot * sizeof(int64_t); }

  SlotValues slots;
  const accy_arg* args;  // unless the scalars were given by name
  uint64_t unknown = 0;  // bit i is set if a question left argument i open
  Range workspace{};     // the first aligned address of what was lent, and the bytes that the admitted entry needs
  Range ranges[1 + 2 * program::kMaxArguments];
  uint32_t step_count;
  uint8_t steps[program::kMaxSteps];  // those that this call runs
};

// Calls `body` with a frame of that many slots, all unset, and in the default floating-point mode.
// Validation holds the count to program::kMaxSlots. Compilers do not inline an alloca unless they are told to.
template <typename Body>
[[gnu::always_inline]] inline void with_frame(size_t slot_count, Body body) {
  void* memory = alloca(sizeof(Frame) + slot_count * (sizeof(int64_t) + sizeof(bool)));
  Frame& frame = *new (memory) Frame;
  auto* bits = reinterpret_cast<int64_t*>(&frame + 1);
  frame.slots = {bits, reinterpret_cast<bool*>(bits + slot_count)};
  const ExactFloats exact;
  body(frame);
}

}  // namespace accy::loader
