// How launches are timed, alone or against each other.
#pragma once

#include <functional>
#include <string>
#include <vector>

namespace accy::generator {

struct Timing {
  std::vector<double> samples;  // nanoseconds, in ascending order
  bool dropped = false;         // too slow to be worth all its samples

  double median() const { return (samples[samples.size() / 2] + samples[(samples.size() - 1) / 2]) / 2; }
};

// `first_runs` has the time of each candidate's first launch, and `launch(i)` times another of candidate i.
// Warms up, then samples in turns, so that drift hits all alike. `samples` may be 0: 30, or fewer if they are slow.
std::vector<Timing> race(const std::vector<double>& first_runs, const std::function<double(size_t)>& launch,
                         unsigned samples);

// "1.25 ms"
std::string duration_text(double nanoseconds);

}  // namespace accy::generator
