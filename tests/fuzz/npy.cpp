#include "npy/npy.hpp"

#include <cstdlib>

#include "support/error.hpp"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  using namespace accy::generator;
  try {
    NpyFile file(fmemopen(const_cast<uint8_t*>(data), size, "r"), "input");
    if (file.read().bytes().size() > size) std::abort();
  } catch (const Failure&) {  // NOLINT(bugprone-empty-catch): refusing is right
  }
  return 0;
}
