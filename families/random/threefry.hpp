// Threefry-2x32 and the two uses of its words: the one definition, for GPU threads and SIMD lanes alike.
//
// `Lanes` supplies the types Word (u32) and Real (f32), which have C++'s operators, and splat, add_key,
// rotate_left<Bits>, shift_right<Bits> and as_real.
#pragma once

#include <accy/portable.hpp>

namespace accy::random {

template <typename Word>
struct Block {
  Word first;
  Word second;
};

template <typename Lanes, u32 Rounds>
class Threefry {
 public:
  using Word = typename Lanes::Word;

  ACCY_INLINE Threefry(u32 key_low, u32 key_high) : keys_{key_low, key_high, 0x1BD11BDAu ^ key_low ^ key_high} {}

  ACCY_INLINE Block<Word> operator()(const Word& counter_low, const Word& counter_high) const {
    Block<Word> block{counter_low, counter_high};
    inject_key<0>(block);
    mix<0>(block);
    return block;
  }

 private:
  template <u32 Injection>
  ACCY_INLINE void inject_key(Block<Word>& block) const {
    block.first = Lanes::add_key(block.first, keys_[Injection % 3]);
    block.second = block.second + Lanes::splat(keys_[(Injection + 1) % 3] + Injection);
  }

  // Runs the rounds from `Round` on.
  template <u32 Round>
  ACCY_INLINE void mix(Block<Word>& block) const {
    constexpr u32 kRotations[] = {13, 15, 26, 6, 17, 29, 16, 24};
    block.first = block.first + block.second;
    block.second = Lanes::template rotate_left<kRotations[Round % 8]>(block.second) ^ block.first;
    if constexpr (Round % 4 == 3) inject_key<Round / 4 + 1>(block);
    if constexpr (Round + 1 < Rounds) mix<Round + 1>(block);
  }

  u32 keys_[3];
};

// A word as a result of type T: its top 23 bits as a float in [0, 1), or itself.
template <typename T, typename Lanes>
ACCY_INLINE auto draw(const typename Lanes::Word& word) {
  if constexpr (same_type<T, float>) {
    return Lanes::as_real(Lanes::template shift_right<9>(word) + Lanes::splat(0x3F800000u)) - Lanes::splat(1.0f);
  } else {
    return word;
  }
}

// Folds a block into `total`, which starts as the draw of a zero word: floats add up in order, and words XOR.
template <typename T, typename Lanes, typename Total>
ACCY_INLINE Total fold(const Total& total, const Block<typename Lanes::Word>& block) {
  if constexpr (same_type<T, float>) {
    return (total + draw<T, Lanes>(block.first)) + draw<T, Lanes>(block.second);
  } else {
    return total ^ block.first ^ block.second;
  }
}

struct OneLane {
  using Word = u32;
  using Real = float;

  ACCY_INLINE static auto splat(auto value) { return value; }
  ACCY_INLINE static u32 add_key(u32 word, u32 key) { return word + key; }
  template <u32 Bits>
  ACCY_INLINE static u32 rotate_left(u32 word) {
    return word << Bits | word >> (32 - Bits);
  }
  template <u32 Bits>
  ACCY_INLINE static u32 shift_right(u32 word) {
    return word >> Bits;
  }
  ACCY_INLINE static float as_real(u32 word) { return bits_as<float>(word); }
};

}  // namespace accy::random
