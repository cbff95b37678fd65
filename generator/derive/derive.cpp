#include "derive/derive.hpp"

#include "derive/arguments.hpp"
#include "derive/identity.hpp"
#include "derive/inlining.hpp"
#include "derive/plan.hpp"
#include "support/text.hpp"

namespace accy::generator {
namespace {

bool reads_candidate(const Instance& instance, const std::set<std::string>& names) {
  for (size_t i = 0; i < instance.settings.size(); ++i) {
    if (instance.settings[i].is_candidate && names.contains(instance.family->parameters[i].name)) return true;
  }
  return false;
}

// Points at the last value given in the manifest that the condition reads.
[[noreturn]] void report(const Instance& instance, const UnmetRequirement& unmet) {
  SourceLocation place = instance.place;
  std::vector<std::string> values;
  for (size_t i = 0; i < instance.settings.size(); ++i) {
    const std::string& name = instance.family->parameters[i].name;
    if (!unmet.names.contains(name)) continue;
    values.push_back(concat(name, " is ", instance.settings[i].value));
    place = instance.settings[i].place.value_or(place);
  }
  for (const auto& [name, value] : instance.statics) {
    if (!unmet.names.contains(name)) continue;
    values.push_back(concat(name, " is ", value->text));
    place = value->place;
  }
  fail_at(place, join(values, " and "), values.empty() ? "" : ", but ", instance.family->name, " requires ",
          unmet.message);
}

DerivedEntry derive_entry(const Instance& instance, const DeriveContext& context) {
  const Family& family = *instance.family;
  Graph graph;
  FamilyScope current = open_family(family, instance.settings, graph, context);
  for (const Expression& condition : family.tune_requirements) {
    UnmetRequirement unmet{condition.text, family.vocabulary.names_in(condition)};
    if (reads_candidate(instance, unmet.names) && !current.scope.holds(condition))
      throw UnmetRequirement(std::move(unmet));
  }

  DerivedEntry derived;
  schema::EntryT& entry = derived.entry.metadata;
  entry.family = family.name;
  entry.version = family.version;
  entry.inlined_versions = inlined_versions(family, context.catalog);
  entry.architectures = names_of(instance.architectures);
  entry.summary = family.summary;
  entry.profile_name = split(family.name, '.').back();
  entry.only_on_request = family.only_on_request && current.scope.holds(family.only_on_request);
  derive_arguments(instance, context, current, entry);
  define_constants(current, context);
  add_requirements(current, graph.constant(1), entry);
  name_entry(instance, current.scope, entry);
  fingerprint_entry(family, present_arguments(current), entry);
  derived.code.target = entry.target;
  derive_kernel_plan(current, context, derived);
  if (family.native) derived.code.native = derive_native_plan(current, *family.native, context, entry);
  try {
    graph.finish(entry);
  } catch (const Failure& too_large) {
    fail_at(instance.place, "for ", family.name, ", ", too_large.what());
  }
  return derived;
}

}  // namespace

std::optional<DerivedEntry> derive(const Instance& instance, const DeriveContext& context) {
  try {
    return derive_entry(instance, context);
  } catch (const UnmetRequirement& unmet) {
    if (reads_candidate(instance, unmet.names)) return std::nullopt;
    report(instance, unmet);
  }
}

}  // namespace accy::generator
