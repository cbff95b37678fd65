// `accy build`: read, expand, check, compile, pack.
#include "commands/build.hpp"

#include <iostream>
#include <list>

#include "bundle/typed_header.hpp"
#include "compile/compiler.hpp"
#include "compile/depfile.hpp"
#include "family/entries.hpp"
#include "support/hash.hpp"
#include "support/process.hpp"
#include "tuning/table.hpp"

namespace accy::generator {
namespace {

Shard parse_shard(const std::string& text) {
  if (text.empty()) return {};
  const std::vector<std::string> parts = split(text, '/');
  const int64_t index = parse_integer(parts.empty() ? "" : parts[0]).value_or(0);
  const int64_t count = parse_integer(parts.size() == 2 ? parts[1] : "").value_or(0);
  if (index < 1 || index > count || count > INT32_MAX)
    throw UsageError(concat("--shard takes I/N, with I from 1 to N, not '", text, "'"));
  return {static_cast<size_t>(index - 1), static_cast<size_t>(count)};
}

Architectures choose_architectures(const BuildOptions& options, const std::vector<Manifest>& manifests) {
  Architectures architectures;
  try {
    for (const std::string& name : options.architectures) architectures.emplace(Architecture::parse(name, {}), Place{});
  } catch (const Failure& failure) {
    throw UsageError(failure.what());
  }
  if (!architectures.empty()) return architectures;
  for (const Manifest& manifest : manifests)
    architectures.insert(manifest.architectures.begin(), manifest.architectures.end());
  return architectures;
}

void describe(const std::vector<Manifest>& manifests, const Architectures& architectures, Contents& contents) {
  contents.name = manifests[0].name;
  for (const auto& [architecture, place] : architectures) contents.architectures.push_back(architecture.name());
  std::set<std::string> folders;
  for (const Manifest& manifest : manifests) {
    for (const NodePtr& folder : manifest.family_folders) {
      folders.insert(fs::relative(manifest.folder() / folder->text, manifests[0].folder()));
    }
  }
  contents.family_folders.assign(folders.begin(), folders.end());
}

// Moves the entries into the contents, and lists those that --winners-only keeps.
std::vector<Pending> add_entries(const BuildOptions& options, std::vector<DerivedEntry>& derived, Contents& contents) {
  std::vector<std::string> targets;
  for (DerivedEntry& each : derived) {
    contents.entries[targets.emplace_back(each.entry.about.target)] = std::move(each.entry);
  }
  if (options.winners_only) keep_winners(contents);
  std::vector<Pending> pending;
  for (size_t i = 0; i < derived.size(); ++i) {
    if (contents.entries.contains(targets[i])) pending.push_back({&contents.entries.at(targets[i]), &derived[i]});
  }
  return pending;
}

// The same for all shards of a build, so it is taken before they part.
uint64_t build_hash(const Contents& contents) { return Hash().add(pack(contents)).value(); }

std::set<std::string> files_read(const BuildOptions& options, const std::vector<Manifest>& manifests,
                                 const std::vector<DerivedEntry>& derived, const Runner& runner) {
  std::set<fs::path> files = runner.dependencies();
  for (const Manifest& manifest : manifests) files.insert(manifest.file);
  if (!options.tuning.empty()) files.insert(options.tuning);
  for (const DerivedEntry& each : derived) {
    for (const Family* family : each.families) files.insert(family->file);
  }
  std::set<std::string> names;
  for (const fs::path& file : files) {
    // Build tools shorten "link/.." by the letter, which would name another file.
    names.insert(std::ranges::count(file, "..") == 0 ? fs::absolute(file).lexically_normal()
                                                     : fs::weakly_canonical(file));
  }
  return names;
}

// Writes them all before it replaces any.
void write_outputs(const std::vector<std::pair<fs::path, std::string>>& outputs, const std::set<std::string>& inputs) {
  std::list<OutputFile> files;
  std::set<fs::path> written;
  for (const auto& [path, bytes] : outputs) {
    std::error_code ignored;
    const auto is_same = [&, &path = path](const std::string& input) { return fs::equivalent(path, input, ignored); };
    if (fs::exists(path, ignored) && std::ranges::any_of(inputs, is_same))
      fail(path.string(), " is an input of this build, so it cannot be an output");
    if (!written.insert(fs::weakly_canonical(fs::absolute(path), ignored)).second)
      fail("two outputs are both named ", path.string());
    files.emplace_back(path).write(bytes);
  }
  for (OutputFile& file : files) file.commit();
}

}  // namespace

void build(const BuildOptions& options) {
  const Shard shard = parse_shard(options.shard);
  Problems problems;
  const std::vector<Manifest> manifests = read_manifests(options.manifests, problems);
  Contents contents;
  if (!options.tuning.empty()) problems.attempt([&] { contents.tuning = read_tuning_table(options.tuning); });

  const DeferredInterrupts interrupts;
  const Architectures architectures = choose_architectures(options, manifests);
  Compiler compiler(options, architectures, contents, problems);
  Catalog catalog;
  const DeriveContext context{
      catalog, [&](const Family& family, const StructType& type) { return compiler.layout_of(family, type); }};
  std::vector<DerivedEntry> derived = derive_entries(manifests, context, problems);
  problems.fail_if_any();
  describe(manifests, architectures, contents);
  const std::vector<Pending> pending = add_entries(options, derived, contents);

  // Headers come first: they cover all shards, and a bad name should not wait for the compilers.
  std::vector<std::pair<fs::path, std::string>> outputs;
  for (const std::string& path : options.headers) {
    outputs.emplace_back(
        path, typed_header(contents, options.name_space, path.ends_with(".h") ? Language::C : Language::Cpp));
  }
  if (shard.count > 1) contents.shard.emplace(build_hash(contents), shard.index + 1, shard.count);
  compiler.compile(pending, shard);
  const std::set<std::string> inputs = files_read(options, manifests, derived, compiler.runner());
  if (!options.depfile.empty())
    outputs.emplace_back(options.depfile, format_depfile(options.output, {inputs.begin(), inputs.end()}));
  const size_t bytes = outputs.emplace_back(options.output, pack(contents)).second.size();
  write_outputs(outputs, inputs);
  std::cerr << concat(options.output, ": ", contents.entries.size(),
                      contents.entries.size() == 1 ? " entry, " : " entries, ", bytes, " bytes (",
                      compiler.runner().jobs_run(), " compiler runs)\n");
}

}  // namespace accy::generator
