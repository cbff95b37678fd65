// Reads expressions and patterns from a document.
#pragma once

#include "document/fields.hpp"
#include "expression/syntax.hpp"

namespace accy::generator {

inline Expression expression_of(const NodePtr& node) {
  return parse_expression(node->kind == Node::Kind::Null ? "null" : text_of(*node, "an expression"), node->place);
}

inline Pattern pattern_of(const NodePtr& node) {
  if (node->kind == Node::Kind::Map) fail_at(node->place, "put a pattern that starts with { in quotes");
  return parse_pattern(text_of(*node, "a pattern"), node->place);
}

template <typename Read>
auto list_of(const NodePtr& node, Read read) {
  std::vector<decltype(read(node))> list;
  for (const NodePtr& item : items_of(node)) list.push_back(read(item));
  return list;
}

inline std::optional<Expression> optional_expression(const NodePtr& node) {
  return node ? std::optional(expression_of(node)) : std::nullopt;
}

}  // namespace accy::generator
