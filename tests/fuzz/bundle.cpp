// The GPU is the idle driver's, so no code of the input runs. Seed the corpus with bundles that have CUDA code.
#include <accy/accy.hpp>

#include "draft.hpp"
#include "exercise.hpp"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  static const accy::Device gpu("cuda");
  std::string bytes(reinterpret_cast<const char*>(data), size);
  accy::test::reseal(bytes);  // or nearly every input would stop at a checksum
  accy::test::exercise(bytes, gpu.get());
  return 0;
}
