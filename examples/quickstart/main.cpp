#include <accy/accy.hpp>
#include <cstdio>

int main(int argc, char** argv) try {
  accy::Bundle bundle(argc > 1 ? argv[1] : "kernels.accy");
  accy::Device device("auto", bundle);
  accy::Kernel histogram(bundle, device, "histogram.histogram");

  accy::Array values(device, std::vector{0.1f, 0.3f, 0.35f, 0.4f, 0.6f, 0.7f, 0.9f, 2.0f});
  accy::Array<int> counts(device, 4);
  histogram(counts, values, /*bins=*/4u, /*count=*/8u, /*lo=*/0.0f, /*width=*/0.25f);

  std::printf("counts on %s:", device.info().name);
  for (const int count : counts.to_host()) std::printf(" %d", count);
  std::printf("\n");
} catch (const accy::Error& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
