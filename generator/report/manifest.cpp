#include "report/manifest.hpp"

#include <algorithm>

#include "report/json.hpp"
#include "support/error.hpp"
#include "support/text.hpp"

namespace accy::generator {
namespace {

// Quoted unless YAML reads it back as it is.
std::string word(const std::string& text) {
  const bool is_integer = !text.empty() && std::ranges::all_of(text, [](char c) { return c >= '0' && c <= '9'; });
  const bool is_null = text == "null" || text == "Null" || text == "NULL";
  return is_integer || (is_dotted_name(text) && !is_null) ? text : json_string(text);
}

std::string list(std::vector<std::string> items) {
  std::ranges::transform(items, items.begin(), word);
  return concat('[', join(items, ", "), ']');
}

std::string number(accy_type type, int64_t bits) { return replace_all(slot_text(type, bits), "inf", ".inf"); }

std::string instance_text(const schema::EntryT& entry) {
  std::string text = concat("  - family: ", word(entry.family), "\n    target: ", word(entry.target), '\n');
  for (const auto& parameter : entry.parameters)
    text += concat("    ", word(parameter->name), ": ", word(parameter->value), '\n');
  if (!entry.architectures.empty()) text += concat("    architectures: ", list(entry.architectures), '\n');
  std::vector<std::string> statics, profile;
  for (const auto& scalar : entry.arguments) {
    if (scalar->is_static) {
      statics.push_back(concat(word(scalar->name), ": ", number(scalar->type, scalar->min)));
    } else if (scalar->is_narrowed || (!scalar->axis.empty() && entry.shape_fingerprint != entry.family_fingerprint)) {
      // A renamed axis shows only in the fingerprint.
      profile.push_back(concat(word(scalar->name), ": {min: ", number(scalar->type, scalar->min),
                               ", max: ", number(scalar->type, scalar->max),
                               scalar->axis.empty() ? "" : ", axis: " + word(scalar->axis), '}'));
    }
  }
  if (!statics.empty()) text += concat("    static: {", join(statics, ", "), "}\n");
  if (!profile.empty()) text += concat("    profile: {", join(profile, ", "), "}\n");
  return text;
}

}  // namespace

std::string manifest_text(const Contents& contents, const std::vector<LaunchPreview>& entries) {
  std::string text = concat("name: ", word(contents.name), "\narchitectures: ", list(contents.architectures), '\n');
  if (!contents.family_folders.empty()) text += concat("families: ", list(contents.family_folders), '\n');
  text += entries.empty() ? "instances: []\n" : "instances:\n";
  for (const LaunchPreview& preview : entries) text += instance_text(preview.entry->metadata);
  return text;
}

}  // namespace accy::generator
