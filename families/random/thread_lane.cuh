// The cipher's lane for a GPU thread. Blocks must have a depth of one.
#pragma once

#include "threefry.hpp"

namespace accy::random {

struct ThreadLane : OneLane {
  // Rotations and XORs fill the integer pipe, so additions belong on the multiply-add pipe. The compiler would merge
  // this one and the next into a three-way addition, which only the integer pipe has. It cannot know the factor is 1.
  ACCY_INLINE static u32 add_key(u32 word, u32 key) { return word * blockDim.z + key; }
};

}  // namespace accy::random
