// A job's key covers its tool, arguments and inputs. Under it the cache lists the files that the job last read. The
// result lies under a second key, which also covers those files' contents.
#include "compile/runner.hpp"

#include <sys/stat.h>

#include <algorithm>
#include <array>
#include <iostream>

#include "compile/depfile.hpp"
#include "support/error.hpp"
#include "support/hash.hpp"
#include "support/process.hpp"
#include "support/text.hpp"

namespace accy::generator {
namespace {

// Beside the outputs in a cache entry.
constexpr const char* kLog = ":log";
constexpr const char* kFilesRead = ":read";

// Compilers take flags and include folders from these.
constexpr std::array kInfluences{"CPATH", "CPLUS_INCLUDE_PATH", "NVCC_PREPEND_FLAGS", "NVCC_APPEND_FLAGS",
                                 "NVCC_CCBIN"};

std::string without_usage_report(const std::string& log) {
  std::vector<std::string> lines = split(log, '\n');
  std::erase_if(lines, [](const std::string& line) {
    return line.starts_with("ptxas info") || line.find("bytes stack frame,") != std::string::npos;
  });
  return join(lines, "\n");
}

bool changed_since(const std::string& file, std::chrono::system_clock::time_point start) {
  using std::chrono::system_clock;
  struct stat status {};
  if (stat(file.c_str(), &status) != 0) return true;
  const auto changed =
      system_clock::from_time_t(status.st_ctim.tv_sec) + std::chrono::nanoseconds(status.st_ctim.tv_nsec);
  return changed >= start && changed <= system_clock::now();
}

// Where else each of the user's headers might be found: in another search folder, or beside a file that was read.
std::set<std::string> rivals_of(const std::vector<std::string>& files, const std::vector<std::string>& search_folders) {
  std::set<std::string> folders(search_folders.begin(), search_folders.end()), names, rivals;
  for (const std::string& path : files) {
    const std::string file = path.starts_with("./") ? path.substr(2) : path;
    const size_t slash = file.find('/');
    if (std::ranges::count(search_folders, file.substr(0, slash)) == 0) continue;
    folders.insert(file.substr(0, file.rfind('/')));
    if (file.find("/../") == std::string::npos) names.insert(file.substr(slash));
  }
  for (const std::string& folder : folders) {
    for (const std::string& name : names) rivals.insert(folder + name);
  }
  return rivals;
}

}  // namespace

std::string Links::name_of(size_t index) { return "accy-" + std::to_string(index) + "-link"; }

std::string Links::add(const fs::path& path) {
  const size_t index = std::ranges::find(paths_, path) - paths_.begin();
  if (index == paths_.size()) paths_.push_back(path);
  return name_of(index);
}

void Links::create_in(const fs::path& folder) const {
  for (size_t i = 0; i < paths_.size(); ++i) fs::create_symlink(fs::absolute(paths_[i]), folder / name_of(i));
}

std::string Links::resolve(std::string text) const {
  if (text.find("-link") == std::string::npos) return text;
  for (size_t i = 0; i < paths_.size(); ++i) {
    const std::string name = name_of(i);
    text = replace_all(replace_all(text, concat("./", name), name), name, paths_[i].string());
  }
  return text;
}

Runner::Runner(Cache& cache, bool verbose) : cache_(cache), verbose_(verbose) {}

std::string Runner::content_hash(const std::string& file) {
  const std::lock_guard lock(mutex_);
  const auto [known, is_new] = content_hashes_.try_emplace(file);
  std::error_code ignored;
  if (is_new && fs::is_regular_file(file, ignored)) known->second = Hash().add(read_file(file)).text();
  return known->second;
}

std::string Runner::result_key(const std::string& job_key, const Job& job, const std::vector<std::string>& files) {
  Hash hash;
  hash.add(job_key).add(files);
  for (const std::string& file : files) hash.add(content_hash(job.links.resolve(file)));
  // A new header can hide one that was read.
  for (const std::string& rival : rivals_of(files, job.search_folders)) {
    if (!content_hash(job.links.resolve(rival)).empty()) hash.add(rival);
  }
  return hash.text();
}

JobResult Runner::run(const Job& job) {
  Hash hash;
  hash.add(job.tool->identity).add(job.arguments).add(job.outputs);
  for (const char* name : kInfluences) hash.add(environment_variable(name));
  for (const auto& [name, bytes] : job.inputs) hash.add(name).add(bytes);
  const std::string job_key = result_key(hash.text(), job, job.sources);

  std::optional<NamedBytes> result = cache_.find(job_key);
  if (result) result = cache_.find(result_key(job_key, job, split((*result)[kFilesRead], '\n')));
  if (!result) {
    result = execute(job);
    remember(job_key, job, *result);
  }
  const std::vector<std::string> files = split((*result)[kFilesRead], '\n');
  std::string log = std::move((*result)[kLog]);
  result->erase(kFilesRead);
  result->erase(kLog);
  const std::lock_guard lock(mutex_);
  for (const std::string& file : files) dependencies_.insert(job.links.resolve(file));
  return {std::move(*result), std::move(log)};
}

NamedBytes Runner::execute(const Job& job) {
  ++jobs_run_;
  if (verbose_) std::cerr << concat(job.description, '\n');
  const TemporaryFolder folder;
  job.links.create_in(folder.path());
  for (const auto& [name, bytes] : job.inputs) write_file(folder.path() / name, bytes);
  std::vector<std::string> command = job.tool->command;
  command.insert(command.end(), job.arguments.begin(), job.arguments.end());
  const ProcessResult process = run_process(command, folder.path(), {"TMPDIR=.", "LC_ALL=C"});

  const std::string inside = folder.path() / "";
  const std::string log = replace_all(process.output + process.errors, inside, "");
  const std::string messages = job.links.resolve(without_usage_report(log));
  if (process.status != 0) {
    fail(job.description, " failed", process.status > 128 ? concat(" with signal ", process.status - 128) : "", ":\n",
         messages, job.advice.empty() ? "" : "\n", job.advice);
  }
  if (const std::lock_guard lock(mutex_); !messages.empty() && warnings_shown_.insert(messages).second) {
    std::cerr << messages << '\n';
  }

  NamedBytes result{{kLog, log}};
  for (const std::string& name : job.outputs) {
    std::string bytes = read_file(folder.path() / name);
    result[name] = name.ends_with(".ptx") ? replace_all(bytes, inside, "") : std::move(bytes);
  }
  std::set<std::string> files;
  if (fs::exists(folder.path() / kDependencyFile)) {
    for (const std::string& file : parse_depfile(read_file(folder.path() / kDependencyFile))) {
      const std::string name = replace_all(file, inside, "");
      if (!job.inputs.contains(fs::path(name).lexically_normal())) files.insert(name);
    }
  }
  result[kFilesRead] = join({files.begin(), files.end()}, "\n");
  return result;
}

void Runner::remember(const std::string& job_key, const Job& job, const NamedBytes& result) {
  const std::vector<std::string> files = split(result.at(kFilesRead), '\n');
  const std::string key = result_key(job_key, job, files);
  // What the compiler saw of a file that was saved during the build may not be what was hashed.
  if (std::ranges::any_of(files,
                          [&](const std::string& file) { return changed_since(job.links.resolve(file), start_); }))
    return;
  cache_.store(key, result);
  cache_.store(job_key, {{kFilesRead, result.at(kFilesRead)}});
}

}  // namespace accy::generator
