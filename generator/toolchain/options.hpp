// What a compiler's options say of files. They are the user's own words, so this reads them widely: a path too many
// costs a little time, and one too few a stale build.
#pragma once

#include <functional>
#include <set>
#include <vector>

#include "support/files.hpp"

namespace accy::generator {

// As a compiler reads an options file: white space parts words, unless it is quoted or escaped.
std::vector<std::string> words_in(std::string_view text);

// A compiler runs in a folder of its own. This replaces each path that is relative to `folder` with what `rename` makes
// of its full name.
std::vector<std::string> with_paths_from(const fs::path& folder, std::vector<std::string> options,
                                         const std::function<std::string(const fs::path&)>& rename);

struct NamedInputs {
  std::vector<std::string> words;  // the options, and those of any options files
  std::set<std::string> files;
  std::set<std::string> header_folders, library_folders;  // they need not exist
  std::set<std::string> libraries;                        // the names that each -l may stand for
  bool has_sources = false;
  std::string unlistable;  // an option whose effect depends on more than files; else empty
};

// `resolve` gives the real path of a name as the compiler sees it.
NamedInputs inputs_named_by(const std::vector<std::string>& options,
                            const std::function<std::string(const std::string&)>& resolve);

// Without a CUDA compiler's options for optimising, debugging and warnings, which can conflict with -G.
std::vector<std::string> without_code_options(const std::vector<std::string>& options);

// Without those that ask for a device link. accy makes its own.
std::vector<std::string> without_link_options(const std::vector<std::string>& options);

// Removes those that set the C++ standard, and returns the last one's value, such as "c++17"; else empty.
std::string take_standard(std::vector<std::string>& options);

// The folders that they name for headers.
std::vector<std::string> header_folders_in(const std::vector<std::string>& options);

// Of a CUDA compiler's options, those that it hands to ptxas.
std::vector<std::string> ptxas_options(const std::vector<std::string>& words);

}  // namespace accy::generator
