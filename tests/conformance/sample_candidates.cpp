// usage: sample_candidates MANIFEST CATEGORY SEED OUTPUT
// Writes a manifest with one `tune` candidate for each of the category's families. Each has a value that no instance in
// MANIFEST has. There are thousands of candidates, too many to test them all.
#include <iostream>
#include <random>

#include "compile/compiler.hpp"
#include "derive/entries.hpp"
#include "support/text.hpp"

namespace accy::generator {
namespace {

using Settings = std::set<std::string>;  // each as a manifest spells it: "threads: 256"

// The settings of the parameters that have candidates, for each of the family's entries.
std::vector<Settings> settings_of(const Family& family, const std::vector<DerivedEntry>& entries) {
  std::vector<Settings> all;
  for (const DerivedEntry& derived : entries) {
    if (derived.entry.metadata.family != family.name) continue;
    Settings& settings = all.emplace_back();
    for (const auto& given : derived.entry.metadata.parameters) {
      if (!std::ranges::find(family.parameters, given->name, &Parameter::name)->candidates.empty())
        settings.insert(concat(given->name, ": ", given->value));
    }
  }
  return all;
}

std::string instance_of(const Family& family, const Settings& settings) {
  return concat("{family: ", family.name, ", ", join({settings.begin(), settings.end()}, ", "), "}");
}

std::string sample(const fs::path& manifest, const std::string& category, uint32_t seed) {
  Problems problems;
  const CompileOptions options;
  Compiler compiler(options, {}, problems);
  Catalog catalog;
  const DeriveContext context{catalog, std::bind_front(&Compiler::layout_of, &compiler),
                              std::bind_front(&Compiler::values_of, &compiler)};
  const auto entries_of = [&](const std::string& text) {
    auto entries =
        derive_entries({read_manifest(parse_document(text, manifest), manifest, problems)}, context, problems);
    problems.fail_if_any();
    return entries;
  };
  const std::vector<DerivedEntry> tested_entries = entries_of(read_file(manifest));

  std::mt19937 random(seed);
  std::string text = "instances:\n";
  for (const auto& [name, family] : catalog.all()) {
    Settings sweep, tested;
    for (const Parameter& parameter : family.parameters) {
      if (!parameter.candidates.empty()) sweep.insert(parameter.name + ": tune");
    }
    if (!name.starts_with(category + '.') || sweep.empty()) continue;
    for (Settings& settings : settings_of(family, tested_entries)) tested.merge(settings);
    std::vector<Settings> untested = settings_of(family, entries_of("instances: " + instance_of(family, sweep)));
    std::erase_if(untested, [&](const Settings& settings) { return std::ranges::includes(tested, settings); });
    if (!untested.empty()) text += concat("  - ", instance_of(family, untested[random() % untested.size()]), '\n');
  }
  return text;
}

}  // namespace
}  // namespace accy::generator

int main(int argc, char** argv) try {
  if (argc != 5) throw std::runtime_error("usage: sample_candidates MANIFEST CATEGORY SEED OUTPUT");
  const std::string manifest = accy::generator::sample(argv[1], argv[2], std::stoul(argv[3]));
  accy::generator::write_file(argv[4], manifest);
  std::cout << manifest;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
