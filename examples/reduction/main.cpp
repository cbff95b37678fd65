// A two-pass reduction as one call. The kernel object owns the workspace that holds the partial sums.
#include <cinttypes>
#include <cstdio>
#include <numeric>

#include "reduction_kernels.hpp"

int main() try {
  const accy::Bundle bundle = reduction_kernels::open_embedded();
  const accy::Device device("auto", bundle);
  reduction_kernels::best_demo_sum_dtype_i64 sum(bundle, device);

  for (const int64_t n : {0, 1, 100'000}) {
    std::vector<int64_t> numbers(n);
    std::iota(numbers.begin(), numbers.end(), 1);
    const accy::Array values(device, numbers);
    accy::Array<int64_t> total(device, 1);
    sum(total, values, n);
    const int64_t result = total.to_host()[0];
    std::printf("the first %" PRId64 " numbers add up to %" PRId64 ", with %zu bytes of workspace\n", n, result,
                sum.workspace_size(total, values, n));
    if (result != n * (n + 1) / 2) return 1;
  }
} catch (const accy::Error& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
