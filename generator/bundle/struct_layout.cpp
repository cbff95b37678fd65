#include "bundle/struct_layout.hpp"

#include "support/error.hpp"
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

// A bit-field has no offsetof, and a library's inner members have other names on the host than in CUDA.
bool can_be_checked(const schema::FieldT& field) {
  return field.type.find(':') == std::string::npos && !field.name.starts_with('_') &&
         field.name.find("._") == std::string::npos;
}

// Applications often hold a half as its bits, so it has no kind.
const char* kind_of(accy_type type) {
  if (type == ACCY_F32 || type == ACCY_F64) return "'f'";
  return !is_integer(type) || accy_type_size(type) == 1 ? "0" : type >= ACCY_U8 ? "'u'" : "'i'";
}

}  // namespace

std::vector<schema::FieldT> fields_of(const schema::StructTypeT& type) {
  std::vector<schema::FieldT> fields;
  fields.reserve(type.fields.size());
  for (const auto& field : type.fields) fields.push_back(*field);
  return fields;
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
  for (const schema::FieldT& field : fields) {
    if (!can_be_checked(field)) continue;
    const accy_type type = find_type(field.type).value_or(0);
    lines.push_back(concat("extern template struct ::accy::layout::Field<", name, ", decltype(static_cast<", name,
                           "*>(nullptr)->", field.name, "), ACCY_OFFSET_OF(", name, ", ", field.name, "), ",
                           field.bit_offset / 8, ", ", kind_of(type), ", ", accy_type_size(type), ">;"));
  }
  lines.emplace_back("ACCY_END_LAYOUT_CHECKS");
  return lines;
}

}  // namespace accy::generator
