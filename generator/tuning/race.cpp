#include "tuning/race.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <iomanip>

#include "support/error.hpp"

namespace accy::generator {
namespace {

constexpr double kWarmUpNs = 50e6;
constexpr size_t kMostWarmUpRounds = 100;
constexpr size_t kDefaultSamples = 30;
constexpr double kDefaultBudgetNs = 10e9;

// A candidate is hopeless when even its best sample is this far behind the leader's median.
constexpr size_t kEnoughSamples = 5;
constexpr double kBehind = 1.5;
// One launch is enough if it is too long to be noise, and far behind.
constexpr double kLongNs = 250e6;
constexpr double kFarBehind = 10;

bool is_hopeless(const std::vector<double>& samples, double leader) {
  if (samples.empty()) return false;
  const double best = samples[0];
  return samples.size() >= kEnoughSamples ? best > kBehind * leader : best > std::max(kLongNs, kFarBehind * leader);
}

}  // namespace

std::vector<Timing> race(const std::vector<double>& first_runs, const std::function<double(size_t)>& launch,
                         unsigned samples) {
  const size_t count = first_runs.size();
  std::vector<Timing> timings(count);
  double spent = 0;
  for (size_t i = 0; i < count; ++i) {
    if (is_hopeless({first_runs[i]}, std::ranges::min(first_runs))) timings[i].samples = {first_runs[i]};
    if (timings[i].samples.empty()) spent += first_runs[i];
  }
  for (size_t round = 0; round < kMostWarmUpRounds && spent < kWarmUpNs; ++round) {
    for (size_t i = 0; i < count; ++i) spent += timings[i].samples.empty() ? launch(i) : 0;
  }

  // Judged anew in each round, so a candidate comes back if the leader only had a lucky start.
  for (size_t round = 0;; ++round) {
    const size_t wanted = samples != 0 ? samples : spent < kDefaultBudgetNs ? kDefaultSamples : kEnoughSamples;
    double leader = INFINITY;
    for (size_t i = 0; i < count; ++i) {
      leader = std::min(leader, timings[i].samples.empty() ? first_runs[i] : timings[i].median());
    }
    bool is_over = true;
    for (size_t turn = 0; turn < count; ++turn) {
      const size_t i = (round + turn) % count;
      std::vector<double>& taken = timings[i].samples;
      timings[i].dropped = taken.size() < wanted && is_hopeless(taken, leader);
      if (timings[i].dropped || taken.size() >= wanted) continue;
      const double sample = launch(i);
      taken.insert(std::ranges::upper_bound(taken, sample), sample);
      spent += sample;
      is_over = false;
    }
    if (is_over) return timings;
  }
}

std::string duration_text(double nanoseconds) {
  constexpr std::array<const char*, 4> kUnits{"ns", "us", "ms", "s"};
  size_t unit = 0;
  for (; nanoseconds >= 1000 && unit + 1 < kUnits.size(); ++unit) nanoseconds /= 1000;
  return concat(std::fixed, std::setprecision(unit == 0 ? 0 : 2), nanoseconds, ' ', kUnits[unit]);
}

}  // namespace accy::generator
