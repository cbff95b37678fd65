#pragma once

#include <accy/portable.hpp>

namespace accy::reduce {

// What a stretch of the input leaves for the stretches after it. A run of equal keys ends at its last element.
template <typename S>
struct Runs {
  ACCY_INLINE Runs operator+(const Runs& later) const {
    return {ended + later.ended, later.ended > 0 ? later.open_sum : open_sum + later.open_sum};
  }
  ACCY_INLINE void operator+=(const Runs& later) { *this = *this + later; }

  u64 ended;   // how many runs end in the stretch
  S open_sum;  // of the values after the last of those
};

}  // namespace accy::reduce
