#include "refusal.hpp"

#include "error.hpp"
#include "types.hpp"

namespace accy::loader {
namespace {

const schema::Argument& argument_of(const accy_entry& entry, size_t index) {
  return *entry.about().arguments()->Get(index);
}

Text describe_value(int64_t bits, accy_type type) {
  if (is_real(type)) return format("%.*g", type == ACCY_F32 ? 9 : 17, program::as_float(bits));
  return format(type == ACCY_U64 ? "%" PRIu64 : "%" PRId64, bits);
}

Text describe_kind(uint32_t kind, accy_type type) {
  static constexpr const char* kKinds[] = {"a scalar", "a writable buffer", "a read-only buffer", "an unknown kind"};
  return format("%s of %s", kKinds[std::min(kind, 3U)], name_of(type).c_str());
}

Text with_scalars(const accy_entry& entry, const Slot* slots, uint64_t arguments) {
  const Text values = describe_scalars(entry, slots, arguments);
  return values.empty() ? Text() : format(" (with %s)", values.c_str());
}

}  // namespace

std::pair<int64_t, int64_t> bounds_of(const schema::Argument& scalar) {
  if (!scalar.bounded() && !scalar.is_static()) return {0, 1};  // a bool
  // A u64 above INT64_MAX has negative bits, and must never pass.
  return {scalar.type() == ACCY_U64 ? std::max<int64_t>(scalar.min(), 0) : scalar.min(), scalar.max()};
}

const char* argument_name(const accy_entry& entry, size_t argument) {
  return text(argument_of(entry, argument).name());
}

Text describe_scalars(const accy_entry& entry, const Slot* slots, uint64_t arguments) {
  Text list;
  for (size_t i = 0; i < items(entry.about().arguments()).size(); ++i) {
    const schema::Argument& it = argument_of(entry, i);
    if ((arguments >> i & 1) == 0 || is_buffer(it) || !(is_integral(it.type()) || is_real(it.type()))) continue;
    const int64_t bits = it.is_static() ? it.min() : slots[argument_slot(i)].bits;
    list.add_item("%s = %s", text(it.name()), describe_value(bits, it.type()).c_str());
  }
  return list;
}

Text describe(Refusal refusal, const accy_entry& entry, const Slot* slots, uint64_t unknown) {
  if (refusal.cause == Refusal::Requirement || refusal.cause == Refusal::Overflow) {
    const schema::Requirement& it = *entry.about().requirements()->Get(refusal.index);
    return format("%s %s%s",
                  refusal.cause == Refusal::Overflow ? "arithmetic overflows in the requirement" : "requires",
                  text(it.text()), with_scalars(entry, slots, it.arguments() & ~unknown).c_str());
  }
  const schema::Argument& it = argument_of(entry, refusal.index);
  const auto [min, max] = bounds_of(it);
  const Text value = refusal.cause == Refusal::Unknown
                         ? format("not given")
                         : describe_value(slots[argument_slot(refusal.index)].bits, it.type());
  const Text least = describe_value(min, it.type());
  if (min == max) return format("'%s' is %s, but must be %s", text(it.name()), value.c_str(), least.c_str());
  return format("'%s' is %s, but must be from %s to %s", text(it.name()), value.c_str(), least.c_str(),
                describe_value(max, it.type()).c_str());
}

void fail_refused(Refusal refusal, const accy_entry& entry, const Slot* slots) {
  fail(refusal.cause == Refusal::Requirement ? ACCY_ERROR_REQUIREMENT : ACCY_ERROR_OUT_OF_RANGE, "%s: %s",
       entry.target(), describe(refusal, entry, slots).c_str());
}

void fail_count(const accy_entry& entry, Statics statics, size_t given) {
  Text names;
  size_t count = 0;
  for (const auto* argument : items(entry.about().arguments())) {
    if (argument->is_static() && statics == Statics::Bound) continue;
    names.add_item("%s", text(argument->name()));
    ++count;
  }
  fail(ACCY_ERROR_ARGUMENT_COUNT, "%s takes %zu arguments (%s), but got %zu", entry.target(), count, names.c_str(),
       given);
}

void fail_type(const accy_entry& entry, size_t argument, const accy_arg& given) {
  const schema::Argument& it = argument_of(entry, argument);
  const uint32_t kind = !is_buffer(it) ? ACCY_ARG_SCALAR : is_written(it) ? ACCY_ARG_BUFFER : ACCY_ARG_CONST_BUFFER;
  const bool null_address = given.kind == kind && type_fits(given.type, it.type());
  fail(ACCY_ERROR_ARGUMENT_TYPE, "%s: '%s' must be %s, but is %s", entry.target(), text(it.name()),
       describe_kind(kind, it.type()).c_str(),
       null_address ? "a null address" : describe_kind(given.kind, given.type).c_str());
}

void fail_derived(const accy_entry& entry, const Slot* slots, const char* what, const char* name) {
  fail(ACCY_ERROR_OUT_OF_RANGE, "%s: %s '%s' overflows, divides by zero or is out of range%s", entry.target(), what,
       name, with_scalars(entry, slots, UINT64_MAX).c_str());
}

}  // namespace accy::loader
