// CUDA's vector types, with their sizes and alignments.
#pragma once

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types
#define ACCY_VECTOR4(name, T, alignment) \
  struct alignas(alignment) name {       \
    T x, y, z, w;                        \
  };                                     \
  constexpr name make_##name(T x, T y, T z, T w) { return {x, y, z, w}; }

#define ACCY_VECTORS(name, T)                                           \
  struct name##1 {                                                      \
    T x;                                                                \
  };                                                                    \
  struct alignas(2 * sizeof(T)) name##2 {                               \
    T x, y;                                                             \
  };                                                                    \
  struct name##3 {                                                      \
    T x, y, z;                                                          \
  };                                                                    \
  constexpr name##1 make_##name##1(T x) { return {x}; }                 \
  constexpr name##2 make_##name##2(T x, T y) { return {x, y}; }         \
  constexpr name##3 make_##name##3(T x, T y, T z) { return {x, y, z}; } \
  ACCY_VECTOR4(name##4, T, sizeof(T) < 4 ? 4 * sizeof(T) : 16)

#define ACCY_WIDE_VECTORS(name, T) \
  ACCY_VECTORS(name, T)            \
  ACCY_VECTOR4(name##4_16a, T, 16) \
  ACCY_VECTOR4(name##4_32a, T, 32)
// NOLINTEND(bugprone-macro-parentheses)

ACCY_VECTORS(char, signed char)
ACCY_VECTORS(uchar, unsigned char)
ACCY_VECTORS(short, short)
ACCY_VECTORS(ushort, unsigned short)
ACCY_VECTORS(int, int)
ACCY_VECTORS(uint, unsigned)
ACCY_VECTORS(float, float)
ACCY_WIDE_VECTORS(long, long)
ACCY_WIDE_VECTORS(ulong, unsigned long)
ACCY_WIDE_VECTORS(longlong, long long)
ACCY_WIDE_VECTORS(ulonglong, unsigned long long)
ACCY_WIDE_VECTORS(double, double)

#undef ACCY_VECTOR4
#undef ACCY_VECTORS
#undef ACCY_WIDE_VECTORS

struct dim3 {
  unsigned x, y, z;
  constexpr dim3(unsigned width = 1, unsigned height = 1, unsigned depth = 1) : x(width), y(height), z(depth) {}
  constexpr dim3(uint3 size) : x(size.x), y(size.y), z(size.z) {}
  constexpr operator uint3() const { return {x, y, z}; }
};
