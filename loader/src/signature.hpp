// An entry's arguments, bounds and requirements, flattened: what a call must satisfy whatever its buffers are.
#pragma once

#include "bundle.hpp"
#include "program.hpp"

namespace accy::loader {

// The state of one call. It lives on the stack, and starts uninitialised.
struct Frame {
  // An argument's `value`, or a scratch buffer's address; and the bytes of a buffer that the call may touch.
  struct Range {
    uint64_t address;
    uint64_t bytes;
  };

  // By buffer number: the arguments, then the scratch buffers, and -1 for a null pointer.
  Range& range(int64_t number) { return ranges[number + 1]; }
  const Range& range(int64_t number) const { return ranges[number + 1]; }

  Range ranges[1 + 2 * program::kMaxArguments];
  uint32_t step_count;
  uint8_t steps[program::kMaxSteps];  // those that this call runs
  Slot slots[program::kMaxSlots];
};

// Why an entry does not admit a call.
struct Refusal {
  enum Cause : uint8_t { None, Unknown, Bounds, Requirement, Overflow };
  Cause cause = None;
  uint32_t index = 0;  // of the argument or the requirement

  explicit operator bool() const { return cause != None; }
};

struct Arguments {
  const accy_arg* data;
  size_t count;
};

class Signature {
 public:
  Signature(const accy_entry& entry, Statics statics, Specializer& specializer);

  const accy_entry& entry() const { return *entry_; }

  // Checks the count and the scalars' types, and sets the arguments' slots.
  void read(Arguments args, Frame& frame) const;

  // Runs `program` if the scalars are within bounds. Bit i of `unknown` says that the caller left argument i open.
  Refusal admit(const Program& program, Slot* slots, uint64_t unknown = 0) const;

 private:
  struct Scalar {
    accy_type type;
    uint8_t argument;
    uint8_t position;     // in the call
    uint8_t unused_bits;  // of an integer's 64
  };
  struct Optional {
    uint8_t argument;
    uint8_t position;
  };
  struct Bounds {
    int64_t min, max;
    uint8_t argument;
    bool real;
    bool is_static;
  };
  struct Requirement {
    uint16_t slot;
    uint32_t index;
  };

  const accy_entry* entry_;
  Statics statics_;
  size_t count_ = 0;
  List<Scalar> scalars_;
  List<Optional> optionals_;
  List<Bounds> bounds_;
  List<Requirement> requirements_;
};

// Whether a value of type `given` may stand for `declared`. A struct stands for a vector of its size, because that is
// all that the host knows of CUDA's float4.
bool type_fits(accy_type given, accy_type declared);

}  // namespace accy::loader
