// The accy_type of each C++ type.
#pragma once

#include <accy/accy.h>

#include <accy/half.hpp>
#include <type_traits>

struct __half;
struct __nv_bfloat16;

namespace accy {

// A value of a vector type: Vector<float, 4> is f32x4, aligned as CUDA aligns float4.
template <typename T, unsigned Lanes>
struct alignas(Lanes == 3 ? sizeof(T) : (Lanes * sizeof(T) < 16 ? Lanes * sizeof(T) : 16)) Vector {
  T lanes[Lanes];
};

namespace detail {

template <typename T>
constexpr accy_type default_type() {
  static_assert(
      std::is_trivially_copyable_v<T> && !std::is_pointer_v<T> && !std::is_array_v<T> && !std::is_null_pointer_v<T>,
      "pass a buffer as an accy::Array or an accy::Span, and a scalar as a number or a plain struct");
  if constexpr (std::is_integral_v<T>) {
    static_assert(sizeof(T) <= 8);
    return (std::is_signed_v<T> ? ACCY_I8 : ACCY_U8) + (sizeof(T) > 1) + (sizeof(T) > 2) + (sizeof(T) > 4);
  } else if constexpr (std::is_enum_v<T>) {
    return default_type<std::underlying_type_t<T>>();
  } else {
    return ACCY_STRUCT(sizeof(T));
  }
}

}  // namespace detail

// The accy_type of T. Any other plain struct, CUDA's float4 for one, counts as a struct of its size.
template <typename T>
inline constexpr accy_type type_of = detail::default_type<T>();
template <typename T>
inline constexpr accy_type type_of<const T> = type_of<T>;
template <typename T, unsigned Lanes>
inline constexpr accy_type type_of<Vector<T, Lanes>> = ACCY_VECTOR(type_of<T>, Lanes);
template <>
inline constexpr accy_type type_of<bool> = ACCY_BOOL;
template <>
inline constexpr accy_type type_of<f16> = ACCY_F16;
template <>
inline constexpr accy_type type_of<__half> = ACCY_F16;
template <>
inline constexpr accy_type type_of<bf16> = ACCY_BF16;
template <>
inline constexpr accy_type type_of<__nv_bfloat16> = ACCY_BF16;
template <>
inline constexpr accy_type type_of<float> = ACCY_F32;
template <>
inline constexpr accy_type type_of<double> = ACCY_F64;

}  // namespace accy
