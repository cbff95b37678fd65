#include "model/steps.hpp"

#include "model/expressions.hpp"
#include "model/schemas.hpp"
#include "support/text.hpp"

namespace accy::generator {
namespace {

using Action = decltype(Step::action);

Step read_step(const NodePtr& node, Problems& problems);

std::vector<Expression> read_dimensions(const NodePtr& node, std::string_view key) {
  std::vector<Expression> dimensions = list_of(node, expression_of);
  if (node && (dimensions.empty() || dimensions.size() > 3)) {
    fail_at(node->place, key, " has ", dimensions.size(), " dimensions (allowed: 1 to 3)");
  }
  return dimensions;
}

Overlap read_overlap(const NodePtr& node) {
  if (!node) return Overlap::None;
  const std::string& text = text_of(*node, "overlap");
  if (text == "any") return Overlap::Any;
  const std::optional<bool> flag = parse_boolean(text);
  if (!flag) fail_at(node->place, "overlap must be true, false or any, not '", text, "'");
  return *flag ? Overlap::OwnCall : Overlap::None;
}

Action read_kernel(const Fields& fields, Problems& problems) {
  return Step::Kernel{pattern_of(fields.get("kernel")),
                      read_call_arguments(fields, problems),
                      read_dimensions(fields.get("grid"), "grid"),
                      read_dimensions(fields.get("block"), "block"),
                      read_dimensions(fields.find("cluster"), "cluster"),
                      optional_expression(fields.find("shared_bytes")),
                      fields.flag("cooperative"),
                      read_overlap(fields.find("overlap"))};
}

Action read_fill(const Fields& fields, Problems&) {
  return Step::Fill{expression_of(fields.get("fill")), optional_expression(fields.find("value")),
                    optional_expression(fields.find("count"))};
}

Action read_copy(const Fields& fields, Problems&) {
  return Step::Copy{expression_of(fields.get("copy")), pattern_of(fields.get("to"))};
}

Step::Group read_body(const Fields& fields, Problems& problems) {
  Step::Group group{{}, read_steps(fields.get("steps"), problems)};
  for (const auto& [name, value] : members_of(fields.find("let"), "let"))
    group.lets[identifier_of(*name, "a name")] = expression_of(value);
  return group;
}

Action read_group(const Fields& fields, Problems& problems) { return read_body(fields, problems); }

Action read_cases(const Fields& fields, Problems& problems) {
  const std::vector<NodePtr> nodes = items_of(fields.get("cases"));
  Step::Cases cases;
  for (const NodePtr& node : nodes) {
    if (const NodePtr steps = find_member(*node, "otherwise")) {
      const Fields only_key(node, schemas::kOtherwise, problems);
      if (&node != &nodes.back()) fail_at(node->place, "`otherwise` must be the last case");
      cases.steps.push_back({node->place, {}, Step::Group{{}, read_steps(steps, problems)}});
    } else if (find_member(*node, "when") || find_member(*node, "architectures")) {
      problems.attempt([&] { cases.steps.push_back(read_step(node, problems)); });
    } else {
      fail_at(node->place, "a case needs `when` or `architectures`, or is `otherwise`", schemas::kCasesStep.hint());
    }
  }
  return cases;
}

Action read_repeat(const Fields& fields, Problems& problems) {
  const NodePtr loop = fields.get("for");
  const auto variables = members_of(loop, "for");
  if (variables.size() != 1) fail_at(loop->place, "for takes one name and its values, as in {pass: [0, 1]}");
  return Step::Repeat{identifier_of(*variables[0].first, "a name"), list_of(variables[0].second, expression_of),
                      read_body(fields, problems)};
}

Action read_inline(const Fields& fields, Problems& problems) {
  Step::Inline step{fields.text("family"), {}, read_call_arguments(fields, problems)};
  for (const auto& [key, value] : members_of(fields.find("parameters"), "parameters")) {
    step.parameters.emplace_back(key, pattern_of(value));
  }
  return step;
}

struct StepReader {
  const MapSchema& form;
  Action (*read)(const Fields&, Problems&);
  bool takes_name = true;
};

const std::vector<StepReader> kStepReaders{
    {schemas::kKernelStep, read_kernel},      {schemas::kFillStep, read_fill},
    {schemas::kCopyStep, read_copy},          {schemas::kRepeatStep, read_repeat, false},
    {schemas::kCasesStep, read_cases, false}, {schemas::kInlineStep, read_inline},
    {schemas::kGroupStep, read_group, false}};

Step read_step(const NodePtr& node, Problems& problems) {
  std::vector<std::string> kinds;
  for (const auto& [form, read, takes_name] : kStepReaders) {
    const NodePtr subject = find_member(*node, kinds.emplace_back(form.keys[0]));
    if (!subject) continue;
    if (takes_name && subject->kind != Node::Kind::Scalar) {
      fail_at(subject->place, kinds.back(), " takes one name", form.hint());
    }
    const Fields fields(node, form, problems);
    return {node->place, optional_expression(fields.find("when")), read(fields, problems),
            read_architectures(fields.find("architectures"), problems)};
  }
  const auto members = members_of(node, "a step");
  fail_at(node->place, unknown("kind of step", members.empty() ? "" : members[0].first->text, kinds));
}

// A map stands for the members of a struct, and a list for the elements of an array.
void read_fields(const NodePtr& node, const std::string& name, FilledStruct& filled) {
  if (node->kind == Node::Kind::Map) {
    for (const auto& [key, value] : node->members)
      read_fields(value, concat(name, name.empty() ? "" : ".", key->text), filled);
  } else if (node->kind == Node::Kind::List) {
    for (size_t i = 0; i < node->items.size(); ++i) read_fields(node->items[i], concat(name, '[', i, ']'), filled);
  } else {
    filled.fields.emplace_back(name, expression_of(node));
  }
}

CallArgument read_call_argument(const NodePtr& node, Problems& problems) {
  if (node->kind != Node::Kind::Map) return expression_of(node);
  const Fields fields(node, schemas::kFilledStruct, problems);
  FilledStruct filled{pattern_of(fields.get("struct"))};
  for (const auto& [key, value] : members_of(fields.get("fields"), "fields")) read_fields(value, key->text, filled);
  return filled;
}

// Inside [ ], YAML cuts `dim3(a, b, c)` at its commas.
std::vector<NodePtr> with_calls_rejoined(const std::vector<NodePtr>& items) {
  const auto is_open = [](const Node& node) {
    return !node.is_quoted && std::ranges::count(node.text, '(') > std::ranges::count(node.text, ')');
  };
  std::vector<NodePtr> joined;
  for (const NodePtr& item : items) {
    if (joined.empty() || !is_open(*joined.back()) || item->kind != Node::Kind::Scalar || item->is_quoted) {
      joined.push_back(item);
      continue;
    }
    Node whole = *joined.back();
    whole.text += ", " + item->text;
    joined.back() = std::make_shared<const Node>(std::move(whole));
  }
  return joined;
}

}  // namespace

std::vector<Step> read_steps(const NodePtr& list, Problems& problems) {
  std::vector<Step> steps;
  for (const NodePtr& node : items_of(list)) problems.attempt([&] { steps.push_back(read_step(node, problems)); });
  return steps;
}

std::vector<Scratch> read_scratch(const NodePtr& list, Problems& problems) {
  return list_of(list, [&](const NodePtr& node) {
    const Fields fields(node, schemas::kScratch, problems);
    return Scratch{identifier_of(*fields.get("name"), "a name"), expression_of(fields.get("type")),
                   list_of(fields.get("shape"), expression_of), optional_expression(fields.find("when"))};
  });
}

CallArguments read_call_arguments(const Fields& fields, Problems& problems) {
  const NodePtr args = fields.find("args");
  if (!args) return std::nullopt;
  return mapped(with_calls_rejoined(items_of(args)), [&](const auto& it) { return read_call_argument(it, problems); });
}

}  // namespace accy::generator
