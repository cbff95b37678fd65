// Runs a compiler, or finds its result in the cache.
#pragma once

#include <mutex>
#include <set>
#include <vector>

#include "compile/cache.hpp"

namespace accy::generator {

struct Tool {
  std::vector<std::string> command;
  std::string identity;  // the same wherever the same version is installed
};

// Files and folders of this machine, under the names by which a job sees them. A job runs in an empty folder with a
// symbolic link for each, so no real path reaches a command line, a cache key or the compiled code.
class Links {
 public:
  std::string add(const fs::path& path);
  void create_in(const fs::path& folder) const;
  // Puts the real paths into a file's name or a compiler's messages.
  std::string resolve(std::string text) const;

 private:
  static std::string name_of(size_t index);

  std::vector<fs::path> paths_;
};

inline constexpr const char* kDependencyFile = "unit.d";

struct Job {
  std::string description;
  const Tool* tool = nullptr;
  std::vector<std::string> arguments;
  Links links;
  std::vector<std::string> sources;         // by their linked names; they tell apart jobs that are otherwise alike
  std::vector<std::string> search_folders;  // the links in which a user's headers are looked up
  NamedBytes inputs;
  std::vector<std::string> outputs;  // the tool may also write kDependencyFile, in Make's syntax
  std::string advice;                // follows the tool's errors
};

struct JobResult {
  NamedBytes outputs;
  std::string log;
};

// Safe for concurrent use.
class Runner {
 public:
  Runner(Cache& cache, bool verbose);

  JobResult run(const Job& job);

  size_t jobs_run() const { return jobs_run_; }
  // Every file that a job read.
  std::set<fs::path> dependencies() const { return {dependencies_.begin(), dependencies_.end()}; }

 private:
  std::string content_hash(const std::string& file);
  std::string result_key(const std::string& job_key, const Job& job, const std::vector<std::string>& files);
  NamedBytes execute(const Job& job);
  void remember(const std::string& job_key, const Job& job, const NamedBytes& result);

  Cache& cache_;
  bool verbose_;
  std::chrono::system_clock::time_point start_ = std::chrono::system_clock::now();
  std::atomic<size_t> jobs_run_ = 0;
  std::mutex mutex_;
  std::map<std::string, std::string> content_hashes_;
  std::set<std::string> dependencies_;
  std::set<std::string> warnings_shown_;
};

}  // namespace accy::generator
