#include <cstdio>

#include "kernels.hpp"

int main() {
  int result = 0;
  accy::Kernel(kernels::open_embedded(), accy::Device("emulator"), "linked.settings")(accy::Span(&result, 1));
  std::printf("%d\n", result);
}
