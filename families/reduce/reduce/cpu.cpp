// The extent alone decides the order of a sum. So any number of threads, and any instruction set, give the same bits.
#include <accy/cpu.hpp>
#include <accy/simd.hpp>

#include "../reduction.hpp"

namespace accy::reduce {

// Sets `Lanes` sums from `count` floats, a multiple of that. The product of two floats is exact as a double, so a fused
// operation gives the bits that a plain addition does. It runs on other units than the conversions, which bound the
// loop.
template <Op O, u64 Lanes>
ACCY_INLINE void sum_floats(double* lanes, const float* data, const float* other, u64 count) {
  constexpr simd::Tag<double> d;
  constexpr u64 kStep = simd::kLanes<double>;
  const auto load = [=](const float* from) {
    return hn::PromoteTo(d, hn::LoadU(hn::Rebind<float, simd::Tag<double>>{}, from));
  };
  simd::Vec<double> sums[Lanes / kStep];
  for (auto& sum : sums) sum = hn::Zero(d);
  for (u64 at = 0; at < count; at += Lanes) {
#pragma GCC unroll 16
    for (u64 i = 0; i < Lanes; i += kStep) {
      const auto factors = O == Op::dot ? load(other + at + i) : hn::Set(d, 1);
      sums[i / kStep] = hn::MulAdd(load(data + at + i), factors, sums[i / kStep]);
    }
  }
  for (u64 i = 0; i < Lanes; i += kStep) hn::StoreU(sums[i / kStep], d, lanes + i);
}

// Keeps enough independent partial results to fill the widest vectors several times. The compiler vectorizes the loops
// over them.
template <Op O, typename T>
PartialOf<O, T> reduce_range(const T* data, const T* other, u64 count) {
  using R = Reduction<O, T>;
  constexpr typename R::Combine combine;
  constexpr bool kWidens = sizeof(PartialOf<O, T>) > sizeof(T);
  constexpr u64 kLanes = 256 / sizeof(T);
  const u64 whole = count / kLanes * kLanes;
  PartialOf<O, T> lanes[kLanes];
  if constexpr (kWidens) {
    sum_floats<O, kLanes>(lanes, data, other, whole);
  } else {
    for (auto& lane : lanes) lane = R::kIdentity;
    for (u64 at = 0; at < whole; at += kLanes) {
      for (u64 i = 0; i < kLanes; ++i) lanes[i] = combine(lanes[i], R::term(data[at + i], other[at + i]));
    }
  }
  for (u64 i = 0; i < count - whole; ++i) lanes[i] = combine(lanes[i], R::term(data[whole + i], other[whole + i]));
#pragma GCC unroll 8
  for (u64 half = kLanes / 2; half > 0; half /= 2) {
    for (u64 i = 0; i < half; ++i) lanes[i] = combine(lanes[i], lanes[half + i]);
  }
  return lanes[0];
}

// `other` is null unless the operation is `dot`.
template <Op O, typename T>
void reduce(const cpu::Context& context, T* dst, const T* data, const T* other, u64 extent) {
  using R = Reduction<O, T>;
  constexpr u64 kMostPieces = 1024;
  constexpr u64 kGrain = (128 << 10) / sizeof(T);
  if constexpr (O != Op::dot) other = data;
  const u64 piece = kGrain * larger(ceil_div(extent, kMostPieces * kGrain), u64{1});
  PartialOf<O, T> partials[kMostPieces];
  context.parallel_ranges(extent, piece, [&](u64 begin, u64 end, u32) {
    partials[begin / piece] = reduce_range<O>(data + begin, other + begin, end - begin);
  });
  PartialOf<O, T> partial = R::kIdentity;
  for (u64 i = 0; i < ceil_div(extent, piece); ++i) partial = typename R::Combine{}(partial, partials[i]);
  *dst = R::result(partial);
}

}  // namespace accy::reduce
