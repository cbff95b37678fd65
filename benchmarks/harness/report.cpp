#include "report.hpp"

#include <getopt.h>
#include <regex.h>

#include <algorithm>
#include <chrono>
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <cstring>

#include "results.hpp"

namespace accy::bench {
namespace {

[[noreturn]] void usage(const char* program) {
  std::fprintf(stderr,
               "usage: %s [OPTION...]\n"
               "  --filter REGEX  only rows whose \"program job input\" matches\n"
               "  --seconds N     start no row after N seconds\n"
               "  --json FILE     add the results to FILE, and print no table\n"
               "  --sweep BUNDLE  time the bundle's candidates, and no peer\n",
               program);
  std::exit(2);
}

}  // namespace

struct Report::State {
  std::string program;
  regex_t filter;
  double seconds = INFINITY;
  std::string json;
  std::string sweep;
  std::chrono::steady_clock::time_point start = std::chrono::steady_clock::now();
  std::vector<Section> sections;
  Section* section = nullptr;
  bool failed = false;

  // After each row, so that a program that is cut short loses none.
  void save() const {
    if (!json.empty()) write_sections(json, sections);
  }
};

Report::Report(const std::string& section, int argc, char** argv) : state_(std::make_unique<State>()) {
  State& state = *state_;
  state.program = basename(argv[0]);
  const char* filter = "";
  const option options[] = {{"filter", required_argument, nullptr, 'f'},
                            {"seconds", required_argument, nullptr, 't'},
                            {"json", required_argument, nullptr, 'j'},
                            {"sweep", required_argument, nullptr, 's'},
                            {}};
  for (int letter = 0; (letter = getopt_long(argc, argv, "", options, nullptr)) != -1;) {
    switch (letter) {
      case 'f': filter = optarg; break;
      case 't': state.seconds = std::strtod(optarg, nullptr); break;
      case 'j': state.json = optarg; break;
      case 's': state.sweep = optarg; break;
      default: usage(argv[0]);
    }
  }
  if (optind != argc || !(state.seconds > 0)) usage(argv[0]);
  if (regcomp(&state.filter, filter, REG_EXTENDED | REG_ICASE | REG_NOSUB) != 0) usage(argv[0]);

  const std::string name = state.sweep.empty() ? section : section + " sweep";
  state.sections = read_sections(state.json);
  const auto found = std::find_if(state.sections.begin(), state.sections.end(),
                                  [&](const Section& other) { return other.name == name; });
  state.section = found != state.sections.end()
                      ? &*found
                      : &state.sections.emplace_back(Section{.name = name, .is_sweep = !state.sweep.empty()});
}

Report::~Report() { regfree(&state_->filter); }

bool Report::wants(const std::string& job, const std::string& input) {
  const std::string row = state_->program + " " + job + " " + input;
  if (regexec(&state_->filter, row.c_str(), 0, nullptr, 0) != 0) return false;
  const std::chrono::duration<double> elapsed = std::chrono::steady_clock::now() - state_->start;
  if (elapsed.count() < state_->seconds) return true;
  std::fprintf(stderr, "%s, %s: out of time\n", job.c_str(), input.c_str());
  state_->section->out_of_time.push_back(job + ", " + input);
  state_->save();
  return false;
}

void Report::add(Result result) {
  std::fprintf(stderr, "%s, %s: %s\n", result.job.c_str(), result.input.c_str(),
               result.error.empty() ? "measured" : result.error.c_str());
  for (const std::string& note : result.notes) std::fprintf(stderr, "  note: %s\n", note.c_str());
  state_->failed = state_->failed || !result.error.empty();
  state_->section->results.push_back(std::move(result));
  state_->save();
}

void Report::describe(const std::string& machine) { state_->section->machine = machine; }

const std::string& Report::sweep_bundle() const { return state_->sweep; }

int Report::finish() {
  if (state_->json.empty()) print_section(*state_->section);
  return state_->failed ? 1 : 0;
}

}  // namespace accy::bench
