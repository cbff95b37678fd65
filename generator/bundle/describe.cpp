#include "bundle/describe.hpp"

#include "support/error.hpp"
#include "support/text.hpp"
#include "support/types.hpp"

namespace accy::generator {

std::string type_text(const schema::EntryT& entry, const schema::ArgumentT& argument) {
  std::string text = type_name(argument.type);
  if (is_struct(argument.type)) text = concat(entry.structs.at(argument.struct_index)->name, " (", text, ')');
  if (argument.access == schema::Access::Scalar) return text;
  const PartialProgram slots(entry, always_known(entry), nullptr);
  return concat(text, '[', join(argument.shape, ", ", [&](uint16_t slot) { return slots.text(slot); }), ']');
}

std::string bounds_text(const schema::ArgumentT& scalar) {
  if (!scalar.bounded) return "any " + type_name(scalar.type);
  return concat(slot_text(scalar.type, scalar.min), " to ", slot_text(scalar.type, scalar.max));
}

std::map<std::string, std::string> conditions_of(const schema::EntryT& entry) {
  const PartialProgram slots(entry, always_known(entry), nullptr);
  std::map<std::string, std::string> conditions;
  for (const auto& requirement : entry.requirements) conditions[slots.text(requirement->slot)] = requirement->text;
  return conditions;
}

}  // namespace accy::generator
