#include "report/manifest.hpp"

#include "document/document.hpp"
#include "support/error.hpp"
#include "support/text.hpp"
#include "support/types.hpp"

namespace accy::generator {
namespace {

std::string number(accy_type type, int64_t bits) { return replace_all(slot_text(type, bits), "inf", ".inf"); }

std::string instance_text(const schema::EntryT& entry) {
  std::string text =
      concat("  - family: ", yaml_scalar(entry.family), "\n    target: ", yaml_scalar(entry.target), '\n');
  for (const auto& parameter : entry.parameters)
    text += concat("    ", yaml_scalar(parameter->name), ": ", yaml_scalar(parameter->value), '\n');
  if (!entry.architectures.empty()) text += concat("    architectures: ", yaml_list(entry.architectures), '\n');
  std::vector<std::string> statics, profile;
  for (const auto& scalar : entry.arguments) {
    if (scalar->is_static) {
      statics.push_back(concat(yaml_scalar(scalar->name), ": ", number(scalar->type, scalar->min)));
    } else if (scalar->is_narrowed || (!scalar->axis.empty() && entry.shape_fingerprint != entry.family_fingerprint)) {
      // A renamed axis shows only in the fingerprint.
      profile.push_back(concat(yaml_scalar(scalar->name), ": {min: ", number(scalar->type, scalar->min),
                               ", max: ", number(scalar->type, scalar->max),
                               scalar->axis.empty() ? "" : ", axis: " + yaml_scalar(scalar->axis), '}'));
    }
  }
  if (!statics.empty()) text += concat("    static: {", join(statics, ", "), "}\n");
  if (!profile.empty()) text += concat("    profile: {", join(profile, ", "), "}\n");
  return text;
}

}  // namespace

std::string manifest_text(const Contents& contents, const std::vector<LaunchPreview>& entries) {
  std::string text =
      concat("name: ", yaml_scalar(contents.name), "\narchitectures: ", yaml_list(contents.architectures), '\n');
  if (!contents.family_folders.empty()) text += concat("families: ", yaml_list(contents.family_folders), '\n');
  text += entries.empty() ? "instances: []\n" : "instances:\n";
  for (const LaunchPreview& preview : entries) text += instance_text(preview.entry->metadata);
  return text;
}

}  // namespace accy::generator
