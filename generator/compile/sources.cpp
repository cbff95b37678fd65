#include "compile/sources.hpp"

#include <list>

#include "cpp/declarations.hpp"
#include "support/text.hpp"
#include "toolchain/options.hpp"

namespace accy::generator {
namespace {

// A source, with the headers of the project that it includes.
class SourceText {
 public:
  // How well it suits a name, from worst to best.
  enum Evidence { None, Mentioned, Declared, Defined, DefinedInItsNamespace };

  SourceText(const fs::path& source, const std::vector<fs::path>& folders) { read(source, folders); }

  // Takes the place of the files' own text.
  void use_preprocessed(const std::string& bytes, const Links& links) {
    preprocessed_.emplace(bytes);
    links_ = links;
  }

  bool includes(const fs::path& header) const { return files_.contains(fs::weakly_canonical(header)); }

  // With the file that shows it.
  std::pair<Evidence, fs::path> evidence_of(const std::string& use) const {
    const std::string qualified = join(split(use.substr(0, use.find('<')), ':'), "::");
    const std::string name = qualified.substr(qualified.rfind(':') + 1);
    std::pair<Evidence, fs::path> best{None, {}};
    const auto search = [&](const File& file, const fs::path& path) {
      if (best.first == None && std::ranges::count(file.text.tokens, name, &cpp::Token::text) != 0)
        best = {Mentioned, path};
      for (const cpp::Declaration& it : file.declarations) {
        if (it.name != name || (it.is_function && !it.has_attribute("global")) || it.is_specialization) continue;
        const Evidence evidence = !it.is_function || it.body.empty() ? Declared
                                  : it.qualified_name() == qualified ? DefinedInItsNamespace
                                                                     : Defined;
        if (evidence > best.first)
          best = {evidence,
                  preprocessed_ ? fs::weakly_canonical(links_.real_path(std::string(it.head.back().file))) : path};
      }
    };
    if (preprocessed_) search(*preprocessed_, {});
    for (const auto& [path, file] : files_) {
      if (!preprocessed_) search(file, path);
    }
    return best;
  }

 private:
  struct File {
    explicit File(std::string source)
        : bytes(std::move(source)), text(bytes), declarations(cpp::declarations_in(text.tokens)) {}

    std::string bytes;
    cpp::Text text;
    std::vector<cpp::Declaration> declarations;
  };

  void read(const fs::path& path, const std::vector<fs::path>& folders) {
    if (includes(path)) return;
    const auto file = files_.try_emplace(fs::weakly_canonical(path), read_file(path)).first;
    std::vector<fs::path> places{path.parent_path()};
    places.insert(places.end(), folders.begin(), folders.end());
    for (const std::string_view name : file->second.text.includes) {
      std::error_code ignored;
      const auto has_it = [&](const fs::path& folder) { return fs::is_regular_file(folder / name, ignored); };
      if (const auto found = std::ranges::find_if(places, has_it); found != places.end()) read(*found / name, folders);
    }
  }

  std::map<fs::path, File> files_;
  std::optional<File> preprocessed_;
  Links links_;
};

std::vector<fs::path> header_folders(const Recipe& recipe) {
  const Family& family = *recipe.family;
  std::vector<fs::path> folders = family.includes;
  std::ranges::copy(header_folders_in(recipe.options), std::back_inserter(folders));
  for (fs::path& folder : folders) folder = family.folder() / folder;
  std::ranges::copy(family.project.include_folders, std::back_inserter(folders));
  std::ranges::copy(header_folders_in(family.project.cuda_options), std::back_inserter(folders));
  return folders;
}

struct Homes {
  std::map<std::string, const SourceText*> by_name;
  bool lacks_definition = false;
  std::string conflict;  // an error's text
};

// Kernels come first, so that a variable which several sources see is taken from one with a kernel.
Homes find_homes(const Module& module, const std::list<SourceText>& texts) {
  Homes homes;
  std::set<const SourceText*> with_kernels;
  for (const schema::StepKind kind : {schema::StepKind::Kernel, schema::StepKind::Copy}) {
    for (const auto& [name, uses] : module.uses) {
      if (uses[0]->kind != kind) continue;
      const SourceText* home = &texts.front();
      std::pair best = home->evidence_of(name);
      for (const SourceText& text : texts) {
        const std::pair found = text.evidence_of(name);
        if (found.first == SourceText::DefinedInItsNamespace && best.first == found.first &&
            best.second != found.second) {
          homes.conflict = concat(uses[0]->place, ": ", name, " is defined in both ", best.second.string(), " and ",
                                  found.second.string(), "; list only one of them in `source`");
        }
        if (std::pair(found.first, with_kernels.contains(&text)) <= std::pair(best.first, with_kernels.contains(home)))
          continue;
        best = found;
        home = &text;
      }
      homes.lacks_definition |=
          best.first < (kind == schema::StepKind::Kernel ? SourceText::DefinedInItsNamespace : SourceText::Declared);
      with_kernels.insert(homes.by_name[name] = home);
    }
  }
  return homes;
}

}  // namespace

std::vector<Module> split_by_source(const Module& module, const CudaTools& tools, const std::string& version) {
  const std::vector<fs::path>& sources = module.recipe.sources;
  if (sources.size() == 1) return {module};
  const fs::path folder = module.family().folder();
  std::list<SourceText> texts;
  for (const fs::path& source : sources) texts.emplace_back(folder / source, header_folders(module.recipe));
  Homes homes = find_homes(module, texts);
  // Preprocessing is slow, but sees through macros and conditions.
  if (homes.lacks_definition || !homes.conflict.empty()) {
    auto source = sources.begin();
    for (SourceText& text : texts) {
      Module bare{.recipe = module.recipe};
      bare.recipe.sources = {*source++};
      const Unit unit = module_unit(bare, Dialect::Cuda);
      text.use_preprocessed(tools.preprocess(unit, version), unit.links);
    }
    homes = find_homes(module, texts);
    if (!homes.conflict.empty()) fail(homes.conflict);
  }

  std::vector<Module> parts;
  for (const SourceText& text : texts) {
    Module part = module.only([&](const Use& use) { return homes.by_name.at(use.name) == &text; });
    part.recipe.sources = {sources[parts.size()]};
    std::erase_if(part.constants,
                  [&](const auto& it) { return !text.includes(folder / it.second->declaration->header); });
    parts.push_back(std::move(part));
  }
  return parts;
}

}  // namespace accy::generator
