// The stable sort on the CPU. Ascending integers sort as they are. Other keys become their codes in the output, are
// sorted there, and then turn back.
#pragma once

#include <algorithm>
#include <type_traits>

#include "sorter.hpp"

namespace accy::sort {

template <typename V>
using ValueBits = Conditional<has_values<V>, BitsOf<V>, NoValue>;

template <typename K, typename V>
using WorkspaceFor = SorterWorkspace<BitsOf<K>, ValueBits<V>>;

// For 32-bit keys and values.
using Workspace = WorkspaceFor<u32, i32>;

// Converts between keys and their ranks, with all bits.
template <typename K>
class Ranks {
 public:
  using Word = BitsOf<K>;

  Ranks(const cpu::Context& context, Word* ranks, size_t count, bool descending)
      : context_(context), ranks_(ranks), count_(count), order_(kKeyBits<K>, kIsSigned, descending) {}

  static constexpr bool kIsSigned = std::is_signed_v<K> && !is_float<K>;

  // Returns whether the ranks lose any key's bits, as they do those of -0 and of NaNs.
  bool set_from(const K* keys) const {
    bool is_lossy = false;
    context_.parallel_ranges(count_, kKeysPerTask, [&, ranks = ranks_, order = order_](u64 begin, u64 end, u32) {
      Word lost_bits = 0;
      for (u64 i = begin; i < end; ++i) {
        const K key = keys[i];
        ranks[i] = order.rank(key);
        lost_bits |= bits_as<Word>(key) ^ bits_as<Word>(key_with_code<K>(code_of(key)));
      }
      if (lost_bits != 0) __atomic_store_n(&is_lossy, true, __ATOMIC_RELAXED);
    });
    return is_lossy;
  }

  // Turns sorted ranks into the bits of their keys. The sort is stable, so the zeros are in the order of `keys`, and so
  // are the NaNs: that brings back what the ranks lost.
  void turn_into_keys(const K* keys, bool is_lossy) const {
    Word* zero = std::lower_bound(ranks_, ranks_ + count_, order_.rank(0));
    Word* nan = std::lower_bound(ranks_, ranks_ + count_, ~order_.flip);
    context_.parallel_ranges(count_, kKeysPerTask, [ranks = ranks_, flip = order_.flip](u64 begin, u64 end, u32) {
      for (u64 i = begin; i < end; ++i) ranks[i] = bits_as<Word>(key_with_code<K>(ranks[i] ^ flip));
    });
    if constexpr (is_float<K>) {
      for (size_t i = 0; is_lossy && i < count_; ++i) {
        if (keys[i] == 0) *zero++ = bits_as<Word>(keys[i]);
        if (is_nan(keys[i])) *nan++ = bits_as<Word>(keys[i]);
      }
    }
  }

 private:
  static constexpr u64 kKeysPerTask = 1 << 15;

  const cpu::Context& context_;
  Word* ranks_;
  size_t count_;
  Order<K> order_;
};

// Null `values` stands for 0, 1, 2… If V is NoValue, `sorted_values` is null too.
template <typename K, typename V, bool Descending = false>
void radix_pairs(const cpu::Context& context, K* sorted_keys, V* sorted_values, const K* keys,
                 const std::type_identity_t<V>* values, u32 extent, u32 key_bits, const WorkspaceFor<K, V>& workspace) {
  using Word = BitsOf<K>;
  const Output<Word, ValueBits<V>> output{reinterpret_cast<Word*>(sorted_keys),
                                          reinterpret_cast<ValueBits<V>*>(sorted_values),
                                          extent * sizeof(*workspace.pairs) >= simd::kStreamFromBytes};
  const auto* value_bits = reinterpret_cast<const ValueBits<V>*>(values);
  if constexpr (is_float<K> || Descending) {
    const Ranks<K> ranks(context, output.keys, extent, Descending);
    const bool is_lossy = ranks.set_from(keys);
    sort_words(context, output, {output.keys, value_bits}, extent, {0, key_bits}, workspace);
    ranks.turn_into_keys(keys, is_lossy);
  } else {
    const Range<Word> range{std::is_signed_v<K> ? kSignBit<K> : 0, key_bits};
    sort_words(context, output, {reinterpret_cast<const Word*>(keys), value_bits}, extent, range, workspace);
  }
}

}  // namespace accy::sort
