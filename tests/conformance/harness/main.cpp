#include <malloc.h>

#include <algorithm>
#include <climits>
#include <cstdio>
#include <cstdlib>
#include <filesystem>
#include <string_view>

#include "conformance.hpp"
#include "deadline.hpp"
#include "run.hpp"

namespace accy::conformance {
namespace {

constexpr int kSkipped = 77;

struct Setup {
  std::string_view name;
  const char* device;
  Mode mode = Mode::kDirect;
  const char* threads = nullptr;  // ACCY_THREADS, unless that is set
  accy_device_options options = {};
  const char* bundle_suffix = "";
};

// Thread counts differ, so that results are seen not to depend on them.
const Setup kSetups[] = {
    {"emulator", "emulator", Mode::kDirect, "1"},
    {"emulator_shuffled",
     "emulator",
     Mode::kDirect,
     "4",
     {.emulator_seed = 0x5EED, .emulator_sm_count = 3, .emulator_shared_bytes = 64 * 1024}},
    {"emulator_75", "emulator", Mode::kDirect, "1", {}, "_75"},
    {"cpu_baseline", "cpu", Mode::kDirect, "1", {.max_cpu_level = ACCY_CPU_BASELINE}},
    {"cpu_avx2", "cpu", Mode::kDirect, "5", {.max_cpu_level = ACCY_CPU_AVX2}},
    {"cpu_avx512", "cpu", Mode::kDirect, "2", {.max_cpu_level = ACCY_CPU_AVX512}},
    {"cpu_threads", "cpu", Mode::kThreads},
    {"cuda", "cuda"},
    {"cuda_graph", "cuda", Mode::kGraph},
    {"cuda_streams", "cuda", Mode::kStreams},
    {"cuda_threads", "cuda", Mode::kThreads},
    {"cuda_ptx", "cuda", Mode::kDirect, nullptr, {}, "_ptx"},
};

int usage(const char* program) {
  std::fprintf(stderr, "usage: %s RUN [doctest's options]\nRUN is one of:", program);
  for (const Setup& setup : kSetups) std::fprintf(stderr, " %s", setup.name.data());
  std::fprintf(stderr, "\n");
  return 2;
}

int skip(const char* reason) {
  std::printf("skipped: %s\n", reason);
  return kSkipped;
}

// Found from the program's own place in the build tree, so that the two can move together.
std::string bundle_path(const Setup& setup) {
  const std::filesystem::path program = std::filesystem::read_symlink("/proc/self/exe");
  const std::string file = program.filename().string() + "_kernels" + setup.bundle_suffix + ".accy";
  return program.parent_path().parent_path() / "tests/conformance" / file;
}

// Whether the code that this GPU runs was compiled for sm_90 or later. The bundles' PTX is older.
bool runs_sm_90_code(const Setup& setup) {
  const std::uint32_t capability = device().compute_capability;
  return capability >= 90 && *setup.bundle_suffix == '\0' &&
         std::string_view(ACCY_TEST_ARCHITECTURES).find("sm_" + std::to_string(capability)) != std::string_view::npos;
}

// Cases make and drop big vectors all the time. Fresh pages for each would take half of a run's time.
void keep_freed_memory() {
  mallopt(M_MMAP_MAX, 0);
  mallopt(M_TRIM_THRESHOLD, INT_MAX);
}

int run_tests(const Setup& setup, int argc, char** argv) {
  start_clock();
  if (!is_set("ACCY_TEST_LARGE")) keep_freed_memory();
  if (setup.threads != nullptr) setenv("ACCY_THREADS", setup.threads, 0);
  accy_device_options options = setup.options;
  options.size = sizeof options;
  if (options.emulator_seed != 0) options.emulator_seed += test_seed();

  Run& run = current_run();
  run.mode = setup.mode;
  run.bare = is_set("ACCY_TEST_BARE");
  run.bundle = Bundle(bundle_path(setup));
  try {
    run.device = Device(setup.device, &options);
  } catch (const Error& error) {
    if (error.status() != ACCY_ERROR_NO_DRIVER && error.status() != ACCY_ERROR_NO_DEVICE) throw;
    return skip(error.what());
  }
  if (device().cpu_level < options.max_cpu_level) return skip("the processor lacks this level");

  // While one allocation lives, a driver need not give its pages back after every launch.
  const auto resident = allocate(1);
  INFO("latest launch: ", run.latest_launch);
  doctest::Context context(argc, argv);
  if (on_cuda() && !runs_sm_90_code(setup)) context.addFilter("test-suite-exclude", "sm_90");
  return context.run();
}

}  // namespace

Run& current_run() {
  static Run run;
  return run;
}

const accy_device_info& device() { return current_run().device.info(); }

}  // namespace accy::conformance

int main(int argc, char** argv) {
  using namespace accy::conformance;
  const auto* setup = std::find_if(std::begin(kSetups), std::end(kSetups),
                                   [&](const Setup& candidate) { return argc > 1 && candidate.name == argv[1]; });
  if (setup == std::end(kSetups)) return usage(argv[0]);
  try {
    const int status = run_tests(*setup, argc, argv);
    current_run() = {};  // before the driver shuts down
    return status;
  } catch (const std::exception& error) {
    std::fprintf(stderr, "%s\n", error.what());
    return 1;
  }
}
