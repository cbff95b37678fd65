// The meaning of the atomic instructions, and of the reductions across a warp.
#pragma once

#include <accy/emulator/floats.hpp>

// Name, the word in memory, and its new value. `b` is the operand, and `c` what a compare-and-swap stores.
// clang-format off
#define ACCY_UPDATES(X)                                                                  \
  X(Exchange32,    u32, b)                                                               \
  X(Exchange64,    u64, b)                                                               \
  X(Swap16,        u16, old == b ? c : old)                                              \
  X(Swap32,        u32, old == b ? c : old)                                              \
  X(Swap64,        u64, old == b ? c : old)                                              \
  X(Add32,         u32, old + b)                                                         \
  X(Add64,         u64, old + b)                                                         \
  X(And32,         u32, old & b)                                                         \
  X(And64,         u64, old & b)                                                         \
  X(Or32,          u32, old | b)                                                         \
  X(Or64,          u64, old | b)                                                         \
  X(Xor32,         u32, old ^ b)                                                         \
  X(Xor64,         u64, old ^ b)                                                         \
  X(MinU32,        u32, smaller(old, b))                                                 \
  X(MinU64,        u64, smaller(old, b))                                                 \
  X(MinS32,        u32, smaller(as<s32>(old), as<s32>(b)))                               \
  X(MinS64,        u64, smaller(as<s64>(old), as<s64>(b)))                               \
  X(MaxU32,        u32, larger(old, b))                                                  \
  X(MaxU64,        u64, larger(old, b))                                                  \
  X(MaxS32,        u32, larger(as<s32>(old), as<s32>(b)))                                \
  X(MaxS64,        u64, larger(as<s64>(old), as<s64>(b)))                                \
  X(Increment,     u32, old >= b ? 0 : old + 1)                                          \
  X(Decrement,     u32, old == 0 || old > b ? b : old - 1)                               \
  X(AddF32,        u32, as<u32>(as<f32>(old) + as<f32>(b)))                              \
  X(AddF32Flushed, u32, as<u32>(flush(flush(as<f32>(old)) + flush(as<f32>(b)))))         \
  X(AddF64,        u64, as<u64>(as<f64>(old) + as<f64>(b)))                              \
  X(Arrive,        u64, arrive(old, b, c))                                               \
  X(AddHalf,       u16, float_to_half(half_to_float(u32{old}) + half_to_float(u32{b})))  \
  X(AddBfloat,     u16, float_to_bfloat(as<f32>(u32{old} << 16) + as<f32>(u32{b} << 16)))
// clang-format on

namespace accy::emulator {

namespace meaning {

// From its lowest bit up, an mbarrier holds the arrivals that it waits for, the bytes of bulk copies that it waits for
// (which may be negative), and the arrivals that each phase expects. The top bit is the phase.
inline constexpr u32 kBarrierBytesShift = 20, kBarrierExpectedShift = 42;

// `arrivals` may count bytes too.
ACCY_LANE_INLINE u64 arrive(u64 barrier, u64 arrivals, u64 dropped) {
  constexpr u64 kPending = (u64{1} << kBarrierExpectedShift) - 1, kPhase = u64{1} << 63;
  const u64 pending = (barrier - arrivals) & kPending,
            rest = (barrier & ~kPending) - (dropped << kBarrierExpectedShift);
  return pending != 0 ? rest | pending : (rest ^ kPhase) | (rest & ~kPhase) >> kBarrierExpectedShift;
}

}  // namespace meaning

#define ACCY_LIST_UPDATE(name, ...) name,
enum class Update : u8 { ACCY_UPDATES(ACCY_LIST_UPDATE) };
#undef ACCY_LIST_UPDATE

namespace update {

#define ACCY_DEFINE_UPDATE(name, word, value)                                                            \
  struct name {                                                                                          \
    using Word = word;                                                                                   \
    static constexpr Update kUpdate = Update::name;                                                      \
    ACCY_LANE_INLINE static Word apply([[maybe_unused]] Word old, Word b, [[maybe_unused]] Word c = 0) { \
      using namespace meaning;                                                                           \
      return static_cast<Word>(value);                                                                   \
    }                                                                                                    \
  };
ACCY_UPDATES(ACCY_DEFINE_UPDATE)
#undef ACCY_DEFINE_UPDATE

}  // namespace update

// Replaces the word with change(word), and returns the old one. Only one host thread ever sees a block's shared memory.
template <typename Word>
ACCY_LANE_INLINE Word change_word(u64 address, bool is_shared, auto change) {
  auto* word = reinterpret_cast<Word*>(address);
  if (is_shared) {
    const Word old = *word;
    *word = change(old);
    return old;
  }
  Word old = __atomic_load_n(word, __ATOMIC_RELAXED);
  while (!__atomic_compare_exchange_n(word, &old, change(old), true, __ATOMIC_SEQ_CST, __ATOMIC_RELAXED)) {
  }
  return old;
}

template <typename U, typename Word = typename U::Word>
ACCY_LANE_INLINE Word update_word(u64 address, bool is_shared, Word b, Word c) {
  if constexpr (U::kUpdate == Update::Add32 || U::kUpdate == Update::Add64) {
    if (!is_shared) return __atomic_fetch_add(reinterpret_cast<Word*>(address), b, __ATOMIC_SEQ_CST);
  }
  return change_word<Word>(address, is_shared, [&](Word old) { return U::apply(old, b, c); });
}

}  // namespace accy::emulator
