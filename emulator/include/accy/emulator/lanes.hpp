// The values of a gang: W threads of a block that translated code runs in lockstep, as the processor's vectors.
#pragma once

#include <accy/emulator/operations.hpp>

namespace accy::emulator {

#if defined(__AVX512F__)
inline constexpr u32 kVectorBytes = 64;
#elif defined(__AVX2__)
inline constexpr u32 kVectorBytes = 32;
#else
inline constexpr u32 kVectorBytes = 16;
#endif

template <u32 W>
inline constexpr Mask kAll = ~Mask{0} >> (32 - W);

// Loops over these are written out, so that the compiler keeps every part in a register.
template <u32... Index>
struct Indices {};
#ifdef __clang__
template <typename, u32... Index>
using IndicesOf = Indices<Index...>;
template <u32 Count>
using IndicesBelow = __make_integer_seq<IndicesOf, u32, Count>;
#else
template <u32 Count>
using IndicesBelow = Indices<__integer_pack(Count)...>;
#endif

#define ACCY_LAMBDA_INLINE __attribute__((always_inline))

template <typename Result, u32... Index>
ACCY_LANE_INLINE Result make_each(Indices<Index...>, auto make) {
  return Result{make(Index)...};
}

template <u32... Index>
ACCY_LANE_INLINE void do_each(Indices<Index...>, auto act) {
  (act(Index), ...);
}

template <typename T, u32 W>
struct Lanes {
  static constexpr u32 kPartLanes = kVectorBytes / sizeof(T), kParts = W / kPartLanes;
  using Part = Vector<T, kPartLanes>;

  // GCC copies a plain struct in pieces of 16 bytes, and reading those back as one vector stalls.
  Lanes() = default;
  ACCY_LANE_INLINE Lanes(const Lanes& other) { *this = other; }
  ACCY_LANE_INLINE Lanes& operator=(const Lanes& other) {  // NOLINT(bugprone-unhandled-self-assignment)
    for_each_part([&](u32 i) ACCY_LAMBDA_INLINE { parts[i] = other.parts[i]; });
    return *this;
  }

  ACCY_LANE_INLINE static Lanes of_parts(auto part) {
    Lanes made;
    for_each_part([&](u32 i) ACCY_LAMBDA_INLINE { made.parts[i] = part(i); });
    return made;
  }
  ACCY_LANE_INLINE static void for_each_part(auto act) { do_each(IndicesBelow<kParts>{}, act); }
  // The numbers of a part's lanes.
  ACCY_LANE_INLINE static Part numbers(u32 part) {
    return make_each<Part>(IndicesBelow<kPartLanes>{},
                           [=](u32 i) ACCY_LAMBDA_INLINE { return T(part * kPartLanes + i); });
  }

  // These put the whole value in memory, so they are for code that goes lane by lane anyway.
  T* items() { return reinterpret_cast<T*>(parts); }
  const T* items() const { return reinterpret_cast<const T*>(parts); }

  Part parts[kParts];
};

template <typename T, typename From, u32 W>
ACCY_LANE_INLINE Lanes<T, W> as_lanes(const Lanes<From, W>& value) {
  return Lanes<T, W>::of_parts([&](u32 i) ACCY_LAMBDA_INLINE { return as<T>(value.parts[i]); });
}

template <u32 W, typename T>
ACCY_LANE_INLINE Lanes<T, W> broadcast(T value) {
  return Lanes<T, W>::of_parts([=](u32) ACCY_LAMBDA_INLINE {
    return as<T>(splat<decltype(bits_of(typename Lanes<T, W>::Part{}))>(bits_of(value)));
  });
}

// first + lane * stride
template <u32 W, typename T>
ACCY_LANE_INLINE Lanes<T, W> ramp(T first, s64 stride) {
  return Lanes<T, W>::of_parts([=](u32 i) ACCY_LAMBDA_INLINE { return Lanes<T, W>::numbers(i) * T(stride) + first; });
}

// Ones in the lanes of a part that the mask's low bits name.
template <typename Part>
ACCY_LANE_INLINE auto expand_part(Mask mask) {
  using Bits = decltype(signed_bits_of(Part{}));
  using Element = decltype(Bits{}[0] + 0);
  return (splat<Bits>(Element(mask)) & (splat<Bits>(1) << Lanes<Element, 32>::numbers(0))) != 0;
}

template <typename T, u32 W>
ACCY_LANE_INLINE Lanes<T, W> expand(Mask mask) {
  using Result = Lanes<T, W>;
  return Result::of_parts([=](u32 i) ACCY_LAMBDA_INLINE {
    return as<T>(expand_part<typename Result::Part>(mask >> i * Result::kPartLanes));
  });
}

template <typename T, u32 W>
ACCY_LANE_INLINE Mask mask_of(const Lanes<T, W>& predicate) {
  Mask mask = 0;
  predicate.for_each_part(
      [&](u32 i) ACCY_LAMBDA_INLINE { mask |= mask_of_part(predicate.parts[i]) << i * predicate.kPartLanes; });
  return mask;
}

template <typename Part>
ACCY_LANE_INLINE Part blend_part(Mask mask, Part chosen, Part other) {
#ifdef __AVX512F__
  return Part(kBitsIn<Part> == 32 ? _mm512_mask_mov_epi32(__m512i(other), mask, __m512i(chosen))
                                  : _mm512_mask_mov_epi64(__m512i(other), mask, __m512i(chosen)));
#else
  return expand_part<Part>(mask) ? chosen : other;
#endif
}

template <typename T, u32 W>
ACCY_LANE_INLINE Lanes<T, W> blend(Mask mask, const Lanes<T, W>& chosen, const Lanes<T, W>& other) {
  if (mask == kAll<W>) return chosen;
  return chosen.of_parts([&](u32 i) ACCY_LAMBDA_INLINE {
    return blend_part(mask >> i * chosen.kPartLanes, chosen.parts[i], other.parts[i]);
  });
}

// Lanes `first` and on of a vector, and two vectors as one.
template <u32 Count, typename V>
ACCY_LANE_INLINE auto slice(V vector, u32 first) {
  Vector<decltype(vector[0] + 0), Count> piece;
  __builtin_memcpy(&piece, reinterpret_cast<const u8*>(&vector) + first * sizeof vector[0], sizeof piece);
  return piece;
}

template <typename V, u32... Index>
ACCY_LANE_INLINE auto join(V low, V high, Indices<Index...>) {
  return Vector<decltype(low[0] + 0), 2 * sizeof...(Index)>{low[Index]..., high[Index]...};
}

template <typename Operation, typename T, typename Result, typename... Operands>
ACCY_LANE_INLINE T apply_to_numbers(Result (*)(Operands...), auto... operands) {
  return as<T>(Result(Operation::apply(as<Operands>(operands)...)));
}

// The operation on one number from each operand, whose bits may have any type.
template <typename Operation, typename T>
ACCY_LANE_INLINE T on_numbers(auto... operands) {
  return apply_to_numbers<Operation, T>(typename Operation::Signature{}, operands...);
}

template <typename Operation, typename T, u32 W, typename... Held>
[[gnu::noinline]] Lanes<T, W> lane_by_lane(Lanes<Held, W>... operands) {
  Lanes<T, W> result;
  for (u32 lane = 0; lane < W; ++lane) result.items()[lane] = on_numbers<Operation, T>(operands.items()[lane]...);
  return result;
}

template <typename Operation, typename T, u32 W, typename Result, typename First, typename... Others>
ACCY_LANE_INLINE Lanes<T, W> apply_to_parts(Result (*)(First, Others...), const auto& first, const auto&... others) {
  constexpr u32 kHalf = kVectorBytes / 8;
  return Lanes<T, W>::of_parts([&](u32 i) ACCY_LAMBDA_INLINE {
    if constexpr (sizeof(Result) > sizeof(First)) {
      return as<T>(Operation::apply(slice<kHalf>(as<First>(first.parts[i / 2]), i % 2 * kHalf)));
    } else if constexpr (sizeof(Result) < sizeof(First)) {
      return as<T>(join(Operation::apply(as<First>(first.parts[2 * i])),
                        Operation::apply(as<First>(first.parts[2 * i + 1])), IndicesBelow<kHalf>{}));
    } else {
      return as<T>(Operation::apply(as<First>(first.parts[i]), as<Others>(others.parts[i])...));
    }
  });
}

template <typename Operation, typename T, u32 W, typename... Held>
ACCY_LANE_INLINE Lanes<T, W> on_lanes(const Lanes<Held, W>&... operands) {
  if constexpr (Operation::kRunsOnVectors) {
    return apply_to_parts<Operation, T, W>(typename Operation::Signature{}, operands...);
  } else {
    return lane_by_lane<Operation, T>(operands...);
  }
}

// Whether the active lanes hold lane 0's value + lane * stride.
template <typename T, u32 W>
ACCY_LANE_INLINE bool is_ramp(const Lanes<T, W>& values, s64 stride, Mask active = kAll<W>) {
  const Lanes<T, W> expected = ramp<W>(T(values.parts[0][0]), stride);
  if (active != kAll<W>) {
    return (active & ~mask_of(values.of_parts([&](u32 i) ACCY_LAMBDA_INLINE {
              return meaning::equal(values.parts[i], expected.parts[i]);
            }))) == 0;
  }
  typename Lanes<T, W>::Part differences{};
  values.for_each_part([&](u32 i) ACCY_LAMBDA_INLINE { differences |= values.parts[i] ^ expected.parts[i]; });
  return mask_of_part(differences == 0) == kAll<Lanes<T, W>::kPartLanes>;
}

// Kernels divide a thread's number by the length of a row, which mostly gives the whole gang one quotient.
template <typename Operation, typename T, u32 W>
ACCY_LANE_INLINE Lanes<T, W> divide_lanes(const Lanes<T, W>& a, s64 stride, const Lanes<T, W>& b) {
  const T first = a.parts[0][0], last = first + T(stride) * (W - 1);
  const T quotient = on_numbers<Operation, T>(first, T(b.parts[0][0]));
  const bool rises = first <= last && signed_bits_of(first) <= signed_bits_of(last);
  if (rises && quotient == on_numbers<Operation, T>(last, T(b.parts[0][0])) && is_ramp(a, stride) && is_ramp(b, 0))
      [[likely]] {
    return broadcast<W>(quotient);
  }
  return on_lanes<Operation, T>(a, b);
}

// base + scale * index, in 64 bits
template <u32 W>
ACCY_LANE_INLINE Lanes<u64, W> spread(u64 base, s64 scale, const Lanes<u32, W>& index) {
  const auto wide = on_lanes<operation::WidenS, u64>(index);
  return wide.of_parts([&](u32 i) ACCY_LAMBDA_INLINE { return wide.parts[i] * u64(scale) + base; });
}

// Its low half.
template <u32 W>
ACCY_LANE_INLINE Lanes<u32, W> spread_low(u32 base, u32 scale, const Lanes<u32, W>& index) {
  return index.of_parts([&](u32 i) ACCY_LAMBDA_INLINE { return index.parts[i] * scale + base; });
}

// The lanes in which first + lane is below `bound`, or with `Inclusive` at most that, as numbers of type T.
// With `IsAligned`, `first` is a multiple of W, so that no lane wraps.
template <typename T, bool Inclusive, bool IsAligned, u32 W, typename Bits>
ACCY_LANE_INLINE Mask lanes_below(Bits first, Bits bound) {
  const auto before = [](Bits start, Bits end) ACCY_LAMBDA_INLINE {
    if (Inclusive ? T(end) < T(start) : T(end) <= T(start)) return Mask{0};
    return end - start >= W - Inclusive ? kAll<W> : (Mask{1} << (end - start + Inclusive)) - 1;
  };
  if (IsAligned || T(first) < T(first + W)) [[likely]] {
    return before(first, bound);
  }
  // The later lanes have wrapped to the least number.
  const Bits least = T(-1) < 0 ? ~(~Bits{0} >> 1) : 0, unwrapped = least - first;
  return (before(first, bound) & Mask((u64{1} << unwrapped) - 1)) | Mask(u64{before(least, bound)} << unwrapped);
}

template <u32 W, typename Bits>
ACCY_LANE_INLINE Mask lanes_equal(Bits first, Bits wanted) {
  return wanted - first < W ? Mask{1} << (wanted - first) : 0;
}

}  // namespace accy::emulator
