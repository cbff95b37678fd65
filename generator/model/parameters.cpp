#include "model/parameters.hpp"

#include "model/expressions.hpp"
#include "model/schemas.hpp"

namespace accy::generator {
namespace {

using Kind = Parameter::Kind;

Kind kind_of(const std::vector<NodePtr>& examples) {
  const auto all_parse = [&](auto parse) {
    return std::ranges::all_of(examples, [&](const NodePtr& node) { return parse(node->text).has_value(); });
  };
  return all_parse(parse_integer)   ? Kind::Integer
         : all_parse(parse_float)   ? Kind::Float
         : all_parse(parse_boolean) ? Kind::Boolean
                                    : Kind::Word;
}

// A lone value is short for the default, and a list for the values.
NodePtr long_form(const NodePtr& node) {
  if (node->kind != Node::Kind::Scalar && node->kind != Node::Kind::List) return node;
  const Node key{Node::Kind::Scalar, node->place, node->kind == Node::Kind::List ? "values" : "default"};
  return std::make_shared<const Node>(
      Node{.kind = Node::Kind::Map, .place = node->place, .members = {{std::make_shared<const Node>(key), node}}});
}

}  // namespace

Parameter read_parameter(const std::string& name, const NodePtr& node, Vocabulary& vocabulary, Problems& problems) {
  const Fields fields(long_form(node), schemas::kParameter, problems);
  Parameter parameter{name, fields.text("summary")};
  parameter.when = optional_expression(fields.find("when"));
  if (const NodePtr min = fields.find("min")) parameter.min = integer_of(*min, "min");
  if (const NodePtr max = fields.find("max")) parameter.max = integer_of(*max, "max");

  const NodePtr values = fields.find("values"), tune = fields.find("tune");
  const std::optional<bool> tune_all = tune ? parse_boolean(tune->text) : false;
  if (tune_all == true && !values) fail_at(tune->place, "`tune: true` needs `values`; or list the candidates");
  const NodePtr candidates = !tune_all ? tune : *tune_all ? values : nullptr;

  std::vector<NodePtr> examples = items_of(values ? values : candidates);
  const NodePtr default_value = fields.find("default") || examples.empty() ? fields.find("default") : examples[0];
  if (default_value) parameter.default_value = pattern_of(default_value);
  const bool default_is_literal = parameter.default_value && parameter.default_value->holes.empty();
  if (default_is_literal && !values) examples.push_back(default_value);
  parameter.kind = kind_of(examples);
  if ((parameter.min || parameter.max) && parameter.kind != Kind::Integer) {
    fail_at(node->place, "min and max are for integers; put limits on ", name, " under `require`");
  }

  const auto accept = [&](const NodePtr& value) { return parameter.accept(*value); };
  parameter.values = list_of(values, accept);
  parameter.candidates = list_of(candidates, accept);
  if (default_is_literal) accept(default_value);
  if (parameter.kind == Kind::Word) {
    for (const NodePtr& word : examples) vocabulary.words.insert(identifier_of(*word, "a parameter's value"));
  }
  return parameter;
}

}  // namespace accy::generator
