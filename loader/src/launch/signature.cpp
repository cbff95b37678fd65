#include "launch/signature.hpp"

#include "base/error.hpp"
#include "base/types.hpp"

namespace accy::loader {

std::pair<int64_t, int64_t> bounds_of(const schema::Argument& scalar) {
  if (!scalar.bounded() && !scalar.is_static()) return {0, 1};  // a bool
  // A u64 above INT64_MAX has negative bits, and must never pass.
  return {scalar.type() == ACCY_U64 ? std::max<int64_t>(scalar.min(), 0) : scalar.min(), scalar.max()};
}

Signature::Signature(const accy_entry& entry, Statics statics, Specializer& specializer)
    : entry_(&entry), statics_(statics) {
  for (const auto [about, i, position] : call_arguments(entry, statics)) {
    const schema::Argument& it = *about;
    ++count_;
    const accy_type type = it.type();
    if (is_buffer(it)) {
      if (it.optional()) optionals_.push_back({i, position});
      continue;
    }
    scalars_.push_back({type, i, position, static_cast<uint8_t>(64 - 8 * accy_type_size(type))});
    if (it.bounded() || it.is_static() || type == ACCY_BOOL) {
      const auto [min, max] = bounds_of(it);
      bounds_.push_back({min, max, i, is_real(type) && !it.is_static(), it.is_static()});
    }
  }
  const auto& requirements = items(entry.about().requirements());
  for (uint32_t i = 0; i < requirements.size(); ++i) {
    const uint16_t slot = requirements[i]->slot();
    const int64_t* constant = specializer.constant(slot);
    if (constant == nullptr || *constant == 0) requirements_.push_back({specializer.need(slot), i});
  }
  program_ = specializer.take_program();
}

void Signature::read(Arguments args, Frame& frame, bool may_be_missing) const {
  if (args.count != count_) fail_count(*entry_, statics_, args.count);
  if (count_ != 0) required(args.data, "args");
  frame.args = args.data;
  for (const Scalar& scalar : scalars_) {
    const accy_arg& arg = args.data[scalar.position];
    if (arg.kind != ACCY_ARG_SCALAR || arg.type != scalar.type) [[unlikely]] {
      if (arg.kind == ACCY_ARG_MISSING && may_be_missing) {
        frame.forget(scalar.argument);
        continue;
      }
      if (arg.kind != ACCY_ARG_SCALAR || !type_fits(arg.type, scalar.type)) fail_type(*entry_, scalar.argument, arg);
    }
    frame.range(scalar.argument).address = arg.value;
    Slot slot;
    if (is_integral(scalar.type)) {
      const uint64_t high = arg.value << scalar.unused_bits;
      const bool with_sign = is_signed(scalar.type);
      slot.bits = with_sign ? static_cast<int64_t>(high) >> scalar.unused_bits
                            : static_cast<int64_t>(high >> scalar.unused_bits);
      slot.valid = with_sign || slot.bits >= 0;
    } else if (scalar.type == ACCY_F32) {
      slot = {program::float_bits(std::bit_cast<float>(static_cast<uint32_t>(arg.value))), true};
    } else {
      if (is_by_address(scalar.type) && arg.value == 0) fail_type(*entry_, scalar.argument, arg);
      slot = {static_cast<int64_t>(arg.value), scalar.type == ACCY_F64};
    }
    frame.set_argument(scalar.argument, slot);
  }
  for (const Optional& buffer : optionals_) {
    const accy_arg& arg = args.data[buffer.position];
    frame.set_argument(buffer.argument, {arg.value != 0 || arg.kind == ACCY_ARG_MISSING, true});
  }
}

Refusal Signature::admit(const Frame& frame) const {
  using program::as_float;
  const SlotValues slots = frame.slots;
  const uint64_t unknown = frame.unknown;
  for (const Bounds& it : bounds_) {
    if ((unknown >> it.argument & 1) != 0) [[unlikely]] {
      if (it.is_static) return {Refusal::Unknown, it.argument};
      continue;
    }
    const int64_t value = slots[argument_slot(it.argument)].bits;
    const bool within = it.real ? as_float(it.min) <= as_float(value) && as_float(value) <= as_float(it.max)
                                : it.min <= value && value <= it.max;
    if (!within) return {Refusal::Bounds, it.argument};
  }
  program_.run(slots, frame.changed);
  for (const Requirement& it : requirements_) {
    const Slot holds = slots[it.slot];
    if (holds.valid ? holds.bits == 0 : unknown == 0) {
      return {holds.valid ? Refusal::Requirement : Refusal::Overflow, it.index};
    }
  }
  return {};
}

}  // namespace accy::loader
