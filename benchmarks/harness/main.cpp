#include <bit>
#include <cstdio>
#include <filesystem>

#include "backend.hpp"
#include "benchmark.hpp"
#include "suite.hpp"

namespace accy::bench {
namespace {

void run(Report& report) {
  Suite suite{report, Device(backend::kDevice), Bundle(bundle_path())};
  if (!report.sweep_bundle().empty()) suite.candidates = Bundle(report.sweep_bundle());
  report.describe(device(suite).fingerprint + backend::start(device(suite).cpu_threads));
  add_rows(suite);
}

}  // namespace

// Found from the program's own place in the build tree, so that the two can move together.
std::string bundle_path() {
  const std::filesystem::path program = std::filesystem::read_symlink("/proc/self/exe");
  return program.parent_path().parent_path() / "benchmarks" / (program.filename().string() + "_kernels.accy");
}

const accy_device_info& device(const Suite& suite) { return suite.device.info(); }
void* stream(const Suite&) { return backend::stream(); }

std::string size_name(std::uint64_t size) {
  const std::uint64_t power = std::bit_floor(size + 16);
  const auto rest = static_cast<std::int64_t>(size - power);
  if (size < 1000 || rest > 16) return std::to_string(size);
  return "2^" + std::to_string(std::countr_zero(power)) + (rest > 0 ? "+" : "") +
         (rest != 0 ? std::to_string(rest) : "");
}

}  // namespace accy::bench

int main(int argc, char** argv) {
  using namespace accy::bench;
  Report report(backend::kSection, argc, argv);
  try {
    run(report);
  } catch (const std::exception& error) {
    report.add({.job = std::filesystem::path(argv[0]).filename(), .input = "set-up", .error = error.what()});
  }
  return report.finish();
}
