// Users' own CUDA kernels under `cpu: emulated`. ACCY_BASELINE_BUNDLE may name this folder's bundle as another version
// of accy built it, to make that a peer.
#include <algorithm>
#include <cmath>
#include <cstdlib>

#include "benchmark.hpp"
#include "job.hpp"

namespace accy::bench {
namespace {

std::function<void()> baseline_launch(const Job& job, const Arrays& a) {
  const char* path = std::getenv("ACCY_BASELINE_BUNDLE");
  if (path == nullptr) return {};
  static const Bundle bundle(path);
  static const Device cpu("cpu");
  const auto kernel = std::make_shared<Kernel>(bundle, cpu, "bench.ordinary", "job=" + job.kernel);
  return [kernel, &job, a] {
    (*kernel)(Span(a.y, job.y_size), Span(a.x, job.x_size), Span(a.w, job.w_size), Span(a.index, job.index.size()), a.n,
              job.grid[0], job.grid[1], job.y_size, job.x_size, job.w_size, job.index.size());
  };
}

void add_row(Suite& suite, const Job& job) {
  Row row(suite, job.kernel, job.input);
  if (!row) return;
  Random random(1);
  const std::vector<float> x_values = random.values<float>(job.x_size, 0, 1),
                           w_values = random.values<float>(job.w_size, 0, 1);
  std::vector<float> expected(job.y_size);
  job.plain({expected.data(), x_values.data(), w_values.data(), job.index.data(), job.n});
  const float tolerance = 1e-4F * std::abs(std::ranges::max(expected, {}, [](float value) { return std::abs(value); }));

  const auto y = row.output<float>(job.y_size), x = row.input(x_values), w = row.input(w_values);
  const auto index = row.input(job.index);
  const Check right = [&] {
    return std::ranges::equal(y.read(), expected, [&](float a, float b) { return std::abs(a - b) <= tolerance; });
  };
  row.accy("bench.ordinary", "job=" + job.kernel,
           {y, x, w, index, job.n, job.grid[0], job.grid[1], y.size(), x.size(), w.size(), index.size()}, right);
  const Arrays arrays{y.get(), x.get(), w.get(), index.get(), job.n};
  row.peer({.name = "PoCL", .goal = 4, .check = right},
           [&] { return opencl_launch(job, arrays, device(suite).cpu_threads); });
  row.peer({.name = "baseline", .goal = job.waits ? 30 : 0.5, .check = right},
           [&] { return baseline_launch(job, arrays); });
  // It is a different algorithm, which shows how far the CUDA one is from what a CPU can do.
  row.peer(
      {.name = "plain loop", .goal = job.is_coalesced ? 0.4 : 0, .run = [&] { job.plain(arrays); }, .is_roof = true});
  row.measure();
}

}  // namespace

void add_rows(Suite& suite) {
  for_each_job([&](const Job& job) { add_row(suite, job); });
}

}  // namespace accy::bench
