#include <algorithm>
#include <chrono>

#include "report.hpp"

namespace accy::bench {
namespace {

constexpr double kSampleNanoseconds = 2e6;
constexpr std::size_t kLeastSamples = 3;
constexpr std::size_t kMostSamples = 31;

template <typename Work>
double nanoseconds_of(Work work) {
  const auto start = std::chrono::steady_clock::now();
  work();
  return std::chrono::duration<double, std::nano>(std::chrono::steady_clock::now() - start).count();
}

struct Series {
  std::uint64_t repeats = 1;
  double spent = 0;
  std::vector<double> samples;
};

// Warms up, and finds how many repeats make a sample long enough to time.
Series calibrated(const Sampler& sampler) {
  Series series;
  for (int round = 0; round < 2; ++round) {
    const double each = std::max(sampler(series.repeats) / static_cast<double>(series.repeats), 1.0);
    if (each > 50 * kSampleNanoseconds) return {.samples = {each}};  // too slow to spend a run on warming up
    series.repeats = std::max<std::uint64_t>(1, static_cast<std::uint64_t>(kSampleNanoseconds / each));
  }
  return series;
}

}  // namespace

Sampler clocked(std::function<void()> work) {
  return [work = std::move(work)](std::uint64_t repeats) {
    return nanoseconds_of([&] {
      for (std::uint64_t i = 0; i < repeats; ++i) work();
    });
  };
}

std::vector<double> interleaved_medians(const std::vector<Sampler>& samplers, double seconds) {
  std::vector<Series> all(samplers.size());
  std::transform(samplers.begin(), samplers.end(), all.begin(), calibrated);

  const double share = seconds * 1e9 / static_cast<double>(samplers.size());
  for (std::size_t round = 0; round < kMostSamples; ++round) {
    for (std::size_t i = 0; i < all.size(); ++i) {
      Series& series = all[i];
      if (series.samples.size() >= kLeastSamples && series.spent >= share) continue;
      series.spent += nanoseconds_of(
          [&] { series.samples.push_back(samplers[i](series.repeats) / static_cast<double>(series.repeats)); });
    }
  }

  std::vector<double> medians;
  for (Series& series : all) {
    std::sort(series.samples.begin(), series.samples.end());
    const std::size_t count = series.samples.size();
    medians.push_back((series.samples[(count - 1) / 2] + series.samples[count / 2]) / 2);
  }
  return medians;
}

}  // namespace accy::bench
