#include "compile/debug_info.hpp"

#include <dwarf.h>
#include <elfutils/libdw.h>

#include <memory>

#include "document/limits.hpp"
#include "ptx/module.hpp"
#include "support/text.hpp"
#include "support/types.hpp"

namespace accy::generator {
namespace {

// Their members differ between CUDA's headers and the host's.
const std::map<std::string, std::string> kHalfTypes{
    {"__half", "f16"}, {"__half2", "f16x2"}, {"__nv_bfloat16", "bf16"}, {"__nv_bfloat162", "bf16x2"}};

// A debugging information entry.
class Die {
 public:
  explicit Die(const Dwarf_Die& die) : die_(die) {}

  int tag() const { return dwarf_tag(&die_); }
  bool has(unsigned attribute) const { return dwarf_hasattr(&die_, attribute) != 0; }

  std::string name() const {
    const char* name = dwarf_diename(&die_);
    return name != nullptr ? name : "";
  }

  // 0 if it has none.
  uint64_t number(unsigned attribute) const {
    Dwarf_Attribute found;
    Dwarf_Word value = 0;
    return dwarf_formudata(dwarf_attr(&die_, attribute, &found), &value) == 0 ? value : 0;
  }

  // Of a member. A constant and DWARF 2's "add a constant" both come as one operation.
  uint64_t byte_offset() const {
    Dwarf_Attribute found;
    Dwarf_Op* operations = nullptr;
    size_t count = 0;
    const int status = dwarf_getlocation(dwarf_attr(&die_, DW_AT_data_member_location, &found), &operations, &count);
    return status == 0 && count == 1 ? operations[0].number : 0;
  }

  uint64_t byte_size() const {
    Dwarf_Word size = 0;
    return dwarf_aggregate_size(&die_, &size) == 0 ? size : 0;
  }

  // Without typedefs and qualifiers. Nothing stands for void.
  std::optional<Die> type() const {
    Dwarf_Attribute found;
    Dwarf_Die type;
    if (dwarf_formref_die(dwarf_attr(&die_, DW_AT_type, &found), &type) == nullptr ||
        dwarf_peel_type(&type, &type) != 0)
      return std::nullopt;
    return Die(type);
  }

  // Whether its type is const, or an array of such.
  bool has_const_type() const {
    Dwarf_Attribute found;
    Dwarf_Die type;
    if (dwarf_formref_die(dwarf_attr(&die_, DW_AT_type, &found), &type) == nullptr) return false;
    const int kind = dwarf_tag(&type);
    const bool only_wraps = kind == DW_TAG_typedef || kind == DW_TAG_volatile_type || kind == DW_TAG_array_type;
    return kind == DW_TAG_const_type || (only_wraps && Die(type).has_const_type());
  }

  Die required_type() const {
    const std::optional<Die> found = type();
    if (!found) fail("the compiler did not give the type of ", name());
    return *found;
  }

  std::vector<Die> children() const {
    std::vector<Die> all;
    Dwarf_Die child;
    for (int status = dwarf_child(&die_, &child); status == 0; status = dwarf_siblingof(&child, &child))
      all.emplace_back(child);
    return all;
  }

 private:
  mutable Dwarf_Die die_;  // libdw caches in it
};

// CUDA's compilers give an enumerator's mangled name.
std::string enumerator_name(const Die& enumerator) {
  const std::string name = enumerator.name();
  return name.starts_with("_Z") ? split(ptx::source_name(name), ':').back() : name;
}

std::string enum_text(const Die& type) {
  const uint64_t bytes = type.byte_size(), mask = bytes < 8 ? (uint64_t{1} << 8 * bytes) - 1 : UINT64_MAX;
  std::vector<std::string> values;
  for (const Die& value : type.children())
    values.push_back(concat(enumerator_name(value), " = ", value.number(DW_AT_const_value) & mask));
  return concat("enum of ", bytes, " bytes {", join(values, ", "), '}');
}

// Empty for a struct, a union or an array, whose parts are listed instead.
std::string leaf_text(const Die& type) {
  if (const auto half = kHalfTypes.find(type.name()); half != kHalfTypes.end()) return half->second;
  switch (type.tag()) {
    case DW_TAG_structure_type:
    case DW_TAG_class_type:
    case DW_TAG_union_type:
    case DW_TAG_array_type: return {};
    case DW_TAG_enumeration_type: return enum_text(type);
    case DW_TAG_base_type: break;
    default: {
      const std::optional<Die> target = type.type();
      const std::string pointee = target && target->tag() != DW_TAG_unspecified_type ? leaf_text(*target) : "";
      return pointee.empty() ? "pointer" : "pointer to " + pointee;
    }
  }
  switch (type.number(DW_AT_encoding)) {
    case DW_ATE_boolean: return "bool";
    case DW_ATE_float: return concat('f', 8 * type.byte_size());
    case DW_ATE_signed:
    case DW_ATE_signed_char: return concat('i', 8 * type.byte_size());
    default: return concat('u', 8 * type.byte_size());
  }
}

uint64_t length_of(const Die& dimension) {
  return dimension.has(DW_AT_upper_bound) ? dimension.number(DW_AT_upper_bound) + 1 : dimension.number(DW_AT_count);
}

void add_fields(const Die& type, const std::string& name, uint64_t bit_offset, std::vector<schema::FieldT>& fields);

void add_field(const std::string& name, const std::string& type, uint64_t bit_offset,
               std::vector<schema::FieldT>& fields) {
  if (fields.size() == limits::kStructFields) fail("a struct's fields pass the limit of ", limits::kStructFields);
  schema::FieldT& field = fields.emplace_back();
  field.name = name;
  field.type = type;
  field.bit_offset = bit_offset;
}

struct DataMember {
  Die type;
  std::string name;  // from the outermost struct
  uint64_t bit_offset;
  uint64_t bit_field_width;
};

std::vector<DataMember> data_members(const Die& type, const std::string& owner, uint64_t owners_offset) {
  std::vector<DataMember> members;
  for (const Die& member : type.children()) {
    const bool is_static = member.has(DW_AT_declaration) || member.has(DW_AT_external);
    if ((member.tag() != DW_TAG_member || is_static) && member.tag() != DW_TAG_inheritance) continue;
    // The members of a base class, which CUDA's compilers list as a member __b_NAME, count as the struct's own.
    const std::string own = member.name().starts_with("__b_") ? "" : member.name();
    const uint64_t bits = member.number(DW_AT_bit_size);
    uint64_t bit_offset = owners_offset + 8 * member.byte_offset() + member.number(DW_AT_data_bit_offset);
    // Before DWARF 4, a bit-field is counted from the high end of its storage.
    if (member.has(DW_AT_bit_offset))
      bit_offset += 8 * member.number(DW_AT_byte_size) - member.number(DW_AT_bit_offset) - bits;
    if (!member.has(DW_AT_bit_size) || !own.empty())
      members.push_back(
          {member.required_type(), concat(owner, owner.empty() || own.empty() ? "" : ".", own), bit_offset, bits});
  }
  return members;
}

void add_fields(const Die& type, const std::string& name, uint64_t bit_offset, std::vector<schema::FieldT>& fields) {
  if (const std::string leaf = leaf_text(type); !leaf.empty()) return add_field(name, leaf, bit_offset, fields);
  if (type.tag() == DW_TAG_array_type) {
    std::string last = name;
    uint64_t count = 1;
    for (const Die& dimension : type.children()) {
      count *= length_of(dimension);
      last += concat('[', length_of(dimension) - 1, ']');
    }
    const Die element = type.required_type();
    if (count != 0) add_fields(element, last, bit_offset + 8 * (count - 1) * element.byte_size(), fields);
    return;
  }
  for (const DataMember& member : data_members(type, name, bit_offset)) {
    if (member.bit_field_width == 0) {
      add_fields(member.type, member.name, member.bit_offset, fields);
    } else {
      add_field(member.name, concat(leaf_text(member.type), ':', member.bit_field_width), member.bit_offset, fields);
    }
  }
}

// Of a number, an enum or one of CUDA's vectors; else 0.
accy_type plain_type(const Die& type) {
  if (type.tag() == DW_TAG_enumeration_type)
    return *find_type(concat(type.byte_size() < 4 ? 'u' : 'i', 8 * type.byte_size()));
  if (type.tag() != DW_TAG_structure_type || kHalfTypes.contains(type.name()))
    return find_type(leaf_text(type)).value_or(0);
  for (const std::string& element : type_names()) {
    for (const char* lanes : {"x2", "x3", "x4"}) {
      const std::optional<accy_type> vector = find_type(element + lanes);
      if (vector && cuda_type_name(*vector) == type.name()) return *vector;
    }
  }
  return 0;
}

LayoutMember pointer_member(const Die& pointer, LayoutMember member) {
  member.kind = LayoutMember::Kind::Pointer;
  member.bits = 64;
  member.points_to_const = pointer.has_const_type();
  std::optional<Die> target = pointer.type();
  for (; target && target->tag() == DW_TAG_array_type; target = target->type()) {
    for (const Die& dimension : target->children()) member.pointee_count *= length_of(dimension);
  }
  if (!target || target->tag() == DW_TAG_unspecified_type || target->name() == "void") return member;
  member.type = plain_type(*target);
  if (member.type == 0) member.struct_name = leaf_text(*target).empty() ? target->name() : "*";
  return member;
}

void add_members(const Die& type, const std::string& name, uint64_t bit_offset, std::vector<LayoutMember>& members);

void add_elements(const Die& element, std::span<const Die> dimensions, const std::string& name, uint64_t bit_offset,
                  std::vector<LayoutMember>& members) {
  if (dimensions.empty()) return add_members(element, name, bit_offset, members);
  uint64_t stride = 8 * element.byte_size();
  for (const Die& dimension : dimensions.subspan(1)) stride *= length_of(dimension);
  members.push_back({name, LayoutMember::Kind::Aggregate, bit_offset, stride * length_of(dimensions[0])});
  for (uint64_t i = 0; stride != 0 && i < length_of(dimensions[0]); ++i)
    add_elements(element, dimensions.subspan(1), concat(name, '[', i, ']'), bit_offset + i * stride, members);
}

void add_own_members(const Die& type, const std::string& name, uint64_t bit_offset,
                     std::vector<LayoutMember>& members) {
  for (const DataMember& member : data_members(type, name, bit_offset)) {
    if (member.bit_field_width != 0) {
      members.push_back({member.name, LayoutMember::Kind::BitField, member.bit_offset, member.bit_field_width});
    } else {
      (member.name == name ? add_own_members : add_members)(member.type, member.name, member.bit_offset, members);
    }
  }
}

// Unlike the fields that a bundle records, these have every element of an array.
void add_members(const Die& type, const std::string& name, uint64_t bit_offset, std::vector<LayoutMember>& members) {
  if (members.size() > 4 * limits::kStructFields) fail("a struct's fields pass the limit of ", limits::kStructFields);
  if (type.tag() == DW_TAG_array_type)
    return add_elements(type.required_type(), type.children(), name, bit_offset, members);
  const LayoutMember member{name, LayoutMember::Kind::Number, bit_offset, 8 * type.byte_size(), plain_type(type)};
  const std::string leaf = leaf_text(type);
  members.push_back(leaf.starts_with("pointer") ? pointer_member(type, member) : member);
  if (!leaf.empty()) return;
  members.back().kind = LayoutMember::Kind::Aggregate;
  members.back().struct_name = type.name();
  add_own_members(type, name, bit_offset, members);
}

// Calls `visit` on each outermost entry.
void for_each_entry(std::string image, const std::function<void(const Die&)>& visit) {
  [[maybe_unused]] static const unsigned kOnce = elf_version(EV_CURRENT);
  const std::unique_ptr<Elf, int (*)(Elf*)> elf(elf_memory(image.data(), image.size()), elf_end);
  const std::unique_ptr<Dwarf, int (*)(Dwarf*)> dwarf(dwarf_begin_elf(elf.get(), DWARF_C_READ, nullptr), dwarf_end);
  Dwarf_CU* unit = nullptr;
  Dwarf_Die root;
  while (dwarf && dwarf_get_units(dwarf.get(), unit, &unit, nullptr, nullptr, &root, nullptr) == 0) {
    std::ranges::for_each(Die(root).children(), visit);
  }
}

// Calls read(value, alignment) with the two members of `accy_probe`.
template <typename Read>
auto read_probe(std::string image, Read read) {
  std::optional<std::invoke_result_t<Read, Die, Die>> result;
  for_each_entry(std::move(image), [&](const Die& probe) {
    if (result || probe.tag() != DW_TAG_structure_type || probe.name() != "accy_probe") return;
    const std::vector<Die> members = probe.children();
    const auto value = std::ranges::find(members, "accy_value", &Die::name);
    const auto alignment = std::ranges::find(members, "accy_alignment", &Die::name);
    if (value != members.end() && alignment != members.end()) result = read(*value, *alignment);
  });
  if (!result) fail("the compiler's debug information does not describe the struct");
  return std::move(*result);
}

}  // namespace

Layout read_layout(std::string image) {
  return read_probe(std::move(image), [](const Die& value, const Die& alignment) {
    Layout layout;
    layout.size = alignment.byte_offset();
    layout.alignment = alignment.required_type().byte_size();
    add_fields(value.required_type(), "", 0, layout.fields);
    if (layout.size <= program::kMaxMemberBytes) {
      std::vector<LayoutMember> members;
      add_own_members(value.required_type(), "", 0, members);
      layout.members = std::make_shared<const std::vector<LayoutMember>>(std::move(members));
    }
    return layout;
  });
}

std::map<std::string, std::vector<std::vector<LayoutMember>>> read_parameters(std::string image,
                                                                              std::string_view prefix) {
  std::map<std::string, std::vector<std::vector<LayoutMember>>> functions;
  const std::function<void(const Die&)> visit = [&](const Die& entry) {
    if (entry.tag() == DW_TAG_namespace) std::ranges::for_each(entry.children(), visit);
    if (entry.tag() != DW_TAG_subprogram || !entry.name().starts_with(prefix)) return;
    auto& parameters = functions[entry.name()] = {};
    for (const Die& parameter : entry.children()) {
      if (parameter.tag() == DW_TAG_formal_parameter)
        add_members(parameter.required_type(), parameter.name(), 0, parameters.emplace_back());
    }
  };
  for_each_entry(std::move(image), visit);
  return functions;
}

std::vector<int64_t> read_constants(std::string image) {
  return read_probe(std::move(image), [](const Die& value, const Die&) {
    std::vector<int64_t> values;
    for (const Die& enumerator : value.required_type().children())
      values.push_back(static_cast<int64_t>(enumerator.number(DW_AT_const_value)));
    return values;
  });
}

}  // namespace accy::generator
