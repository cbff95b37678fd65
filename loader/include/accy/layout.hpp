// Generated code uses this to check that a struct is the one that a bundle was built with. NVRTC reads it too, so it
// includes nothing.
#pragma once

#ifdef __CUDACC_RTC__
#define ACCY_OFFSET_OF(Struct, field) __INTADDR__(&((Struct*)0)->field)
#else
#define ACCY_OFFSET_OF(Struct, field) __builtin_offsetof(Struct, field)
#endif

// Compilers warn of an offset in a struct that has a base class or private members, although they all give it.
#ifdef __CUDACC__
#define ACCY_BEGIN_LAYOUT_CHECKS _Pragma("nv_diagnostic push") _Pragma("nv_diag_suppress 1427")
#define ACCY_END_LAYOUT_CHECKS _Pragma("nv_diagnostic pop")
#else
#define ACCY_BEGIN_LAYOUT_CHECKS _Pragma("GCC diagnostic push") _Pragma("GCC diagnostic ignored \"-Winvalid-offsetof\"")
#define ACCY_END_LAYOUT_CHECKS _Pragma("GCC diagnostic pop")
#endif

namespace accy {
namespace layout {

// 'f', 'i' or 'u'. Characters have none, because their sign depends on the processor.
template <typename T>
struct Kind {
  enum { kValue = 0 };
};
template <typename T>
struct Kind<const T> : Kind<T> {};
template <typename T>
struct Kind<volatile T> : Kind<T> {};
template <typename T>
struct Kind<const volatile T> : Kind<T> {};
// A name with a subscript has the type of a reference.
template <typename T>
struct Kind<T&> : Kind<T> {};

#define ACCY_KIND(T, letter)    \
  template <>                   \
  struct Kind<T> {              \
    enum { kValue = (letter) }; \
  };
ACCY_KIND(float, 'f')
ACCY_KIND(double, 'f')
ACCY_KIND(short, 'i')
ACCY_KIND(int, 'i')
ACCY_KIND(long, 'i')
ACCY_KIND(long long, 'i')
ACCY_KIND(unsigned short, 'u')
ACCY_KIND(unsigned, 'u')
ACCY_KIND(unsigned long, 'u')
ACCY_KIND(unsigned long long, 'u')
#undef ACCY_KIND

// It is used in explicit instantiations, which may name private members. A wanted kind or size of 0 fits any.
template <typename Struct, typename Type, int Offset, int WantedOffset, int WantedKind, int WantedSize>
struct Field {
  static_assert(Offset == WantedOffset &&
                    (WantedKind == 0 || int{Kind<Type>::kValue} == WantedKind ||
                     (WantedKind != 'f' && Kind<Type>::kValue == 0)) &&
                    (WantedSize == 0 || sizeof(Type) == WantedSize),
                "a field of this struct has another type or place here than in the bundle, which takes the struct from "
                "its header alone, with no macro defined");
};

}  // namespace layout
}  // namespace accy
