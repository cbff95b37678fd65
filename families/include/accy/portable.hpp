// For logic that is written once and compiled for the GPU and the CPU. It includes nothing: NVRTC has no
// standard headers, and headers dominate its compile time.
#pragma once

#ifdef __CUDACC__
#define ACCY_INLINE __device__ __forceinline__
#define ACCY_UNROLL _Pragma("unroll")
#else
#define ACCY_INLINE [[gnu::always_inline]] inline
#define ACCY_UNROLL
#endif

namespace accy {

// The types that `{dtype}` stands for in a family file.
using i8 = signed char;
using i16 = short;
using i32 = int;
using i64 = long long;
using u8 = unsigned char;
using u16 = unsigned short;
using u32 = unsigned int;
using u64 = unsigned long long;

inline constexpr u32 kWarpSize = 32;

template <typename A, typename B>
inline constexpr bool same_type = false;
template <typename A>
inline constexpr bool same_type<A, A> = true;

template <typename T>
ACCY_INLINE constexpr T smaller(T a, T b) {
  return b < a ? b : a;
}

template <typename T>
ACCY_INLINE constexpr T larger(T a, T b) {
  return a < b ? b : a;
}

template <typename T>
ACCY_INLINE constexpr T clamped(T value, T low, T high) {
  return smaller(larger(value, low), high);
}

// For a >= 0 and b > 0. Cannot overflow.
template <typename T>
ACCY_INLINE constexpr T ceil_div(T a, T b) {
  return a / b + (a % b != 0);
}

template <typename To, typename From>
ACCY_INLINE To bits_as(const From& from) {
  static_assert(sizeof(To) == sizeof(From));
  To to;
#ifdef __CUDACC__
  memcpy(&to, &from, sizeof to);
#else
  __builtin_memcpy(static_cast<void*>(&to), &from, sizeof to);
#endif
  return to;
}

// How many elements `address` lies past a multiple of `Bytes`.
template <u32 Bytes, typename T>
ACCY_INLINE u32 misalignment(const T* address) {
  return static_cast<u32>(reinterpret_cast<u64>(address) % Bytes / sizeof(T));
}

// How many elements lie between `address` and the next multiple of `Bytes`.
template <u32 Bytes, typename T>
ACCY_INLINE u32 until_aligned(const T* address) {
  return static_cast<u32>((0 - reinterpret_cast<u64>(address)) % Bytes / sizeof(T));
}

}  // namespace accy
