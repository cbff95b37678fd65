// What the loader costs the host on a real GPU.
#include "backend.hpp"
#include "benchmark.hpp"
#include "peers.hpp"
#include "suite.hpp"

namespace accy::bench {
namespace {

constexpr unsigned kCount = 32;
constexpr std::uint64_t kMostQueued = 256;  // a full launch queue would make the host wait for the device

void require_all(const Array<unsigned>& values, unsigned expected) {
  if (values.to_host() != std::vector(kCount, expected)) throw std::runtime_error("launches were lost");
}

// The GPU's context exists already: making it takes any program a good part of a second.
void add_first_result(Suite& suite) {
  Result result{"open to first result", "context ready"};
  if (!suite.report.wants(result.job, result.input)) return;
  result.value = interleaved_medians({clocked([] {
    const Bundle bundle(bundle_path());
    const Device gpu("cuda");
    Kernel increment(bundle, gpu, "bench.increment");
    Array values(gpu, std::vector(kCount, 0u));
    increment(values, kCount);
    require_all(values, 1);
  })})[0];
  suite.report.add(result);
}

void add_launch_cost(Suite& suite) {
  Result result{"one launch, host time", "one step"};
  if (!suite.report.wants(result.job, result.input)) return;
  const Kernel increment(suite.bundle.find("bench.increment"), suite.device);
  Array values(suite.device, std::vector(kCount, 0u));
  void* queue = stream(suite);

  unsigned launches = 0;
  const auto queueing = [&](const Sampler& launch) {
    return [&, launch](std::uint64_t repeats) {
      const std::uint64_t queued = std::min(repeats, kMostQueued);
      const double nanoseconds = launch(queued);
      backend::settle();
      launches += queued;
      return nanoseconds * static_cast<double>(repeats) / static_cast<double>(queued);
    };
  };
  const std::vector<double> medians =
      interleaved_medians({queueing(clocked([&] { increment.launch({queue}, values, kCount); })),
                           queueing(clocked([&] { launch_increment(values.data(), kCount, queue); }))});
  require_all(values, launches);
  result.value = medians[0];
  result.comparisons = {{"<<<...>>>", medians[1], 1}};
  suite.report.add(result);
}

}  // namespace

void add_rows(Suite& suite) {
  add_first_result(suite);
  add_launch_cost(suite);
}

}  // namespace accy::bench
