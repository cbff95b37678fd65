#include "launch/refusal.hpp"

#include "base/error.hpp"
#include "launch/plan.hpp"

namespace accy::loader {
namespace {

std::string describe_value(int64_t bits, accy_type type) {
  if (is_real(type)) return format("%.*g", type == ACCY_F32 ? 9 : 17, program::as_float(bits));
  return format(type == ACCY_U64 ? "%" PRIu64 : "%" PRId64, bits);
}

std::string describe_kind(uint32_t kind, accy_type type) {
  static constexpr const char* kKinds[] = {"a scalar", "a writable buffer", "a read-only buffer", "an unknown kind"};
  if (kind == ACCY_ARG_MISSING) return "missing";
  return format("%s of %s", kKinds[std::min(kind, 3U)], name_of(type).c_str());
}

// " (with n = 5, a = 0.5)", for the scalars among `arguments` that have a value.
std::string with_scalars(const accy_entry& entry, const Frame& frame, uint64_t arguments) {
  arguments &= ~frame.unknown;
  std::string list;
  for (size_t i = 0; i < items(entry.about().arguments()).size(); ++i) {
    const schema::Argument& it = entry.argument(i);
    if ((arguments >> i & 1) == 0 || is_buffer(it) || !(is_integral(it.type()) || is_real(it.type()))) continue;
    const int64_t bits = it.is_static() ? it.min() : frame.slots[argument_slot(i)].bits;
    add_item(list, format("%s = %s", text(it.name()), describe_value(bits, it.type()).c_str()));
  }
  return list.empty() ? std::string() : format(" (with %s)", list.c_str());
}

Reason broken_requirement(const accy_entry& entry, Refusal refusal, const Frame& frame) {
  const schema::Requirement& it = *entry.about().requirements()->Get(refusal.index);
  const bool overflows = refusal.cause == Refusal::Overflow;
  return {overflows ? ACCY_ERROR_OUT_OF_RANGE : ACCY_ERROR_REQUIREMENT,
          format("%s %s%s", overflows ? "arithmetic overflows in the requirement" : "requires", text(it.text()),
                 with_scalars(entry, frame, it.arguments()).c_str())};
}

Reason out_of_bounds(const accy_entry& entry, Refusal refusal, const Frame& frame) {
  const schema::Argument& it = entry.argument(refusal.index);
  const auto [min, max] = bounds_of(it);
  const std::string value = refusal.cause == Refusal::Unknown
                                ? "not given"
                                : describe_value(frame.slots[argument_slot(refusal.index)].bits, it.type());
  std::string words = format("'%s' is %s, but must be %s%s", text(it.name()), value.c_str(), min == max ? "" : "from ",
                             describe_value(min, it.type()).c_str());
  if (min != max) words += format(" to %s", describe_value(max, it.type()).c_str());
  return {ACCY_ERROR_OUT_OF_RANGE, std::move(words)};
}

// The family's entry that is most like `entry`, has such a buffer and takes `arrays`; null if there is none.
const accy_entry* sibling_taking(const accy_entry& entry, const char* buffer, accy_type type,
                                 std::span<const accy_named_type> arrays) try {
  const accy_bundle& bundle = *entry.bundle;
  const accy_entry* closest = nullptr;
  int most_shared = -1;
  for (size_t i = 0; i < bundle.entries.size(); ++i) {
    if (!same(accy_entry_family(&bundle.entries[i]), accy_entry_family(&entry))) continue;
    const accy_entry& sibling = bundle.entry(i);
    const schema::Argument* argument = find_argument(sibling.about(), buffer);
    if (argument == nullptr || !is_buffer(*argument) || !type_fits(type, argument->type())) continue;
    if (first_misfit(sibling, arrays) != nullptr) continue;
    int shared = 0;
    for (const auto* parameter : items(entry.about().parameters())) {
      const char* value = accy_entry_parameter(&sibling, text(parameter->name()));
      shared += value != nullptr && same(value, text(parameter->value()));
    }
    if (shared <= most_shared) continue;
    closest = &sibling;
    most_shared = shared;
  }
  return closest;
} catch (const Failure&) {
  return nullptr;  // It is only a hint, so a damaged sibling must not hide the caller's own mistake.
}

Reason wrong_type(const accy_entry& entry, size_t argument, const accy_arg& given,
                  std::span<const accy_named_type> arrays = {}) {
  const schema::Argument& it = entry.argument(argument);
  const uint32_t kind = !is_buffer(it) ? ACCY_ARG_SCALAR : is_written(it) ? ACCY_ARG_BUFFER : ACCY_ARG_CONST_BUFFER;
  const bool fits = type_fits(given.type, it.type());
  std::string words =
      format("'%s' must be %s, but is %s", text(it.name()), describe_kind(kind, it.type()).c_str(),
             given.kind == kind && fits ? "a null address" : describe_kind(given.kind, given.type).c_str());
  if (given.kind == ACCY_ARG_MISSING) return {ACCY_ERROR_ARGUMENT_COUNT, std::move(words)};
  if (const accy_entry* sibling = fits ? nullptr : sibling_taking(entry, text(it.name()), given.type, arrays)) {
    words += format("; %s takes that type", sibling->target());
  }
  return {ACCY_ERROR_ARGUMENT_TYPE, std::move(words)};
}

Reason unusable(const accy_entry& entry, const Frame& frame, const char* what, const char* name) {
  return {ACCY_ERROR_OUT_OF_RANGE, format("%s '%s' overflows, divides by zero or is out of range%s", what, name,
                                          with_scalars(entry, frame, UINT64_MAX).c_str())};
}

// What a refusal of a step is about.
const char* part_of_step(Refusal::Cause cause) {
  switch (cause) {
    case Refusal::Condition: return "the condition of";
    case Refusal::Grid: return "the grid of";
    case Refusal::Block: return "the block of";
    case Refusal::SharedMemory: return "the shared memory of";
    case Refusal::Cluster: return "the cluster of";
    case Refusal::Count: return "the count of";
    default: return "an argument of";
  }
}

}  // namespace

const accy_named_type* first_misfit(const accy_entry& entry, std::span<const accy_named_type> types) {
  for (const accy_named_type& it : types) {
    const schema::Argument* buffer = find_argument(entry.about(), it.name);
    if (buffer != nullptr && !array_fits(it.type, buffer->type())) return &it;
  }
  return nullptr;
}

Reason reason_of_scalars(const accy_entry& entry, Refusal refusal, const Frame& frame) {
  return refusal.cause <= Refusal::Bounds ? out_of_bounds(entry, refusal, frame)
                                          : broken_requirement(entry, refusal, frame);
}

void fail_for(const accy_entry& entry, const Reason& reason) {
  fail(reason.status, "%s: %s", entry.target(), reason.text.c_str());
}

void fail_count(const accy_entry& entry, Statics statics, size_t given) {
  const std::vector<CallArgument> arguments = call_arguments(entry, statics);
  std::string names;
  for (const CallArgument& it : arguments) add_item(names, text(it.about->name()));
  fail(ACCY_ERROR_ARGUMENT_COUNT, "%s takes %zu arguments (%s), but got %zu", entry.target(), arguments.size(),
       names.c_str(), given);
}

void fail_type(const accy_entry& entry, size_t argument, const accy_arg& given,
               std::span<const accy_named_type> arrays) {
  fail_for(entry, wrong_type(entry, argument, given, arrays));
}

void Plan::fail_refused(Refusal refusal, const Frame& frame) const { fail_for(entry(), reason_for(refusal, frame)); }

Reason Plan::reason_for(Refusal refusal, const Frame& frame) const {
  switch (refusal.cause) {
    case Refusal::Unknown:
    case Refusal::Bounds:
    case Refusal::Requirement:
    case Refusal::Overflow: return reason_of_scalars(entry(), refusal, frame);
    case Refusal::NoCode:
      return {ACCY_ERROR_NO_CODE,
              "the kernels that this call needs are only for other `architectures` than this device's" +
                  with_scalars(entry(), frame, UINT64_MAX)};
    case Refusal::ScratchSize: return unusable(entry(), frame, "the size of", buffer_name(refusal.index));
    case Refusal::Overlap: {
      const Pair& pair = pairs_[refusal.index];
      return {ACCY_ERROR_OVERLAP,
              format("'%s' is written, so it may not overlap '%s'%s", buffer_name(pair.written),
                     buffer_name(pair.other), pair.may_alias ? " unless both start at the same address" : "")};
    }
    case Refusal::Misaligned:
    case Refusal::BufferType:
    case Refusal::BufferSize:
    case Refusal::BufferTooSmall: return reason_of_buffer(refusal, frame);
    default: return reason_of_step(refusal, frame);
  }
}

bool Plan::is_of_unusable_value(Refusal refusal, const Frame& frame) const {
  switch (refusal.cause) {
    case Refusal::ScratchSize:
    case Refusal::Condition:
    case Refusal::Count:
    case Refusal::StepArgument: return true;
    case Refusal::Grid: return Sizes(steps[refusal.index].grid, frame).is_unusable();
    case Refusal::Block: return Sizes(steps[refusal.index].block, frame).is_unusable();
    case Refusal::Cluster: return Sizes(steps[refusal.index].cluster, frame).is_unusable();
    case Refusal::SharedMemory: return size_in(frame.slots[steps[refusal.index].shared_bytes]) == kUnusable;
    default: return false;
  }
}

Reason Plan::reason_of_step(Refusal refusal, const Frame& frame) const {
  const Step& step = steps[refusal.index];
  const char* part = part_of_step(refusal.cause);
  if (is_of_unusable_value(refusal, frame)) return unusable(entry(), frame, part, step.name());
  const auto beyond = [&](const Step::Slots& slots, const char* limit) {
    const Sizes sizes(slots, frame);
    return Reason{ACCY_ERROR_DEVICE_LIMIT, format("%s '%s' is %" PRIu64 " x %" PRIu64 " x %" PRIu64 ", but must %s",
                                                  part, step.name(), sizes.x, sizes.y, sizes.z, limit)};
  };
  switch (refusal.cause) {
    case Refusal::Grid: return beyond(step.grid, "be at most 2147483647 x 65535 x 65535");
    case Refusal::Block:
      return beyond(step.block, format("have 1 to %u threads, and a depth of at most 64", step.max_threads).c_str());
    case Refusal::Cluster:
      return beyond(step.cluster, max_cluster_blocks_ > 1 ? "divide the grid, and have 1 to 8 blocks"
                                                          : "be one block in code for a GPU before sm_90");
    case Refusal::SharedMemory:
      return {ACCY_ERROR_DEVICE_LIMIT,
              format("'%s' needs %" PRIu64 " bytes of dynamic shared memory, but the device has %" PRIu64, step.name(),
                     size_in(frame.slots[step.shared_bytes]), step.max_bytes)};
    case Refusal::VariableSize:
      return {ACCY_ERROR_OUT_OF_RANGE, format("a step would copy %" PRIu64 " bytes to '%s', which has %" PRIu64,
                                              size_in(frame.slots[step.count]), step.name(), step.max_bytes)};
    case Refusal::Offset: {
      const Operand& stray = *stray_part(step, frame);
      const int64_t number = frame.slots[stray.index].bits, element = std::max<int64_t>(accy_type_size(stray.type), 1);
      if (!frame.slots[stray.offset].valid) return unusable(entry(), frame, part, step.name());
      return {
          ACCY_ERROR_OUT_OF_RANGE,
          format("'%s' is given the offset %" PRId64 " into '%s', whose shape has %" PRIu64 " elements", step.name(),
                 frame.slots[stray.offset].bits / element, buffer_name(number), frame.range(number).bytes / element)};
    }
    default:
      return {ACCY_ERROR_DEVICE_LIMIT,
              format("the cooperative '%s' has %" PRIu64 " blocks, but the GPU holds %" PRIu64, step.name(),
                     Sizes(step.grid, frame).volume(), gpu_sm_count_ * blocks_per_sm(step, frame))};
  }
}

Reason Plan::reason_of_buffer(Refusal refusal, const Frame& frame) const {
  const Buffer& buffer = buffers_[refusal.index];
  const accy_arg& given = frame.args[buffer.position];
  const char* name = buffer_name(buffer.argument);
  switch (refusal.cause) {
    case Refusal::BufferType: return wrong_type(entry(), buffer.argument, given);
    case Refusal::BufferSize: return unusable(entry(), frame, "the size of", name);
    case Refusal::BufferTooSmall:
      return {ACCY_ERROR_BUFFER_TOO_SMALL,
              format("'%s' %s, but the call needs %" PRIu64 " elements", name,
                     given.value == 0 ? "is null" : format("has a length of %" PRIu64, given.length).c_str(),
                     frame.range(buffer.argument).bytes / buffer.element_bytes)};
    default:
      return {ACCY_ERROR_MISALIGNED, format("'%s' is at %#" PRIx64 ", but must be aligned to %u bytes", name,
                                            given.value, buffer.alignment_mask + 1)};
  }
}

}  // namespace accy::loader
