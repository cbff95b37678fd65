// Checks a call against its plan. Nothing here allocates, locks or calls the driver, unless it fails.
#include "device.hpp"
#include "error.hpp"
#include "refusal.hpp"

namespace accy::loader {
namespace {

using schema::StepKind;

// Invalid and negative values become one that exceeds every limit.
constexpr uint64_t kUnusable = UINT64_MAX;
uint64_t size_in(const Slot& slot) { return slot.valid && slot.bits >= 0 ? slot.bits : kUnusable; }

struct Sizes {
  Sizes(const Step::Slots& slots, const Frame& frame)
      : x(size_in(frame.slots[slots[0]])), y(size_in(frame.slots[slots[1]])), z(size_in(frame.slots[slots[2]])) {}

  // Each is from 1 to its limit.
  bool within(uint64_t max_x, uint64_t max_y, uint64_t max_z) const {
    return x - 1 < max_x && y - 1 < max_y && z - 1 < max_z;
  }

  uint64_t x, y, z;
};

bool overlap(Frame::Range a, Frame::Range b) {
  return (a.address - b.address < b.bytes && a.bytes != 0) || (b.address - a.address < a.bytes && b.bytes != 0);
}

}  // namespace

Transfer::Transfer(const Step& step, Frame& frame) : count(frame.slots[step.count].bits * step.repeats) {
  const Operand &first = step.operands.front(), &last = step.operands.back();
  if (first.kind == Operand::Chosen) buffer = frame.range(frame.slots[first.index].bits).address;
  if (last.kind != Operand::Chosen) {
    value = {static_cast<const uint8_t*>(last.locate(frame, spare_)), accy_type_size(last.type)};
  }
}

inline void Plan::evaluate(Arguments args, Frame& frame) const {
  signature_.read(args, frame);
  if (const Refusal refusal = signature_.admit(program_, frame.slots)) fail_refused(refusal, entry(), frame.slots);
}

inline uint64_t Plan::lay_out_scratch(uint64_t address, Frame& frame) const {
  constexpr uint64_t kLimit = uint64_t{1} << 56;  // so that the sum cannot overflow
  uint64_t end = 0;
  uint32_t number = argument_count_;
  for (const uint16_t slot : scratch_) {
    const uint64_t bytes = size_in(frame.slots[slot]);
    if (bytes > kLimit) fail_derived(entry(), frame.slots, "the size of", buffer_name(number));
    const uint64_t start = (end + kWorkspaceAlignment - 1) & -kWorkspaceAlignment;
    frame.range(number++) = {bytes != 0 ? address + start : 0, bytes};
    if (bytes != 0) end = start + bytes;
  }
  return end;
}

[[gnu::always_inline]] inline void Plan::check_buffer(const Buffer& buffer, const accy_arg& arg, Frame& frame) const {
  const bool kind_fits = arg.kind == ACCY_ARG_BUFFER || (arg.kind == ACCY_ARG_CONST_BUFFER && !buffer.written);
  if (!kind_fits || arg.type != buffer.type) [[unlikely]] {
    if (!kind_fits || !type_fits(arg.type, buffer.type)) fail_type(entry(), buffer.argument, arg);
  }
  Frame::Range& range = frame.range(buffer.argument);
  range = {arg.value, 0};
  if (arg.value == 0 && buffer.optional) return;

  uint64_t elements = 1;
  bool unusable = false;
  for (const uint16_t slot : buffer.shape) {
    const Slot& extent = frame.slots[slot];
    unusable |= !extent.valid | (extent.bits < 0) | __builtin_mul_overflow(elements, uint64_t(extent.bits), &elements);
  }
  if (unusable || __builtin_mul_overflow(elements, buffer.element_bytes, &range.bytes)) {
    fail_derived(entry(), frame.slots, "the size of", buffer_name(buffer.argument));
  }
  if (elements == 0) return;
  if (arg.length < elements || arg.value == 0) {
    fail(ACCY_ERROR_BUFFER_TOO_SMALL, "%s: '%s' %s, but the call needs %" PRIu64 " elements", target,
         buffer_name(buffer.argument),
         arg.value == 0 ? "is null" : format("has a length of %" PRIu64, arg.length).c_str(), elements);
  }
  if ((arg.value & buffer.alignment_mask) != 0) {
    fail(ACCY_ERROR_MISALIGNED, "%s: '%s' is at %#" PRIx64 ", but must be aligned to %u bytes", target,
         buffer_name(buffer.argument), arg.value, buffer.alignment_mask + 1);
  }
}

inline void Plan::check_overlap(const Frame& frame) const {
  for (const Pair& pair : pairs_) {
    const Frame::Range written = frame.range(pair.written), other = frame.range(pair.other);
    if (overlap(written, other) && !(pair.may_alias && written.address == other.address)) {
      fail(ACCY_ERROR_OVERLAP, "%s: '%s' is written, so it may not overlap '%s'%s", target, buffer_name(pair.written),
           buffer_name(pair.other), pair.may_alias ? " unless both start at the same address" : "");
    }
  }
}

inline void Plan::check_workspace(Workspace given, uint64_t needed, const Frame& frame) const {
  if (given.address == 0 || given.bytes < needed) {
    fail(ACCY_ERROR_WORKSPACE, "%s: the workspace has %" PRIu64 " bytes, but the call needs %" PRIu64, target,
         given.address == 0 ? 0 : given.bytes, needed);
  }
  if (given.address % kWorkspaceAlignment != 0) {
    fail(ACCY_ERROR_WORKSPACE, "%s: the workspace is at %#" PRIx64 ", but must be aligned to %" PRIu64 " bytes", target,
         given.address, kWorkspaceAlignment);
  }
  for (const Buffer& buffer : buffers_) {
    if (overlap({given.address, needed}, frame.range(buffer.argument))) {
      fail(ACCY_ERROR_OVERLAP, "%s: the workspace may not overlap '%s'", target, buffer_name(buffer.argument));
    }
  }
}

[[gnu::cold]] void Plan::fail_limit(const Step& step, const Frame& frame, const char* what, const Step::Slots& slots,
                                    const char* limit) const {
  const Sizes sizes(slots, frame);
  if (std::max({sizes.x, sizes.y, sizes.z}) == kUnusable) fail_derived(entry(), frame.slots, what, step.name());
  fail(ACCY_ERROR_DEVICE_LIMIT, "%s: %s '%s' is %" PRIu64 " x %" PRIu64 " x %" PRIu64 ", but must %s", target, what,
       step.name(), sizes.x, sizes.y, sizes.z, limit);
}

// The limits on grids and blocks are those of every GPU since sm_50.
[[gnu::always_inline]] inline bool Plan::check_kernel(const Step& step, const Frame& frame) const {
  const Sizes grid(step.grid, frame), block(step.block, frame);
  if (!grid.within(INT32_MAX, 65535, 65535)) {
    if (grid.x == 0 || grid.y == 0 || grid.z == 0) return false;
    fail_limit(step, frame, "the grid of", step.grid, "be at most 2147483647 x 65535 x 65535");
  }
  if (!block.within(1024, 1024, 64) || block.x * block.y * block.z > step.max_threads) {
    fail_limit(step, frame, "the block of", step.block,
               format("have 1 to %u threads, and a depth of at most 64", step.max_threads).c_str());
  }
  if (const uint64_t shared = size_in(frame.slots[step.shared_bytes]); shared > step.max_bytes) {
    if (shared == kUnusable) fail_derived(entry(), frame.slots, "the shared memory of", step.name());
    fail(ACCY_ERROR_DEVICE_LIMIT,
         "%s: '%s' needs %" PRIu64 " bytes of dynamic shared memory, but the device has %" PRIu64, target, step.name(),
         shared, step.max_bytes);
  }
  if (step.clustered) {
    const Sizes cluster(step.cluster, frame);
    const uint32_t most = max_cluster_blocks_;
    if (!cluster.within(most, most, most) || cluster.x * cluster.y * cluster.z > most || grid.x % cluster.x != 0 ||
        grid.y % cluster.y != 0 || grid.z % cluster.z != 0) {
      fail_limit(step, frame, "the cluster of", step.cluster,
                 most > 1 ? "divide the grid, and have 1 to 8 blocks" : "be one block on a GPU before sm_90");
    }
  }
  if (step.cooperative) {
    const uint64_t blocks = grid.x * grid.y * grid.z;
    const uint64_t resident =
        bound_to->resident_blocks(step, block.x * block.y * block.z, frame.slots[step.shared_bytes].bits);
    if (blocks > resident) {
      fail(ACCY_ERROR_DEVICE_LIMIT, "%s: the cooperative '%s' has %" PRIu64 " blocks, but the GPU holds %" PRIu64,
           target, step.name(), blocks, resident);
    }
  }
  return true;
}

bool Plan::check_transfer(const Step& step, const Frame& frame) const {
  const bool fill = step.kind == StepKind::Fill;
  const Operand& first = step.operands.front();
  const uint64_t count = size_in(frame.slots[step.count]);
  const uint64_t unit = fill ? accy_type_size(step.operands.back().type) * step.repeats : 1;
  uint64_t bytes = 0;
  if (count == kUnusable || __builtin_mul_overflow(count, unit, &bytes)) {
    fail_derived(entry(), frame.slots, "the count of", step.name());
  }
  if (bytes == 0) return false;
  if (first.kind == Operand::Chosen) {
    const int64_t number = frame.slots[first.index].bits;
    if (bytes > frame.range(number).bytes) {
      fail(ACCY_ERROR_BUFFER_TOO_SMALL, "%s: a step would %s %" PRIu64 " bytes of '%s', whose shape has %" PRIu64,
           target, fill ? "fill" : "copy", bytes, buffer_name(number), frame.range(number).bytes);
    }
    if (fill && number < argument_count_ && !is_written(*entry().about().arguments()->Get(number))) {
      fail(ACCY_ERROR_BAD_BUNDLE, "%s: a step would fill the input '%s'", target, buffer_name(number));
    }
  } else if (bytes > accy_type_size(first.type)) {
    fail(ACCY_ERROR_BAD_BUNDLE, "%s: a step would copy more bytes than its scalar has", target);
  }
  if (bytes > step.max_bytes) {
    fail(ACCY_ERROR_OUT_OF_RANGE, "%s: a step would copy %" PRIu64 " bytes to '%s', which has %" PRIu64, target, bytes,
         step.name(), step.max_bytes);
  }
  return true;
}

// Whether the step runs.
inline bool Plan::check_step(const Step& step, const Frame& frame) const {
  const Slot& when = frame.slots[step.when];
  if (!when.valid) fail_derived(entry(), frame.slots, "the condition of", step.name());
  if (when.bits == 0 || (step.kind == StepKind::Kernel && !check_kernel(step, frame))) return false;
  for (const Operand& operand : step.unproven) {
    const Slot& slot = frame.slots[operand.index];
    if (!slot.valid) fail_derived(entry(), frame.slots, "an argument of", step.name());
    if (operand.kind == Operand::Chosen && !is_buffer_number(slot.bits)) {
      fail(ACCY_ERROR_BAD_BUNDLE, "%s: '%s' is passed a buffer that the entry lacks", target, step.name());
    }
  }
  return step.kind == StepKind::Kernel || step.kind == StepKind::Call || check_transfer(step, frame);
}

uint64_t Plan::workspace_size(Arguments args, Frame& frame) const {
  evaluate(args, frame);
  return lay_out_scratch(0, frame);
}

Workspace Plan::prepare(Arguments args, Workspace workspace, Frame& frame) const {
  evaluate(args, frame);
  frame.range(-1) = {};
  for (const Buffer& buffer : buffers_) check_buffer(buffer, args.data[buffer.position], frame);
  check_overlap(frame);
  const uint64_t needed = lay_out_scratch(workspace.address, frame);
  uint32_t count = 0, index = 0;
  for (const Step& step : steps) {
    if (check_step(step, frame)) frame.steps[count++] = index;
    ++index;
  }
  frame.step_count = count;
  // Last, so that a caller who grows its workspace on this error never does so for a call that is wrong anyway.
  if (needed != 0) check_workspace(workspace, needed, frame);
  return {workspace.address, needed};
}

}  // namespace accy::loader
