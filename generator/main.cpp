// The command line. Each command's options are declared here, and its work is in commands/.
#include <accy/accy.h>
#include <fcntl.h>
#include <unistd.h>

#include <CLI/CLI.hpp>
#include <accy/format/architecture.hpp>
#include <csignal>
#include <iostream>
#include <memory>

#include "commands/build.hpp"
#include "commands/bundle_tools.hpp"
#include "commands/launching.hpp"
#include "support/error.hpp"
#include "support/text.hpp"
#include "toolchain/nvrtc.hpp"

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

// Its flags come before those of the command line, which can so override them.
void read_project_flags(const std::string& file, ProjectOptions& project) {
  project.flags_file = file;
  const std::vector<std::string> lines = split(read_file(file), '\n');
  for (const std::string& line : std::vector(lines.rbegin(), lines.rend())) {
    const auto take = [&](std::string_view flag, std::vector<std::string>& values) {
      if (line.starts_with(flag) && line != flag)
        values.insert(values.begin(), line.substr(flag.size(), line.find('\r') - flag.size()));
      return line.starts_with(flag);
    };
    if (!take("-I", project.include_folders) && !take("-D", project.macros) &&
        !take("--cuda-option=", project.cuda_options))
      fail(file, ": '", line, "' is not -IFOLDER, -DNAME or --cuda-option=X");
  }
}

// What tells the compilers of the user's project.
void add_project(CLI::App* line, ProjectOptions& project, CompileOptions& tools) {
  const CLI::Validator is_macro(
      [](const std::string& text) {
        return is_identifier(text.substr(0, text.find_first_of("=(")))
                   ? ""
                   : concat('\'', text, "' is not NAME or NAME=VALUE");
      },
      "");
  add_repeatable(line, "-I", project.include_folders, "A folder of headers, for your own families");
  add_repeatable(line, "-D", project.macros, "NAME or NAME=VALUE, for your own families")->check(is_macro);
  add_repeatable(line, "--cuda-option", project.cuda_options, "An option for the CUDA compiler, for your own families");
  line->add_option_function<std::string>(
      "--project-flags", [&](const std::string& file) { read_project_flags(file, project); },
      "A file with one of those three on each line");
  line->add_option("--cuda-root", tools.cuda_root, "The CUDA toolkit's folder");
  line->add_option("--host-compiler", tools.host_compiler, "Compiles cpu and emulator code");
  line->add_flag("-v,--verbose", tools.verbose, "Print each compiler's command");
}

void add_build(CLI::App& program) {
  const auto [line, options] = Command(program, "build", "Compile manifests into a bundle", build);
  line->add_option("MANIFEST", options->manifests, "YAML or JSON")->required();
  line->add_option("-o,--output", options->output, "The bundle to write")->required();
  add_repeatable(line, "--arch", options->architectures, "Replaces the manifest's architectures: A,B")->delimiter(',');
  add_repeatable(line, "--cpu-levels", options->cpu_levels, "The x86-64 levels of cpu code: A,B; default: all")
      ->delimiter(',')
      ->check(CLI::IsMember(accy::kCpuLevelNames));
  line->add_option("--emulate", options->emulate, "The PTX that emulated code comes from; default: compute_90")
      ->check(CLI::IsMember({"compute_75", "compute_80", "compute_86", "compute_89", "compute_90"}));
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
  line->add_flag("--debug", options->debug, "Keep symbols, line information and real paths");
  add_project(line, *options, *options);
  add_repeatable(line, "--host-option", options->host_options, "An option for the host compiler");
}

void add_init(CLI::App& program) {
  const auto [line, options] = Command(program, "init", "Draft a manifest and families from CUDA source", init);
  line->add_option("FILE", options->sources, ".cu files that are linked together, or .ptx and .cubin files")
      ->required();
  line->add_option("-o,--output", options->output, "The folder to write kernels.yaml and family.yaml in")->required();
  add_project(line, *options, *options);
}

void add_families(CLI::App& program) {
  const auto [line, options] = Command(program, "families", "List the families, or explain one", families);
  line->add_option("NAME", options->name, "A family");
  add_repeatable(line, "--families", options->folders, "A folder to search for more families");
  line->add_flag("--markdown", options->markdown, "Print the whole reference");
}

void add_inspect(CLI::App& program) {
  const auto [line, options] = Command(program, "inspect", "Show a bundle, an entry, or a call's launches", inspect);
  line->add_option("BUNDLE", options->bundle, "A .accy file")->required();
  line->add_option("TARGET", options->target, "A target or a family");
  line->add_option("ARGUMENT", options->arguments, "name=value, as for run; any may be left out");
  line->add_flag("--json", options->json, "Print JSON");
  line->add_flag("--manifest", options->manifest, "Print a manifest of the same instances")->excludes("--json");
  line->add_option("--for", options->device.name, "Derive for sm_XY, cpu or emulator; default: sm_90, an H100");
  line->add_option("--sm-count", options->device.sm_count, "That device's multiprocessors")
      ->check(CLI::Range(1, 65536));
  line->add_option("--fingerprint", options->device.fingerprint, "That device's model, as tuning records name it");
  line->add_flag("--explain", options->explain, "Say why each other entry of the family lost");
}

// Returns the option for TARGET, which only `tune` does not require.
CLI::Option* add_call(CLI::App* line, RunOptions& options) {
  line->add_option("BUNDLE", options.bundle, "A .accy file")->required();
  CLI::Option* target = line->add_option("TARGET", options.target, "A target or a family");
  line->add_option("ARGUMENT", options.arguments, "name=value for a scalar or a parameter, name=FILE.npy for a buffer");
  add_repeatable(line, "--out", options.outputs, "name=FILE.npy saves an output");
  line->add_option("--device", options.device, "auto (the default), cuda, cuda:N, cpu or emulator");
  line->add_flag("--explain", options.explain, "Say why each other entry of the family lost");
  return target;
}

void add_samples(CLI::App* line, unsigned& samples) {
  line->add_option("--samples", samples, "Timed launches; default: 30, or fewer after 10 s")
      ->check(CLI::Range(1, 100000));
}

void add_run(CLI::App& program) {
  const auto [line, options] = Command(program, "run", "Launch an entry on NumPy files", run);
  add_call(line, *options)->required();
}

void add_bench(CLI::App& program) {
  const auto [line, options] = Command(program, "bench", "Time an entry", bench);
  add_call(line, *options)->required();
  add_samples(line, options->samples);
  line->add_flag("--json", options->json, "Print JSON");
}

void add_tune(CLI::App& program) {
  const auto [line, options] = Command(program, "tune", "Rank interchangeable entries, and record the winner", tune);
  add_call(line, *options);
  line->add_option("-o,--output", options->table, "The tuning table to create or add to")->required();
  line->add_option("--workloads", options->workloads, "A file that lists calls, in place of TARGET")->excludes("--out");
  add_samples(line, options->samples);
  line->add_option("--tolerance", options->tolerance, "How far floats may differ between candidates, relatively")
      ->check(CLI::Range(0.0, 1.0));
  add_repeatable(line, "--ignore", options->ignored, "An output on which candidates need not agree");
}

void add_pack_tuning(CLI::App& program) {
  const auto [line, options] = Command(program, "pack-tuning", "Make a tuning table ready to attach", pack_tuning);
  line->add_option("TABLE", options->input, "From 'accy tune'")->required();
  line->add_option("-o,--output", options->output, "The bundle to write")->required();
}

void add_verify(CLI::App& program) {
  const auto [line, options] = Command(program, "verify", "Check every byte of a bundle", verify);
  line->add_option("BUNDLE", options->bundle, "A .accy file")->required();
  add_repeatable(line, "--for", options->devices, "Also require code for sm_XY, cpu or emulator")->delimiter(',');
}

void add_merge(CLI::App& program) {
  const auto [line, options] = Command(program, "merge", "Join shards into one bundle", merge);
  line->add_option("BUNDLE", options->bundles, "From 'accy build --shard'")->required();
  line->add_option("-o,--output", options->output, "The bundle to write")->required();
}

void add_diff(CLI::App& program) {
  const auto [line, options] =
      Command(program, "diff", "Compare two bundles; exit with 1 if callers would break", diff);
  line->add_option("OLD", options->old_bundle, "The bundle in use")->required();
  line->add_option("NEW", options->new_bundle, "Its replacement")->required();
}

void add_extract(CLI::App& program) {
  const auto [line, options] = Command(program, "extract", "Write out a bundle's .fatbin and .so images", extract);
  line->add_option("BUNDLE", options->input, "A .accy file")->required();
  line->add_option("-o,--output", options->output, "The folder to write to")->required();
}

int run_command_line(int argc, char** argv) {
  CLI::App program("Builds GPU kernels ahead of time, and runs them with no CUDA toolkit.", "accy");
  program.set_version_flag("--version", concat("accy ", accy_version()));
  program.require_subcommand(1);
  for (const auto add : {add_init, add_build, add_families, add_inspect, add_run, add_bench, add_tune, add_pack_tuning,
                         add_verify, add_merge, add_diff, add_extract})
    add(program);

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
