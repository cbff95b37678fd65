// An entry's program, specialised for one device: what the device's facts settle is folded, and what nobody needs is
// dropped. Slots keep their numbers.
#pragma once

#include <accy/accy.h>

#include "list.hpp"
#include "metadata.hpp"
#include "operation.hpp"

namespace accy::loader {

using program::Slot;

constexpr uint16_t argument_slot(size_t argument) { return program::kFactCount + argument; }

// Whether static scalars are part of the call, as they are when a family is resolved.
enum class Statics : bool { Bound, Passed };

class Program {
 public:
  // The caller has set the slots of the arguments.
  void run(Slot* slots) const {
    for (const Constant& constant : constants_) slots[constant.slot] = {constant.bits, constant.valid};
    const auto at = [&](uint16_t offset) -> Slot& {
      return *reinterpret_cast<Slot*>(reinterpret_cast<char*>(slots) + offset);
    };
    for (const Instruction& it : code_) {
      if (it.op > schema::Op::MAX) __builtin_unreachable();  // validation refused it
      const Slot result = program::apply(it.op, at(it.a), at(it.b), at(it.c));
      at(it.result).bits = result.bits;
      at(it.result).valid = result.valid;
    }
  }

 private:
  friend class Specializer;
  struct Constant {
    int64_t bits;
    bool valid;
    uint16_t slot;
  };
  struct Instruction {
    schema::Op op;
    uint16_t a, b, c, result;
  };
  List<Constant> constants_;
  List<Instruction> code_;  // with byte offsets for slot numbers
};

class Specializer {
 public:
  Specializer(const schema::Entry& entry, const accy_device_info& device, Statics statics);

  // The slot's value, if it is valid and the same in every call; else null.
  const int64_t* constant(uint16_t slot) const {
    return slots_[slot].known && slots_[slot].value.valid ? &slots_[slot].value.bits : nullptr;
  }

  // Asks the program to set the slot, and returns it.
  uint16_t need(uint16_t slot) {
    slots_[slot].needed = true;
    return slot;
  }

  Program finish();

 private:
  struct State {
    Slot value{};
    bool known = false;
    bool needed = false;
    Program::Instruction instruction{};  // its result is 0 unless the slot is computed at each call
  };

  void fold(const schema::Instruction& instruction);

  List<State> slots_;
};

}  // namespace accy::loader
