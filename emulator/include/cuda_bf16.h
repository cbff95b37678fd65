// Stands in for the toolkit header of this name.
#pragma once

#include <cuda_fp16.h>

ACCY_FLOAT16(__nv_bfloat16, bfloat16, 8)

using nv_bfloat16 = __nv_bfloat16;
using nv_bfloat162 = __nv_bfloat162;
