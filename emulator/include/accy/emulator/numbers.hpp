// What lets one function template compute on a number or on a vector of them.
#pragma once

#include <accy/emulator/types.hpp>

#ifdef __AVX2__
#include <immintrin.h>
#endif

#define ACCY_LANE_INLINE [[gnu::always_inline]] inline

namespace accy::emulator {

template <typename T, size_t Count>
struct VectorType {
  using Type [[gnu::vector_size(Count * sizeof(T))]] = T;
};
template <typename T, size_t Count>
using Vector = typename VectorType<T, Count>::Type;

template <typename V>
concept IsVector = requires(V vector) {
  vector[0];
};

// A number or a vector, as V is, of another type.
template <typename T, typename V>
struct LikeType {
  using Type = T;
  static constexpr size_t kBytes = sizeof(V);
};
template <typename T, IsVector V>
struct LikeType<T, V> {
  static constexpr size_t kBytes = sizeof(V{}[0]);
  using Type = Vector<T, sizeof(V) / kBytes>;
};
template <typename T, typename V>
using Like = typename LikeType<T, V>::Type;

template <typename V>
inline constexpr u32 kBitsIn = 8 * LikeType<u32, V>::kBytes;

// The same bits as another type of that size.
template <typename T, typename V>
ACCY_LANE_INLINE Like<T, V> as(V value) {
  return __builtin_bit_cast(Like<T, V>, value);
}

ACCY_LANE_INLINE auto bits_of(auto value) {
  if constexpr (kBitsIn<decltype(value)> == 32) {
    return as<u32>(value);
  } else {
    return as<u64>(value);
  }
}

ACCY_LANE_INLINE auto signed_bits_of(auto value) {
  if constexpr (kBitsIn<decltype(value)> == 32) {
    return as<s32>(value);
  } else {
    return as<s64>(value);
  }
}

// The same value as another type.
template <typename T, typename V>
ACCY_LANE_INLINE Like<T, V> to(V value) {
  if constexpr (IsVector<V>) {
    return __builtin_convertvector(value, Like<T, V>);
  } else {
    auto result = static_cast<T>(value);
    // GCC 12.2 would drop the rounding, once it has vectorised two of these and their conversions back.
    if constexpr (__is_same(V, f64) && __is_same(T, f32)) asm("" : "+r"(result));
    return result;
  }
}

// Subtracting zeros keeps the sign of a zero.
template <typename V>
ACCY_LANE_INLINE V splat(auto value) {
  if constexpr (IsVector<V>) {
    return static_cast<decltype(+V{}[0])>(value) - V{};
  } else {
    return static_cast<V>(value);
  }
}

// The functions that the processor has vector instructions for, and C++ no operator.
enum Direction { kToEven, kToLower, kToZero = 3 };  // as x86 numbers them

ACCY_LANE_INLINE f32 fused(f32 a, f32 b, f32 c) { return __builtin_fmaf(a, b, c); }
ACCY_LANE_INLINE f64 fused(f64 a, f64 b, f64 c) { return __builtin_fma(a, b, c); }
ACCY_LANE_INLINE f32 square_root(f32 a) { return __builtin_sqrtf(a); }
ACCY_LANE_INLINE f64 square_root(f64 a) { return __builtin_sqrt(a); }

template <Direction To>
ACCY_LANE_INLINE f32 whole(f32 a) {
  return To == kToEven ? __builtin_rintf(a) : To == kToLower ? __builtin_floorf(a) : __builtin_truncf(a);
}

template <Direction To>
ACCY_LANE_INLINE f64 whole(f64 a) {
  return To == kToEven ? __builtin_rint(a) : To == kToLower ? __builtin_floor(a) : __builtin_trunc(a);
}

#if defined(__AVX512F__)
ACCY_LANE_INLINE Vector<f32, 16> fused(Vector<f32, 16> a, Vector<f32, 16> b, Vector<f32, 16> c) {
  return _mm512_fmadd_ps(a, b, c);
}
ACCY_LANE_INLINE Vector<f64, 8> fused(Vector<f64, 8> a, Vector<f64, 8> b, Vector<f64, 8> c) {
  return _mm512_fmadd_pd(a, b, c);
}
ACCY_LANE_INLINE Vector<f32, 16> square_root(Vector<f32, 16> a) { return _mm512_sqrt_ps(a); }
ACCY_LANE_INLINE Vector<f64, 8> square_root(Vector<f64, 8> a) { return _mm512_sqrt_pd(a); }

template <Direction To>
ACCY_LANE_INLINE Vector<f32, 16> whole(Vector<f32, 16> a) {
  return _mm512_roundscale_ps(a, To);
}

template <Direction To>
ACCY_LANE_INLINE Vector<f64, 8> whole(Vector<f64, 8> a) {
  return _mm512_roundscale_pd(a, To);
}
#elif defined(__AVX2__)
ACCY_LANE_INLINE Vector<f32, 8> fused(Vector<f32, 8> a, Vector<f32, 8> b, Vector<f32, 8> c) {
  return _mm256_fmadd_ps(a, b, c);
}
ACCY_LANE_INLINE Vector<f64, 4> fused(Vector<f64, 4> a, Vector<f64, 4> b, Vector<f64, 4> c) {
  return _mm256_fmadd_pd(a, b, c);
}
ACCY_LANE_INLINE Vector<f32, 8> square_root(Vector<f32, 8> a) { return _mm256_sqrt_ps(a); }
ACCY_LANE_INLINE Vector<f64, 4> square_root(Vector<f64, 4> a) { return _mm256_sqrt_pd(a); }

template <Direction To>
ACCY_LANE_INLINE Vector<f32, 8> whole(Vector<f32, 8> a) {
  return _mm256_round_ps(a, To);
}

template <Direction To>
ACCY_LANE_INLINE Vector<f64, 4> whole(Vector<f64, 4> a) {
  return _mm256_round_pd(a, To);
}
#else
template <IsVector V>
ACCY_LANE_INLINE V fused(V a, V b, V c) {
  for (size_t i = 0; i < sizeof a / sizeof a[0]; ++i) a[i] = fused(a[i], b[i], c[i]);
  return a;
}

template <IsVector V>
ACCY_LANE_INLINE V square_root(V a) {
  for (size_t i = 0; i < sizeof a / sizeof a[0]; ++i) a[i] = square_root(a[i]);
  return a;
}

template <Direction To, IsVector V>
ACCY_LANE_INLINE V whole(V a) {
  for (size_t i = 0; i < sizeof a / sizeof a[0]; ++i) a[i] = whole<To>(a[i]);
  return a;
}
#endif

// A set of a warp's lanes.
using Mask = u32;

// The lanes whose top bit is set.
template <typename Part>
ACCY_LANE_INLINE Mask mask_of_part(Part part) {
#if defined(__AVX512F__)
  return kBitsIn<Part> == 32 ? _mm512_movepi32_mask(__m512i(part)) : _mm512_movepi64_mask(__m512i(part));
#elif defined(__AVX2__)
  return kBitsIn<Part> == 32 ? _mm256_movemask_ps(__m256(part)) : _mm256_movemask_pd(__m256d(part));
#else
  Mask mask = 0;
  for (u32 i = 0; i < 8 * sizeof part / kBitsIn<Part>; ++i) mask |= Mask{signed_bits_of(part)[i] < 0} << i;
  return mask;
#endif
}

template <typename Visit>
ACCY_LANE_INLINE void for_each_lane(Mask lanes, Visit visit) {
  for (; lanes != 0; lanes &= lanes - 1) visit(static_cast<u32>(__builtin_ctz(lanes)));
}

}  // namespace accy::emulator
