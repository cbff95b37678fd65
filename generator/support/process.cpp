#include "support/process.hpp"

#include <fcntl.h>
#include <poll.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <cerrno>
#include <csignal>

#include "support/error.hpp"
#include "support/text.hpp"

namespace accy::generator {
namespace {

constexpr std::array kInterrupts{SIGINT, SIGTERM, SIGHUP};
std::atomic<int> pending_signal = 0;

class Pipe {
 public:
  Pipe() {
    if (pipe2(ends_.data(), O_CLOEXEC) != 0) fail_with_errno("make", "a pipe");
  }
  Pipe(const Pipe&) = delete;
  Pipe& operator=(const Pipe&) = delete;
  ~Pipe() {
    close(ends_[0]);
    if (ends_[1] >= 0) close(ends_[1]);
  }

  int writer() const { return ends_[1]; }
  pollfd become_reader() {
    close(ends_[1]);
    ends_[1] = -1;
    return {ends_[0], POLLIN, 0};
  }

 private:
  std::array<int, 2> ends_{};
};

std::vector<char*> pointers_to(std::vector<std::string>& strings) {
  std::vector<char*> pointers(strings.size() + 1);
  for (size_t i = 0; i < strings.size(); ++i) pointers[i] = strings[i].data();
  return pointers;
}

void add_inherited(std::vector<std::string>& environment) {
  const std::vector<std::string> added = environment;
  for (char** inherited = environ; *inherited != nullptr; ++inherited) {
    const std::string_view setting = *inherited;
    bool replaced = false;
    for (const std::string& own : added) replaced |= setting.starts_with(own.substr(0, own.find('=') + 1));
    if (!replaced) environment.emplace_back(setting);
  }
}

void collect(std::array<pollfd, 2> pipes, ProcessResult& result) {
  constexpr int kInterruptCheckMilliseconds = 100;
  std::array<char, 1 << 14> chunk;
  while ((pipes[0].fd >= 0 || pipes[1].fd >= 0) && pending_signal == 0) {
    if (poll(pipes.data(), pipes.size(), kInterruptCheckMilliseconds) <= 0) continue;
    for (pollfd& pipe : pipes) {
      if (pipe.revents == 0) continue;
      const ssize_t count = read(pipe.fd, chunk.data(), chunk.size());
      if (count > 0) (&pipe == pipes.data() ? result.output : result.errors).append(chunk.data(), count);
      if (count == 0 || (count < 0 && errno != EINTR)) pipe.fd = -1;
    }
  }
}

}  // namespace

ProcessResult run_process(std::vector<std::string> argv, const fs::path& folder, std::vector<std::string> environment) {
  add_inherited(environment);
  const std::vector<char*> arguments = pointers_to(argv), settings = pointers_to(environment);
  const fs::path program = find_program(argv.at(0));
  const std::string cannot_start = concat("cannot run ", argv[0], '\n');
  Pipe output, errors;
  const pid_t child = fork();
  if (child < 0) fail_with_errno("run", argv[0]);
  if (child == 0) {
    dup2(open("/dev/null", O_RDONLY | O_CLOEXEC), STDIN_FILENO);
    dup2(output.writer(), STDOUT_FILENO);
    dup2(errors.writer(), STDERR_FILENO);
    if (folder.empty() || chdir(folder.c_str()) == 0) execve(program.c_str(), arguments.data(), settings.data());
    std::ignore = write(STDERR_FILENO, cannot_start.data(), cannot_start.size());
    _exit(127);
  }
  ProcessResult result;
  collect({output.become_reader(), errors.become_reader()}, result);
  if (pending_signal != 0) kill(child, SIGTERM);
  int status = 0;
  while (waitpid(child, &status, 0) < 0 && errno == EINTR) {
  }
  if (pending_signal != 0) fail("interrupted");
  if (WIFSIGNALED(status)) result.signal = WTERMSIG(status);
  result.status = result.signal != 0 ? 128 + result.signal : WEXITSTATUS(status);
  return result;
}

fs::path find_program(const fs::path& name) {
  const std::vector<std::string> folders =
      name.has_parent_path() ? std::vector<std::string>{"."} : split(environment_variable("PATH"), ':');
  for (const std::string& folder : folders) {
    const fs::path path = folder / name;
    if (access(path.c_str(), X_OK) == 0 && !fs::is_directory(path)) return fs::absolute(path);
  }
  return {};
}

std::string environment_variable(const char* name) {
  const char* value = std::getenv(name);
  return value != nullptr ? value : "";
}

DeferredInterrupts::DeferredInterrupts() {
  for (const int number : kInterrupts) {
    // A signal that the caller ignores, as nohup does, stays ignored.
    if (std::signal(number, [](int caught) { pending_signal = caught; }) == SIG_IGN) std::signal(number, SIG_IGN);
  }
}

DeferredInterrupts::~DeferredInterrupts() {
  for (const int number : kInterrupts) {
    if (std::signal(number, SIG_DFL) == SIG_IGN) std::signal(number, SIG_IGN);
  }
  if (pending_signal != 0) std::raise(pending_signal);
}

}  // namespace accy::generator
