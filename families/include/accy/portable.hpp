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
inline constexpr bool is_float = same_type<T, float> || same_type<T, double>;

template <bool Condition, typename Then, typename Else>
struct ConditionalType {
  using Type = Then;
};
template <typename Then, typename Else>
struct ConditionalType<false, Then, Else> {
  using Type = Else;
};

template <bool Condition, typename Then, typename Else>
using Conditional = typename ConditionalType<Condition, Then, Else>::Type;

// The unsigned integer that holds the bits of a 4-byte or 8-byte T.
template <typename T>
using BitsOf = Conditional<sizeof(T) == sizeof(u64), u64, u32>;

template <typename T>
inline constexpr BitsOf<T> kSignBit = BitsOf<T>{1} << (8 * sizeof(T) - 1);

// Of a float type. Any greater magnitude is a NaN.
template <typename T>
inline constexpr BitsOf<T> kInfinityBits = static_cast<BitsOf<T>>(same_type<T, float> ? 0xffull << 23 : 0x7ffull << 52);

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

// Operations for reductions and scans.
struct Sum {
  template <typename T>
  ACCY_INLINE T operator()(T a, T b) const {
    return a + b;
  }
};

struct Min {
  template <typename T>
  ACCY_INLINE T operator()(T a, T b) const {
    return smaller(a, b);
  }
};

struct Max {
  template <typename T>
  ACCY_INLINE T operator()(T a, T b) const {
    return larger(a, b);
  }
};

template <typename T>
ACCY_INLINE constexpr bool is_nan(T value) {
  return value != value;  // NOLINT(misc-redundant-expression)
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
