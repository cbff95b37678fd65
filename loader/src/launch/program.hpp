// An entry's program, specialised for one device: what the device's facts settle is folded, and what nobody needs is
// dropped. Slots keep their numbers.
#pragma once

#include <accy/accy.h>

#include <span>
#include <vector>

#include "bundle/bundle.hpp"
#include "launch/frame.hpp"

namespace accy::loader {

// Whether static scalars are part of the call, as they are when a family is resolved.
enum class Statics : bool { Bound, Passed };

struct CallArgument {
  const schema::Argument* about;
  uint8_t argument;  // among the entry's
  uint8_t position;  // in the call
};

std::vector<CallArgument> call_arguments(const accy_entry& entry, Statics statics);

class Program {
 public:
  // Each instruction's function ends with a jump to the next one's. That takes a third less time than a loop around a
  // switch, which branches three times for each.
  struct Instruction {
    void (*run)(const Instruction* it, SlotValues slots);
    schema::Op op;
    uint16_t a, b, c, result;
  };

  // The instruction that sets the slot; null for a constant or an argument.
  const Instruction* instruction_for(uint16_t slot) const;

  // The caller has set the slots of the arguments. Those that depend on none that `changed` are left as they are.
  void run(SlotValues slots, uint64_t changed = kEverything) const {
    if (changed == kEverything) {
      for (const Constant& constant : constants_) slots.set(constant.slot, {constant.bits, constant.valid});
    }
    for (const Chain& chain : chains_) {
      if ((chain.arguments & changed) != 0) chain.code[0].run(chain.code.data(), slots);
    }
  }

 private:
  friend class Specializer;
  struct Constant {
    int64_t bits;
    bool valid;
    uint16_t slot;
  };
  // Instructions that depend on the same arguments, and then one that ends the chain.
  struct Chain {
    uint64_t arguments;
    std::vector<Instruction> code;
  };

  void add(const Instruction& instruction, uint64_t arguments);

  std::vector<Constant> constants_;
  std::vector<Chain> chains_;  // by their masks, so that each follows those that it reads
};

class Specializer {
 public:
  Specializer(const accy_entry& entry, const accy_device_info& device, Statics statics);

  // The slot's value, if it is valid and the same in every call; else null.
  const int64_t* constant(uint16_t slot) const {
    return slots_[slot].arguments == 0 && slots_[slot].value.valid ? &slots_[slot].value.bits : nullptr;
  }

  // Asks the program to set the slot, and returns it.
  uint16_t need(uint16_t slot) {
    slots_[slot].needed = true;
    return slot;
  }

  std::span<const uint16_t> need_all(const flatbuffers::Vector<uint16_t>* slots) {
    for (const uint16_t slot : items(slots)) need(slot);
    return {items(slots).data(), items(slots).size()};
  }

  size_t slot_count() const { return slots_.size(); }

  // A program that sets what is needed, once those that were taken before it have run.
  Program take_program();

 private:
  struct State {
    Slot value{};
    uint64_t arguments = 0;  // that it depends on; none if it is known
    bool needed = false;
    bool taken = false;
    Program::Instruction instruction{};  // its result is 0 unless the slot is computed at each call
  };

  void fold(const schema::Instruction& instruction);

  std::vector<State> slots_;
};

}  // namespace accy::loader
