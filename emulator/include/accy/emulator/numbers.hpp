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
    return static_cast<T>(value);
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

ACCY_LANE_INLINE f32 fused(f32 a, f32 b, f32 c) { return __builtin_fmaf(a, b, c); }
ACCY_LANE_INLINE f64 fused(f64 a, f64 b, f64 c) { return __builtin_fma(a, b, c); }

template <IsVector V>
ACCY_LANE_INLINE V fused(V a, V b, V c) {
#if defined(__AVX512F__)
  if constexpr (kBitsIn<V> == 32) {
    return _mm512_fmadd_ps(a, b, c);
  } else {
    return _mm512_fmadd_pd(a, b, c);
  }
#elif defined(__AVX2__)
  if constexpr (kBitsIn<V> == 32) {
    return _mm256_fmadd_ps(a, b, c);
  } else {
    return _mm256_fmadd_pd(a, b, c);
  }
#else
  for (size_t i = 0; i < sizeof(V) / sizeof(a[0]); ++i) c[i] = fused(a[i], b[i], c[i]);
  return c;
#endif
}

// A set of a warp's lanes.
using Mask = u32;

template <typename Visit>
ACCY_LANE_INLINE void for_each_lane(Mask lanes, Visit visit) {
  for (; lanes != 0; lanes &= lanes - 1) visit(static_cast<u32>(__builtin_ctz(lanes)));
}

}  // namespace accy::emulator
