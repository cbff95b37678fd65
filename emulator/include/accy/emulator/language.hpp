// CUDA's keywords, and the parts of the C library that device code has without an include.
#pragma once

// The C library's assert then reports a fault, however often its header is included.
#define __assert_fail accy_emulator_assert_fail

// Without this, libstdc++ swaps in <cmath> and <cstdlib>, which take longer to compile than most kernels.
#define _GLIBCXX_INCLUDE_NEXT_C_HEADERS
#include <math.h>
#include <stdlib.h>
#undef _GLIBCXX_INCLUDE_NEXT_C_HEADERS

#include <assert.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <time.h>

#include <accy/emulator/runtime.hpp>

#define __global__
#define __device__
#define __host__
#define __constant__
#define __managed__
#define __grid_constant__
#define __shared__ ACCY_PER_BLOCK
#define __forceinline__ inline __attribute__((always_inline))
#define __inline_hint__
#define __noinline__  // empty, since libstdc++ writes __attribute__((__noinline__))
#define __align__(bytes) __attribute__((aligned(bytes)))
#define __builtin_align__(bytes) __align__(bytes)
#define __launch_bounds__(...)
#define __maxnreg__(registers)
#define __cluster_dims__(...)
#ifndef __clang__
#define __builtin_assume(condition) static_cast<void>(0)
#else
#pragma clang diagnostic ignored "-Wkeyword-macro"
#endif

// CUDA allows `__shared__ alignas(16) float tile[64]`. After thread_local, C++ allows only the attribute.
#define alignas(...) __align__(::accy::emulator::alignment<__VA_ARGS__>())

constexpr int warpSize = 32;

// These are static so that the compiler knows that no pointer reaches them, and keeps them in registers through the
// loop over threads. An image therefore has one translation unit of kernels.
static constinit ACCY_PER_BLOCK uint3 threadIdx{1, 1, 1};
static constinit ACCY_PER_BLOCK uint3 blockIdx{1, 1, 1};
static constinit ACCY_PER_BLOCK dim3 blockDim;
static constinit ACCY_PER_BLOCK dim3 gridDim;

// Counts nanoseconds.
inline long long clock64() {
  timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return now.tv_sec * 1000000000LL + now.tv_nsec;
}

namespace accy::emulator {

// Calls one of the runtime's functions that let other threads run.
template <typename Wait, typename... Arguments>
unsigned long long suspend(Wait wait, Arguments... arguments) {
  worker.thread_index = threadIdx;
  const unsigned long long result = resume(wait(*worker.block, arguments...));
  threadIdx = worker.thread_index;
  return result;
}

template <typename... Values>
[[noreturn]] void fault(const char* format, Values... values) {
  worker.thread_index = threadIdx;
  report_fault(format, values...);
}

template <size_t Bytes>
constexpr size_t alignment() {
  return Bytes;
}
template <typename T>
constexpr size_t alignment() {
  return alignof(T);
}

template <typename T, typename... Allowed>
concept OneOf = (__is_same(T, Allowed) || ...);

// Keeps a parameter out of template deduction, so that its argument converts as it would for a plain overload.
template <typename T>
struct Identity {
  using Type = T;
};
template <typename T>
using Converted = typename Identity<T>::Type;

}  // namespace accy::emulator

[[noreturn]] inline void __trap() { accy::emulator::fault("the kernel called %s", "__trap()"); }
[[noreturn]] inline void __brkpt() { accy::emulator::fault("the kernel called %s", "__brkpt()"); }

extern "C" inline void accy_emulator_assert_fail(const char* condition, const char* file, unsigned line,
                                                 const char* /*function*/) noexcept {
  accy::emulator::fault("the assertion `%s` at %s:%u failed", condition, file, line);
}
