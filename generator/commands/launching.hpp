// The commands that launch entries. An empty string or list means that the option was not given.
#pragma once

#include <string>
#include <vector>

namespace accy::generator {

struct RunOptions {
  std::string bundle;
  std::string target;
  std::vector<std::string> arguments;  // name=value
  std::vector<std::string> outputs;    // --out name=file
  std::string device = "auto";
  bool explain = false;
};

void run(const RunOptions& options);

struct BenchOptions : RunOptions {
  unsigned samples = 0;  // 0 for the default
  bool json = false;
};

void bench(const BenchOptions& options);

struct TuneOptions : RunOptions {
  unsigned samples = 0;
  std::string table;      // -o
  std::string workloads;  // instead of a target and arguments
  double tolerance = -1;  // negative for each type's default
  std::vector<std::string> ignored;
};

void tune(const TuneOptions& options);

}  // namespace accy::generator
