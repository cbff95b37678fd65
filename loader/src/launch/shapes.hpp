// An entry's shapes, read both ways: from a call's arrays to its scalars, and from those to its buffers' sizes.
#pragma once

#include <array>
#include <span>
#include <vector>

#include "launch/signature.hpp"

namespace accy::loader {

// What accy_signature_infer is given. Both have an item for each position in the call.
struct PartialCall {
  accy_arg* args;
  accy_shape* shapes;
};

// Nothing here allocates unless it fails.
class Shapes {
 public:
  // From best to worst. An array may be longer on its first axis, unless that leaves an inferred scalar in doubt.
  enum class Fit : uint8_t { Exact, Longer, Wrong };

  // A given array, in its buffer's elements. It is taken axis by axis if it has the buffer's rank, and else as flat.
  struct Array {
    const int64_t* sizes;  // null if it is flat
    int64_t length;        // negative if there is no array
  };
  // One call's arrays, by argument.
  using Arrays = std::array<Array, program::kMaxArguments>;

  Shapes(const accy_entry& entry, const accy_device_info& device, Statics statics);

  // Checks each array's type and rank. Interchangeable entries read alike.
  void read(PartialCall call, Arrays& arrays) const;
  // Gives the frame's unknown scalars their static values, what the arrays settle, and then their defaults.
  void infer(PartialCall call, const Arrays& arrays, Frame& frame) const;
  // Of the array that fits worst.
  Fit fit(PartialCall call, const Arrays& arrays, Frame& frame) const;
  // Fails unless the arrays fit, and writes what was inferred into the call. Returns whether it lacks nothing more.
  bool complete(PartialCall call, const Arrays& arrays, Frame& frame) const;
  [[noreturn]] void fail_missing(PartialCall call, const Arrays& arrays, Frame& frame) const;

 private:
  struct Buffer {
    std::span<const uint16_t> shape;
    accy_type type;
    schema::Access access;
    uint8_t argument;
    uint8_t position;
    bool optional;
  };
  struct Scalar {
    const schema::Argument* about;
    accy_type type;
    uint8_t argument;
    uint8_t position;
  };
  struct Solution {
    const Scalar* scalar = nullptr;  // null if there is none
    int64_t value = 0;
  };

  Array read_array(const Buffer& buffer, const accy_arg& arg, const accy_shape& shape) const;
  void ask_arrays(PartialCall call, const Arrays& arrays, Frame& frame) const;
  void learn(const Buffer& source, Solution solution, PartialCall call, Frame& frame) const;
  Solution solve(const Buffer& buffer, const Array& array, const Frame& frame) const;
  Solution solve(uint16_t slot, int64_t wanted, const Frame& frame) const;
  // Negative if it is not settled, or is out of range.
  static int64_t length_of(const Buffer& buffer, const Frame& frame);
  Fit fit(const Buffer& buffer, PartialCall call, const Array& array, int64_t needed, Frame& frame) const;
  // An inferred scalar to which this array alone would give another value; else null.
  const Scalar* doubted_by(const Buffer& buffer, PartialCall call, const Array& array, Frame& frame) const;
  [[noreturn]] void fail_shape(const Buffer& buffer, PartialCall call, const Array& array, Frame& frame) const;
  // Why a flat array settled nothing, if the known axes do not divide its length; else empty.
  std::string uneven_text(const Buffer& buffer, const Array& array, Frame& frame) const;

  const accy_entry* entry_;
  bool has_statics_ = false;
  std::vector<Buffer> buffers_;  // inputs first and outputs last, since an output may be longer than it need be
  std::vector<Scalar> scalars_;
  Program program_;  // computes the shapes alone
};

}  // namespace accy::loader
