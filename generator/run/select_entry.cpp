#include "run/select_entry.hpp"

#include <accy/format/opcodes.hpp>
#include <algorithm>
#include <iostream>
#include <set>

#include "bundle/images.hpp"
#include "support/error.hpp"
#include "support/text.hpp"
#include "support/types.hpp"

namespace accy::generator {
namespace {

using Entries = std::vector<const schema::EntryT*>;
using ParameterValues = std::map<std::string, std::set<std::string>>;

ParameterValues parameter_values(const Entries& entries) {
  ParameterValues values;
  for (const schema::EntryT* entry : entries) {
    for (const auto& parameter : entry->parameters) values[parameter->name].insert(parameter->value);
  }
  return values;
}

// Leaves the entries as they are if none would be left.
template <typename Predicate>
bool narrow(Entries& entries, Predicate is_wanted) {
  if (std::ranges::none_of(entries, is_wanted)) return false;
  std::erase_if(entries, std::not_fn(is_wanted));
  return true;
}

Candidates find_by_name(const Contents& contents, const std::string& name) {
  Candidates found{.is_family = true};
  const schema::EntryT* single = nullptr;
  std::set<std::string> names;
  for (const auto& [target, entry] : contents.entries) {
    if (entry.metadata.family == name) found.entries.push_back(&entry.metadata);
    if (target == name || entry.metadata.entry_name == name) single = &entry.metadata;
    names.insert({target, entry.metadata.family});
  }
  if (!found.entries.empty()) return found;
  if (single != nullptr) return {{single}};
  fail("the bundle has no target or family '", name, "'", suggestion(name, {names.begin(), names.end()}),
       " ('accy inspect' lists them)");
}

size_t static_count(const schema::EntryT& entry) {
  return std::ranges::count_if(entry.arguments, [](const auto& scalar) { return scalar->is_static; });
}

bool takes_the_arrays(const schema::EntryT& entry, GivenArguments& given) {
  return std::ranges::all_of(entry.arguments, [&](const auto& argument) {
    return argument->access == schema::Access::Scalar || !given.values.contains(argument->name) ||
           array_fits(*argument, given.file(argument->name).type());
  });
}

// Those of the call's operation, and the tunable ones that were given.
std::string parameters_of(const Candidates& candidates, const schema::EntryT& entry) {
  std::vector<std::string> parameters = split(operation_of(entry), ',');
  for (const auto& parameter : entry.parameters) {
    if (parameter->tunable && candidates.parameters.contains(parameter->name)) {
      parameters.push_back(concat(parameter->name, '=', parameter->value));
    }
  }
  return join(parameters, ",");
}

// The arrays are read later, as the chosen entry aligns them, so here a buffer only says whether it is present.
const accy_entry* resolve(const Bundle& bundle, const std::string& parameters, const BoundCall& call,
                          const Device& device, std::string& explanation) {
  require_all_arguments(call);
  std::vector<accy_arg> args;
  for (size_t i = 0; i < call.arguments.size(); ++i) {
    const schema::ArgumentT& argument = *call.entry->arguments[i];
    args.push_back(argument.access == schema::Access::Scalar
                       ? accy_scalar(argument.type, call.arguments[i].scalar.data())
                       : accy_arg{ACCY_ARG_BUFFER, argument.type, call.known[i] == 1, 0});
  }
  return Kernel(bundle, device, call.entry->family, parameters)
      .choose(&explanation, Args{args.data(), args.size()})
      .get();
}

const accy_entry* resolve(const Bundle& bundle, const std::string& parameters, const BoundCall& call,
                          const accy_device_info& device, std::string& explanation) {
  const schema::EntryT& entry = *call.entry;
  std::vector<accy_named_scalar> scalars;
  for (size_t i = 0; i < entry.arguments.size(); ++i) {
    if (entry.arguments[i]->access != schema::Access::Scalar || !call.known[i]) continue;
    const int64_t bits = call.known[i].value_or(0);
    scalars.push_back({entry.arguments[i]->name.c_str(), bits, program::as_float(bits)});
  }
  return detail::choose_entry(&explanation, [&](const accy_entry** out, char* text, size_t room) {
    return accy_bundle_resolve(bundle.get(), &device, entry.family.c_str(), parameters.c_str(), scalars.data(),
                               scalars.size(), out, text, room);
  });
}

}  // namespace

accy_device_info OpenBundle::facts_for(const schema::EntryT& entry, const accy_device_info& device) const {
  return loader::facts_for(*handle.find(entry.target).get(), device);
}

Candidates find_candidates(const Contents& contents, const std::string& name, GivenArguments& given) {
  Candidates found = find_by_name(contents, name);
  for (const auto& offered : parameter_values(found.entries)) {
    auto word = given.values.extract(offered.first);
    if (word.empty()) continue;
    const auto has_it = [&](const schema::EntryT* entry) {
      return std::ranges::any_of(entry->parameters, [&](const auto& parameter) {
        return parameter->name == word.key() && parameter->value == word.mapped();
      });
    };
    if (!narrow(found.entries, has_it)) {
      const std::set<std::string> values = parameter_values(found.entries)[word.key()];
      fail("the bundle has no ", name, " with ", word.key(), '=', word.mapped(),
           found.parameters.empty() ? "" : " and the other parameters", " (it has ",
           values.empty() ? "none" : join({values.begin(), values.end()}, ", "), ')');
    }
    found.parameters.insert(std::move(word));
  }
  return found;
}

void keep_one_operation(Candidates& candidates, GivenArguments& given) {
  Entries& entries = candidates.entries;
  // If none takes them, binding says which array is wrong.
  narrow(entries, [&](const schema::EntryT* entry) { return takes_the_arrays(*entry, given); });
  const ParameterValues offered = parameter_values(entries);
  const auto is_settled = [&](const schema::EntryT* entry) {
    return std::ranges::all_of(entry->parameters, [&](const auto& parameter) {
      return parameter->tunable || parameter->is_default || offered.at(parameter->name).size() == 1;
    });
  };
  if (!narrow(entries, is_settled)) {
    std::set<std::string> operations;
    for (const schema::EntryT* entry : entries) operations.insert(replace_all(operation_of(*entry), ",", " "));
    throw UsageError(concat("the bundle lacks the default ", entries[0]->family, "; give the parameters of one of:\n  ",
                            join({operations.begin(), operations.end()}, "\n  ")));
  }
  std::ranges::stable_sort(entries, {}, [](const schema::EntryT* entry) {
    return std::tuple(static_count(*entry), entry->only_on_request, entry->default_distance);
  });
  const std::string operation = operation_of(*entries[0]);
  narrow(entries, [&](const schema::EntryT* entry) { return operation_of(*entry) == operation; });
}

BoundCall bind_any(const OpenBundle& bundle, const Candidates& candidates, GivenArguments& given,
                   const accy_device_info& device) {
  std::optional<BoundCall> best;
  std::exception_ptr first_refusal;
  for (const schema::EntryT* entry : candidates.entries) {
    try {
      BoundCall call = bind_call(*entry, given, bundle.facts_for(*entry, device));
      if (call.notes.empty()) return call;
      // A static entry must not take part of the arrays that a general one refused.
      if (static_count(*entry) > static_count(*candidates.entries[0])) continue;
      if (!best || call.notes.size() < best->notes.size()) best = std::move(call);
    } catch (const Failure&) {
      if (!first_refusal) first_refusal = std::current_exception();
    }
  }
  if (!best) std::rethrow_exception(first_refusal);
  return std::move(*best);
}

BoundCall choose_call(const OpenBundle& bundle, Candidates candidates, GivenArguments& given,
                      const accy_device_info& device, bool explain, const Device* at_hand) {
  keep_one_operation(candidates, given);
  BoundCall call = bind_any(bundle, candidates, given, device);
  if (!candidates.is_family) return call;

  for (size_t i = 0; i < call.known.size(); ++i) {
    if (call.entry->arguments[i]->is_extent && !call.known[i]) require_all_arguments(call);
  }
  std::string explanation;
  const std::string parameters = parameters_of(candidates, *call.entry);
  const std::string target =
      accy_entry_target(at_hand != nullptr ? resolve(bundle.handle, parameters, call, *at_hand, explanation)
                                           : resolve(bundle.handle, parameters, call, device, explanation));
  const std::vector<std::string> lines = split(explanation, '\n');
  std::cerr << "accy: chose " << (explain || lines.empty() ? join(lines, "\n") : lines[0]) << '\n';
  call.entry = &bundle.contents.entries.at(target).metadata;
  return call;
}

}  // namespace accy::generator
