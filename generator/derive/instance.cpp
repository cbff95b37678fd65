#include "derive/instance.hpp"

#include "support/text.hpp"

namespace accy::generator {

std::string Instance::description() const {
  std::vector<std::string> parts;
  for (size_t i = 0; i < settings.size(); ++i) {
    if (settings[i].applies) parts.push_back(concat(family->parameters[i].name, ' ', settings[i].value));
  }
  for (const auto& [name, value] : statics) parts.push_back(concat("static ", name, ' ', value->text));
  for (const auto& [name, range] : profile) {
    parts.push_back(concat("profile ", name, range.min ? concat(" from ", *range.min) : "",
                           range.max ? concat(" to ", *range.max) : "", range.axis.empty() ? "" : " as ", range.axis));
  }
  if (!architectures.empty()) parts.push_back("for " + join(names_of(architectures), " "));
  return parts.empty() ? family->name : concat(family->name, " (", join(parts, ", "), ')');
}

std::vector<Setting> settle_parameters(const Family& family, const std::map<std::string, Setting>& given,
                                       const SourceLocation& place) {
  Graph graph;
  Scope scope(graph, family.vocabulary, [](const std::string&) { return std::nullopt; });
  std::vector<Setting> settings;
  for (const Parameter& parameter : family.parameters) {
    const bool applies = scope.holds(parameter.when);
    const bool is_given = applies && given.contains(parameter.name);
    Setting setting = is_given ? given.at(parameter.name) : Setting{.applies = applies};
    if (const auto& pattern = parameter.default_value) {
      setting.default_value = parameter.accept({Node::Kind::Scalar, pattern->place, scope.expand(*pattern)});
    }
    if (!is_given) setting.value = setting.default_value;
    if (applies && setting.value.empty()) {
      fail_at(place, family.name, " needs a value for ", parameter.name, " (allowed: ", parameter.allowed(), ")");
    }
    if (!setting.value.empty()) scope.define(parameter.name, scope.literal(setting.value));
    settings.push_back(std::move(setting));
  }
  return settings;
}

}  // namespace accy::generator
