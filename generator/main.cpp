// The command line. Each command's options are declared here, and its work is in commands/.
#include <accy/accy.h>
#include <fcntl.h>
#include <unistd.h>

#include <CLI/CLI.hpp>
#include <csignal>
#include <iostream>
#include <memory>

#include "commands/build.hpp"
#include "support/error.hpp"
#include "support/text.hpp"

namespace accy::generator {
namespace {

enum ExitStatus { kDone = 0, kFailed = 1, kWrongUsage = 2 };

// A subcommand, and the options that its function gets once the line is parsed.
template <typename Options>
struct Command {
  Command(CLI::App& program, const char* name, const char* summary, void (*work)(const Options&))
      : line(program.add_subcommand(name, summary)), options(std::make_shared<Options>()) {
    line->callback([work, given = options] { work(*given); });
  }

  CLI::App* line;
  std::shared_ptr<Options> options;
};

// Takes one value each time it is given, so that it does not swallow the words after it.
CLI::Option* add_repeatable(CLI::App* line, const char* name, std::vector<std::string>& values, const char* summary) {
  return line->add_option(name, values, summary)->allow_extra_args(false);
}

void add_build(CLI::App& program) {
  const auto [line, options] = Command(program, "build", "Compile manifests into a bundle", build);
  line->add_option("MANIFEST", options->manifests, "YAML or JSON")->required();
  line->add_option("-o,--output", options->output, "The bundle to write")->required();
  add_repeatable(line, "--arch", options->architectures, "Replaces the manifest's architectures: A,B")->delimiter(',');
  line->add_option("-j,--jobs", options->jobs, "Compilers at once; default: one per processor")
      ->check(CLI::Range(1, 4096));
  line->add_option("--cache-dir", options->cache_dir, "Where compiled code is kept");
  line->add_flag("--no-cache", options->no_cache, "Neither read nor write the cache");
  add_repeatable(line, "--header", options->headers, "A typed header to write: C if it ends in .h, else C++");
  line->add_option("--namespace", options->name_space, "Of the typed headers");
  line->add_option("--depfile", options->depfile, "Lists the files that were read, for Make or Ninja");
  line->add_option("--tuning", options->tuning, "A tuning table to embed");
  line->add_flag("--winners-only", options->winners_only, "Keep only the table's winners and the defaults")
      ->needs("--tuning");
  line->add_option("--shard", options->shard, "Build part I/N, from 1, for 'accy merge'");
  line->add_option("--cuda-root", options->cuda_root, "The CUDA toolkit's folder");
  line->add_option("--host-compiler", options->host_compiler, "Compiles cpu and emulator code");
  add_repeatable(line, "--host-option", options->host_options, "An option for the host compiler");
  line->add_flag("-v,--verbose", options->verbose, "Name each unit that is compiled");
}

void add_families(CLI::App& program) {
  const auto [line, options] = Command(program, "families", "List the families, or explain one", families);
  line->add_option("NAME", options->name, "A family");
  add_repeatable(line, "--families", options->folders, "A folder to search for more families");
  line->add_flag("--markdown", options->markdown, "Print the whole reference");
}

int run_command_line(int argc, char** argv) {
  CLI::App program("Builds GPU kernels ahead of time, and runs them with no CUDA toolkit.", "accy");
  program.set_version_flag("--version", concat("accy ", accy_version()));
  program.require_subcommand(1);
  for (const auto add : {add_build, add_families}) add(program);

  std::vector<std::string> names;
  for (const CLI::App* command : program.get_subcommands({})) names.push_back(command->get_name());
  if (argc > 1 && argv[1][0] != '-' && std::ranges::find(names, argv[1]) == names.end()) {
    throw UsageError(unknown("command", argv[1], names));
  }
  try {
    program.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    return program.exit(error) == 0 ? kDone : kWrongUsage;
  }
  return kDone;
}

// Makes a closed pipe, a file size limit and a closed stream show as failed writes.
void guard_output() {
  // Compilers would inherit SIG_IGN, but not a handler.
  for (const int signal : {SIGPIPE, SIGXFSZ}) std::signal(signal, [](int) {});
  // Else the next file to be opened would take a closed stream's number, and its text.
  for (const int stream : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) {
    if (fcntl(stream, F_GETFD) < 0) open("/dev/null", O_RDONLY);
  }
}

int report(std::string_view message, ExitStatus status) {
  std::cerr << "accy: " << message << '\n';
  return status;
}

}  // namespace
}  // namespace accy::generator

int main(int argc, char** argv) {
  using namespace accy::generator;
  guard_output();
  try {
    const bool is_nvrtc = argc > 1 && std::string_view(argv[1]) == "nvrtc";
    const int status = is_nvrtc ? run_nvrtc({argv + 2, argv + argc}) : run_command_line(argc, argv);
    return std::cout.flush() ? status : report("cannot write to standard output", kFailed);
  } catch (const UsageError& error) {
    return report(error.what(), kWrongUsage);
  } catch (const std::bad_alloc&) {
    return report("out of memory", kFailed);
  } catch (const std::exception& error) {
    return report(error.what(), kFailed);
  }
}
