// Rows stored slot by slot with padding, as in ELL and in each slice of SELL.
#pragma once

#include "segments.cuh"

namespace accy::sparse {

// Some slots of the row whose slot 0 is the entry `first`.
struct Slots {
  u32 first;
  u32 pitch;  // entries from one slot to the next
  u32 begin;
  u32 end;
  u32 step;

  ACCY_INLINE u64 entry(u32 slot) const { return first + u64{slot} * pitch; }
};

template <typename T>
ACCY_INLINE Accumulator<T> sum_padded_row(Entries<T> entries, Slots slots) {
  Accumulator<T> sum = 0;
#pragma unroll 1
  for (u32 slot = slots.begin; slot < slots.end; slot += slots.step) {
    const i32 column = entries.cols[slots.entry(slot)];
    const T value = entries.values[slots.entry(slot)];
    sum += entries.padded_term(column, value);
  }
  return sum;
}

template <u32 Pack, typename T>
ACCY_INLINE bool can_pack_rows(Entries<T> entries, u32 first) {
  return can_pack<Pack>(entries.cols + first) && can_pack<Pack>(entries.values + first);
}

// `Pack` adjacent rows at once, with several slots in flight. Needs can_pack_rows(), and a pitch that Pack divides.
template <u32 Pack, typename T>
ACCY_INLINE Sums<T, Pack> sum_padded_pack(Entries<T> entries, Slots slots) {
  // With more, 64 registers do not hold them all, and the compiler delays some loads.
  constexpr u32 kBatch = 8 / Pack;
  Sums<T, Pack> sums = {};
  for (u32 slot = slots.begin; slot < slots.end; slot += kBatch * slots.step) {
    Packet<i32, Pack> cols[kBatch];
    Packet<T, Pack> values[kBatch] = {};
    ACCY_UNROLL
    for (u32 ahead = 0; ahead < kBatch; ++ahead) {
      const u32 own_slot = slot + ahead * slots.step;
      ACCY_UNROLL
      for (u32 i = 0; i < Pack; ++i) cols[ahead][i] = kPadding;
      if (own_slot < slots.end) {
        cols[ahead] = stream_pack<Pack>(entries.cols + slots.entry(own_slot));
        values[ahead] = stream_pack<Pack>(entries.values + slots.entry(own_slot));
      }
    }
    ACCY_UNROLL
    for (u32 ahead = 0; ahead < kBatch; ++ahead) {
      ACCY_UNROLL
      for (u32 i = 0; i < Pack; ++i) {
        sums[i] += entries.padded_term(cols[ahead][i], values[ahead][i]);
      }
    }
  }
  return sums;
}

// The same for any alignment and any lengths. `slots_of(i)` describes the pack's row i.
template <u32 Pack, typename T, typename SlotsOf>
ACCY_INLINE Sums<T, Pack> sum_padded_rows(Entries<T> entries, SlotsOf slots_of) {
  Sums<T, Pack> sums;
  ACCY_UNROLL
  for (u32 i = 0; i < Pack; ++i) sums[i] = sum_padded_row(entries, slots_of(i));
  return sums;
}

}  // namespace accy::sparse
