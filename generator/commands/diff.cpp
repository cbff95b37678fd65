#include <algorithm>
#include <iostream>
#include <set>

#include "bundle/describe.hpp"
#include "bundle/step_hashes.hpp"
#include "bundle/struct_layout.hpp"
#include "commands/bundle_tools.hpp"
#include "report/text.hpp"
#include "run/select_entry.hpp"
#include "support/error.hpp"
#include "support/text.hpp"
#include "support/types.hpp"
#include "tuning/table.hpp"

namespace accy::generator {
namespace {

using schema::ArgumentT;
using schema::EntryT;

struct Changes {
  void add(bool breaks, const std::string& target, const std::string& what) {
    std::cout << (breaks ? "break  " : "change ") << target << ": " << what << '\n';
    ++(breaks ? break_count : other_count);
  }

  size_t break_count = 0;
  size_t other_count = 0;
};

// The GPUs and host devices that the entry has code for.
std::set<std::string> devices_of(const OpenBundle& bundle, const Entry& entry) {
  std::set<std::string> devices;
  for (const std::string& name : gpu_names()) {
    const DeviceDescription gpu{name};
    if (!bundle.handle.find(entry.metadata.target).runs_on(DescribedDevice(gpu).info())) continue;
    devices.insert(name == gpu_names().back() ? "future GPUs (PTX)" : name);
  }
  const auto machine = [&](const std::string& image) { return bundle.contents.images.at(image).metadata.machine; };
  for (const std::string& image : entry.cpu_images) devices.insert("cpu on " + machine(image));
  if (!entry.emulator_image.empty()) devices.insert("emulator on " + machine(entry.emulator_image));
  return devices;
}

std::vector<uint64_t> checksums_of(const Contents& contents, const Entry& entry) {
  return mapped(entry.image_names(), [&](const auto& name) { return contents.images.at(name).metadata.checksum; });
}

std::vector<std::string> without(const std::set<std::string>& all, const std::set<std::string>& some) {
  std::vector<std::string> rest;
  std::ranges::set_difference(all, some, std::back_inserter(rest));
  return rest;
}

bool bounds_include(const ArgumentT& wide, const ArgumentT& narrow) {
  if (!wide.bounded || !narrow.bounded) return !wide.bounded;
  return is_at_most(wide.type, wide.min, narrow.min) && is_at_most(wide.type, narrow.max, wide.max);
}

void compare_argument(const std::string& target, const ArgumentT& before, const ArgumentT& after, Changes& changes) {
  const std::string& name = after.name;
  if (bounds_text(before) != bounds_text(after)) {
    const bool narrowed = !bounds_include(after, before);
    changes.add(
        narrowed, target,
        concat(name, narrowed ? " narrowed" : " widened", " from ", bounds_text(before), ", now ", bounds_text(after)));
  }
  if (before.has_default && (!after.has_default || before.default_value != after.default_value)) {
    changes.add(true, target,
                concat(slot_text(before.type, before.default_value), " is no longer the default of ", name));
  }
  if (before.alignment != after.alignment) {
    changes.add(after.alignment > before.alignment, target,
                concat(name, " must be aligned to ", after.alignment, " bytes, not ", before.alignment));
  }
  if (before.optional != after.optional) {
    changes.add(before.optional, target, name + (after.optional ? " is now optional" : " is no longer optional"));
  }
  if ((before.may_alias & ~after.may_alias) != 0) changes.add(true, target, name + " may alias fewer buffers");
}

// A caller who leaves out a parameter gets its default.
void compare_defaults(const EntryT& before, const EntryT& after, Changes& changes) {
  for (const auto& parameter : before.parameters) {
    const auto later = std::ranges::find(after.parameters, parameter->name, &schema::ParameterT::name);
    if (parameter->tunable || !parameter->is_default || later == after.parameters.end()) continue;
    if ((*later)->value == parameter->value && !(*later)->is_default)
      changes.add(true, after.target, concat(parameter->value, " is no longer the default of ", parameter->name));
  }
}

// Returns whether any differs.
bool compare_structs(const EntryT& before, const EntryT& after, Changes& changes) {
  const size_t breaks = changes.break_count;
  for (const auto& type : before.structs) {
    const auto later = std::ranges::find(after.structs, type->name, &schema::StructTypeT::name);
    if (later == after.structs.end()) continue;
    const std::string change = first_difference(fields_of(*type), fields_of(**later));
    if (change.empty()) continue;
    changes.add(true, after.target,
                type->fields.empty() || (*later)->fields.empty()
                    ? concat("the struct ", type->name, " cannot be compared: one bundle does not record its fields")
                    : concat("in the struct ", type->name, ", ", change));
  }
  return changes.break_count != breaks;
}

// A program for a bundle of format 1 checks no parameter, so a new one at its default cannot break it.
bool is_same_operation(const EntryT& before, EntryT after) {
  std::erase_if(after.parameters, [&](const auto& it) {
    return before.contract_hash == 0 && it->is_default &&
           std::ranges::count(before.parameters, it->name, &schema::ParameterT::name) == 0;
  });
  return operation_of(before) == operation_of(after);
}

void compare_calls(const EntryT& before, const EntryT& after, Changes& changes) {
  const std::string& target = after.target;
  if (before.family != after.family || !is_same_operation(before, after)) {
    changes.add(true, target,
                concat("the operation changed from ", before.family, ' ', operation_of(before), " to ", after.family,
                       ' ', operation_of(after)));
  } else if (parameters_text(before) != parameters_text(after)) {
    changes.add(false, target, concat("retuned from ", parameters_text(before), " to ", parameters_text(after)));
  }
  if (before.version != after.version) {
    changes.add(true, target, concat("the family's version changed from ", before.version, " to ", after.version));
  }
  if (before.inlined_versions != after.inlined_versions) {
    changes.add(true, target,
                concat("the versions of inlined families changed from [", join(before.inlined_versions, ", "), "] to [",
                       join(after.inlined_versions, ", "), ']'));
  }
  compare_defaults(before, after, changes);
  if (compare_structs(before, after, changes)) return;
  if (before.interface_hash != after.interface_hash) {
    return changes.add(true, target,
                       concat("the interface changed from ", signature_text(before), " to ", signature_text(after)));
  }
  for (const auto& argument : after.arguments) {
    const auto earlier = std::ranges::find(before.arguments, argument->name, &ArgumentT::name);
    if (earlier != before.arguments.end()) compare_argument(target, **earlier, *argument, changes);
  }
  const auto conditions_before = conditions_of(before), conditions_after = conditions_of(after);
  for (const auto& [expression, text] : conditions_after) {
    if (!conditions_before.contains(expression)) changes.add(true, target, "now requires " + expression);
  }
  for (const auto& [expression, text] : conditions_before) {
    if (!conditions_after.contains(expression)) changes.add(false, target, "no longer requires " + expression);
  }
}

// New code may need new steps. The same code with other arguments, or another fill, does something else.
void compare_steps(const EntryT& before, const EntryT& after, bool same_images, Changes& changes) {
  const StepHashes first = hash_steps(before), second = hash_steps(after);
  if (first.work != second.work) {
    changes.add(same_images, after.target, "its steps, or what they are given, changed");
  } else if (first.launches != second.launches) {
    changes.add(false, after.target, "its grids, blocks or scratch sizes changed");
  }
}

void compare_code(const OpenBundle& old_bundle, const Entry& before, const OpenBundle& new_bundle, const Entry& after,
                  Changes& changes) {
  const std::string& target = after.metadata.target;
  const std::set<std::string> devices_before = devices_of(old_bundle, before),
                              devices_after = devices_of(new_bundle, after);
  const auto lost = without(devices_before, devices_after), gained = without(devices_after, devices_before);
  if (!lost.empty()) changes.add(true, target, "lost its code for " + join(lost, ", "));
  if (!gained.empty()) changes.add(false, target, "gained code for " + join(gained, ", "));
  const bool same_images = checksums_of(old_bundle.contents, before) == checksums_of(new_bundle.contents, after);
  if (devices_before == devices_after && !same_images) changes.add(false, target, "its images changed");
  if (before.metadata.interface_hash == after.metadata.interface_hash &&
      parameters_text(before.metadata) == parameters_text(after.metadata))
    compare_steps(before.metadata, after.metadata, same_images, changes);
}

std::set<std::string> winners_of(const Contents& contents) {
  std::set<std::string> winners;
  for (const auto& record : contents.tuning) winners.insert(key_text(record) + record.target);
  return winners;
}

}  // namespace

void diff(const DiffOptions& options) {
  const OpenBundle old_bundle(options.old_bundle), new_bundle(options.new_bundle);
  const Contents &before = old_bundle.contents, &after = new_bundle.contents;
  Changes changes;
  for (const auto& [target, entry] : before.entries) {
    const auto later = after.entries.find(target);
    if (later == after.entries.end()) {
      changes.add(true, target, "removed");
    } else {
      compare_calls(entry.metadata, later->second.metadata, changes);
      compare_code(old_bundle, entry, new_bundle, later->second, changes);
    }
  }
  for (const auto& [target, entry] : after.entries) {
    if (!before.entries.contains(target)) changes.add(false, target, "added");
  }
  if (needs_text(before) != needs_text(after)) {
    changes.add(false, after.name, concat("needed ", needs_text(before), ", now ", needs_text(after)));
  }
  if (winners_of(before) != winners_of(after)) changes.add(false, after.name, "the tuning table changed");

  if (changes.break_count != 0) {
    fail(options.new_bundle, " cannot replace ", options.old_bundle, ": ", count_text(changes.break_count, "break"));
  }
  if (changes.other_count == 0) std::cout << "no differences in interfaces, code or tuning\n";
}

}  // namespace accy::generator
