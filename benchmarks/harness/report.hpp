// A benchmark program's options and results.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <vector>

namespace accy::bench {

struct Comparison {
  std::string name;
  double value = 0;      // in the result's unit
  double goal = 0;       // for `value` over accy's; 0 for no goal
  bool is_roof = false;  // a limit or a budget, not a rival: shown as a percentage, and left out of the means
};

// Less is better. For "at most 128 KB", compare with {"budget", 131072, 1, true}.
struct Result {
  std::string job;
  std::string input;
  double value = 0;
  std::string unit = "ns";  // or "bytes"
  std::vector<Comparison> comparisons;
  std::uint64_t traffic = 0;       // bytes, where GB/s is worth showing
  std::string error;               // not empty: the row failed
  std::vector<std::string> notes;  // what a reader of the figures must know, such as a peer that was left out
};

class Report {
 public:
  // `section` is "cpu", "gpu", "loader" or "generator". Reads --filter, --seconds, --json and --sweep.
  Report(const std::string& section, int argc, char** argv);
  ~Report();

  // Whether "section job input" matches the filter, and time is left. A row that is out of time is listed as such.
  bool wants(const std::string& job, const std::string& input);
  void add(Result result);
  // Names the hardware above the table.
  void describe(const std::string& machine);
  // The bundle of candidates, or empty.
  const std::string& sweep_bundle() const;

  // Prints the table, or adds the results to the --json file. Returns the exit status: 1 if a row failed.
  int finish();

 private:
  struct State;
  std::unique_ptr<State> state_;
};

// Does the work `repeats` times, and returns how many nanoseconds that took.
using Sampler = std::function<double(std::uint64_t repeats)>;

// Times `work` with the host's clock.
Sampler clocked(std::function<void()> work);

// Warms each up, samples them in turns for about `seconds` and at least three times, and returns the median
// nanoseconds per repeat of each.
std::vector<double> interleaved_medians(const std::vector<Sampler>& samplers, double seconds = 0.3);

}  // namespace accy::bench
