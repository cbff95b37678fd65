// `accy build`: read, derive, compile, attach, pack.
#include "commands/build.hpp"

#include <iostream>
#include <list>

#include "bundle/typed_header.hpp"
#include "compile/attach.hpp"
#include "derive/entries.hpp"
#include "report/text.hpp"
#include "support/hash.hpp"
#include "support/outputs.hpp"
#include "support/process.hpp"
#include "support/resources.hpp"
#include "support/text.hpp"
#include "toolchain/depfile.hpp"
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
    for (const std::string& name : options.architectures)
      architectures.emplace(Architecture::parse(name, {}), SourceLocation{});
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
  contents.architectures = names_of(architectures);
  std::set<std::string> folders;
  for (const Manifest& manifest : manifests) {
    for (const NodePtr& folder : manifest.family_folders) {
      folders.insert(fs::relative(manifest.folder() / folder->text, manifests[0].folder()));
    }
  }
  contents.family_folders.assign(folders.begin(), folders.end());
}

// Moves the entries into the contents, and returns their code.
std::vector<EntryCode> add_entries(std::vector<DerivedEntry> derived, Contents& contents) {
  std::vector<EntryCode> code;
  for (DerivedEntry& each : derived) {
    contents.entries[each.code.target] = std::move(each.entry);
    code.push_back(std::move(each.code));
  }
  return code;
}

std::set<fs::path> family_files(const std::vector<EntryCode>& code) {
  std::set<fs::path> files;
  for (const EntryCode& entry : code) {
    for (const Family* family : entry.families) files.insert(family->file);
    // No compiler reads ready code where it lies.
    for (const Code& each : entry.kernels) {
      const Family& family = *each.recipe.family;
      for (const fs::path& source : family.is_ready_code ? each.recipe.sources : std::vector<fs::path>())
        files.insert(family.folder() / source);
    }
  }
  return files;
}

// Such an entry loses on every device, which is right for one that is meant for other GPUs than the bundle's.
void report_entries_without_code(const Contents& contents) {
  const std::string wanted = join(contents.architectures, ", ");
  for (const auto& [target, entry] : contents.entries) {
    if (!entry.image_names().empty()) continue;
    if (contents.images.empty() && !contents.shard)
      fail(target, " has no code for ", wanted, ", nor has any other entry. Build for an architecture that it has.");
    std::cerr << concat("note: ", target, " has no code for ", wanted, '\n');
  }
}

// The same for all shards of a build, so it is taken before they part.
uint64_t build_hash(const Contents& contents) { return Hash().add(pack(contents)).value(); }

Dependencies dependencies_of(const BuildOptions& options, const std::vector<Manifest>& manifests,
                             const std::set<fs::path>& families, Runner& runner) {
  Dependencies dependencies = runner.dependencies();
  std::set<fs::path>& files = dependencies.files;
  files.insert(own_program());
  for (const Manifest& manifest : manifests) files.insert(manifest.file);
  if (!options.tuning.empty()) files.insert(options.tuning);
  if (!options.flags_file.empty()) files.insert(options.flags_file);
  files.insert(families.begin(), families.end());
  return dependencies;
}

std::string depfile_text(const std::string& target, const Dependencies& dependencies) {
  std::set<std::string> names;
  for (const auto* paths : {&dependencies.files, &dependencies.folders}) {
    for (const fs::path& path : *paths) {
      // Build tools shorten "link/.." by the letter, which would name another file.
      const fs::path name =
          std::ranges::count(path, "..") == 0 ? fs::absolute(path).lexically_normal() : fs::weakly_canonical(path);
      names.insert(name.has_filename() ? name : name.parent_path());
    }
  }
  return format_depfile(target, {names.begin(), names.end()}, !dependencies.are_complete);
}

// Writes them all before it replaces any.
void write_outputs(const std::vector<std::pair<fs::path, std::string>>& outputs, const std::set<fs::path>& inputs) {
  const std::vector<fs::path> paths = mapped(outputs, [](const auto& output) { return output.first; });
  check_outputs(paths, {inputs.begin(), inputs.end()});
  std::list<OutputFile> files;
  for (const auto& [path, bytes] : outputs) files.emplace_back(path).write(bytes);
  for (OutputFile& file : files) file.commit();
  // The depfile may list the folder that they were just renamed in.
  std::error_code ignored;
  for (const fs::path& path : paths) {
    if (fs::is_regular_file(path, ignored)) fs::last_write_time(path, fs::file_time_type::clock::now(), ignored);
  }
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
  Compiler compiler(options, architectures, problems);
  Catalog catalog(options);
  const DeriveContext context{catalog, std::bind_front(&Compiler::layout_of, &compiler),
                              std::bind_front(&Compiler::values_of, &compiler),
                              std::bind_front(&Compiler::layout_in_source, &compiler)};
  std::vector<DerivedEntry> derived = derive_entries(manifests, context, problems);
  problems.fail_if_any();
  describe(manifests, architectures, contents);
  std::vector<EntryCode> code = add_entries(std::move(derived), contents);
  const std::set<fs::path> families = family_files(code);
  if (options.winners_only) keep_winners(contents);
  std::erase_if(code, [&](const EntryCode& entry) { return !contents.entries.contains(entry.target); });

  // Headers come first: they cover all shards, and a bad name should not wait for the compilers.
  std::vector<std::pair<fs::path, std::string>> outputs;
  outputs.reserve(options.headers.size());
  for (const std::string& path : options.headers) {
    outputs.emplace_back(
        path, typed_header(contents, options.name_space, path.ends_with(".h") ? Language::C : Language::Cpp));
  }
  if (shard.count > 1) contents.shard.emplace(build_hash(contents), shard.index + 1, shard.count);
  attach_code(compiler.compile(code, shard), contents);
  report_entries_without_code(contents);
  const Dependencies dependencies = dependencies_of(options, manifests, families, compiler.runner());
  if (!options.depfile.empty()) outputs.emplace_back(options.depfile, depfile_text(options.output, dependencies));
  const size_t bytes = outputs.emplace_back(options.output, pack(contents)).second.size();
  write_outputs(outputs, dependencies.files);
  std::cerr << concat(options.output, ": ", count_text(contents.entries.size(), "entry", "entries"), ", ", bytes,
                      " bytes (", count_text(compiler.runner().jobs_run(), "compiler run"), ")\n");
}

}  // namespace accy::generator
