#include "launch.hpp"

#include <accy/accy.hpp>
#include <algorithm>
#include <cstdlib>
#include <map>
#include <mutex>
#include <tuple>

namespace accy::checks {
namespace {

const Setting kOrders[] = {{}, {.seed = 1}, {.seed = 2, .workers = 3}};

// Each is opened once, so that later launches show that a fault has left it usable.
Device device_for(const Setting& setting) {
  static std::mutex mutex;
  static std::map<std::tuple<std::string, uint64_t, unsigned>, Device> devices;
  const std::lock_guard lock(mutex);
  const auto [found, is_new] = devices.try_emplace({setting.device, setting.seed, setting.workers});
  if (is_new) {
    setenv("ACCY_THREADS", std::to_string(setting.workers).c_str(), 1);
    const accy_device_options options{.size = sizeof options, .emulator_seed = setting.seed};
    found->second = Device(setting.device, &options);
  }
  return found->second;
}

void check_gives_on(const Launch& launch, const Setting& setting, const Values& expected) {
  INFO(std::string(launch.kernel), " on ", std::string(setting.device), ", seed ", setting.seed);
  const Outcome outcome = run(launch, setting);
  CHECK(outcome.fault == "");
  CHECK(outcome.output == expected);
}

}  // namespace

Outcome run(const Launch& launch, const Setting& setting, int mistake) {
  static const Bundle bundle(CHECKS_BUNDLE);
  const unsigned area = launch.depth * launch.depth;
  const unsigned n = launch.elements != 0 ? launch.elements : launch.blocks * area * launch.threads * area;
  const Values input = tabulate(n, [](int i) { return i; });
  Outcome outcome{Values(n)};
  const Kernel kernel(bundle.find(launch.kernel), device_for(setting));
  try {
    kernel(Span(outcome.output), Span(input), n, mistake, launch.blocks, launch.threads, launch.depth,
           launch.shared_bytes, launch.cluster_blocks, launch.cooperative);
  } catch (const Error& error) {
    if (error.status() != ACCY_ERROR_KERNEL) throw;
    outcome.fault = error.what();
  }
  return outcome;
}

void check_gives(const Launch& launch, const Values& expected) {
  for (const Setting& setting : kOrders) check_gives_on(launch, setting, expected);
  check_gives_on(launch, {.device = "cpu", .workers = 2}, expected);
}

void check_fault(const Launch& launch, int mistake, const Words& parts) {
  for (const Setting& setting : kOrders) {
    INFO(std::string(launch.kernel), ", mistake ", mistake, ", seed ", setting.seed);
    check_mentions(run(launch, setting, mistake).fault, parts);
    check_gives_on({"number_threads"}, setting, Values(32, 1));
  }
}

std::string line(const std::string& label) {
  static const std::string source = generator::read_file(CHECKS_SOURCES "/kernels.cu");
  const size_t found = source.find("// @" + label + '\n');
  REQUIRE_MESSAGE(found != std::string::npos, label);
  return "kernels.cu:" + std::to_string(1 + std::count(source.begin(), source.begin() + found, '\n'));
}

}  // namespace accy::checks
