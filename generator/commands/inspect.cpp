#include <accy/format/architecture.hpp>
#include <algorithm>
#include <iostream>

#include "commands/bundle_tools.hpp"
#include "report/json.hpp"
#include "report/manifest.hpp"
#include "report/text.hpp"
#include "run/select_entry.hpp"
#include "support/lists.hpp"

namespace accy::generator {
namespace {

std::string_view running_code(const Contents& contents, const Entry& entry, const accy_device_info& device) {
  if (device.kind != ACCY_DEVICE_CUDA) return device.kind == ACCY_DEVICE_CPU ? "cpu" : "emulator";
  if (entry.cuda_image.empty()) return {};
  return code_for_gpu(contents.images.at(entry.cuda_image).metadata.architectures, device.compute_capability,
                      [](const std::string& name) { return std::string_view(name); });
}

LaunchPreview preview_on(const OpenBundle& bundle, const Entry& entry, const KnownScalars& known,
                         const accy_device_info& device, bool uses_facts) {
  // The entry's program reads the compute capability of its code, and not that of the device.
  accy_device_info facts = device;
  facts.compute_capability = accy_entry_compute_capability(bundle.handle.find(entry.metadata.target).get(), &device);
  return preview_launches(entry, known, facts, running_code(bundle.contents, entry, device), uses_facts);
}

// An entry with no scalars left to give has one launch, so that is shown.
LaunchPreview preview_unasked(const OpenBundle& bundle, const Entry& entry, const accy_device_info& device) {
  const KnownScalars known = always_known(entry.metadata);
  const bool is_fixed = std::ranges::all_of(known, [](const auto& value) { return value.has_value(); });
  return preview_on(bundle, entry, known, device, is_fixed);
}

std::vector<LaunchPreview> select(const OpenBundle& bundle, const InspectOptions& options,
                                  const accy_device_info& device) {
  const auto& entries = bundle.contents.entries;
  if (options.target.empty())
    return mapped(entries, [&](const auto& entry) { return preview_unasked(bundle, entry.second, device); });
  GivenArguments given = given_by(options.arguments);
  const Candidates candidates = find_candidates(bundle.contents, options.target, given);
  if (given.values.empty()) {
    return mapped(candidates.entries,
                  [&](const auto* entry) { return preview_unasked(bundle, entries.at(entry->target), device); });
  }
  const BoundCall call = choose_call(bundle, candidates, given, device, options.explain);
  return {preview_on(bundle, entries.at(call.entry->target), call.known, device, true)};
}

}  // namespace

void inspect(const InspectOptions& options) {
  const DescribedDevice device(options.device);
  const OpenBundle bundle(options.bundle);
  const std::vector<LaunchPreview> selected = select(bundle, options, device.info());
  if (options.manifest) {
    std::cout << manifest_text(bundle.contents, selected);
  } else if (options.json) {
    std::cout << bundle_json(bundle.contents, selected);
  } else if (options.target.empty()) {
    std::cout << bundle_text(bundle.contents, selected);
  } else {
    for (const LaunchPreview& preview : selected) {
      std::cout << (&preview == selected.data() ? "" : "\n") << entry_text(bundle.contents, preview);
    }
  }
}

}  // namespace accy::generator
