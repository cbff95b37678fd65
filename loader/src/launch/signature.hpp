// An entry's arguments, bounds and requirements, flattened: what a call must satisfy whatever its buffers are.
#pragma once

#include <utility>
#include <vector>

#include "launch/refusal.hpp"

namespace accy::loader {

struct Arguments {
  const accy_arg* data;
  size_t count;
};

class Signature {
 public:
  Signature(const accy_entry& entry, Statics statics, Specializer& specializer);

  const accy_entry& entry() const { return *entry_; }

  // Checks the count and the scalars' types, and sets the arguments' slots. With `may_be_missing`, a missing scalar
  // is marked as unknown in the frame.
  void read(Arguments args, Frame& frame, bool may_be_missing = false) const;

  // Checks the bounds and the requirements, and computes no more than those need.
  Refusal admit(const Frame& frame) const;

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
  std::vector<Scalar> scalars_;
  std::vector<Optional> optionals_;
  std::vector<Bounds> bounds_;
  std::vector<Requirement> requirements_;
  Program program_;
};

// A scalar's inclusive bounds as slot bits: the declared ones, within what its type means.
std::pair<int64_t, int64_t> bounds_of(const schema::Argument& scalar);

}  // namespace accy::loader
