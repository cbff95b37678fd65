// Generated code uses this to check, at compile time, what a step passes against a function's real parameters.
// Its constants are enumerators, because NVRTC puts every constexpr member that it sees into the compiled code.
#pragma once

namespace accy::signature {

template <typename A, typename B>
struct Same {
  enum { kHolds = false };
};
template <typename A>
struct Same<A, A> {
  enum { kHolds = true };
};

template <typename T>
struct Traits {
  using Plain = T;
  enum {
    kIsAggregate = __is_class(T) || __is_union(T),
    kIsFloat = Same<T, float>::kHolds || Same<T, double>::kHolds,
    kIsInteger = !kIsAggregate && !kIsFloat,
  };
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
  enum { kIsAggregate = true, kIsFloat = false, kIsInteger = false };
};
template <typename T, decltype(sizeof(0)) N>
struct Traits<const T[N]> : Traits<T[N]> {};
template <typename T>
struct Traits<T*> {
  using Plain = T*;
  enum { kIsAggregate = false, kIsFloat = false, kIsInteger = false };
};

// Stands for a CUDA vector type in native code, which has no such names.
template <int Size>
struct Bytes {
  char bytes[Size];
};

// Signedness is not compared: kernels often take an extent as `int`.
template <typename Real, typename Given>
struct Scalar {
  enum {
    kFits = Same<Real, Given>::kHolds ||
            (Traits<Real>::kIsInteger && Traits<Given>::kIsInteger && sizeof(Real) == sizeof(Given)) ||
            (Traits<Real>::kIsAggregate && Same<Given, Bytes<sizeof(Real)>>::kHolds)
  };
};

// A kernel may read several elements as one vector or struct, if the buffer is aligned for it.
template <typename Real, typename Given, int Alignment, bool = Same<Real, void>::kHolds || Same<Given, void>::kHolds>
struct Element {
  enum {
    kGroups = Traits<Real>::kIsAggregate && sizeof(Real) % sizeof(Given) == 0 && sizeof(Real) > sizeof(Given),
    kFits = alignof(Real) <= Alignment && (kGroups || Scalar<Real, Given>::kFits),
  };
};
template <typename Real, typename Given, int Alignment>
struct Element<Real, Given, Alignment, true> {
  enum { kFits = true };
};

template <typename Real, typename Given, int Alignment>
struct Buffer {
  enum { kFits = false };
};
template <typename Pointee, typename Given, int Alignment>
struct Buffer<Pointee*, Given, Alignment> : Element<typename Traits<Pointee>::Plain, Given, Alignment> {};

// Past the end anything fits, so that a wrong count is reported once.
template <int Index, typename... Types>
struct Parameter {
  template <typename Given>
  using AsScalar = Element<void, void, 1>;
  template <typename Given, int Alignment>
  using AsBuffer = Element<void, void, 1>;
};
template <typename First, typename... Rest>
struct Parameter<0, First, Rest...> {
  template <typename Given>
  using AsScalar = Scalar<typename Traits<First>::Plain, Given>;
  template <typename Given, int Alignment>
  using AsBuffer = Buffer<typename Traits<First>::Plain, Given, Alignment>;
};
template <int Index, typename First, typename... Rest>
struct Parameter<Index, First, Rest...> : Parameter<Index - 1, Rest...> {};

template <typename Function>
struct Of;
template <typename... Parameters>
struct Of<void (*)(Parameters...)> {
  enum { kCount = sizeof...(Parameters) };
  template <int Index>
  using At = Parameter<Index, Parameters...>;
};
template <typename... Parameters>
struct Of<void (*)(Parameters...) noexcept> : Of<void (*)(Parameters...)> {};

}  // namespace accy::signature
