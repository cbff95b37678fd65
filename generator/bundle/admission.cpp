#include "bundle/admission.hpp"

#include <accy/format/opcodes.hpp>

#include "support/error.hpp"
#include "support/types.hpp"

namespace accy::generator {
namespace {

bool allows(const schema::ArgumentT& scalar, int64_t bits) {
  using program::as_float;
  if (scalar.is_static) return bits == scalar.min;
  if (!scalar.bounded) return true;
  if (is_float(scalar.type)) return as_float(scalar.min) <= as_float(bits) && as_float(bits) <= as_float(scalar.max);
  return scalar.min <= bits && bits <= scalar.max;
}

}  // namespace

bool bounds_include(const schema::ArgumentT& wide, const schema::ArgumentT& narrow) {
  return narrow.bounded ? allows(wide, narrow.min) && allows(wide, narrow.max) : !wide.bounded;
}

std::string bounds_text(const schema::ArgumentT& scalar) {
  if (!scalar.bounded) return "any " + type_name(scalar.type);
  return concat(slot_text(scalar.type, scalar.min), " to ", slot_text(scalar.type, scalar.max));
}

std::string out_of_bounds(const schema::ArgumentT& scalar, const std::string& value) {
  if (scalar.is_static)
    return concat(scalar.name, " = ", value, ", but it is fixed at ", slot_text(scalar.type, scalar.min));
  return concat(scalar.name, " = ", value, " is out of range (", bounds_text(scalar), ')');
}

std::string why_refused(const schema::EntryT& entry, const KnownScalars& known, const accy_device_info& device) {
  for (size_t i = 0; i < known.size(); ++i) {
    const schema::ArgumentT& scalar = *entry.arguments[i];
    const int64_t bits = known[i].value_or(0);
    if (known[i] && !allows(scalar, bits)) return out_of_bounds(scalar, slot_text(scalar.type, bits));
  }
  const PartialProgram slots(entry, known, &device);
  for (const auto& requirement : entry.requirements) {
    if (slots.is_open(requirement->slot) || slots.value(requirement->slot).value_or(0) != 0) continue;
    std::string reason = "the call breaks the requirement " + requirement->text;
    for (size_t i = 0; i < known.size(); ++i) {
      const schema::ArgumentT& scalar = *entry.arguments[i];
      if ((requirement->arguments >> i & 1) == 0 || !known[i] || scalar.access != schema::Access::Scalar) continue;
      reason += concat("; ", scalar.name, " = ", slot_text(scalar.type, known[i].value_or(0)));
    }
    return reason;
  }
  return {};
}

std::map<std::string, std::string> conditions_of(const schema::EntryT& entry) {
  const PartialProgram slots(entry, always_known(entry), nullptr);
  std::map<std::string, std::string> conditions;
  for (const auto& requirement : entry.requirements) conditions[slots.text(requirement->slot)] = requirement->text;
  return conditions;
}

}  // namespace accy::generator
