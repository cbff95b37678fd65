// The cipher's lane for a GPU thread. Blocks must have a depth of one.
#pragma once

#include <accy/memory.cuh>

#include "threefry.hpp"

namespace accy::random {

struct ThreadLane : OneLane {
  // Rotations and XORs fill the integer pipe, so additions belong on the multiply-add pipe. The compiler would merge
  // this one and the next into a three-way addition, which only the integer pipe has. It cannot know the factor is 1.
  ACCY_INLINE static u32 add_key(u32 word, u32 key) { return word * blockDim.z + key; }

  ACCY_INLINE static u32 as_word(float real) { return bits_as<u32>(real); }
  ACCY_INLINE static float to_real(u32 word) { return static_cast<float>(static_cast<i32>(word)); }
  ACCY_INLINE static float abs(float real) { return fabsf(real); }
  ACCY_INLINE static float copy_sign(float magnitude, float sign) { return copysignf(magnitude, sign); }
  ACCY_INLINE static float multiply_add(float a, float b, float c) { return __fmaf_rn(a, b, c); }
  ACCY_INLINE static float sqrt(float real) { return __fsqrt_rn(real); }
};

}  // namespace accy::random
