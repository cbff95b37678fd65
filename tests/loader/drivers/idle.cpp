// A driver that does nothing, at once, and needs no toolkit. idle_answers.cpp overrides the calls that have results.
#include "cuda/driver.hpp"

using namespace accy::loader::cuda;

#define ACCY_SUCCEED(name, ...) \
  extern "C" [[gnu::weak]] Result name(__VA_ARGS__) { return 0; }
ACCY_CUDA_CALLS(ACCY_SUCCEED)
