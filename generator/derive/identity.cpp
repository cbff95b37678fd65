#include "derive/identity.hpp"

#include "bundle/contents.hpp"
#include "document/fields.hpp"
#include "document/limits.hpp"
#include "support/hash.hpp"
#include "support/text.hpp"

namespace accy::generator {
namespace {

// Numbers such as -1 and 0.5, as part of an identifier.
std::string spell_in_name(const std::string& value) {
  return replace_all(replace_all(replace_all(value, "-", "m"), ".", "p"), "+", "");
}

std::string family_target(const Instance& instance, Scope& scope) {
  const Family& family = *instance.family;
  const auto rule =
      std::ranges::find_if(family.targets, [&](const TargetRule& each) { return scope.holds(each.when); });
  if (rule == family.targets.end())
    fail_at(family.targets[0].pattern.place, "no target applies to ", instance.description());
  std::set<std::string> mentioned = rule->when ? family.vocabulary.names_in(*rule->when) : std::set<std::string>{};
  for (const Expression& hole : rule->pattern.holes) mentioned.merge(family.vocabulary.names_in(hole));

  std::string target = scope.expand(rule->pattern, spell_in_name);
  for (size_t i = 0; i < family.parameters.size(); ++i) {
    const std::string& name = family.parameters[i].name;
    const Setting& setting = instance.settings[i];
    if (!mentioned.contains(name) && setting.value != setting.default_value) {
      target += concat('_', name, '_', spell_in_name(setting.value));
    }
  }
  return target;
}

// Numbers are as far apart as their ratio. Another word is farther than any number, the later in the list the more.
uint32_t distance_from_default(const Parameter& parameter, const Setting& setting) {
  if (setting.value == setting.default_value) return 0;
  constexpr double kPerDoubling = 16;
  constexpr uint32_t kPerWord = 1 << 12;
  const double value = parse_float(setting.value).value_or(0), usual = parse_float(setting.default_value).value_or(0);
  if (value > 0 && usual > 0) return 1 + std::lround(kPerDoubling * std::abs(std::log2(value) - std::log2(usual)));
  return kPerWord * (1 + (std::ranges::find(parameter.values, setting.value) - parameter.values.begin()));
}

// Hashes expressions by their form, so that spacing, brackets and `let` make no difference.
class ExpressionHasher {
 public:
  // A name in `substitutes` counts as that text.
  ExpressionHasher(const Vocabulary& vocabulary, std::map<std::string, std::string> substitutes)
      : vocabulary_(vocabulary), substitutes_(std::move(substitutes)) {}

  uint64_t operator()(const std::optional<Expression>& expression) { return expression ? of(expression->root) : 0; }

  uint64_t operator()(const std::vector<Expression>& shape) {
    Hash hash;
    for (const Expression& dimension : shape) hash.add(of(dimension.root));
    return hash.value();
  }

 private:
  uint64_t of(const AstNode& term) {
    if (term.kind == AstNode::Kind::Name && vocabulary_.lets.contains(term.text)) {
      // The placeholder ends a cycle in a branch that the instance never takes.
      const auto [known, is_new] = lets_.emplace(term.text, 0);
      if (is_new) known->second = of(vocabulary_.lets.at(term.text).root);
      return known->second;
    }
    if (++depth_ > 2 * limits::kExpressionDepth)
      fail("`let`s nest deeper than the limit of ", 2 * limits::kExpressionDepth);
    Hash hash;
    hash.add(substitutes_.contains(term.text) ? substitutes_.at(term.text) : term.text);
    for (const AstNode& operand : term.operands) hash.add(of(operand));
    --depth_;
    return hash.value();
  }

  const Vocabulary& vocabulary_;
  std::map<std::string, std::string> substitutes_;
  std::map<std::string, uint64_t> lets_;
  size_t depth_ = 0;
};

const Argument& declaration_of(const std::vector<const Argument*>& declarations, const schema::ArgumentT& argument) {
  return **std::ranges::find(declarations, argument.name, &Argument::name);
}

uint64_t interface_hash(const Family& family, const std::vector<const Argument*>& declarations,
                        const schema::EntryT& entry, bool with_statics) {
  std::map<std::string, std::string> values;
  for (const auto& parameter : entry.parameters) values[parameter->name] = parameter->value;
  for (const auto& argument : entry.arguments) {
    if (argument->is_static && !with_statics) values[argument->name] = std::to_string(argument->min);
  }
  ExpressionHasher form(family.vocabulary, values);
  Hash hash;
  for (const auto& argument : entry.arguments) {
    if (argument->is_static && !with_statics) continue;
    hash.add(argument->name).add(static_cast<uint64_t>(argument->access)).add(argument->type);
    hash.add(form(declaration_of(declarations, *argument).shape));
  }
  for (const auto& type : entry.structs) {
    for (const auto& field : type->fields) hash.add(field->name).add(field->type).add(field->bit_offset);
  }
  return hash.value();
}

uint64_t contract_hash(const schema::EntryT& entry, bool with_statics) {
  Hash hash;
  hash.add(with_statics ? entry.operation_interface_hash : entry.interface_hash);
  hash.add(entry.family).add(entry.version).add(operation_of(entry)).add(entry.inlined_versions);
  for (const auto& argument : entry.arguments) {
    if (argument->is_static && !with_statics) hash.add(argument->name).add(argument->min);
  }
  return hash.value();
}

}  // namespace

void name_entry(const Instance& instance, Scope& scope, schema::EntryT& entry) {
  const Family& family = *instance.family;
  entry.target = instance.target ? scope.expand(*instance.target, spell_in_name) : family_target(instance, scope);
  entry.entry_name = replace_all(entry.target, ".", "_");
  if (!is_identifier(entry.entry_name) || entry.target.size() > limits::kNameBytes) {
    fail_at(instance.target ? instance.target->place : instance.place, "the target '", entry.target, "' must be up to ",
            limits::kNameBytes, " letters, digits, '_' and '.', with no digit first");
  }
  for (size_t i = 0; i < family.parameters.size(); ++i) {
    const Parameter& parameter = family.parameters[i];
    const Setting& setting = instance.settings[i];
    if (!setting.applies) continue;
    schema::ParameterT& out = *entry.parameters.emplace_back(std::make_unique<schema::ParameterT>());
    out.name = parameter.name;
    out.value = setting.value;
    out.tunable = parameter.tunable;
    out.is_default = setting.value == setting.default_value;
    if (parameter.tunable) entry.default_distance += distance_from_default(parameter, setting);
  }
}

void fingerprint_entry(const Family& family, const std::vector<const Argument*>& declarations, schema::EntryT& entry) {
  ExpressionHasher form(family.vocabulary, {});
  Hash shapes, changes;
  for (const auto& argument : entry.arguments) {
    const Argument& declared = declaration_of(declarations, *argument);
    if (declared.access != schema::Access::Scalar) shapes.add(form(declared.shape));
    if (!declared.axis.empty())
      shapes.add(declared.name).add(declared.axis).add(form(declared.min)).add(form(declared.max));
    if (argument->is_narrowed || argument->axis != declared.axis || (argument->is_static && argument->is_extent)) {
      changes.add(argument->name).add(argument->axis).add(argument->min).add(argument->max);
    }
  }
  entry.family_fingerprint = shapes.value();
  if (changes.value() != Hash().value()) shapes.add(changes.value());
  entry.shape_fingerprint = shapes.value();
  entry.interface_hash = interface_hash(family, declarations, entry, false);
  entry.operation_interface_hash = interface_hash(family, declarations, entry, true);
  entry.contract_hash = contract_hash(entry, false);
  entry.operation_contract_hash = contract_hash(entry, true);
}

}  // namespace accy::generator
