// The state of one call, which is only as large as the entry's program needs.
#pragma once

#include <accy/accy.h>
#include <alloca.h>

#include <accy/format/opcodes.hpp>
#include <atomic>
#include <memory>
#include <new>

#include "base/float_mode.hpp"

namespace accy::loader {

using program::Slot;

class Plan;

// As a mask of arguments.
inline constexpr uint64_t kEverything = UINT64_MAX;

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

  static size_t bytes_for(size_t slot_count) { return sizeof(Frame) + slot_count * (sizeof(int64_t) + sizeof(bool)); }
  // Its slots are unset.
  static Frame& make(void* memory, size_t slot_count) {
    Frame& frame = *new (memory) Frame;
    auto* bits = reinterpret_cast<int64_t*>(&frame + 1);
    frame.slots = {bits, reinterpret_cast<bool*>(bits + slot_count)};
    return frame;
  }

  // Notes whether it has changed.
  [[gnu::always_inline]] void set_argument(size_t argument, Slot value) {
    if (changed != kEverything && slots.bits[argument_slot(argument)] != value.bits) changed |= uint64_t{1} << argument;
    slots.set(argument_slot(argument), value);
  }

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
  // A frame that is used again still holds what this plan computed, which is right but for the `changed` arguments.
  const Plan* plan = nullptr;
  uint64_t changed = kEverything;  // since the plan last admitted a call
  Range workspace{};  // the first aligned address of what was lent, and the bytes that the admitted entry needs
  Range ranges[1 + 2 * program::kMaxArguments];
  uint32_t step_count;
  uint8_t steps[program::kMaxSteps];  // those that this call runs
};

// Calls `body` with a new frame on the stack, and in the default floating-point mode.
// Validation holds the count to program::kMaxSlots. Compilers do not inline an alloca unless they are told to.
template <typename Body>
[[gnu::always_inline]] inline void with_frame(size_t slot_count, Body body) {
  const ExactFloats exact;
  void* memory = alloca(Frame::bytes_for(slot_count));
  body(Frame::make(memory, slot_count));
}

// A frame that lasts from one call of a kernel to the next, since a loop's calls mostly differ only in their addresses.
class KeptFrame {
 public:
  explicit KeptFrame(size_t slot_count)
      : slot_count_(slot_count),
        memory_(new std::byte[Frame::bytes_for(slot_count)]),
        frame_(Frame::make(memory_.get(), slot_count)) {}

  // As with_frame. A call never waits: while another has this frame, it gets a new one.
  template <typename Body>
  [[gnu::always_inline]] void lend(Body body) {
    const ExactFloats exact;
    const Loan loan(is_lent_);
    void* memory = loan.is_granted ? nullptr : alloca(Frame::bytes_for(slot_count_));
    body(loan.is_granted ? frame_ : Frame::make(memory, slot_count_));
  }

 private:
  struct Loan {
    explicit Loan(std::atomic<bool>& flag)
        : is_lent(flag), is_granted(!flag.exchange(true, std::memory_order_acquire)) {}
    Loan(const Loan&) = delete;
    ~Loan() {
      if (is_granted) is_lent.store(false, std::memory_order_release);
    }

    std::atomic<bool>& is_lent;
    const bool is_granted;
  };

  size_t slot_count_;
  std::unique_ptr<std::byte[]> memory_;
  Frame& frame_;
  std::atomic<bool> is_lent_{false};
};

}  // namespace accy::loader
