// Integer and bit intrinsics, and min and max.
#pragma once

#include <accy/emulator/language.hpp>

// Spelled out: for a processor with no such instruction, the builtin is a call into the compiler's library.
inline int __popcll(unsigned long long x) {
  x -= x >> 1 & 0x5555555555555555;
  x = (x & 0x3333333333333333) + (x >> 2 & 0x3333333333333333);
  return static_cast<int>(((x + (x >> 4)) & 0x0f0f0f0f0f0f0f0f) * 0x0101010101010101 >> 56);
}
inline int __popc(unsigned x) { return __popcll(x); }
inline int __clz(int x) { return x == 0 ? 32 : __builtin_clz(x); }
inline int __clzll(long long x) { return x == 0 ? 64 : __builtin_clzll(x); }
inline int __ffs(int x) { return __builtin_ffs(x); }
inline int __ffsll(long long x) { return __builtin_ffsll(x); }

inline unsigned long long __brevll(unsigned long long x) {
  x = (x >> 1 & 0x5555555555555555) | (x & 0x5555555555555555) << 1;
  x = (x >> 2 & 0x3333333333333333) | (x & 0x3333333333333333) << 2;
  x = (x >> 4 & 0x0f0f0f0f0f0f0f0f) | (x & 0x0f0f0f0f0f0f0f0f) << 4;
  return __builtin_bswap64(x);
}
inline unsigned __brev(unsigned x) { return __brevll(x) >> 32; }

// The position of the offset-th set bit, counting from `base` upwards or, for a negative offset, downwards.
inline unsigned __fns(unsigned mask, unsigned base, int offset) {
  if (offset == 0) return base < 32 && (mask >> base & 1) != 0 ? base : ~0U;
  const int step = offset > 0 ? 1 : -1;
  for (unsigned bit = base; bit < 32; bit += step) {
    if ((mask >> bit & 1) != 0) offset -= step;
    if (offset == 0) return bit;
  }
  return ~0U;
}

namespace accy::emulator {
inline unsigned long long join(unsigned low, unsigned high) {
  return static_cast<unsigned long long>(high) << 32 | low;
}
}  // namespace accy::emulator

inline unsigned __funnelshift_lc(unsigned low, unsigned high, unsigned shift) {
  return accy::emulator::join(low, high) << (shift < 32 ? shift : 32) >> 32;
}
inline unsigned __funnelshift_rc(unsigned low, unsigned high, unsigned shift) {
  return accy::emulator::join(low, high) >> (shift < 32 ? shift : 32);
}
inline unsigned __funnelshift_l(unsigned low, unsigned high, unsigned shift) {
  return shift % 32 == 0 ? high : high << shift % 32 | low >> (32 - shift % 32);
}
inline unsigned __funnelshift_r(unsigned low, unsigned high, unsigned shift) {
  return shift % 32 == 0 ? low : low >> shift % 32 | high << (32 - shift % 32);
}

inline unsigned __byte_perm(unsigned low, unsigned high, unsigned selector) {
  unsigned result = 0;
  for (int byte = 0; byte < 4; ++byte) {
    result |= (accy::emulator::join(low, high) >> 8 * (selector >> 4 * byte & 7) & 0xff) << 8 * byte;
  }
  return result;
}

inline int __mulhi(int a, int b) { return static_cast<int>(static_cast<long long>(a) * b >> 32); }
inline unsigned __umulhi(unsigned a, unsigned b) { return static_cast<unsigned long long>(a) * b >> 32; }
inline long long __mul64hi(long long a, long long b) {
  return static_cast<long long>(static_cast<__int128_t>(a) * b >> 64);
}
inline unsigned long long __umul64hi(unsigned long long a, unsigned long long b) {
  return static_cast<__uint128_t>(a) * b >> 64;
}
inline int __mul24(int a, int b) { return static_cast<int>(static_cast<long long>(a << 8 >> 8) * (b << 8 >> 8)); }
inline unsigned __umul24(unsigned a, unsigned b) { return (a & 0xffffff) * (b & 0xffffff); }
inline int __hadd(int a, int b) { return static_cast<int>((0LL + a + b) >> 1); }
inline int __rhadd(int a, int b) { return static_cast<int>((1LL + a + b) >> 1); }
inline unsigned __uhadd(unsigned a, unsigned b) { return (0ULL + a + b) >> 1; }
inline unsigned __urhadd(unsigned a, unsigned b) { return (1ULL + a + b) >> 1; }
inline unsigned __usad(unsigned a, unsigned b, unsigned sum) { return sum + (a < b ? b - a : a - b); }
inline unsigned __sad(int a, int b, unsigned sum) { return sum + static_cast<unsigned>(llabs(0LL + a - b)); }

inline unsigned __dp4a(unsigned a, unsigned b, unsigned sum) {
  for (int shift = 0; shift < 32; shift += 8) sum += (a >> shift & 0xff) * (b >> shift & 0xff);
  return sum;
}
inline int __dp4a(int a, int b, int sum) {
  long long total = sum;
  for (int shift = 0; shift < 32; shift += 8) total += (a << shift >> 24) * (b << shift >> 24);
  return static_cast<int>(total);
}

// Mixed signs compare as unsigned.
#define ACCY_MIN_MAX(min_name, max_name, T, A, B)                                       \
  inline T min_name(A a, B b) { return static_cast<T>(b) < static_cast<T>(a) ? b : a; } \
  inline T max_name(A a, B b) { return static_cast<T>(a) < static_cast<T>(b) ? b : a; }
// NOLINTBEGIN(bugprone-macro-parentheses): T is a type
#define ACCY_MIN_MAX_OVERLOADS(T)                   \
  ACCY_MIN_MAX(min, max, T, T, T)                   \
  ACCY_MIN_MAX(min, max, unsigned T, unsigned T, T) \
  ACCY_MIN_MAX(min, max, unsigned T, T, unsigned T) \
  ACCY_MIN_MAX(min, max, unsigned T, unsigned T, unsigned T)
// NOLINTEND(bugprone-macro-parentheses)
ACCY_MIN_MAX_OVERLOADS(int)
ACCY_MIN_MAX_OVERLOADS(long)
ACCY_MIN_MAX_OVERLOADS(long long)
ACCY_MIN_MAX(umin, umax, unsigned, unsigned, unsigned)
ACCY_MIN_MAX(llmin, llmax, long long, long long, long long)
ACCY_MIN_MAX(ullmin, ullmax, unsigned long long, unsigned long long, unsigned long long)
#undef ACCY_MIN_MAX
#undef ACCY_MIN_MAX_OVERLOADS
