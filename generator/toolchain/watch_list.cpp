#include "toolchain/watch_list.hpp"

#include <algorithm>
#include <fstream>

#include "support/error.hpp"
#include "support/hash.hpp"
#include "support/text.hpp"
#include "toolchain/environment.hpp"

namespace accy::generator {
namespace {

using Names = std::set<std::string>;
constexpr size_t npos = std::string::npos;

// The name in <> or "" that starts at `at`; else empty.
std::string header_name(const std::string& text, size_t at) {
  const size_t start = text.find_first_not_of(" \t", at);
  if (start == npos || (text[start] != '<' && text[start] != '"')) return {};
  return text.substr(start + 1, text.find_first_of(">\"\n", start + 1) - start - 1);
}

FileStates::Lookups find_lookups(std::string_view source) {
  const std::string text = replace_all(replace_all(source, "\\\r\n", ""), "\\\n", "");
  FileStates::Lookups lookups;
  for (const char* word : {"__DATE__", "__TIME__", "__TIMESTAMP__", ".incbin", ".include \"", ".include \\\""}) {
    if (text.find(word) != npos) lookups.unlistable = word;
  }
  for (size_t at = text.find('#'); at != npos; at = text.find('#', at + 1)) {
    const size_t word = std::min(text.find_first_not_of(" \t", at + 1), text.size());
    if (text.compare(word, 7, "include") == 0)
      lookups.included.push_back(header_name(text, text.find_first_not_of("_next", word + 7)));
  }
  // Libraries wrap it in macros such as LIB_HAS_INCLUDE.
  for (const std::string_view word : {"has_include", "HAS_INCLUDE"}) {
    for (size_t at = text.find(word); at != npos; at = text.find(word, at + 1)) {
      const size_t open = text.find_first_not_of("_nextNEXT \t", at + word.size());
      if (open == npos || text[open] != '(') continue;
      if (const std::string name = header_name(text, open + 1); !name.empty()) {
        lookups.asked_for.push_back(name);
        continue;
      }
      const size_t line = text.rfind('\n', at) + 1;
      const std::string head = text.substr(line, text.find('(', line) - line);
      const bool defines_wrapper =
          head.find("define") != npos && (head.ends_with("has_include") || head.ends_with("HAS_INCLUDE"));
      if (!defines_wrapper) lookups.unlistable = "__has_include of a macro";
    }
  }
  return lookups;
}

std::string folder_name(const std::string& file) { return file.substr(0, file.rfind('/')); }
bool is_in(const std::string& folder, const std::string& file) {
  return file.starts_with(folder) && file[folder.size()] == '/';
}

// Compilers print an absolute path either as they were given it or in its shortest form.
void add_folder(std::string folder, Names& folders) {
  for (const bool shortens : {false, true}) {
    if (shortens && folder.starts_with('/')) folder = fs::path(folder).lexically_normal();
    while (folder.size() > 1 && folder.ends_with('/')) folder.pop_back();
    if (folder != ".") folders.insert(folder);
  }
}

class Watcher {
 public:
  Watcher(const Job& job, const NamedInputs& named, FileStates& files) : job_(job), files_(files) {
    for (const std::string& folder : named.header_folders) add_folder(folder, own_folders_);
    for (const char* variable : {"CPATH", "C_INCLUDE_PATH", "CPLUS_INCLUDE_PATH"}) {
      for (const std::string& folder : split(search_path(variable), ':')) add_folder(folder, own_folders_);
    }
    if (job.tool->header_folders) {
      for (const std::string& folder : job.tool->header_folders()) add_folder(folder, system_folders_.emplace_back());
    }
    add_read(named.files);
    list.unlistable = named.unlistable;
    add_own_text(find_lookups(join(named.words, "\n")), "an option");
    for (const char* unit : {"unit.cu", "unit.cpp"}) {
      if (job.inputs.contains(unit)) add_own_text(find_lookups(job.inputs.at(unit)), "a macro");
    }
  }

  void add_headers(const Names& headers) {
    add_read(headers);
    Names with_macros, all_folders = own_folders_;
    for (const Names& spellings : system_folders_) all_folders.insert(spellings.begin(), spellings.end());
    const Names search_folders = all_folders;

    for (const std::string& header : headers) {
      const std::string path = job_.links.real_path(header);
      const FileStates::Lookups lookups = files_.lookups(path);
      if (add_hiding_places(header)) {
        asked_for_.insert(lookups.asked_for.begin(), lookups.asked_for.end());
        continue;
      }
      add_own_text(lookups, path);
      all_folders.insert(folder_name(header));
      // A name in quotes is looked up beside the file first. And a header that was read before, by another name, is not
      // listed again.
      for (const std::string& name : lookups.included) {
        if (name.empty()) with_macros.insert(folder_name(header));
        if (name.empty() || name.starts_with('/')) continue;
        add_rivals({folder_name(header)}, {name});
        add_rivals(search_folders, {name});
      }
    }
    add_rivals(with_macros, names_);
    for (const std::string& name : asked_for_) {
      for (const std::string& folder : all_folders)
        list.paths.insert(name.starts_with('/') ? name : first_missing(folder, name));
    }
  }

  void add_linked(const Names& linked) {
    add_read(linked);
    for (const std::string& file : linked) {
      std::string magic(7, '\0');
      std::ifstream(job_.links.real_path(file)).read(magic.data(), magic.size());
      if (magic == "!<thin>") list.unlistable = "the thin archive " + file;
    }
  }

  void add_rivals(const Names& folders, const Names& names) {
    for (const std::string& folder : folders) {
      for (const std::string& name : names) {
        const std::string path = first_missing(folder, name);
        (exists(path) ? list.passed_over : list.paths).insert(path);
      }
    }
  }

  WatchList list;

 private:
  void add_read(const Names& files) {
    list.paths.insert(files.begin(), files.end());
    list.read.insert(files.begin(), files.end());
  }

  bool exists(const std::string& path) { return !files_.state(job_.links.real_path(path)).empty(); }

  // One missing folder stands for all the names below it.
  std::string first_missing(std::string path, const std::string& name) {
    for (const std::string& part : split(name, '/')) {
      if (!exists(path)) break;
      path += '/' + part;
    }
    return path;
  }

  // Watches the header's name in each folder that is searched before its own. Returns whether it is the system's.
  bool add_hiding_places(const std::string& header) {
    const auto names_in = [&](const Names& folders) {
      Names names;
      for (const std::string& folder : folders) {
        if (is_in(folder, header)) names.insert(header.substr(folder.size() + 1));
      }
      names_.insert(names.begin(), names.end());
      return names;
    };
    const Names own_names = names_in(own_folders_);
    add_rivals(own_folders_, own_names);
    bool is_system = false;
    Names earlier = own_folders_;
    for (const Names& spellings : system_folders_) {
      const Names names = names_in(spellings);
      add_rivals(earlier, names);
      is_system |= !names.empty();
      earlier.insert(spellings.begin(), spellings.end());
    }
    return (is_system && own_names.empty()) || (!job_.toolkit_headers.empty() && is_in(job_.toolkit_headers, header));
  }

  // The user's own code, as against the system's.
  void add_own_text(const FileStates::Lookups& lookups, const std::string& where) {
    asked_for_.insert(lookups.asked_for.begin(), lookups.asked_for.end());
    if (!lookups.unlistable.empty()) list.unlistable = concat(lookups.unlistable, " in ", where);
  }

  const Job& job_;
  FileStates& files_;
  Names own_folders_;                  // that options or the environment name
  std::vector<Names> system_folders_;  // the spellings of each, in the order of the search
  Names names_;                        // by which headers were found
  Names asked_for_;
};

}  // namespace

std::string FileStates::state(const std::string& path) {
  const std::lock_guard lock(mutex_);
  const auto [known, is_new] = states_.try_emplace(path);
  if (!is_new) return known->second;
  std::error_code ignored;
  const fs::file_status status = fs::status(path, ignored);
  if (fs::is_directory(status)) known->second = kFolder;
  if (fs::is_regular_file(status)) known->second = Hash().add(read_file(path)).text();
  return known->second;
}

std::string FileStates::program_state(const std::string& path) {
  constexpr uintmax_t kLargestWrapper = 1 << 20;
  {
    const std::lock_guard lock(mutex_);
    if (!program_sizes_.contains(path)) program_sizes_.emplace(path, fs::file_size(path));
    if (const uintmax_t size = program_sizes_.at(path); size > kLargestWrapper) return concat(size);
  }
  return state(path);
}

FileStates::Lookups FileStates::lookups(const std::string& path) {
  const std::lock_guard lock(mutex_);
  const auto [known, is_new] = lookups_.try_emplace(path);
  std::error_code ignored;
  if (is_new && fs::is_regular_file(path, ignored)) known->second = find_lookups(read_file(path));
  return known->second;
}

WatchList watch_list(const Job& job, const NamedInputs& named, const Names& headers, const Names& linked,
                     FileStates& files) {
  Watcher watcher(job, named, files);
  watcher.add_headers(headers);
  if (!linked.empty()) {
    watcher.add_linked(linked);
    watcher.add_rivals(named.library_folders, named.libraries);
  }
  return std::move(watcher.list);
}

}  // namespace accy::generator
