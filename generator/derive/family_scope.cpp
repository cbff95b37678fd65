#include "derive/family_scope.hpp"

#include "support/hash.hpp"
#include "support/types.hpp"

namespace accy::generator {

using schema::Op;

Type struct_type(const std::string& name, const std::string& cpp_name, const Layout& layout) {
  Hash hash;
  for (const schema::FieldT& field : layout.fields) hash.add(field.name).add(field.type).add(field.bit_offset);
  return {ACCY_STRUCT(layout.size), layout.alignment, name, cpp_name, hash.value()};
}

FamilyScope open_family(const Family& family, const std::vector<Setting>& settings, Graph& graph,
                        const DeriveContext& context) {
  const auto find_struct = [&family, &context](const std::string& name) -> std::optional<Type> {
    const auto found = family.types.find(name);
    if (found == family.types.end()) return std::nullopt;
    return struct_type(name, found->second.cpp_name, context.layout_of(family, found->second));
  };
  FamilyScope current{&family, Scope(graph, family.vocabulary, find_struct)};
  for (size_t i = 0; i < settings.size(); ++i) {
    const std::string& value = settings[i].value;
    if (!value.empty()) current.scope.define(family.parameters[i].name, current.scope.literal(value));
  }
  return current;
}

void define_constants(FamilyScope& current, const DeriveContext& context) {
  const auto& declared = current.family->vocabulary.constants;
  if (declared.empty()) return;
  for (const auto& [name, constant] : declared)
    current.constants.push_back({&constant, cpp_text(current, constant.cpp)});
  const std::vector<int64_t> values = context.values_of(*current.family, current.constants);
  size_t index = 0;
  for (const auto& [name, constant] : declared) {
    current.constants[index].value = values.at(index);
    current.scope.define(name, current.scope.literal(std::to_string(values[index++])));
  }
}

std::string cpp_text(FamilyScope& current, const Pattern& pattern, bool is_native) {
  return current.scope.expand(pattern, [&](const std::string& word) {
    if (current.family->types.contains(word)) return current.family->types.at(word).cpp_name;
    if (is_native && (word == "f16" || word == "bf16")) return "accy::" + word;
    const std::optional<accy_type> type = find_type(word);
    return type ? cuda_type_name(*type) : word;
  });
}

std::vector<const Argument*> present_arguments(FamilyScope& current) {
  std::vector<const Argument*> present;
  for (const Argument& argument : current.family->arguments) {
    if (!current.scope.holds(argument.when)) continue;
    if (std::ranges::count(present, argument.name, &Argument::name) != 0) {
      fail_at(argument.place, "two arguments named ", argument.name, " apply at once");
    }
    present.push_back(&argument);
  }
  return present;
}

Graph::Id element_count(Scope& scope, const std::vector<Expression>& shape) {
  Graph::Id count = scope.graph().constant(1);
  for (const Expression& dimension : shape) count = scope.graph().apply(Op::Multiply, count, scope.integer(dimension));
  return count;
}

void add_requirement(Graph& graph, Graph::Id when, Graph::Id condition, UnmetRequirement unmet, schema::EntryT& entry) {
  if (graph.known(condition) == 0) throw UnmetRequirement(std::move(unmet));
  const Graph::Id slot = graph.apply(Op::Or, graph.apply(Op::Not, when), condition);
  const auto is_same = [&](const auto& earlier) { return earlier->slot == slot; };
  if (graph.known(slot) || std::ranges::any_of(entry.requirements, is_same)) return;
  schema::RequirementT& requirement = *entry.requirements.emplace_back(std::make_unique<schema::RequirementT>());
  requirement.slot = slot;
  requirement.text = unmet.message;
  requirement.arguments = graph.arguments_of(condition);
}

void add_requirements(FamilyScope& current, Graph::Id when, schema::EntryT& entry) {
  for (const auto& [check, message] : current.family->requirements) {
    const Graph::Id condition = current.scope.condition(check);
    if (current.scope.graph().known(condition) == 1) continue;
    std::string text = message.empty() ? check.text : concat(check.text, " (", message, ')');
    if (current.family->name != entry.family) text += concat(" in ", current.family->name);
    add_requirement(current.scope.graph(), when, condition, {text, current.family->vocabulary.names_in(check)}, entry);
  }
}

}  // namespace accy::generator
