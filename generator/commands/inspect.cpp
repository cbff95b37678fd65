#include <accy/format/architecture.hpp>
#include <algorithm>
#include <iostream>

#include "commands/bundle_tools.hpp"
#include "report/json.hpp"
#include "report/manifest.hpp"
#include "report/text.hpp"
#include "run/select_entry.hpp"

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
  return preview_launches(entry, known, bundle.facts_for(entry.metadata, device),
                          running_code(bundle.contents, entry, device), uses_facts);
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
  std::vector<LaunchPreview> selected;
  if (options.target.empty()) {
    for (const auto& [target, entry] : entries) selected.push_back(preview_unasked(bundle, entry, device));
    return selected;
  }
  GivenArguments given = given_by(options.arguments);
  const Candidates candidates = find_candidates(bundle.contents, options.target, given);
  if (given.values.empty()) {
    for (const auto* entry : candidates.entries) {
      selected.push_back(preview_unasked(bundle, entries.at(entry->target), device));
    }
  } else {
    const BoundCall call = choose_call(bundle, candidates, given, device, options.explain);
    selected.push_back(preview_on(bundle, entries.at(call.entry->target), call.known, device, true));
  }
  return selected;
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
