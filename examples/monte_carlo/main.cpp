// Estimates pi by throwing darts. Any part of a Threefry stream can be made on its own, so the estimate is the same
// however the darts are split among calls, devices or machines.
#include <accy/accy.hpp>
#include <cinttypes>
#include <cmath>
#include <cstdio>
#include <numbers>

#include "command_line.hpp"

namespace {

using namespace accy::data;

constexpr std::uint64_t kSeed = 2718281828;
constexpr std::uint64_t kDartsPerCall = 1 << 22;

// How many of the darts from `first` up to `last` land in the quarter circle. Dart i is numbers 2i and 2i + 1.
std::uint64_t hits(accy::Kernel& threefry, std::uint64_t first, std::uint64_t last) {
  std::uint64_t inside = 0;
  for (; first < last; first += kDartsPerCall) {
    const std::uint64_t count = 2 * std::min(kDartsPerCall, last - first);
    accy::Array<float> numbers(threefry.device(), count);
    threefry(numbers, count, kSeed, /*offset=*/2 * first);
    const std::vector<float> xy = numbers.to_host();
    for (std::uint64_t i = 0; i < count; i += 2) inside += std::hypot(xy[i], xy[i + 1]) < 1;
  }
  return inside;
}

void run(const CommandLine& line) {
  const double wanted = line.number("--darts");
  if (!(wanted >= 1 && wanted <= 1e15)) throw std::runtime_error("--darts takes a number from 1 to 1e15");
  const auto darts = static_cast<std::uint64_t>(wanted);

  const accy::Bundle bundle(BUNDLE_PATH);
  const accy::Device device(line.device(), bundle);
  accy::Kernel threefry(bundle, device, "random.threefry", "dtype=f32");
  std::printf("%" PRIu64 " darts, on %s\n", darts, device.info().name);

  double whole = 0;
  for (const std::uint64_t parts : {1, 2, 7, 100}) {
    std::uint64_t inside = 0;
    for (std::uint64_t part = 0; part < parts; ++part) {
      inside += hits(threefry, darts * part / parts, darts * (part + 1) / parts);
    }
    const double estimate = 4 * static_cast<double>(inside) / static_cast<double>(darts);
    std::printf("split %3" PRIu64 " ways: pi is about %.9f\n", parts, estimate);
    if (parts == 1) whole = estimate;
    if (line.check && estimate != whole) throw std::runtime_error("the split changed the estimate");
  }

  const double standard_error = std::sqrt(std::numbers::pi * (4 - std::numbers::pi) / static_cast<double>(darts));
  if (line.check && std::fabs(whole - std::numbers::pi) > 5 * standard_error) {
    throw std::runtime_error("the estimate is more than five standard errors from pi");
  }
}

}  // namespace

int main(int argc, char** argv) { return run_example(argc, argv, "", {{"--darts", "1000000"}}, run); }
