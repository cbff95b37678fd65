// Several Highway vectors as one value. A round of the cipher is a chain of dependent steps, so it takes several
// chains to fill the pipelines.
#pragma once

#include <accy/simd.hpp>

#include "threefry.hpp"

namespace accy::random {

// As many as the registers hold, at two words each.
inline constexpr u32 kChains = simd::kLanes<u32> == 16 ? 8 : simd::kLanes<u32> > 1 ? 6 : 4;
inline constexpr u32 kBatch = kChains * simd::kLanes<u32>;

template <typename T>
struct Batch {
  static constexpr simd::Tag<T> kTag{};

  // `part(c)` gives vector c.
  ACCY_INLINE static Batch of(auto part) {
    Batch result;
#pragma GCC unroll 16
    for (u32 c = 0; c < kChains; ++c) result.parts[c] = part(c);
    return result;
  }

  ACCY_INLINE void store(T* address) const {
    for (u32 c = 0; c < kChains; ++c) hn::StoreU(parts[c], kTag, address + c * simd::kLanes<T>);
  }

  ACCY_INLINE Batch operator+(const Batch& other) const {
    return of([&](u32 c) { return hn::Add(parts[c], other.parts[c]); });
  }
  ACCY_INLINE Batch operator-(const Batch& other) const {
    return of([&](u32 c) { return hn::Sub(parts[c], other.parts[c]); });
  }
  ACCY_INLINE Batch operator*(const Batch& other) const {
    return of([&](u32 c) { return hn::Mul(parts[c], other.parts[c]); });
  }
  ACCY_INLINE Batch operator&(const Batch& other) const {
    return of([&](u32 c) { return hn::And(parts[c], other.parts[c]); });
  }
  ACCY_INLINE Batch operator|(const Batch& other) const {
    return of([&](u32 c) { return hn::Or(parts[c], other.parts[c]); });
  }
  ACCY_INLINE Batch operator^(const Batch& other) const {
    return of([&](u32 c) { return hn::Xor(parts[c], other.parts[c]); });
  }

  simd::Vec<T> parts[kChains];
};

struct SimdLanes {
  using Word = Batch<u32>;
  using Real = Batch<float>;

  template <typename T>
  ACCY_INLINE static Batch<T> splat(T value) {
    return Batch<T>::of([&](u32) { return hn::Set(Batch<T>::kTag, value); });
  }

  ACCY_INLINE static Word add_key(const Word& word, u32 key) { return word + splat(key); }

  // first, first + 1, and so on.
  ACCY_INLINE static Word count_from(u32 first) {
    return splat(first) + Word::of([](u32 c) { return hn::Iota(Word::kTag, c * simd::kLanes<u32>); });
  }

  template <u32 Bits>
  ACCY_INLINE static Word rotate_left(const Word& word) {
#if HWY_TARGET == HWY_AVX2
    // AVX2 has no rotation, but whole bytes move in one shuffle.
    if constexpr (Bits % 8 == 0) {
      const auto order =
          hn::Add(hn::Set(Word::kTag, OneLane::rotate_left<Bits>(0x03020100)),
                  hn::Mul(hn::Iota(Word::kTag, 0) & hn::Set(Word::kTag, 3), hn::Set(Word::kTag, 0x04040404)));
      return Word::of([&](u32 c) { return hn::TableLookupBytes(word.parts[c], order); });
    }
#endif
    return Word::of([&](u32 c) { return hn::RotateRight<32 - Bits>(word.parts[c]); });
  }

  template <u32 Bits>
  ACCY_INLINE static Word shift_right(const Word& word) {
    return Word::of([&](u32 c) { return hn::ShiftRight<Bits>(word.parts[c]); });
  }

  ACCY_INLINE static Real as_real(const Word& word) {
    return Real::of([&](u32 c) { return hn::BitCast(Real::kTag, word.parts[c]); });
  }

  ACCY_INLINE static Word as_word(const Real& real) {
    return Word::of([&](u32 c) { return hn::BitCast(Word::kTag, real.parts[c]); });
  }

  ACCY_INLINE static Real to_real(const Word& word) {
    return Real::of([&](u32 c) { return hn::ConvertTo(Real::kTag, hn::BitCast(simd::Tag<i32>{}, word.parts[c])); });
  }

  ACCY_INLINE static Real abs(const Real& real) {
    return Real::of([&](u32 c) { return hn::Abs(real.parts[c]); });
  }

  ACCY_INLINE static Real copy_sign(const Real& magnitude, const Real& sign) {
    return Real::of([&](u32 c) { return hn::CopySign(magnitude.parts[c], sign.parts[c]); });
  }

  ACCY_INLINE static Real multiply_add(const Real& a, const Real& b, const Real& addend) {
    return Real::of([&](u32 c) {
#if HWY_NATIVE_FMA
      return hn::MulAdd(a.parts[c], b.parts[c], addend.parts[c]);
#else
      // Highway would round twice.
      float lanes[3][simd::kLanes<float>];
      hn::StoreU(a.parts[c], Real::kTag, lanes[0]);
      hn::StoreU(b.parts[c], Real::kTag, lanes[1]);
      hn::StoreU(addend.parts[c], Real::kTag, lanes[2]);
      for (u32 i = 0; i < simd::kLanes<float>; ++i) lanes[0][i] = __builtin_fmaf(lanes[0][i], lanes[1][i], lanes[2][i]);
      return hn::LoadU(Real::kTag, lanes[0]);
#endif
    });
  }

  ACCY_INLINE static Real sqrt(const Real& real) {
    return Real::of([&](u32 c) { return hn::Sqrt(real.parts[c]); });
  }
};

}  // namespace accy::random
