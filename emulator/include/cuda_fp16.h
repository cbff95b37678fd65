// Stands in for the toolkit header of this name.
#pragma once

#include <accy/emulator/float16.hpp>

ACCY_FLOAT16(__half, half, 5)

using half = __half;
using half2 = __half2;
using __nv_half = __half;
using __nv_half2 = __half2;
