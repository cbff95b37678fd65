#pragma once

#include "lower/code.hpp"

namespace accy::generator::lower {

// Where the interpreter keeps a function's registers. A kernel has thousands, but few are live at once.
struct Slots {
  explicit Slots(const Function& function);

  std::vector<uint32_t> of;  // by register: an index among the slots of its width
  uint32_t narrow_count = 0, wide_count = 0;
};

}  // namespace accy::generator::lower
