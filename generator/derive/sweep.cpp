#include "derive/sweep.hpp"

#include "document/limits.hpp"
#include "model/expressions.hpp"
#include "model/schemas.hpp"
#include "support/text.hpp"

namespace accy::generator {
namespace {

std::vector<NodePtr> values_of(const NodePtr& node, std::string_view what) {
  std::vector<NodePtr> values = items_of(node);
  if (values.empty()) fail_at(node->place, what, " has no value");
  return values;
}

const Family& family_of(const NodePtr& item, Catalog& catalog) {
  const NodePtr name = find_member(*item, "family");
  if (name) return catalog.find(text_of(*name, "family"), name->place);
  for (const auto& [key, value] : members_of(item, "an instance")) {
    const std::string hint = suggestion(key->text, {"family"});
    if (!hint.empty()) fail_at(key->place, "unknown key '", key->text, "'", hint);
  }
  fail_at(item->place, "an instance needs the key 'family'");
}

}  // namespace

Sweep::Sweep(const NodePtr& item, const fs::path& manifest_folder, Catalog& catalog, Problems& problems)
    : common_{&family_of(item, catalog), item->place, manifest_folder} {
  const Family& family = *common_.family;
  std::vector<std::string> keys = names_of(family.parameters);
  keys.insert(keys.end(), schemas::kInstance.keys.begin(), schemas::kInstance.keys.end());
  const Fields fields(item, {concat("an instance of ", family.name), keys}, problems);

  for (const Parameter& parameter : family.parameters) {
    if (const NodePtr values = fields.find(parameter.name))
      problems.attempt([&] { read_parameter(parameter, values, problems); });
  }
  if (const NodePtr target = fields.find("target"))
    problems.attempt([&] { common_.target = std::make_shared<const Pattern>(pattern_of(target)); });
  common_.architectures = read_architectures(fields.find("architectures"), problems);
  const std::vector<NodePtr> exclusions = items_of(fields.find("exclude"));
  if (exclusions.size() > limits::kExclusions)
    fail_at(exclusions.back()->place, "`exclude` passes the limit of ", limits::kExclusions, " items");
  for (const NodePtr& node : exclusions) problems.attempt([&] { read_exclusion(node); });
  for (const auto& member : members_of(fields.find("static"), "static")) {
    problems.attempt(
        [&] { statics_.emplace(family.scalar(*member.first).name, values_of(member.second, member.first->text)); });
  }
  for (const auto& member : members_of(fields.find("profile"), "profile")) {
    problems.attempt([&] { read_narrowing(*member.first, member.second, problems); });
  }
}

void Sweep::read_parameter(const Parameter& parameter, const NodePtr& values, Problems& problems) {
  std::vector<Setting>& settings = parameters_[parameter.name];

  const auto add = [&](const std::string& value, bool is_candidate, const SourceLocation& place) {
    settings.push_back({.value = value, .is_candidate = is_candidate, .place = place});
  };
  for (const NodePtr& value : values_of(values, parameter.name)) {
    if (settings.size() > limits::kInstances) return;
    problems.attempt([&] {
      if (value->text != "tune") return add(parameter.accept(*value), false, value->place);
      if (parameter.candidates.empty()) {
        fail_at(value->place, parameter.name, " of ", common_.family->name,
                " is not tunable (allowed: ", parameter.allowed(), ")");
      }
      for (const std::string& candidate : parameter.candidates) add(candidate, true, value->place);
    });
  }
}

void Sweep::read_narrowing(const Node& key, const NodePtr& node, Problems& problems) {
  const std::string& name = common_.family->scalar(key).name;
  if (statics_.contains(name)) fail_at(key.place, name, " is static, so it has no profile to narrow");
  const Fields fields(node, schemas::kProfile, problems);
  Narrowing narrowing{.place = node->place};
  if (const NodePtr min = fields.find("min")) narrowing.min = integer_of(*min, "min");
  if (const NodePtr max = fields.find("max")) narrowing.max = integer_of(*max, "max");
  if (const NodePtr axis = fields.find("axis")) narrowing.axis = identifier_of(*axis, "axis");
  common_.profile[name] = narrowing;
}

void Sweep::read_exclusion(const NodePtr& node) {
  Exclusion exclusion;
  for (const auto& [key, values] : members_of(node, "an exclusion")) {
    const Parameter& parameter = common_.family->parameter(*key);
    std::set<std::string>& excluded = exclusion.emplace_back(&parameter, std::set<std::string>{}).second;
    for (const NodePtr& value : values_of(values, parameter.name)) excluded.insert(parameter.accept(*value));
  }
  if (exclusion.empty()) fail_at(node->place, "an exclusion needs at least one parameter");
  exclusions_.push_back(std::move(exclusion));
}

size_t Sweep::size() const {
  size_t product = 1;
  const auto multiply = [&](const auto& lists) {
    for (const auto& [name, values] : lists) product = std::min(product * values.size(), limits::kInstances + 1);
  };
  multiply(parameters_);
  multiply(statics_);
  return product;
}

Instance Sweep::instance_at(size_t index) const {
  const auto pick = [&](const auto& lists, auto& picked) {
    for (const auto& [name, values] : lists) {
      picked[name] = values[index % values.size()];
      index /= values.size();
    }
  };
  Instance instance = common_;
  std::map<std::string, Setting> given;
  pick(parameters_, given);
  pick(statics_, instance.statics);
  instance.settings = settle_parameters(*instance.family, given, instance.place);
  return instance;
}

bool Sweep::excludes(const Instance& instance) const {
  const auto matches = [&](const Exclusion::value_type& term) {
    const Setting& setting = instance.settings[term.first - instance.family->parameters.data()];
    return setting.applies && term.second.contains(setting.value);
  };
  return std::ranges::any_of(exclusions_,
                             [&](const Exclusion& exclusion) { return std::ranges::all_of(exclusion, matches); });
}

std::vector<Instance> Sweep::expand() const {
  const size_t count = size();
  if (count == 0) return {};
  const Family& family = *common_.family;
  std::vector<Instance> instances;
  std::vector<bool> ever_applies(family.parameters.size());
  for (size_t index = 0; index < count; ++index) {
    Instance instance = instance_at(index);
    for (size_t i = 0; i < ever_applies.size(); ++i) ever_applies[i] = ever_applies[i] || instance.settings[i].applies;
    if (!excludes(instance)) instances.push_back(std::move(instance));
  }
  for (size_t i = 0; i < ever_applies.size(); ++i) {
    const Parameter& parameter = family.parameters[i];
    if (!ever_applies[i] && parameter.when && parameters_.contains(parameter.name)) {
      fail_at(parameters_.at(parameter.name)[0].place.value_or(place()), parameter.name, " applies only when ",
              parameter.when->text);
    }
  }
  if (instances.empty()) fail_at(place(), "`exclude` leaves nothing of this sweep");
  return instances;
}

}  // namespace accy::generator
