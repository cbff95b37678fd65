// An entry's program, specialised for one device: what the device's facts settle is folded, and what nobody needs is
// dropped. Slots keep their numbers.
#pragma once

#include <accy/accy.h>

#include <vector>

#include "bundle/bundle.hpp"
#include "launch/frame.hpp"

namespace accy::loader {

// Whether static scalars are part of the call, as they are when a family is resolved.
enum class Statics : bool { Bound, Passed };

class Program {
 public:
  struct Instruction {
    schema::Op op;
    uint16_t a, b, c, result;
  };

  // The instruction that sets the slot; null for a constant or an argument.
  const Instruction* instruction_for(uint16_t slot) const {
    for (const Instruction& it : code_) {
      if (it.result == slot) return &it;
    }
    return nullptr;
  }

  // The caller has set the slots of the arguments.
  void run(SlotValues slots) const {
    for (const Constant& constant : constants_) slots.set(constant.slot, {constant.bits, constant.valid});
    for (const Instruction& it : code_) {
      if (it.op > schema::Op::MAX) __builtin_unreachable();  // validation refused it
      slots.set(it.result, program::apply(it.op, slots[it.a], slots[it.b], slots[it.c]));
    }
  }

 private:
  friend class Specializer;
  struct Constant {
    int64_t bits;
    bool valid;
    uint16_t slot;
  };
  std::vector<Constant> constants_;
  std::vector<Instruction> code_;
};

class Specializer {
 public:
  Specializer(const accy_entry& entry, const accy_device_info& device, Statics statics);

  // The slot's value, if it is valid and the same in every call; else null.
  const int64_t* constant(uint16_t slot) const {
    return slots_[slot].known && slots_[slot].value.valid ? &slots_[slot].value.bits : nullptr;
  }

  // Asks the program to set the slot, and returns it.
  uint16_t need(uint16_t slot) {
    slots_[slot].needed = true;
    return slot;
  }

  size_t slot_count() const { return slots_.size(); }

  // A program that sets what is needed, once those that were taken before it have run.
  Program take_program();

 private:
  struct State {
    Slot value{};
    bool known = false;
    bool needed = false;
    bool taken = false;
    Program::Instruction instruction{};  // its result is 0 unless the slot is computed at each call
  };

  void fold(const schema::Instruction& instruction);

  std::vector<State> slots_;
};

}  // namespace accy::loader
