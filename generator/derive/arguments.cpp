#include "derive/arguments.hpp"

#include "document/fields.hpp"
#include "support/types.hpp"

namespace accy::generator {
namespace {

using Kind = Value::Kind;

Kind kind_of_scalar(accy_type type) {
  if (is_integer(type)) return Kind::Integer;
  if (is_real(type)) return Kind::Float;
  return type == ACCY_BOOL ? Kind::Bool : Kind::Opaque;
}

void bind_static(const Node& given, Value& value, Graph& graph, schema::ArgumentT& out) {
  int64_t bits = 0;
  if (value.kind == Kind::Integer) {
    bits = integer_of(given, out.name);
    if (bits < out.min || bits > out.max) {
      fail_at(given.place, out.name, " is ", bits, ", out of range (allowed: ", out.min, " to ", out.max, ")");
    }
  } else if (value.kind == Kind::Float) {
    const double exact = float_of(given, out.name), rounded = out.type == ACCY_F32 ? static_cast<float>(exact) : exact;
    const double min = program::as_float(out.min), max = program::as_float(out.max);
    if (!std::isfinite(rounded)) fail_at(given.place, out.name, " is ", given.text, ", which overflows f32");
    if (rounded < min || rounded > max) {
      fail_at(given.place, out.name, " is ", given.text, ", out of range (allowed: ", min, " to ", max, ")");
    }
    bits = program::float_bits(rounded);
  } else if (value.kind == Kind::Bool) {
    bits = boolean_of(given, out.name);
  } else {
    fail_at(given.place, out.name, " is a ", type_name(out.type), ", which cannot be static");
  }
  out.is_static = out.bounded = true;
  out.min = out.max = bits;
  value.id = graph.constant(bits);
  value.argument.reset();
}

void narrow(const Narrowing& narrowing, schema::ArgumentT& out) {
  if (!is_integer(out.type))
    fail_at(narrowing.place, out.name, " is ", type_name(out.type), "; a profile holds only integers");
  const int64_t min = narrowing.min.value_or(out.min), max = narrowing.max.value_or(out.max);
  if (min < out.min || max > out.max || min > max) {
    fail_at(narrowing.place, "the profile gives ", out.name, " the range ", min, " to ", max, " (allowed: a part of ",
            out.min, " to ", out.max, ")");
  }
  out.is_narrowed = min != out.min || max != out.max;
  out.bounded = true;
  out.min = min;
  out.max = max;
  if (!narrowing.axis.empty()) out.axis = narrowing.axis;
  if (out.axis.empty()) out.axis = out.name;
}

void set_default(const Expression& given, const Value& scalar, Scope& scope, schema::ArgumentT& out) {
  if (scalar.kind == Kind::Opaque) fail_at(given.place, "a ", type_name(out.type), " cannot have a default");
  const int64_t bits = scope.fixed(scope.converted(given, scalar.type), given);
  const bool within = is_at_most(out.type, out.min, bits) && is_at_most(out.type, bits, out.max);
  if (out.bounded && !within) fail_at(given.place, "the default of ", out.name, " is outside its min and max");
  out.has_default = true;
  out.default_value = bits;
}

Value derive_scalar(const Instance& instance, const Argument& argument, Value value, Scope& scope,
                    schema::ArgumentT& out) {
  value.kind = kind_of_scalar(out.type);
  out.axis = argument.axis;
  out.bounded = argument.min || argument.max || !argument.axis.empty();
  if (!argument.axis.empty() && value.kind != Kind::Integer)
    fail_at(argument.place, "only an integer can have an axis");
  if (value.kind == Kind::Integer || value.kind == Kind::Float) {
    std::tie(out.min, out.max) = family_bounds(argument, value.type, scope);
  } else if (out.bounded) {
    fail_at(argument.place, "a ", type_name(out.type), " cannot have min or max");
  }
  if (argument.default_value) set_default(*argument.default_value, value, scope, out);
  if (instance.profile.contains(out.name)) narrow(instance.profile.at(out.name), out);
  if (instance.statics.contains(out.name)) bind_static(*instance.statics.at(out.name), value, scope.graph(), out);
  return value;
}

Value derive_buffer(const Argument& argument, Value value, Scope& scope, schema::ArgumentT& out) {
  value.kind = Kind::Buffer;
  value.id = scope.graph().constant(value.argument.value_or(0));
  value.type.alignment = buffer_alignment(argument, value.type, scope);
  value.present = argument.optional ? Graph::argument(value.argument.value_or(0)) : scope.graph().constant(1);
  out.alignment = value.type.alignment;
  out.optional = argument.optional;
  return value;
}

uint16_t struct_index(const Instance& instance, const DeriveContext& context, const Type& type, schema::EntryT& entry) {
  for (size_t i = 0; i < entry.structs.size(); ++i) {
    if (entry.structs[i]->name == type.struct_name) return i;
  }
  const Family& family = *instance.family;
  schema::StructTypeT& added = *entry.structs.emplace_back(std::make_unique<schema::StructTypeT>());
  added.name = type.struct_name;
  added.cpp_name = type.cpp_name;
  added.header = fs::relative(family.folder() / family.types.at(added.name).header, instance.manifest_folder);
  added.size = lanes_of(type.id);
  added.alignment = type.alignment;
  for (const schema::FieldT& field : context.layout_of(family, family.types.at(added.name)).fields) {
    added.fields.push_back(std::make_unique<schema::FieldT>(field));
  }
  return entry.structs.size() - 1;
}

void link_aliases(const std::vector<const Argument*>& arguments, schema::EntryT& entry) {
  for (size_t i = 0; i < arguments.size(); ++i) {
    for (size_t j = 0; j < arguments.size(); ++j) {
      if (i != j && may_alias(*arguments[i], *arguments[j])) entry.arguments[i]->may_alias |= uint64_t{1} << j;
    }
  }
}

void mark_extents(const Family& family, const std::vector<const Argument*>& arguments, schema::EntryT& entry) {
  std::set<std::string> extents;
  for (const Argument* argument : arguments) {
    if (!argument->axis.empty()) extents.insert(argument->name);
  }
  if (extents.empty()) {
    for (const Argument* argument : arguments) {
      for (const Expression& dimension : argument->shape) extents.merge(family.vocabulary.names_in(dimension));
    }
  }
  for (auto& out : entry.arguments) {
    out->is_extent = out->access == schema::Access::Scalar && is_integer(out->type) && extents.contains(out->name);
  }
}

}  // namespace

std::pair<int64_t, int64_t> family_bounds(const Argument& argument, const Type& type, Scope& scope) {
  auto [min, max] = is_integer(type.id) ? integer_range(type.id)
                                        : std::pair(program::float_bits(-HUGE_VAL), program::float_bits(HUGE_VAL));
  if (!argument.axis.empty()) {
    min = 0;
    if (type.id == ACCY_U32) max = INT32_MAX;
  }
  if (argument.min) min = scope.fixed(scope.converted(*argument.min, type), *argument.min);
  if (argument.max) max = scope.fixed(scope.converted(*argument.max, type), *argument.max);
  if (!is_at_most(type.id, min, max)) fail_at(argument.place, "the min of ", argument.name, " is above its max");
  return {min, max};
}

uint32_t buffer_alignment(const Argument& argument, const Type& type, Scope& scope) {
  if (!argument.align) return type.alignment;
  constexpr int64_t kLargest = 256;  // what accy_allocate gives
  const int64_t bytes = scope.fixed(scope.expect(Kind::Integer, *argument.align), *argument.align);
  if (bytes < 1 || bytes > kLargest || !std::has_single_bit(static_cast<uint64_t>(bytes))) {
    fail_at(argument.align->place, "align is ", bytes, " (allowed: a power of two up to ", kLargest, ")");
  }
  return std::max<uint32_t>(type.alignment, bytes);
}

bool may_alias(const Argument& first, const Argument& second) {
  return std::ranges::count(first.may_alias, second.name) + std::ranges::count(second.may_alias, first.name) != 0;
}

void define_arguments(const std::vector<const Argument*>& declarations, FamilyScope& current) {
  // Twice, because shapes read the other arguments.
  for (const auto& [name, value] : current.arguments) current.scope.define(name, value);
  for (size_t i = 0; i < declarations.size(); ++i) {
    Value& value = current.arguments[i].second;
    if (value.kind != Kind::Buffer) continue;
    value.length = element_count(current.scope, declarations[i]->shape);
    value.is_writable = declarations[i]->access != schema::Access::In;
  }
  for (const auto& [name, value] : current.arguments) current.scope.define(name, value);
}

void derive_arguments(const Instance& instance, const DeriveContext& context, FamilyScope& current,
                      schema::EntryT& entry) {
  const Family& family = *instance.family;
  const std::vector<const Argument*> present = present_arguments(current);
  for (const Argument& argument : family.arguments) {
    const bool is_changed = instance.statics.contains(argument.name) || instance.profile.contains(argument.name);
    if (is_changed && argument.when && std::ranges::count(present, argument.name, &Argument::name) == 0) {
      fail_at(instance.place, argument.name, " is an argument only when ", argument.when->text);
    }
  }

  for (const Argument* argument : present) {
    const auto index = static_cast<uint16_t>(entry.arguments.size());
    const Value given{.id = Graph::argument(index), .type = current.scope.type(argument->type), .argument = index};
    schema::ArgumentT& out = *entry.arguments.emplace_back(std::make_unique<schema::ArgumentT>());
    out.name = argument->name;
    out.access = argument->access;
    out.type = given.type.id;
    if (is_struct(out.type)) out.struct_index = struct_index(instance, context, given.type, entry);
    current.arguments.emplace_back(out.name, out.access == schema::Access::Scalar
                                                 ? derive_scalar(instance, *argument, given, current.scope, out)
                                                 : derive_buffer(*argument, given, current.scope, out));
  }
  // Only now, so that types and bounds read parameters alone.
  define_arguments(present, current);
  for (size_t i = 0; i < present.size(); ++i) {
    for (const Expression& dimension : present[i]->shape) {
      const Graph::Id id = current.scope.integer(dimension);
      if (current.scope.graph().known(id).value_or(0) < 0)
        fail_at(dimension.place, '`', dimension.text, "` is negative");
      entry.arguments[i]->shape.push_back(id);
    }
  }
  link_aliases(present, entry);
  mark_extents(family, present, entry);
}

}  // namespace accy::generator
