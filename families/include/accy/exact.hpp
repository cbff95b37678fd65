// Float operations that round once each and never fuse, so that the GPU and the CPU give the same bits. Host code is
// compiled with -ffp-contract=off.
#pragma once

#include <accy/portable.hpp>

namespace accy::exact {

#ifdef __CUDACC__
ACCY_INLINE float add(float a, float b) { return __fadd_rn(a, b); }
ACCY_INLINE float sub(float a, float b) { return __fsub_rn(a, b); }
ACCY_INLINE float mul(float a, float b) { return __fmul_rn(a, b); }
ACCY_INLINE float div(float a, float b) { return __fdiv_rn(a, b); }
ACCY_INLINE double add(double a, double b) { return __dadd_rn(a, b); }
ACCY_INLINE double sub(double a, double b) { return __dsub_rn(a, b); }
ACCY_INLINE double mul(double a, double b) { return __dmul_rn(a, b); }
ACCY_INLINE double div(double a, double b) { return __ddiv_rn(a, b); }
ACCY_INLINE double sqrt(double a) { return __dsqrt_rn(a); }
#else
ACCY_INLINE float add(float a, float b) { return a + b; }
ACCY_INLINE float sub(float a, float b) { return a - b; }
ACCY_INLINE float mul(float a, float b) { return a * b; }
ACCY_INLINE float div(float a, float b) { return a / b; }
ACCY_INLINE double add(double a, double b) { return a + b; }
ACCY_INLINE double sub(double a, double b) { return a - b; }
ACCY_INLINE double mul(double a, double b) { return a * b; }
ACCY_INLINE double div(double a, double b) { return a / b; }
ACCY_INLINE double sqrt(double a) { return __builtin_sqrt(a); }
#endif

}  // namespace accy::exact
