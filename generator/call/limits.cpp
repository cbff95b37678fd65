#include "call/limits.hpp"

#include "call/slots.hpp"
#include "operation.hpp"
#include "support/error.hpp"
#include "support/types.hpp"

namespace accy::generator {

bool bounds_include(const schema::ArgumentT& wide, const schema::ArgumentT& narrow) {
  if (!wide.bounded || !narrow.bounded) return !wide.bounded;
  using program::as_float;
  if (is_float(wide.type))
    return as_float(wide.min) <= as_float(narrow.min) && as_float(narrow.max) <= as_float(wide.max);
  return wide.min <= narrow.min && narrow.max <= wide.max;
}

std::string bounds_text(const schema::ArgumentT& scalar) {
  if (!scalar.bounded) return "any " + type_name(scalar.type);
  return concat(slot_text(scalar.type, scalar.min), " to ", slot_text(scalar.type, scalar.max));
}

std::map<std::string, std::string> conditions_of(const schema::EntryT& entry) {
  const Slots slots(entry, always_known(entry), nullptr);
  std::map<std::string, std::string> conditions;
  for (const auto& requirement : entry.requirements) conditions[slots.text(requirement->slot)] = requirement->text;
  return conditions;
}

}  // namespace accy::generator
