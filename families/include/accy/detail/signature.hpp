// Generated code uses this to check, at compile time, what a step passes against a function's real parameters.
// Its constants are enumerators, because NVRTC puts every constexpr member that it sees into the compiled code.
#pragma once

// Sources may ask for C++14.
namespace accy {
namespace signature {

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
// A kernel takes a reference as an address, so no value fits it.
template <typename T>
struct Traits<T&> : Traits<T*> {
  using Plain = T&;
};

// Stands for a CUDA vector type in native code, which has no such names.
template <int Size>
struct Bytes {
  char bytes[Size];
};

struct Anything {
  enum { kFits = true };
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

// A kernel may read several elements as one vector or struct, if the buffer is aligned for it. Scratch has no other
// way to hold a struct that the caller never sees, so there one element may be read as one too.
template <typename Real, typename Given, int Alignment, bool IsScratch,
          bool = Same<Real, void>::kHolds || Same<Given, void>::kHolds>
struct Element {
  enum {
    kGroups =
        Traits<Real>::kIsAggregate && sizeof(Real) % sizeof(Given) == 0 && (IsScratch || sizeof(Real) > sizeof(Given)),
    kFits = alignof(Real) <= Alignment && (kGroups || Scalar<Real, Given>::kFits),
  };
};
template <typename Real, typename Given, int Alignment, bool IsScratch>
struct Element<Real, Given, Alignment, IsScratch, true> : Anything {};

template <typename Real, typename Given, int Alignment, bool IsScratch>
struct Buffer {
  enum { kFits = false };
};
template <typename Pointee, typename Given, int Alignment, bool IsScratch>
struct Buffer<Pointee*, Given, Alignment, IsScratch>
    : Element<typename Traits<Pointee>::Plain, Given, Alignment, IsScratch> {};

// What a copy may fill. Either side may be a group of the other's elements.
template <typename Declared, typename Given>
struct Variable {
  using Real = typename Traits<Declared>::Plain;
  enum {
    kFits = Scalar<Real, Given>::kFits || sizeof(Real) == 1 ||
            (Traits<Real>::kIsAggregate && sizeof(Real) >= sizeof(Given)) ||
            (Traits<Given>::kIsAggregate && sizeof(Given) > sizeof(Real))
  };
};
template <typename Declared, decltype(sizeof(0)) N, typename Given>
struct Variable<Declared[N], Given> : Variable<Declared, Given> {};
template <typename Declared>
struct Variable<Declared, void> : Anything {};
template <typename Declared, decltype(sizeof(0)) N>
struct Variable<Declared[N], void> : Anything {};

// Past the end anything fits, so that a wrong count is reported once.
template <int Index, typename... Types>
struct Parameter {
  template <typename Given>
  using AsScalar = Anything;
  template <typename Given, int Alignment, bool IsScratch = false>
  using AsBuffer = Anything;
};
template <typename First, typename... Rest>
struct Parameter<0, First, Rest...> {
  template <typename Given>
  using AsScalar = Scalar<typename Traits<First>::Plain, Given>;
  template <typename Given, int Alignment, bool IsScratch = false>
  using AsBuffer = Buffer<typename Traits<First>::Plain, Given, Alignment, IsScratch>;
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

// Picks, of the functions with one name, the one that returns nothing.
template <typename... Parameters>
#ifdef __CUDACC__
__host__ __device__
#endif
    auto
    function(void (*address)(Parameters...)) -> decltype(address);

}  // namespace signature
}  // namespace accy
