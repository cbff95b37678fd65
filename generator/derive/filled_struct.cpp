#include "derive/filled_struct.hpp"

#include "support/text.hpp"
#include "support/types.hpp"

namespace accy::generator {
namespace {

bool overlap(const LayoutMember& a, const LayoutMember& b) {
  return a.bit_offset < b.bit_offset + b.bits && b.bit_offset < a.bit_offset + a.bits;
}

// An argument keeps its kind of number and all its bits, as it does in a kernel's parameter. It may be widened.
bool keeps_value(accy_type argument, accy_type member) {
  const bool is_same_kind = (is_integer(argument) && is_integer(member)) || (is_real(argument) && is_real(member));
  return argument == member || (is_same_kind && accy_type_size(argument) <= accy_type_size(member));
}

class StructFiller {
 public:
  StructFiller(Scope& scope, const Type& type, const std::vector<LayoutMember>& members)
      : scope_(scope), type_(type), members_(members) {}

  void fill(const std::string& name, const Expression& expression) {
    const LayoutMember& member = find(name, expression.place);
    for (const LayoutMember* earlier : given_) {
      if (overlap(*earlier, member)) fail_at(expression.place, name, " and ", earlier->name, " are the same bytes");
    }
    given_.push_back(&member);
    const Value value = scope_.evaluate(expression);
    const auto refuse = [&](const auto&... why) {
      fail_at(expression.place, type_.struct_name, '.', name, " is ", why...);
    };
    // The loader leaves zeros in what it does not fill.
    const bool is_zero = value.kind <= Value::Kind::Bool && !value.argument && scope_.graph().known(value.id) == 0;
    if (is_zero) return;

    using enum LayoutMember::Kind;
    if (member.kind == BitField) refuse("a bit-field, which only 0 can fill");
    if (member.kind == Number && member.type == 0) refuse("a number of ", member.bits, " bits, which only 0 can fill");
    if (member.kind == Pointer && value.kind != Value::Kind::Buffer)
      refuse("a pointer, so it takes a buffer or null, not `", expression.text, '`');
    if (member.kind != Pointer && value.kind == Value::Kind::Buffer)
      refuse("no pointer, but `", expression.text, "` is a buffer");
    if (member.kind == Aggregate &&
        (value.kind != Value::Kind::Opaque || 8 * accy_type_size(value.type.id) != member.bits))
      refuse("a struct or an array of ", member.bits / 8,
             " bytes; give its members in a map, or its elements in a list");
    if (member.kind == Number && value.argument && !keeps_value(value.type.id, member.type)) {
      refuse(type_name(member.type), ", but ", expression.text, " is ", type_name(value.type.id), "; declare it as ",
             type_name(member.type), ", or cast it");
    }
    const bool is_as_given =
        member.kind != Number || (value.argument && accy_type_size(value.type.id) * 8 == member.bits);
    values_.push_back({member.name, static_cast<uint32_t>(member.bit_offset / 8),
                       is_as_given ? value : scope_.converted(expression, {member.type}), expression.text,
                       expression.place});
  }

  std::vector<MemberValue> finish(const SourceLocation& place) && {
    std::vector<std::string> missing;
    for (const LayoutMember& member : members_) {
      const auto overlaps = [&](const LayoutMember* given) { return overlap(*given, member); };
      if (member.kind != LayoutMember::Kind::Aggregate && std::ranges::none_of(given_, overlaps))
        missing.push_back(member.name);
    }
    constexpr size_t kMostNamed = 12;
    if (missing.size() > kMostNamed) {
      missing.resize(kMostNamed);
      missing.emplace_back("...");
    }
    if (!missing.empty()) {
      fail_at(place, "the fields of ", type_.struct_name, " leave out ", join(missing, ", "),
              "; give each a value, which may be 0 or null");
    }
    return std::move(values_);
  }

 private:
  const LayoutMember& find(const std::string& name, const SourceLocation& place) const {
    const auto count = std::ranges::count(members_, name, &LayoutMember::name);
    if (count == 0) fail_at(place, "in ", type_.struct_name, ", ", unknown("field", name, names_of(members_)));
    if (count > 1) fail_at(place, type_.struct_name, " and its base classes have ", count, " fields named ", name);
    return *std::ranges::find(members_, name, &LayoutMember::name);
  }

  Scope& scope_;
  const Type& type_;
  const std::vector<LayoutMember>& members_;
  std::vector<const LayoutMember*> given_;
  std::vector<MemberValue> values_;
};

}  // namespace

Value fill_struct(Scope& scope, const FilledStruct& filled, const Type& type, const Layout& layout) {
  if (layout.members == nullptr) {
    fail_at(filled.type.place, type.struct_name, " has ", layout.size, " bytes, which passes the limit of ",
            program::kMaxMemberBytes, " for the structs of a step");
  }
  StructFiller filler(scope, type, *layout.members);
  Problems problems;
  for (const auto& field : filled.fields) problems.attempt([&] { filler.fill(field.first, field.second); });
  problems.fail_if_any();
  return {.kind = Value::Kind::Opaque, .type = type, .members = std::move(filler).finish(filled.type.place)};
}

}  // namespace accy::generator
