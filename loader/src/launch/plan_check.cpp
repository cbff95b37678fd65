// Checks a call against its plan. Nothing here calls the driver, and nothing allocates or locks unless it fails.
#include "base/error.hpp"
#include "launch/device.hpp"
#include "launch/plan.hpp"

namespace accy::loader {
namespace {

using schema::StepKind;

template <typename T>
uint32_t index_in(const std::vector<T>& list, const T& item) {
  return &item - list.data();
}

bool overlap(Frame::Range a, Frame::Range b) {
  return (a.address - b.address < b.bytes && a.bytes != 0) || (b.address - a.address < a.bytes && b.bytes != 0);
}

// What a fill or a copy moves, or kUnusable.
uint64_t transfer_bytes(const Step& step, const Frame& frame) {
  const uint64_t unit = step.kind == StepKind::Fill ? accy_type_size(step.operands.back().type) * step.repeats : 1;
  uint64_t bytes = 0;
  return __builtin_mul_overflow(size_in(frame.slots[step.count]), unit, &bytes) ? kUnusable : bytes;
}

}  // namespace

[[gnu::noinline]] void Parameters::fill_structs(const Step& step, Frame& frame) {
  char* start = reinterpret_cast<char*>(&frame);
  std::memset(start + step.structs_offset, 0, step.structs_bytes);
  for (const StructMember& member : step.members) {
    uint64_t spare = 0;
    std::memcpy(start + member.offset, member.value.locate(frame, spare), member.bytes);
  }
}

Transfer::Transfer(const Step& step, Frame& frame) : count(frame.slots[step.count].bits * step.repeats) {
  const Operand &first = step.operands.front(), &last = step.operands.back();
  if (first.is_buffer) buffer = *static_cast<const uint64_t*>(first.locate(frame, spare_));
  if (!last.is_buffer) {
    value = {static_cast<const uint8_t*>(last.locate(frame, spare_)), accy_type_size(last.type)};
  }
}

Refusal Plan::evaluate(Frame& frame) const {
  if (std::exchange(frame.plan, this) != this) frame.changed = kEverything;
  if (const Refusal refusal = signature_.admit(frame)) return refusal;
  program_.run(frame.slots, frame.changed);
  return depends_on_device_ ? evaluate_by_device(frame) : Refusal{};
}

[[gnu::noinline]] Refusal Plan::evaluate_by_device(const Frame& frame) const {
  if (const uint16_t slot = about_->has_code(); slot != 0 && size_in(frame.slots[slot]) == 0) return {Refusal::NoCode};
  for (const Step& step : steps) {
    if (step.resident_blocks == 0) continue;
    // With a grid of 0, a block that does not fit would be skipped and not refused.
    frame.slots.set(step.resident_blocks, {std::max<int64_t>(blocks_per_sm(step, frame), 1), true});
  }
  grid_program_.run(frame.slots, frame.changed);
  return {};
}

Refusal Plan::lay_out_scratch(Frame& frame) const {
  constexpr uint64_t kLimit = uint64_t{1} << 56;  // so that the sum cannot overflow
  uint64_t end = 0;
  uint32_t number = argument_count_;
  for (const uint16_t slot : scratch_) {
    const uint64_t bytes = size_in(frame.slots[slot]);
    if (bytes > kLimit) return {Refusal::ScratchSize, number};
    const uint64_t start = (end + kWorkspaceAlignment - 1) & -kWorkspaceAlignment;
    frame.range(number++) = {bytes != 0 ? frame.workspace.address + start : 0, bytes};
    if (bytes != 0) end = start + bytes;
  }
  frame.workspace.bytes = end;
  return {};
}

// Asks a native function whose step has been checked. A device that is only described has none, and nobody asks it for
// a size.
void Plan::measure_workspace(Frame& frame) const {
  if (is_self_sized_ && bound_to != nullptr) frame.workspace.bytes = bound_to->measure(*this, steps[0], frame);
}

Refusal::Cause Plan::check_buffer(const Buffer& buffer, Frame& frame) const {
  const accy_arg& arg = frame.args[buffer.position];
  const bool kind_fits = arg.kind == ACCY_ARG_BUFFER || (arg.kind == ACCY_ARG_CONST_BUFFER && !buffer.written);
  if (!kind_fits || arg.type != buffer.type) [[unlikely]] {
    if (!kind_fits || !type_fits(arg.type, buffer.type)) return Refusal::BufferType;
  }
  Frame::Range& range = frame.range(buffer.argument);
  range = {arg.value, 0};
  if (arg.value == 0 && buffer.optional) return Refusal::None;

  uint64_t elements = 1;
  for (const uint16_t slot : buffer.shape) {
    const Slot extent = frame.slots[slot];
    if (!extent.valid || extent.bits < 0 || __builtin_mul_overflow(elements, extent.bits, &elements)) {
      return Refusal::BufferSize;
    }
  }
  if (__builtin_mul_overflow(elements, buffer.element_bytes, &range.bytes)) return Refusal::BufferSize;
  if (elements == 0) return Refusal::None;
  if (arg.length < elements || arg.value == 0) return Refusal::BufferTooSmall;
  return (arg.value & buffer.alignment_mask) != 0 ? Refusal::Misaligned : Refusal::None;
}

Refusal Plan::check_buffers(Frame& frame) const {
  frame.range(-1) = {};
  for (const Buffer& buffer : buffers_) {
    if (const Refusal::Cause cause = check_buffer(buffer, frame)) return {cause, index_in(buffers_, buffer)};
  }
  for (const Pair& pair : pairs_) {
    const Frame::Range written = frame.range(pair.written), other = frame.range(pair.other);
    if (overlap(written, other) && !(pair.may_alias && written.address == other.address)) {
      return {Refusal::Overlap, index_in(pairs_, pair)};
    }
  }
  return {};
}

// The limits on grids and blocks are those of every GPU since sm_50.
Refusal::Cause Plan::check_kernel(const Step& step, const Frame& frame, bool& runs) const {
  const Sizes grid(step.grid, frame);
  if (!grid.within(INT32_MAX, 65535, 65535)) {
    return grid.x == 0 || grid.y == 0 || grid.z == 0 ? Refusal::None : Refusal::Grid;
  }
  const Sizes block(step.block, frame);
  if (!block.within(1024, 1024, 64) || block.volume() > step.max_threads) return Refusal::Block;
  if (size_in(frame.slots[step.shared_bytes]) > step.max_bytes) return Refusal::SharedMemory;
  if (step.clustered) {
    const Sizes cluster(step.cluster, frame);
    const uint32_t most = max_cluster_blocks_;
    if (!cluster.within(most, most, most) || cluster.volume() > most || grid.x % cluster.x != 0 ||
        grid.y % cluster.y != 0 || grid.z % cluster.z != 0) {
      return Refusal::Cluster;
    }
  }
  if (step.cooperative && gpu_sm_count_ != 0 && grid.volume() > gpu_sm_count_ * blocks_per_sm(step, frame)) {
    return Refusal::Residency;
  }
  runs = true;
  return Refusal::None;
}

// Whether it moves anything. A step that breaks its own entry's shapes is a fault of the entry, and fails at once.
bool Plan::check_transfer(const Step& step, const Frame& frame) const {
  const bool fill = step.kind == StepKind::Fill;
  const Operand& first = step.operands.front();
  const uint64_t bytes = transfer_bytes(step, frame);
  if (bytes == 0) return false;
  if (first.is_buffer) {
    const int64_t number = frame.slots[first.index].bits;
    const bool is_part = first.kind == Operand::Part;
    if (const uint64_t room = frame.range(number).bytes - (is_part ? frame.slots[first.offset].bits : 0);
        bytes > room) {
      fail(ACCY_ERROR_BUFFER_TOO_SMALL, "%s: a step would %s %" PRIu64 " bytes of '%s', whose shape has %" PRIu64 "%s",
           target, fill ? "fill" : "copy", bytes, buffer_name(number), room, is_part ? " after the offset" : "");
    }
    if (fill && number < argument_count_ && !is_written(entry().argument(number))) {
      fail(ACCY_ERROR_BAD_BUNDLE, "%s: a step would fill the input '%s'", target, buffer_name(number));
    }
  } else if (bytes > accy_type_size(first.type)) {
    fail(ACCY_ERROR_BAD_BUNDLE, "%s: a step would copy more bytes than its scalar has", target);
  }
  return true;
}

[[gnu::noinline]] const Operand* Plan::stray_part(const Step& step, const Frame& frame) {
  for (const Operand& it : step.unproven) {
    if (it.kind == Operand::Part && size_in(frame.slots[it.offset]) > frame.range(frame.slots[it.index].bits).bytes)
      return &it;
  }
  return nullptr;
}

Refusal::Cause Plan::check_step(const Step& step, const Frame& frame, bool& runs) const {
  const Slot when = frame.slots[step.when];
  if (!when.valid) return Refusal::Condition;
  if (when.bits == 0) return Refusal::None;
  if (step.kind == StepKind::Kernel) {
    if (const Refusal::Cause cause = check_kernel(step, frame, runs); !runs) return cause;
  } else if (step.kind != StepKind::Native) {
    const uint64_t bytes = transfer_bytes(step, frame);
    if (bytes == kUnusable) return Refusal::Count;
    if (bytes > step.max_bytes) return Refusal::VariableSize;
  }
  runs = true;
  for (const Operand& operand : step.unproven) {
    const Slot slot = frame.slots[operand.index];
    if (!slot.valid) return Refusal::StepArgument;
    if (operand.is_buffer && !is_buffer_number(slot.bits)) {
      fail(ACCY_ERROR_BAD_BUNDLE, "%s: '%s' is passed a buffer that the entry lacks", target, step.name());
    }
  }
  return Refusal::None;
}

Refusal Plan::admit_scratch(Frame& frame) const {
  if (const Refusal refusal = evaluate(frame)) return refusal;
  if (!is_self_sized_) return lay_out_scratch(frame);
  frame.workspace.bytes = 0;
  bool runs = false;
  if (const Refusal::Cause cause = check_step(steps[0], frame, runs)) return {cause, 0};
  if (runs) measure_workspace(frame);
  return {};
}

Refusal Plan::admit_scalars(Frame& frame) const {
  if (lacks_facts_) return signature_.admit(frame);
  // A value that waits for a scalar is invalid, and refutes nothing.
  const auto refutes = [&](Refusal refusal) {
    return refusal && (frame.unknown == 0 || !is_of_unusable_value(refusal, frame));
  };
  if (const Refusal refusal = admit_scratch(frame); refutes(refusal)) return refusal;
  for (const Step& step : steps) {
    bool runs = false;
    if (const Refusal refusal{check_step(step, frame, runs), index_in(steps, step)}; refutes(refusal)) return refusal;
  }
  return {};
}

// As one function, this saves a launch about 10 ns.
[[gnu::flatten]] Refusal Plan::admit_call(Frame& frame) const {
  // Which steps run, and how, follows from the scalars and from which buffers are present.
  const bool is_repeat = frame.plan == this && frame.changed == 0;
  if (const Refusal refusal = is_repeat ? Refusal{} : evaluate(frame)) return refusal;
  if (const Refusal refusal = check_buffers(frame)) return refusal;
  if (is_repeat) {
    place_workspace(frame.workspace.address, frame);
    return {};
  }
  if (const Refusal refusal = lay_out_scratch(frame)) return refusal;
  uint32_t count = 0, index = 0;
  for (const Step& step : steps) {
    bool runs = false;
    if (const Refusal::Cause cause = check_step(step, frame, runs)) return {cause, index};
    if (step.has_parts && runs && stray_part(step, frame) != nullptr) return {Refusal::Offset, index};
    if (runs && (step.kind == StepKind::Kernel || step.kind == StepKind::Native || check_transfer(step, frame))) {
      frame.steps[count++] = index;
    }
    ++index;
  }
  frame.step_count = count;
  if (count != 0) measure_workspace(frame);
  frame.changed = 0;
  return {};
}

void Plan::place_workspace(uint64_t address, Frame& frame) const {
  frame.workspace.address = address;
  if (!is_self_sized_) lay_out_scratch(frame);
}

void Plan::check_workspace(Frame::Range lent, const Frame& frame) const {
  const uint64_t needed = frame.workspace.address - lent.address + frame.workspace.bytes;
  if (frame.workspace.address == 0 || lent.bytes < needed) {
    fail(ACCY_ERROR_WORKSPACE, "%s: the workspace has %" PRIu64 " bytes, but the call needs %" PRIu64, target,
         lent.address == 0 ? 0 : lent.bytes, needed);
  }
  for (const Buffer& buffer : buffers_) {
    if (overlap(frame.workspace, frame.range(buffer.argument))) {
      fail(ACCY_ERROR_OVERLAP, "%s: the workspace may not overlap '%s'", target, buffer_name(buffer.argument));
    }
  }
}

}  // namespace accy::loader
