#include "model/catalog.hpp"

#include "document/fields.hpp"
#include "model/family_file.hpp"
#include "support/resources.hpp"
#include "support/text.hpp"

namespace accy::generator {
namespace {

// A built-in family lies where its name says, so a build reads only those that it uses.
fs::path built_in_file(const std::string& name) {
  if (!is_dotted_name(name)) return {};
  const fs::path file = resource_folder() / "families" / replace_all(name, ".", "/") / "family.yaml";
  std::error_code ignored;
  return fs::exists(file, ignored) ? file : fs::path();
}

std::set<fs::path> family_files(const fs::path& folder) {
  const std::string root = fs::canonical(folder) / "";
  std::set<fs::path> files, entered;
  fs::recursive_directory_iterator walk(
      folder, fs::directory_options::skip_permission_denied | fs::directory_options::follow_directory_symlink);
  for (const fs::directory_entry& item : walk) {
    const std::string name = item.path().filename();
    std::error_code ignored;
    // Hidden folders and build trees hold copies.
    bool enters = !name.starts_with('.') && !fs::exists(item.path() / "CMakeCache.txt", ignored);
    if (enters && item.is_symlink(ignored)) {
      // A link may lead nowhere, in a circle, to a folder that the walk reaches anyway, or up to all that is around it.
      const std::string real = item.is_directory(ignored) ? (fs::canonical(item) / "").string() : root;
      enters = !real.starts_with(root) && !root.starts_with(real) && entered.insert(real).second;
    }
    if (!enters) walk.disable_recursion_pending();
    if (name == "family.yaml" || name == "family.yml" || name == "family.json") files.insert(item.path());
  }
  return files;
}

}  // namespace

void Catalog::add(Family family) {
  const std::string name = family.name;
  if (families_.contains(name))
    fail("two families are named ", name, ": ", family.place, " and ", families_.at(name).place);
  const fs::path built_in = built_in_file(name);
  if (built_in.empty()) {
    family.project = project_;
  } else if (!fs::equivalent(built_in, family.file)) {
    fail("two families are named ", name, ": ", family.file.string(), " and ", built_in.string());
  }
  families_[name] = std::move(family);
}

void Catalog::add_file(const fs::path& file) {
  files_.get(fs::weakly_canonical(file), [&] {
    for (Family& family : read_families(read_document(file), file)) add(std::move(family));
    return true;
  });
}

void Catalog::add_folder(const fs::path& folder, const SourceLocation& place) {
  std::error_code ignored;
  if (!fs::is_directory(folder, ignored)) fail_at(place, "there is no folder ", folder.string());
  folders_.get(fs::canonical(folder), [&] {
    Problems problems;
    for (const fs::path& file : family_files(folder)) problems.attempt([&] { add_file(file); });
    problems.fail_if_any();
    return true;
  });
}

const Family* Catalog::try_find(const std::string& name) {
  if (const fs::path file = families_.contains(name) ? fs::path() : built_in_file(name); !file.empty()) add_file(file);
  return families_.contains(name) ? &families_.at(name) : nullptr;
}

const Family& Catalog::find(const std::string& name, const SourceLocation& place) {
  if (const Family* family = try_find(name)) {
    Problems problems;
    for (const SourceLocation& value : family->unfinished)
      problems.add(concat(value, ": ", name, " is a draft; replace this ", kUnfinished, " with its value"));
    problems.fail_if_any();
    return *family;
  }
  fail_at(place, unknown("family", name, mapped(all(), [](const auto& known) { return known.first; })));
}

const std::map<std::string, Family>& Catalog::all() {
  add_folder(resource_folder() / "families", {});
  return families_;
}

}  // namespace accy::generator
