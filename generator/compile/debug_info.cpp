#include "compile/debug_info.hpp"

#include <cxxabi.h>
#include <dwarf.h>
#include <elfutils/libdw.h>

#include <memory>

#include "document/limits.hpp"
#include "support/text.hpp"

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
  std::string name = enumerator.name();
  if (!name.starts_with("_Z")) return name;
  const std::unique_ptr<char, void (*)(void*)> plain(abi::__cxa_demangle(name.c_str(), nullptr, nullptr, nullptr),
                                                     std::free);
  return plain ? split(plain.get(), ':').back() : name;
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

void add_member(const Die& member, const std::string& owner, uint64_t bit_offset, std::vector<schema::FieldT>& fields) {
  // The members of a base class, which CUDA's compilers list as a member __b_NAME, count as the struct's own.
  const std::string own = member.name().starts_with("__b_") ? "" : member.name();
  const std::string name = concat(owner, owner.empty() || own.empty() ? "" : ".", own);
  bit_offset += 8 * member.byte_offset() + member.number(DW_AT_data_bit_offset);
  if (!member.has(DW_AT_bit_size)) return add_fields(member.required_type(), name, bit_offset, fields);
  if (own.empty()) return;
  const uint64_t bits = member.number(DW_AT_bit_size);
  // Before DWARF 4, a bit-field is counted from the high end of its storage.
  if (member.has(DW_AT_bit_offset))
    bit_offset += 8 * member.number(DW_AT_byte_size) - member.number(DW_AT_bit_offset) - bits;
  add_field(name, concat(leaf_text(member.required_type()), ':', bits), bit_offset, fields);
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
  for (const Die& member : type.children()) {
    const bool is_static = member.has(DW_AT_declaration) || member.has(DW_AT_external);
    if ((member.tag() == DW_TAG_member && !is_static) || member.tag() == DW_TAG_inheritance)
      add_member(member, name, bit_offset, fields);
  }
}

// Calls read(value, alignment) with the two members of `accy_probe`.
template <typename Read>
auto read_probe(std::string image, Read read) {
  [[maybe_unused]] static const unsigned kOnce = elf_version(EV_CURRENT);
  const std::unique_ptr<Elf, int (*)(Elf*)> elf(elf_memory(image.data(), image.size()), elf_end);
  const std::unique_ptr<Dwarf, int (*)(Dwarf*)> dwarf(dwarf_begin_elf(elf.get(), DWARF_C_READ, nullptr), dwarf_end);
  Dwarf_CU* unit = nullptr;
  Dwarf_Die root;
  while (dwarf && dwarf_get_units(dwarf.get(), unit, &unit, nullptr, nullptr, &root, nullptr) == 0) {
    for (const Die& probe : Die(root).children()) {
      if (probe.tag() != DW_TAG_structure_type || probe.name() != "accy_probe") continue;
      const std::vector<Die> members = probe.children();
      const auto value = std::ranges::find(members, "accy_value", &Die::name);
      const auto alignment = std::ranges::find(members, "accy_alignment", &Die::name);
      if (value != members.end() && alignment != members.end()) return read(*value, *alignment);
    }
  }
  fail("the compiler's debug information does not describe the struct");
}

}  // namespace

Layout read_layout(std::string image) {
  return read_probe(std::move(image), [](const Die& value, const Die& alignment) {
    Layout layout;
    layout.size = alignment.byte_offset();
    layout.alignment = alignment.required_type().byte_size();
    add_fields(value.required_type(), "", 0, layout.fields);
    return layout;
  });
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
