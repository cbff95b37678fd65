// What repeats the generator's knowledge outside it.
#include <set>

#include "model/schemas.hpp"
#include "run_accy.hpp"

namespace accy::generator {
namespace {

TEST_CASE("the family reference is current" * doctest::test_suite("reading")) {
  const bool is_current =
      Folder().succeeds({"families", "--markdown"}).output == read_file(SOURCE_FOLDER "/docs/families.md");
  CHECK_MESSAGE(is_current, "run: accy families --markdown > docs/families.md");
}

using KeySets = std::set<std::string>;

std::string key_set(const Words& keys) {
  std::set<std::string> sorted(keys.begin(), keys.end());
  sorted.erase("$schema");
  return join({sorted.begin(), sorted.end()}, " ");
}

void collect_properties(const Node& schema, KeySets& found) {
  for (const NodePtr& item : schema.items) collect_properties(*item, found);
  for (const auto& [key, value] : schema.members) {
    collect_properties(*value, found);
    if (key->text != "properties") continue;
    Words keys;
    for (const auto& property : value->members) keys.push_back(property.first->text);
    found.insert(key_set(keys));
  }
}

void check_schema(const std::string& file, const std::vector<MapSchema>& schemas) {
  KeySets described, read;
  collect_properties(*read_document(SOURCE_FOLDER "/schemas/" + file), described);
  for (const MapSchema& form : schemas) read.insert(key_set(form.keys));
  CHECK(join({described.begin(), described.end()}, "\n") == join({read.begin(), read.end()}, "\n"));
}

TEST_CASE("the JSON Schemas have the keys that the readers take" * doctest::test_suite("reading")) {
  using namespace schemas;
  check_schema("manifest.schema.json", {kManifest, kInstance, kProfile});
  MapSchema argument = kBuffer;
  argument.keys.insert(argument.keys.end(), kScalar.keys.begin(), kScalar.keys.end());
  check_schema("family.schema.json",
               {kFamily, kTarget, kType, kParameter, argument, kRequirement, kScratch, kCpu, kKernelStep, kFillStep,
                kCopyStep, kRepeatStep, kGroupStep, kCasesStep, kOtherwise, kInlineStep, kFilledStruct});
}

}  // namespace
}  // namespace accy::generator
