// One run of a compiler, in an empty folder.
#pragma once

#include <functional>

#include "toolchain/cache.hpp"
#include "toolchain/links.hpp"

namespace accy::generator {

struct Tool {
  std::vector<std::string> command;
  std::string identity;               // the same wherever the same version is installed
  std::vector<std::string> programs;  // the files that run, wrappers among them
  std::vector<std::string> options;   // that it takes beside a job's, as from a wrapper or the environment
  // Where it looks for headers by itself. Finding out can take a while, so it is asked only after the tool has run.
  std::function<std::vector<std::string>()> header_folders;
};

// A tool may list the files that it read in these, in Make's syntax.
inline constexpr const char* kDependencyFile = "unit.d";
inline constexpr const char* kLinkerDependencyFile = "link.d";

struct Job {
  std::string description;
  const Tool* tool = nullptr;
  std::vector<std::string> arguments;
  Links links;
  std::vector<std::string> sources;  // by their linked names; they tell apart jobs that are otherwise alike
  std::string toolkit_headers;       // a link whose headers count as the tool's own
  // If the options name more sources, kDependencyFile covers only the last. These arguments print the headers of all.
  std::vector<std::string> listing_arguments;
  NamedBytes inputs;
  std::vector<std::string> outputs;
  bool hides_warnings = false;
  // Turns the errors of a failed run into what the user is shown.
  std::function<std::string(const std::string&)> explain;
};

}  // namespace accy::generator
