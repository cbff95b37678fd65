#include "bundle/struct_layout.hpp"

#include <algorithm>
#include <map>

#include "support/error.hpp"
#include "support/text.hpp"
#include "support/types.hpp"

namespace accy::generator {
namespace {

std::string described(const std::vector<schema::FieldT>& fields, size_t index) {
  if (index >= fields.size()) return "no more fields";
  const schema::FieldT& field = fields[index];
  return concat(field.name, " (", field.type, " at ",
                field.bit_offset % 8 == 0 ? concat("byte ", field.bit_offset / 8) : concat("bit ", field.bit_offset),
                ')');
}

// The identifiers in "rows[3].length".
std::vector<std::string> names_in(const schema::FieldT& field) {
  return mapped(split(field.name, '.'), [](const std::string& name) { return name.substr(0, name.find('[')); });
}

// A bit-field has no offsetof, and a library's reserved names differ between the host and CUDA.
bool can_be_checked(const schema::FieldT& field) {
  const auto is_reserved = [](const std::string& name) {
    return name.starts_with("__") || (name.starts_with('_') && std::isupper(static_cast<unsigned char>(name[1])) != 0);
  };
  return field.type.find(':') == std::string::npos && std::ranges::none_of(names_in(field), is_reserved);
}

// Applications often hold a half as its bits, so it has no kind.
const char* kind_of(accy_type type) {
  if (is_real(type)) return "'f'";
  return !is_integer(type) || accy_type_size(type) == 1 ? "0" : type >= ACCY_U8 ? "'u'" : "'i'";
}

}  // namespace

std::vector<schema::FieldT> fields_of(const schema::StructTypeT& type) {
  return mapped(type.fields, [](const auto& field) { return *field; });
}

std::string first_difference(const std::vector<schema::FieldT>& first, const std::vector<schema::FieldT>& second) {
  for (size_t i = 0; i < std::max(first.size(), second.size()); ++i) {
    if (described(first, i) != described(second, i))
      return concat(described(first, i), " became ", described(second, i));
  }
  return {};
}

std::vector<std::string> layout_checks(const std::string& cpp_name, uint32_t size, uint32_t alignment,
                                       const std::vector<schema::FieldT>& fields) {
  const std::string name = "::" + cpp_name;
  std::vector<std::string> lines{
      concat("static_assert(sizeof(", name, ") == ", size, " && alignof(", name, ") == ", alignment, ", \"", cpp_name,
             " has another size or alignment here than in the bundle, which takes it from its header alone\");"),
      "ACCY_BEGIN_LAYOUT_CHECKS"};
  // Base classes may repeat a name, which then does not tell one member.
  std::map<std::string, size_t> uses;
  for (const schema::FieldT& field : fields) ++uses[field.name];
  for (const schema::FieldT& field : fields) {
    if (!can_be_checked(field) || uses.at(field.name) > 1) continue;
    lines.push_back("#if !defined(" + join(names_in(field), ") && !defined(") + ')');
    const accy_type type = find_type(field.type).value_or(0);
    lines.push_back(concat("extern template struct ::accy::layout::Field<", name, ", decltype(static_cast<", name,
                           "*>(nullptr)->", field.name, "), ACCY_OFFSET_OF(", name, ", ", field.name, "), ",
                           field.bit_offset / 8, ", ", kind_of(type), ", ", accy_type_size(type), ">;"));
    lines.emplace_back("#endif");
  }
  lines.emplace_back("ACCY_END_LAYOUT_CHECKS");
  return lines;
}

}  // namespace accy::generator
