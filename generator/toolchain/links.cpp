#include "toolchain/links.hpp"

#include <algorithm>

#include "support/error.hpp"
#include "support/text.hpp"

namespace accy::generator {

std::string Links::name_of(size_t index) { return "accy-" + std::to_string(index) + "-link"; }

std::string Links::add(const fs::path& path) {
  const size_t index = std::ranges::find(paths_, path) - paths_.begin();
  if (index == paths_.size()) paths_.push_back(path);
  return name_of(index);
}

void Links::create_in(const fs::path& folder) const {
  for (size_t i = 0; i < paths_.size(); ++i) fs::create_symlink(fs::absolute(paths_[i]), folder / name_of(i));
}

std::string Links::real_path(const std::string& name) const {
  if (name.starts_with('/')) return name;
  const std::string_view first = std::string_view(name).substr(0, name.find('/'));
  for (size_t i = 0; i < paths_.size(); ++i) {
    if (first == name_of(i)) return paths_[i].string() + name.substr(first.size());
  }
  return name;
}

std::vector<std::pair<std::string, fs::path>> Links::all() const {
  std::vector<std::pair<std::string, fs::path>> links;
  links.reserve(paths_.size());
  for (size_t i = 0; i < paths_.size(); ++i)
    links.emplace_back(name_of(i), fs::weakly_canonical(fs::absolute(paths_[i])));
  return links;
}

std::string Links::resolve(std::string text) const {
  if (text.find("-link") == std::string::npos) return text;
  for (size_t i = 0; i < paths_.size(); ++i) {
    const std::string name = name_of(i);
    text = replace_all(replace_all(text, concat("./", name), name), name, paths_[i].string());
  }
  return text;
}

}  // namespace accy::generator
