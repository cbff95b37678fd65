// A job's key covers its tool, arguments and inputs. Under it the cache holds the job's last watch list. The result
// lies under a second key, which also covers what is at those paths.
#include "toolchain/runner.hpp"

#include <sys/stat.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <iostream>

#include "support/error.hpp"
#include "support/hash.hpp"
#include "support/process.hpp"
#include "support/text.hpp"
#include "toolchain/depfile.hpp"
#include "toolchain/environment.hpp"

namespace accy::generator {
namespace {

// Beside the outputs in a cache entry.
constexpr const char* kLog = ":log";
constexpr const char* kWatched = ":watched";

// Compilers take options and search paths from these.
constexpr std::array kInfluences{"CPATH",         "C_INCLUDE_PATH",  "CPLUS_INCLUDE_PATH", "LIBRARY_PATH",
                                 "COMPILER_PATH", "GCC_EXEC_PREFIX", "LD_RUN_PATH",        "SOURCE_DATE_EPOCH"};

std::string without_usage_report(const std::string& log) {
  std::vector<std::string> lines = split(log, '\n');
  std::erase_if(lines, [](const std::string& line) {
    return line.starts_with("ptxas info") || line.find("bytes stack frame,") != std::string::npos;
  });
  return join(lines, "\n");
}

bool changed_since(const std::string& file, std::chrono::system_clock::time_point start, bool was_there) {
  using std::chrono::system_clock;
  struct stat status {};
  if (stat(file.c_str(), &status) != 0) return was_there;
  if (S_ISDIR(status.st_mode)) return false;
  const auto changed =
      system_clock::from_time_t(status.st_ctim.tv_sec) + std::chrono::nanoseconds(status.st_ctim.tv_nsec);
  return changed >= start && changed <= system_clock::now();
}

// Of the files that a tool listed, those that came from outside the job's folder.
std::set<std::string> outside_files(const std::vector<std::string>& listed, const fs::path& folder) {
  std::set<std::string> files;
  for (const std::string& file : listed) {
    std::string name = replace_all(file, (folder / "").string(), "");
    if (name.starts_with("./")) name.erase(0, 2);
    std::error_code ignored;
    if (name.starts_with('/') || fs::is_symlink(folder / split(name, '/').at(0), ignored)) files.insert(name);
  }
  return files;
}

std::string read_if_there(const fs::path& file) { return fs::exists(file) ? read_file(file) : ""; }

// With real paths, and quoted as for a shell.
std::string command_text(const Job& job) {
  std::vector<std::string> words = job.tool->command;
  for (const std::string& argument : job.arguments) words.push_back(job.links.resolve(argument));
  const auto is_plain = [](unsigned char c) { return std::isalnum(c) != 0 || std::strchr("+,-./:=@_", c) != nullptr; };
  for (std::string& word : words) {
    if (word.empty() || !std::ranges::all_of(word, is_plain))
      word = concat('\'', replace_all(word, "'", "'\\''"), '\'');
  }
  return join(words, " ");
}

ProcessResult run_in(const fs::path& folder, const Job& job, const std::vector<std::string>& arguments) {
  std::vector<std::string> command = job.tool->command;
  command.insert(command.end(), arguments.begin(), arguments.end());
  std::vector<std::string> environment = compiler_environment();
  environment.emplace_back("TMPDIR=.");
  return run_process(command, folder, environment);
}

}  // namespace

std::string Runner::job_key(const Job& job) {
  Hash hash;
  hash.add(job.tool->identity).add(job.tool->options).add(job.arguments).add(job.outputs);
  for (const std::string& program : job.tool->programs) hash.add(files_.program_state(program));
  for (const char* name : kInfluences) hash.add(search_path(name));
  for (const auto& [name, bytes] : job.inputs) hash.add(name).add(bytes);
  return result_key(hash.text(), job, job.sources);
}

std::string Runner::result_key(const std::string& job_key, const Job& job, const std::vector<std::string>& paths) {
  std::string states;
  for (const std::string& path : paths)
    states.append(path).append(1, '\0').append(files_.state(job.links.real_path(path))).append(1, '\0');
  return Hash().add(job_key).add(states).text();
}

JobResult Runner::run(const Job& job) {
  const std::string key = job_key(job);
  std::optional<NamedBytes> result = cache_.find(key);
  std::vector<std::string> paths;
  if (result) {
    paths = split((*result)[kWatched], '\n');
    result = cache_.find(result_key(key, job, paths));
  }
  WatchList watched;
  if (!result) {
    result = execute(job, watched);
    paths.assign(watched.paths.begin(), watched.paths.end());
    // In this order, so that a file saved after its state was taken is noticed.
    const std::string second_key = result_key(key, job, paths);
    if (can_remember(job, watched)) {
      cache_.store(second_key, *result);
      cache_.store(key, {{kWatched, join(paths, "\n")}});
    }
  }
  std::string log = std::move((*result)[kLog]);
  result->erase(kLog);
  const std::lock_guard lock(mutex_);
  for (const std::string& path : paths) watched_.insert(job.links.real_path(path));
  programs_.insert(job.tool->programs.begin(), job.tool->programs.end());
  watches_all_ = watches_all_ && watched.unlistable.empty();
  return {std::move(*result), std::move(log)};
}

NamedBytes Runner::execute(const Job& job, WatchList& watched) {
  ++jobs_run_;
  if (verbose_) std::cerr << concat(job.description, "\n  ", command_text(job), '\n');
  const TemporaryFolder folder;
  job.links.create_in(folder.path());
  for (const auto& [name, bytes] : job.inputs) write_file(folder.path() / name, bytes);
  const ProcessResult process = run_in(folder.path(), job, job.arguments);

  const std::string inside = folder.path() / "";
  const std::string log = replace_all(process.output + process.errors, inside, "");
  const std::string messages = job.links.resolve(without_usage_report(log));
  if (process.status != 0) {
    fail(job.description, " failed", process.signal != 0 ? concat(" with signal ", process.signal) : "", ":\n",
         job.explain ? job.explain(messages) : messages);
  }
  if (const std::lock_guard lock(mutex_);
      !job.hides_warnings && !messages.empty() && warnings_shown_.insert(messages).second) {
    std::cerr << messages << '\n';
  }

  NamedBytes result{{kLog, log}};
  for (const std::string& name : job.outputs) {
    std::string bytes = read_file(folder.path() / name);
    result[name] = name.ends_with(".ptx") ? replace_all(bytes, inside, "") : std::move(bytes);
  }

  std::vector<std::string> options = job.tool->options;
  options.insert(options.end(), job.arguments.begin(), job.arguments.end());
  const NamedInputs named =
      inputs_named_by(options, [&](const std::string& name) { return job.links.real_path(name); });
  std::string headers = read_if_there(folder.path() / kDependencyFile);
  if (named.has_sources && !job.listing_arguments.empty())
    headers += run_in(folder.path(), job, job.listing_arguments).output;
  watched = watch_list(
      job, named, outside_files(parse_depfile(headers), folder.path()),
      outside_files(parse_linker_depfile(read_if_there(folder.path() / kLinkerDependencyFile)), folder.path()), files_);
  return result;
}

bool Runner::can_remember(const Job& job, const WatchList& watched) {
  if (!watched.unlistable.empty()) {
    if (verbose_) std::cerr << concat("not cached, because of ", job.links.resolve(watched.unlistable), '\n');
    return false;
  }
  // What the compiler saw of a file that was saved or deleted during the build may not be what was hashed.
  const auto has_changed = [&](const std::string& path) {
    const std::string file = job.links.real_path(path);
    return changed_since(file, start_, watched.read.contains(path) || !files_.state(file).empty());
  };
  return std::ranges::none_of(watched.paths, has_changed) && std::ranges::none_of(watched.passed_over, has_changed);
}

Dependencies Runner::dependencies() {
  Dependencies all{{programs_.begin(), programs_.end()}, {}, watches_all_};
  std::set<std::string> parents;
  for (const std::string& path : watched_) {
    if (const std::string state = files_.state(path); state.empty()) {
      parents.insert(path.find('/') != std::string::npos ? path.substr(0, path.rfind('/') + 1) + '.' : ".");
    } else if (state != FileStates::kFolder) {
      all.files.insert(path);
    }
  }
  for (const std::string& parent : parents) {
    fs::path folder = folder_of(parent);
    while (files_.state(folder) != FileStates::kFolder) folder = folder_of(folder);
    all.folders.insert(folder);
  }
  return all;
}

}  // namespace accy::generator
