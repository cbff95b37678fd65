#include "support/error.hpp"
#include "tuning/table.hpp"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  using namespace accy::generator;
  try {
    pack({.name = "tuning", .tuning = parse_tuning_table({reinterpret_cast<const char*>(data), size}, "input")});
  } catch (const Failure&) {  // NOLINT(bugprone-empty-catch): refusing is right
  }
  return 0;
}
