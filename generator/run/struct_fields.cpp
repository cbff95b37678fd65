#include "run/struct_fields.hpp"

#include <algorithm>
#include <cstdlib>

#include "support/error.hpp"
#include "support/text.hpp"
#include "support/types.hpp"

namespace accy::generator {
namespace {

// A struct's field, in bytes. If it is an array, `offset` is that of the last element and `start` that of the first.
struct StructMember {
  const schema::FieldT* field;
  std::string path;  // "rows.length" for rows[3].length
  uint64_t start, offset, bytes;
  accy_type element;  // an unsigned integer stands for a pointer or an enum
};

// Without the bit-fields, which NumPy lacks.
std::vector<StructMember> members_in(const schema::StructTypeT& type) {
  constexpr std::string_view kEnum = "enum of ";
  std::vector<StructMember> members;
  for (const auto& field : type.fields) {
    std::string name = field->type;
    if (name.find(':') != std::string::npos) continue;
    if (name.starts_with("pointer")) name = "u64";
    if (name.starts_with(kEnum)) name = concat('u', 8 * std::strtoul(&name[kEnum.size()], nullptr, 10));
    const std::optional<accy_type> known = find_type(name);
    if (!known) continue;
    std::vector<std::string> names = split(field->name, '.');
    uint64_t count = 1;
    for (std::string& part : names) {
      count = 1;
      for (size_t at = part.find('['); at != std::string::npos; at = part.find('[', at + 1))
        count *= std::strtoul(&part[at + 1], nullptr, 10) + 1;
      part = part.substr(0, part.find('['));
    }
    const uint64_t offset = field->bit_offset / 8, bytes = accy_type_size(*known);
    members.push_back({field.get(), join(names, "."), offset - (count - 1) * bytes, offset, bytes, element_of(*known)});
  }
  return members;
}

bool is_in_union(const StructMember& member, const std::vector<StructMember>& members) {
  return std::ranges::any_of(members, [&](const StructMember& other) {
    return &other != &member && other.start < member.offset + member.bytes && member.start < other.offset + other.bytes;
  });
}

// One number, or one run of raw bytes, of a dtype.
struct DtypeValue {
  const NpyField* field = nullptr;  // null in padding
  std::string path;
  uint64_t offset = 0;
};

DtypeValue value_at(const std::vector<NpyField>& fields, uint64_t offset) {
  for (const NpyField& field : fields) {
    if (field.name.empty() || offset < field.offset || offset - field.offset >= field.count * field.bytes) continue;
    const uint64_t inside = (offset - field.offset) % field.bytes;
    if (field.fields.empty()) return {&field, field.name, offset - inside};
    const DtypeValue inner = value_at(field.fields, inside);
    return {inner.field, concat(field.name, '.', inner.path), offset - inside + inner.offset};
  }
  return {};
}

bool has_path(const std::vector<NpyField>& fields, const std::string& path) {
  return std::ranges::any_of(fields, [&](const NpyField& field) {
    if (field.fields.empty()) return field.name == path;
    return path.starts_with(field.name + '.') && has_path(field.fields, path.substr(field.name.size() + 1));
  });
}

bool holds_member(const DtypeValue& value, const StructMember& member) {
  const char kind = value.field->code[0];
  const uint64_t bytes = kind == 'c' ? value.field->bytes / 2 : value.field->bytes;
  if (kind == 'V' || kind == 'S' || (kind == 'u' && bytes == 1 && value.field->count > 1)) return true;
  if (bytes != accy_type_size(member.element) || (member.offset - value.offset) % bytes != 0) return false;
  // Applications often hold a half as its bits.
  if (kind != 'f' && kind != 'c') return !is_real(member.element);
  return member.element == ACCY_F16 || is_real(member.element);
}

}  // namespace

std::string field_mismatch(const schema::StructTypeT& type, const std::vector<NpyField>& dtype) {
  if (dtype.empty()) return {};
  const std::vector<StructMember> members = members_in(type);
  for (const StructMember& member : members) {
    const DtypeValue value = value_at(dtype, member.offset);
    const bool fits = value.field != nullptr && holds_member(value, member) &&
                      (value.path == member.path || !has_path(dtype, member.path));
    if (fits || is_in_union(member, members)) continue;
    return concat(type.name, " has ", member.field->name, " (", member.field->type, ") at byte ", member.offset,
                  ", where the file has ",
                  value.field == nullptr
                      ? "padding"
                      : concat(value.path, " ('", value.field->code, "' at byte ", value.offset, ')'));
  }
  return {};
}

}  // namespace accy::generator
