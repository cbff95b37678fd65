// Launches a kernel of kernels.cu through the loader.
#pragma once

#include <cstdint>

#include "run_accy.hpp"

namespace accy::checks {

using generator::check_mentions;
using generator::Words;
using Values = std::vector<int>;

// Element i of the input is i, and the output starts as zeros.
struct Launch {
  const char* kernel;
  unsigned blocks = 1;
  unsigned threads = 32;
  unsigned depth = 1;     // the height and depth of the grid and of each block
  unsigned elements = 0;  // in each buffer; by default one for each thread
  unsigned shared_bytes = 0;
  unsigned cluster_blocks = 1;
  bool cooperative = false;
};

struct Setting {
  const char* device = "emulator";
  uint64_t seed = 0;
  unsigned workers = 1;
};

struct Outcome {
  Values output;
  std::string fault;  // or empty
};

Outcome run(const Launch& launch, const Setting& setting, int mistake = 0);

// With no mistake it gives this, on both devices and in several orders.
void check_gives(const Launch& launch, const Values& expected);
// The emulator reports the mistake in several orders, and can be used afterwards.
void check_fault(const Launch& launch, int mistake, const Words& parts);

// Such as "kernels.cu:41", for the line that ends with `// @label`.
std::string line(const std::string& label);
// How a fault on that line starts.
inline std::string at(const std::string& label) { return line(label) + ": block "; }

template <typename Function>
Values tabulate(int count, Function value_of) {
  Values values(count);
  for (int i = 0; i < count; ++i) values[i] = value_of(i);
  return values;
}

}  // namespace accy::checks
