#include "run/select_entry.hpp"

#include <accy/format/opcodes.hpp>
#include <algorithm>
#include <iostream>
#include <set>

#include "support/error.hpp"
#include "support/text.hpp"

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

// The dtype of each file that is given for a buffer of some candidate.
std::vector<accy_named_type> array_types(const Entries& entries, GivenArguments& given) {
  std::vector<accy_named_type> types;
  for (const auto& word : given.values) {
    const auto has_the_buffer = [&](const schema::EntryT* entry) {
      const auto argument = std::ranges::find(entry->arguments, word.first, &schema::ArgumentT::name);
      return argument != entry->arguments.end() && (*argument)->access != schema::Access::Scalar;
    };
    if (std::ranges::any_of(entries, has_the_buffer))
      types.push_back({word.first.c_str(), given.file(word.first).type()});
  }
  return types;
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

Entries entries_of(const Signature& signature, const Contents& contents) {
  return mapped(signature.entries(), [&](accy::Entry entry) { return &contents.entries.at(entry.target()).metadata; });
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
    if (std::ranges::none_of(found.entries, has_it)) {
      const std::set<std::string> values = parameter_values(found.entries)[word.key()];
      fail("the bundle has no ", name, " with ", word.key(), '=', word.mapped(),
           found.parameters.empty() ? "" : " and the other parameters", " (it has ",
           values.empty() ? "none" : join({values.begin(), values.end()}, ", "), ')');
    }
    std::erase_if(found.entries, std::not_fn(has_it));
    found.parameters.insert(std::move(word));
  }
  return found;
}

std::string choose_parameters(const Bundle& bundle, const Candidates& candidates, GivenArguments& given) try {
  std::set<std::string> words;
  for (const auto& [name, value] : candidates.parameters) words.insert(concat(name, '=', value));
  const accy::Entry entry = bundle.match(candidates.entries[0]->family, join({words.begin(), words.end()}, ","),
                                         array_types(candidates.entries, given));
  for (const std::string& word : split(entry.operation(), ',')) words.insert(word);
  return join({words.begin(), words.end()}, ",");
} catch (const Error& error) {
  if (error.status() == ACCY_ERROR_USAGE) throw UsageError(error.what());
  fail(error.what(), given_text(given));
}

BoundCall choose_call(const OpenBundle& bundle, const Candidates& candidates, GivenArguments& given,
                      const accy_device_info& device, bool explain, const Device* at_hand) {
  const schema::EntryT& first = *candidates.entries[0];
  if (!candidates.is_family)
    return bind_call(bundle.contents, Signature(bundle.handle.find(first.target), device), given);
  const std::string parameters = choose_parameters(bundle.handle, candidates, given);
  BoundCall call = bind_call(bundle.contents, Signature(bundle.handle, device, first.family, parameters), given);
  const auto has_code = [&](const auto* entry) { return bundle.handle.find(entry->target).runs_on(device); };
  if (at_hand == nullptr && std::ranges::none_of(candidates.entries, has_code)) return call;

  for (size_t i = 0; i < call.known.size(); ++i) {
    if (call.entry->arguments[i]->is_extent && !call.known[i]) require_all_arguments(call);
  }
  std::string explanation;
  const std::string target =
      accy_entry_target(at_hand != nullptr ? resolve(bundle.handle, parameters, call, *at_hand, explanation)
                                           : resolve(bundle.handle, parameters, call, device, explanation));
  const std::vector<std::string> lines = split(explanation, '\n');
  std::cerr << "accy: chose " << (explain || lines.empty() ? join(lines, "\n") : lines[0]) << '\n';
  call.entry = &bundle.contents.entries.at(target).metadata;
  return call;
}

}  // namespace accy::generator
