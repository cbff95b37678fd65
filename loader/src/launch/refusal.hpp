// Why an entry does not admit a call. The wording is kept away from the code that every launch runs through.
#pragma once

#include <span>
#include <string>

#include "base/text.hpp"
#include "bundle/bundle.hpp"
#include "launch/frame.hpp"
#include "launch/program.hpp"

namespace accy::loader {

struct Refusal {
  // In stages. When all of a family's entries refuse a call, it is told of the latest stage.
  enum Cause : uint8_t {
    None,
    // The scalars. `index` is the argument or the requirement.
    Unknown,
    Bounds,
    Requirement,
    Overflow,
    NoCode,
    // What is computed from them. `index` is the scratch buffer's number, or the step.
    ScratchSize,
    Condition,
    StepArgument,
    Grid,
    Block,
    SharedMemory,
    Cluster,
    Residency,
    Count,
    VariableSize,
    Offset,
    // Where the buffers lie. `index` is the buffer, or the pair.
    Misaligned,
    Overlap,
    // The buffers themselves. `index` is the buffer.
    BufferType,
    BufferSize,
    BufferTooSmall,
  };

  explicit operator bool() const { return cause != None; }
  int stage() const { return (cause >= ScratchSize) + (cause >= Misaligned) + (cause >= BufferType); }
  // Interchangeable entries have the same types and shapes, so no other would take the call.
  bool is_final() const { return cause >= BufferType; }

  Cause cause = None;
  uint32_t index = 0;
};

// A refusal as the caller is told it.
struct Reason {
  accy_status status;
  std::string text;
};

// The first array that the entry has a buffer for, and cannot take; else null.
const accy_named_type* first_misfit(const accy_entry& entry, std::span<const accy_named_type> types);

// For a refusal of the scalars, with `frame` as it left it.
Reason reason_of_scalars(const accy_entry& entry, Refusal refusal, const Frame& frame);

[[noreturn]] void fail_for(const accy_entry& entry, const Reason& reason);
[[noreturn]] void fail_count(const accy_entry& entry, Statics statics, size_t given);
// Names another entry that takes the given type, if one also takes `arrays`.
[[noreturn]] void fail_type(const accy_entry& entry, size_t argument, const accy_arg& given,
                            std::span<const accy_named_type> arrays = {});

}  // namespace accy::loader
