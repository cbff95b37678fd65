/* Added to the test image: what linking with -ffast-math adds in older compilers, and a rounding mode besides. */
#include <fenv.h>

__attribute__((constructor, destructor)) static void set_float_mode(void) {
  fesetround(FE_TOWARDZERO);
#if defined(__x86_64__)
  __builtin_ia32_ldmxcsr(__builtin_ia32_stmxcsr() | 0x8040); /* flush to zero, and read subnormals as zero */
#endif
}
