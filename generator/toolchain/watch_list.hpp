// The paths that decide a job's result. They are the files that it read, and the places where it found none: a header
// or a library that appears there would be read instead.
#pragma once

#include <mutex>
#include <unordered_map>

#include "toolchain/job.hpp"
#include "toolchain/options.hpp"

namespace accy::generator {

// What is at each real path, looked at once in a build. Safe for concurrent use.
class FileStates {
 public:
  static constexpr std::string_view kFolder = "folder";

  // A hash of a file's contents, kFolder, or empty if there is nothing.
  std::string state(const std::string& path);
  // The same for a wrapper, but only the size of a larger program. Reading a whole compiler would take longer than a
  // build that finds all its results, and its version tells more.
  std::string program_state(const std::string& path);

  // What a source file's own text says that it depends on.
  struct Lookups {
    std::vector<std::string> included;   // an empty name stands for a macro
    std::vector<std::string> asked_for;  // by __has_include
    std::string unlistable;              // such as __DATE__; else empty
  };
  Lookups lookups(const std::string& path);

 private:
  std::mutex mutex_;
  std::unordered_map<std::string, std::string> states_;
  std::map<std::string, uintmax_t> program_sizes_;
  std::map<std::string, Lookups> lookups_;
};

// Paths are as the job names them.
struct WatchList {
  std::set<std::string> paths;
  std::set<std::string> read;         // those of `paths` that held a file when the tool ran
  std::set<std::string> passed_over;  // files that might have hidden one, but come later in the search
  std::string unlistable;             // why the paths are not all that matters; else empty
};

WatchList watch_list(const Job& job, const NamedInputs& named, const std::set<std::string>& headers,
                     const std::set<std::string>& linked, FileStates& files);

}  // namespace accy::generator
