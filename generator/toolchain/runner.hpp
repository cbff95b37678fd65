// Runs a compiler, or finds its result in the cache.
#pragma once

#include <unordered_set>

#include "toolchain/watch_list.hpp"

namespace accy::generator {

struct JobResult {
  NamedBytes outputs;
  std::string log;
};

// Of all the jobs of a build, by their real paths.
struct Dependencies {
  std::set<fs::path> files;
  std::set<fs::path> folders;  // in which a new file could change a result
  bool are_complete = true;
};

// Safe for concurrent use.
class Runner {
 public:
  Runner(Cache& cache, bool verbose) : cache_(cache), verbose_(verbose) {}

  JobResult run(const Job& job);

  size_t jobs_run() const { return jobs_run_; }
  // Once no job is running.
  Dependencies dependencies();

 private:
  std::string job_key(const Job& job);
  std::string result_key(const std::string& job_key, const Job& job, const std::vector<std::string>& paths);
  NamedBytes execute(const Job& job, WatchList& watched);
  bool can_remember(const Job& job, const WatchList& watched);

  Cache& cache_;
  bool verbose_;
  std::chrono::system_clock::time_point start_ = std::chrono::system_clock::now();
  std::atomic<size_t> jobs_run_ = 0;
  FileStates files_;
  std::mutex mutex_;
  std::unordered_set<std::string> watched_, programs_;
  bool watches_all_ = true;
  std::set<std::string> warnings_shown_;
};

}  // namespace accy::generator
