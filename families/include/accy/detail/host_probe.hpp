// Lets the host's compiler read the layout of a struct, or a constant, from a header that CUDA source includes.
#pragma once

#if __has_include(<cuda_fp16.h>)
#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <cuda_runtime.h>
#else
#include <accy/half.hpp>

#define __host__
#define __device__
#define __global__
#define __forceinline__ inline
#define __align__(bytes) __attribute__((aligned(bytes)))

using __half = accy::f16;
using __nv_bfloat16 = accy::bf16;
#endif
