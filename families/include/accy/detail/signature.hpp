// Generated code uses this to check, at compile time, what a step passes against a function's real parameters.
#pragma once

#include <accy/portable.hpp>

namespace accy::signature {

enum class Kind { Integer, Float, Pointer, Aggregate };

template <typename T>
struct Traits {
  using Plain = T;
  static constexpr Kind kKind = __is_class(T) || __is_union(T)                ? Kind::Aggregate
                                : same_type<T, float> || same_type<T, double> ? Kind::Float
                                                                              : Kind::Integer;
};
template <typename T>
struct Traits<const T> : Traits<T> {};
template <typename T>
struct Traits<volatile T> : Traits<T> {};
template <typename T>
struct Traits<const volatile T> : Traits<T> {};
template <typename T>
struct Traits<const T&> : Traits<T> {};
template <typename T, decltype(sizeof(0)) N>
struct Traits<T[N]> {
  using Plain = T[N];
  static constexpr Kind kKind = Kind::Aggregate;
};
template <typename T, decltype(sizeof(0)) N>
struct Traits<const T[N]> : Traits<T[N]> {};
template <typename T>
struct Traits<T*> {
  using Plain = T*;
  static constexpr Kind kKind = Kind::Pointer;
};

// Stands for a CUDA vector type in native code, which has no such names.
template <int Size>
struct Bytes {
  char bytes[Size];
};

// Signedness is not compared: kernels often take an extent as `int`.
template <typename Real, typename Given>
struct Scalar {
  static constexpr bool kFits =
      Traits<Given>::kKind == Kind::Aggregate
          ? same_type<Real, Given> || (same_type<Given, Bytes<sizeof(Real)>> && __is_class(Real))
          : Traits<Real>::kKind == Traits<Given>::kKind && sizeof(Real) == sizeof(Given);
};

// A kernel may read several elements as one vector or struct, if the buffer is aligned for it.
template <typename Real, typename Given, int Alignment, bool = same_type<Real, void> || same_type<Given, void>>
struct Element {
  static constexpr bool kGroups = Traits<Real>::kKind == Kind::Aggregate && sizeof(Real) % sizeof(Given) == 0 &&
                                  sizeof(Real) > sizeof(Given);
  static constexpr bool kFits = alignof(Real) <= Alignment && (kGroups || Scalar<Real, Given>::kFits);
};
template <typename Real, typename Given, int Alignment>
struct Element<Real, Given, Alignment, true> {
  static constexpr bool kFits = true;
};

template <typename Real, typename Given, int Alignment>
struct Buffer {
  static constexpr bool kFits = false;
};
template <typename Pointee, typename Given, int Alignment>
struct Buffer<Pointee*, Given, Alignment> : Element<typename Traits<Pointee>::Plain, Given, Alignment> {};

template <int Index, typename... Types>
struct At {
  using Type = Bytes<1>;
};
template <typename First, typename... Rest>
struct At<0, First, Rest...> {
  using Type = typename Traits<First>::Plain;
};
template <int Index, typename First, typename... Rest>
struct At<Index, First, Rest...> : At<Index - 1, Rest...> {};

template <typename Function>
struct Of;
template <typename... Parameters>
struct Of<void (*)(Parameters...)> {
  static constexpr int kCount = sizeof...(Parameters);
  // Past the end these hold, so that a wrong count is reported once.
  template <int Index, typename Given>
  static constexpr bool kTakesScalar = Index >= kCount || Scalar<typename At<Index, Parameters...>::Type, Given>::kFits;
  template <int Index, typename Given, int Alignment>
  static constexpr bool kTakesBuffer =
      Index >= kCount || Buffer<typename At<Index, Parameters...>::Type, Given, Alignment>::kFits;
};
template <typename... Parameters>
struct Of<void (*)(Parameters...) noexcept> : Of<void (*)(Parameters...)> {};

}  // namespace accy::signature
