// The sum of two uniform numbers falls in a triangle: 1, 3, 3 and 1 eighths in four bins.
#include <cstdio>

#include "kernels.hpp"

int main() try {
  const accy::Bundle bundle = kernels::open_embedded();
  const accy::Device device("auto", bundle);
  kernels::best_random_threefry uniform(bundle, device);
  kernels::best_demo_saxpy saxpy(bundle, device);
  kernels::best_histogram_histogram histogram(bundle, device);

  const size_t n = 1'000'000;
  accy::Array<float> x(device, n), y(device, n);
  accy::Array<int> counts(device, 4);
  uniform(x, n, /*seed=*/1, /*offset=*/0);
  uniform(y, n, /*seed=*/2, /*offset=*/0);
  saxpy(y, x, n, 1.0f);
  histogram(counts, y, counts.size(), n, /*lo=*/0.0f, /*width=*/0.5f);

  std::printf("eighths on %s:", device.info().name);
  for (const int count : counts.to_host()) std::printf(" %.1f", 8.0 * count / n);
  std::printf("\n");
} catch (const accy::Error& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
