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

#ifdef __CUDACC__
#define ACCY_SIGNATURE_DECLARATION __host__ __device__
#else
#define ACCY_SIGNATURE_DECLARATION
#endif

// Stands for a CUDA vector type in native code, which has no such names.
template <typename T, int Count>
struct Lanes {
  T lanes[Count];
};

struct Anything {
  enum { kFits = true };
};
struct Nothing {
  enum { kFits = false };
};

// Signedness is not compared: kernels often take an extent as `int`. But a bool holds only 0 and 1.
template <typename Real, typename Given>
struct SameKind {
  enum {
    kFits = Same<Real, Given>::kHolds || (Traits<Real>::kIsInteger && Traits<Given>::kIsInteger &&
                                          sizeof(Real) == sizeof(Given) && !Same<Real, bool>::kHolds)
  };
};

template <bool Holds>
struct Only {};
template <>
struct Only<true> {
  using Type = void;
};

// A vector's lane, or the type itself.
template <typename T, typename = void>
struct LaneOf {
  using Type = T;
};
template <typename T>
struct LaneOf<T, typename Only<sizeof(T::x) != 0>::Type> {
  using Type = typename Traits<decltype(T::x)>::Plain;
};
template <typename T, int Count>
struct LaneOf<Lanes<T, Count>> {
  using Type = T;
};

template <typename T, typename Lane>
struct IsLeafOf;

// Converts to any one member that holds only values of one kind, and to nothing else. So braces around several of these
// initialise a struct, through any nesting, only as far as its members are of that kind.
template <typename Lane>
struct Probe {
  template <typename T, typename = typename Only<IsLeafOf<T, Lane>::kFits>::Type>
  ACCY_SIGNATURE_DECLARATION operator T() const;
};

struct AnyValue {
  template <typename T>
  ACCY_SIGNATURE_DECLARATION operator T() const;
};

template <typename... Types>
struct List {};

template <typename T, int Count, typename Half = void>
struct Repeat : Repeat<T, Count, typename Repeat<T, Count / 2>::Type> {};
template <typename T>
struct Repeat<T, 0> {
  using Type = List<>;
};
template <typename T, int Count, typename... Half>
struct Repeat<T, Count, List<Half...>> {
  template <bool IsOdd, typename = void>
  struct Whole {
    using Type = List<Half..., Half...>;
  };
  template <typename Unused>
  struct Whole<true, Unused> {
    using Type = List<T, Half..., Half...>;
  };
  using Type = typename Whole<Count % 2 == 1>::Type;
};

template <typename Real, typename Probes, typename = void>
struct TakesBraces {
  enum { kFits = false };
};
template <typename Real, typename... Probes>
struct TakesBraces<Real, List<Probes...>, typename Only<sizeof(Real{Probes{}...}) != 0>::Type> : Anything {};

template <typename Real, typename Probes>
struct TakesOneMore;
template <typename Real, typename... Probes>
struct TakesOneMore<Real, List<Probes...>> : TakesBraces<Real, List<Probes..., AnyValue>> {};

// Whether `Count` probes or fewer fill the aggregate. It takes fewer if it has padding, or members such as __half2.
template <typename Real, typename Lane, int Count, typename Probes = typename Repeat<Probe<Lane>, Count>::Type,
          bool = TakesBraces<Real, Probes>::kFits>
struct IsFilled : IsFilled<Real, Lane, (Count > 64 ? Count / 2 : Count - 1)> {};
template <typename Real, typename Lane, int Count, typename Probes>
struct IsFilled<Real, Lane, Count, Probes, true> {
  enum { kFits = !TakesOneMore<Real, Probes>::kFits };
};
template <typename Real, typename Lane>
struct IsFilled<Real, Lane, 0, List<>, false> : Nothing {};

// A class with constructors hides its members. It counts by its member x, or else by a constructor that takes one value
// for each lane, and does not take just anything.
template <typename Real, typename Lane, typename Inner = typename LaneOf<Real>::Type>
struct ClassHolds : IsLeafOf<Inner, Lane> {};
template <typename Real, typename Lane>
struct ClassHolds<Real, Lane, Real> {
  enum { kCount = sizeof(Real) / sizeof(Lane) <= 64 ? sizeof(Real) / sizeof(Lane) : 64 };
  enum {
    kFits = TakesBraces<Real, typename Repeat<Probe<Lane>, kCount>::Type>::kFits &&
            !TakesBraces<Real, typename Repeat<Nothing, kCount>::Type>::kFits
  };
};

enum Form { kPlain, kAggregate, kClass };
template <typename Real, typename Lane>
struct FormOf {
  enum {
    kIsSeveral = Traits<Real>::kIsAggregate && sizeof(Real) > sizeof(Lane) && sizeof(Real) % sizeof(Lane) == 0 &&
                 sizeof(Real) / sizeof(Lane) <= 4096,
    kValue = !kIsSeveral            ? kPlain
             : __is_aggregate(Real) ? kAggregate
                                    : kClass
  };
};

// Whether a struct, vector or array is nothing but several values of the kind of `Lane`.
template <typename Real, typename Lane, int = FormOf<Real, Lane>::kValue>
struct MadeOf : Nothing {};
template <typename Real, typename Lane>
struct MadeOf<Real, Lane, kAggregate> : IsFilled<Real, Lane, sizeof(Real) / sizeof(Lane)> {};
template <typename Real, typename Lane>
struct MadeOf<Real, Lane, kClass> : ClassHolds<Real, Lane> {};

// Braces look inside an aggregate by themselves.
template <typename T, typename Lane, int = FormOf<T, Lane>::kValue>
struct LeafByForm : SameKind<T, Lane> {};
template <typename T, typename Lane>
struct LeafByForm<T, Lane, kClass> : ClassHolds<T, Lane> {};
template <typename T, typename Lane>
struct IsLeafOf : LeafByForm<typename Traits<T>::Plain, Lane> {};

template <typename Real, typename Given>
struct Scalar : SameKind<Real, Given> {};
template <typename Real, typename T, int Count>
struct Scalar<Real, Lanes<T, Count>> {
  enum { kFits = sizeof(Real) == Count * sizeof(T) && MadeOf<Real, T>::kFits };
};

#ifdef __CUDACC__
template <>
struct Scalar<dim3, uint3> : Anything {};
#endif

// A struct whose fields are its own matter: neither a vector such as float4, nor a half.
template <typename Real>
struct IsRecord {
  using Lane = typename LaneOf<Real>::Type;
  enum {
    kFits = Traits<Real>::kIsAggregate && sizeof(Real) > 2 && (Same<Lane, Real>::kHolds || !MadeOf<Real, Lane>::kFits)
  };
};

// Several elements, read as one vector or struct.
template <typename Real, typename Given>
struct Group {
  enum {
    kFits =
        sizeof(Real) % sizeof(Given) == 0 &&
        (MadeOf<Real, Given>::kFits || (!IsRecord<Given>::kFits && MadeOf<Real, typename LaneOf<Given>::Type>::kFits))
  };
};

// A kernel may read a group if the buffer is aligned for it. Scratch has no other way to hold a struct that the caller
// never sees, so there any struct of whole elements will do.
template <typename Real, typename Given, int Alignment, bool IsScratch,
          bool = Same<Real, void>::kHolds || Same<Given, void>::kHolds>
struct Element {
  enum {
    kIsOwnStruct = IsScratch && IsRecord<Real>::kFits && sizeof(Real) % sizeof(Given) == 0,
    kFits = alignof(Real) <= Alignment && (Scalar<Real, Given>::kFits || Group<Real, Given>::kFits || kIsOwnStruct),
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

// What a copy may fill: plain bytes, or the same kind of value. Either side may be a group of the other's elements.
template <typename Declared, typename Given>
struct Variable {
  using Real = typename Traits<Declared>::Plain;
  enum {
    kFits = Scalar<Real, Given>::kFits || sizeof(Real) == 1 || Group<Real, Given>::kFits || Group<Given, Real>::kFits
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
ACCY_SIGNATURE_DECLARATION auto function(void (*address)(Parameters...)) -> decltype(address);

// A struct's member, as if it were a parameter. That drops its qualifiers, `__restrict__` among them.
template <typename T>
ACCY_SIGNATURE_DECLARATION Parameter<0, T> member(T value);

#undef ACCY_SIGNATURE_DECLARATION

}  // namespace signature
}  // namespace accy
