// Between the stored type and its accumulator, on the CPU.
#pragma once

#include <accy/cpu.hpp>
#include <accy/simd.hpp>

#include "rules.hpp"

namespace accy::sparse {

// Without instructions for f16, Highway's conversions neither round to nearest nor keep infinities.
#if HWY_ARCH_X86 && HWY_TARGET <= HWY_AVX2
inline constexpr bool kConvertsHalves = true;
#else
inline constexpr bool kConvertsHalves = false;
#endif

template <typename T>
ACCY_INLINE Accumulator<T> widen(T value) {
  if constexpr (same_type<T, Accumulator<T>>) {
    return value;
  } else if constexpr (same_type<T, bf16>) {
    return bits_as<float>(u32{value.bits} << 16);
  } else if constexpr (kConvertsHalves) {
    constexpr hn::CappedTag<Accumulator<T>, 1> d;
    constexpr hn::Rebind<hwy::float16_t, decltype(d)> halves;
    return hn::GetLane(hn::PromoteTo(d, hn::BitCast(halves, hn::Set(hn::Rebind<u16, decltype(d)>{}, value.bits))));
  } else {
    const u32 magnitude = (value.bits & 0x7fffu) << 13;
    // Subtracting 2^-14 turns what was taken for the smallest normal exponent into a subnormal's value.
    const u32 subnormal = bits_as<u32>(bits_as<float>(magnitude + (113u << 23)) - 0x1p-14f);
    const u32 other = magnitude + (magnitude >= 31u << 23 ? 224u << 23 : 112u << 23);
    return bits_as<float>((magnitude < 1u << 23 ? subnormal : other) | (value.bits & 0x8000u) << 16);
  }
}

inline constexpr u32 kBf16Nan = 0x7fff;

// To nearest, ties to even.
template <typename T>
ACCY_INLINE T narrow(Accumulator<T> sum) {
  if constexpr (same_type<T, f16>) {
    const u32 magnitude = bits_as<u32>(sum) & 0x7fffffff;
    u32 bits = (magnitude - (112u << 23) + 0xfff + (magnitude >> 13 & 1)) >> 13;
    // Adding 0.5 rounds to a multiple of the smallest subnormal.
    if (magnitude < 113u << 23) bits = bits_as<u32>(bits_as<float>(magnitude) + 0.5f) - bits_as<u32>(0.5f);
    if (magnitude >= 143u << 23) bits = magnitude > 255u << 23 ? 0x7e00 : 0x7c00;
    return {static_cast<u16>(bits | (bits_as<u32>(sum) >> 16 & 0x8000))};
  } else if constexpr (same_type<T, bf16>) {
    const u32 bits = bits_as<u32>(sum);
    return {static_cast<u16>(is_nan(sum) ? kBf16Nan : (bits + 0x7fff + (bits >> 16 & 1)) >> 16)};
  } else {
    return sum;
  }
}

template <typename T, typename D>
ACCY_INLINE hn::Vec<D> load_wide(D d, const T* address) {
  if constexpr (same_type<T, Accumulator<T>>) {
    return hn::LoadU(d, address);
  } else if constexpr (same_type<T, bf16>) {
    const auto bits = hn::PromoteTo(hn::RebindToUnsigned<D>{}, hn::LoadU(hn::Rebind<u16, D>{}, &address->bits));
    return hn::BitCast(d, hn::ShiftLeft<16>(bits));
  } else if constexpr (kConvertsHalves) {
    const auto bits = hn::LoadU(hn::Rebind<u16, D>{}, &address->bits);
    return hn::PromoteTo(d, hn::BitCast(hn::Rebind<hwy::float16_t, D>{}, bits));
  } else {
    float lanes[hn::MaxLanes(D{})];
    for (size_t i = 0; i < hn::MaxLanes(d); ++i) lanes[i] = widen(address[i]);
    return hn::LoadU(d, lanes);
  }
}

template <typename T, typename D>
ACCY_INLINE void store_narrow(hn::Vec<D> sums, D d, T* address) {
  if constexpr (same_type<T, Accumulator<T>>) {
    hn::StoreU(sums, d, address);
  } else if constexpr (same_type<T, bf16>) {
    // Highway's own conversion truncates.
    constexpr hn::RebindToUnsigned<D> words;
    constexpr hn::Rebind<u16, D> halves;
    const auto bits = hn::BitCast(words, sums);
    const auto half = hn::Add(hn::Set(words, 0x7fff), hn::And(hn::ShiftRight<16>(bits), hn::Set(words, 1)));
    const auto rounded = hn::IfThenElse(hn::RebindMask(words, hn::IsNaN(sums)), hn::Set(words, kBf16Nan),
                                        hn::ShiftRight<16>(hn::Add(bits, half)));
    hn::StoreU(hn::DemoteTo(halves, hn::BitCast(hn::RebindToSigned<D>{}, rounded)), halves, &address->bits);
  } else if constexpr (kConvertsHalves) {
    constexpr hn::Rebind<u16, D> bits;
    hn::StoreU(hn::BitCast(bits, hn::DemoteTo(hn::Rebind<hwy::float16_t, D>{}, sums)), bits, &address->bits);
  } else {
    float lanes[hn::MaxLanes(D{})];
    hn::StoreU(sums, d, lanes);
    for (size_t i = 0; i < hn::MaxLanes(d); ++i) address[i] = narrow<T>(lanes[i]);
  }
}

using simd::keep_as_loop;

template <typename T>
ACCY_INLINE void load_wide(const T* y, size_t count, Accumulator<T>* sums) {
  constexpr simd::Tag<Accumulator<T>> d;
  size_t i = 0;
  for (; i + hn::Lanes(d) <= count; i += hn::Lanes(d)) hn::StoreU(load_wide(d, y + i), d, sums + i);
  for (; i < count; ++i) sums[i] = widen(y[i]);
}

template <typename T>
ACCY_INLINE void store_narrow(const Accumulator<T>* sums, size_t count, T* y) {
  constexpr simd::Tag<Accumulator<T>> d;
  size_t i = 0;
  for (; i + hn::Lanes(d) <= count; i += hn::Lanes(d), keep_as_loop()) store_narrow(hn::LoadU(d, sums + i), d, y + i);
  for (; i < count; ++i, keep_as_loop()) y[i] = narrow<T>(sums[i]);
}

template <typename T>
void fill_with_nan(T* y, size_t count) {
  for (size_t i = 0; i < count; ++i) y[i] = not_a_number<T>();
}

}  // namespace accy::sparse
