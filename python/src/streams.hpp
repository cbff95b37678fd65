// Puts a launch on a GPU in order with the other work on its arrays.
#pragma once

#include <span>

#include "array.hpp"

namespace accy::python {

// A launch goes on the first current stream that an array's library names, and usually that is all. A library on
// another stream, or one that names none, knows nothing of the launch. So then the host waits, before and after.
class Streams {
 public:
  // For the host, which has none.
  Streams() = default;
  Streams(std::span<const Array> arrays, int gpu);

  // Needs no Python.
  accy_status launch(const accy::Kernel& kernel, std::span<const accy_arg> args) const;

 private:
  void* chosen_ = nullptr;
  std::vector<void*> others_;
};

}  // namespace accy::python
