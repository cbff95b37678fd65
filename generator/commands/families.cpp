// `accy families`: what the family files say. An explanation is Markdown, so that the reference is the same text.
#include <iostream>

#include "commands/build.hpp"
#include "model/catalog.hpp"
#include "report/text.hpp"
#include "support/text.hpp"

namespace accy::generator {
namespace {

std::string code(const std::string& text) {
  return text.empty() ? text : concat('`', replace_all(text, "\n", " "), '`');
}

std::string written(const Pattern& pattern) {
  std::string text = pattern.literals[0];
  for (size_t i = 0; i < pattern.holes.size(); ++i)
    text += concat('{', pattern.holes[i].text, '}', pattern.literals[i + 1]);
  return text;
}

std::string only_when(const Condition& when) { return when ? concat("Only when ", code(when->text), '.') : ""; }

std::string sentences(std::vector<std::string> parts) {
  std::erase(parts, "");
  for (std::string& part : parts) part += part.ends_with('.') ? "" : ".";
  return join(parts, " ");
}

void print_row(const std::vector<std::string>& cells) {
  for (const std::string& cell : cells)
    std::cout << "| " << replace_all(replace_all(cell, "|", "\\|"), "\n", " ") << ' ';
  std::cout << "|\n";
}

void print_heading(const std::vector<std::string>& cells) {
  std::cout << '\n';
  print_row(cells);
  print_row(std::vector<std::string>(cells.size(), "---"));
}

void print_parameters(const Family& family) {
  if (family.parameters.empty()) return;
  print_heading({"Parameter", "Values", "Default", "Tuned over", "Notes"});
  for (const Parameter& parameter : family.parameters) {
    print_row({code(parameter.name), parameter.allowed(),
               parameter.default_value ? code(written(*parameter.default_value)) : "", join(parameter.candidates, ", "),
               sentences({parameter.summary, only_when(parameter.when),
                          parameter.tunable || parameter.candidates.empty()
                              ? ""
                              : "It shapes the call, so the loader never chooses it"})});
  }
}

void print_arguments(const Family& family) {
  print_heading({"Argument", "Kind", "Type", "Notes"});
  for (const Argument& argument : family.arguments) {
    const std::string shape = concat('[', join(argument.shape, ", ", &Expression::text), ']');
    print_row({code(argument.access == schema::Access::Scalar ? argument.name : argument.name + shape),
               access_name(argument.access), code(argument.type.text),
               sentences({argument.summary, argument.axis.empty() ? "" : "Axis " + code(argument.axis),
                          argument.min ? "At least " + argument.min->text : "",
                          argument.max ? "At most " + argument.max->text : "",
                          argument.default_value ? "By default " + argument.default_value->text : "",
                          argument.optional ? "May be null" : "",
                          argument.may_alias.empty() ? "" : "May be " + code(join(argument.may_alias, ", ")),
                          only_when(argument.when)})});
  }
}

// The `let`s that the tables and requirements above mention.
void print_definitions(const Family& family) {
  std::set<std::string> names;
  for (const Requirement& requirement : family.requirements) names.merge(family.vocabulary.names_in(requirement.check));
  for (const Argument& argument : family.arguments) {
    names.merge(family.vocabulary.names_in(argument.type));
    for (const Expression& dimension : argument.shape) names.merge(family.vocabulary.names_in(dimension));
  }
  std::vector<std::string> definitions;
  for (const auto& [name, expression] : family.vocabulary.lets) {
    if (names.contains(name)) definitions.push_back(code(concat(name, " = ", expression.text)));
  }
  if (!definitions.empty()) std::cout << "\nHere " << join(definitions, "; ") << ".\n";
}

void explain(const Family& family) {
  std::cout << "## " << family.name << "\n\n"
            << sentences({family.summary, concat("Version ", family.version)}) << '\n';
  if (!family.description.empty())
    std::cout << '\n' << family.description << (family.description.ends_with('\n') ? "" : "\n");
  std::cout << '\n';
  for (const auto& [when, pattern] : family.targets) {
    std::cout << "- Target: " << code(written(pattern)) << (when ? " when " + code(when->text) : "") << '\n';
  }
  for (const auto& [check, message] : family.requirements) {
    std::cout << "- Requires " << code(check.text) << (message.empty() ? "" : ": " + message) << '\n';
  }
  print_parameters(family);
  print_arguments(family);
  print_definitions(family);
}

}  // namespace

void families(const FamiliesOptions& options) {
  Catalog catalog;
  for (const std::string& folder : options.folders) catalog.add_folder(folder, {});
  if (!options.name.empty()) return explain(catalog.find(options.name, {}));

  if (!options.markdown) {
    const auto row = [](const auto& it) { return std::vector{it.first, it.second.summary}; };
    std::cout << table_text(mapped(catalog.all(), row));
    return;
  }
  std::cout << "# Built-in families\n\n`accy families --markdown` writes this page from the family files.\n";
  for (const auto& [name, family] : catalog.all()) {
    std::cout << '\n';
    explain(family);
  }
}

}  // namespace accy::generator
