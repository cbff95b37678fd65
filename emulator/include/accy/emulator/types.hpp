// Numbers by the names that PTX gives them.
#pragma once

#include <stddef.h>
#include <stdint.h>

namespace accy::emulator {

using u8 = uint8_t;
using u16 = uint16_t;
using u32 = uint32_t;
using u64 = uint64_t;
using s32 = int32_t;
using s64 = int64_t;
using f32 = float;
using f64 = double;

}  // namespace accy::emulator
