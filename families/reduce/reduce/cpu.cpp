// The extent alone decides the order of a sum. So any number of threads, and any instruction set, give the same bits.
#include <accy/cpu.hpp>

#include "../reduction.hpp"

namespace accy::reduce {

// Keeps enough independent partial results to fill the widest vectors several times. The compiler vectorizes the loops
// over them.
template <Op O, typename T>
PartialOf<O, T> reduce_range(const T* data, const T* other, u64 count) {
  using R = Reduction<O, T>;
  constexpr typename R::Combine combine;
  constexpr u64 kLanes = 256 / sizeof(PartialOf<O, T>);
  PartialOf<O, T> lanes[kLanes];
  for (auto& lane : lanes) lane = R::kIdentity;
  u64 at = 0;
  for (; at + kLanes <= count; at += kLanes) {
    for (u64 i = 0; i < kLanes; ++i) lanes[i] = combine(lanes[i], R::term(data[at + i], other[at + i]));
  }
  for (u64 i = 0; i < count - at; ++i) lanes[i] = combine(lanes[i], R::term(data[at + i], other[at + i]));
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
  constexpr u64 kGrain = (256 << 10) / sizeof(T);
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
