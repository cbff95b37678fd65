// Loads, stores and atomics in translated code. Lanes whose addresses are consecutive move as whole vectors.
#pragma once

#include <accy/emulator/lanes.hpp>
#include <accy/emulator/updates.hpp>
#include <type_traits>

namespace accy::emulator {

// The forms in which a gang's addresses are known. Each gives the address of a lane.

template <s64 Stride>
struct Linear {
  u64 operator[](u32 lane) const { return first + u64(Stride) * lane; }
  u64 first;
};

// A 32-bit index that is linear, unless it wraps inside the gang.
template <s64 Scale, s64 Stride>
struct Widened {
  u64 operator[](u32 lane) const { return base + u64(Scale) * s32(first_index + u32(Stride) * lane); }
  u64 base;
  u32 first_index;
};

// What the lanes' addresses probably are. A test for that is then worth its code at each access.
enum class Guess { None, Same, Linear };

template <s64 Scale, Guess Likely, u32 W>
struct Indexed {
  u64 operator[](u32 lane) const { return base + u64(Scale) * s32(index.items()[lane]); }
  u64 base;
  Lanes<u32, W> index;
};

template <Guess Likely, u32 W>
struct Scattered {
  u64 operator[](u32 lane) const { return bases.items()[lane] + offset; }
  Lanes<u64, W> bases;
  u64 offset;
};

// Whether the active lanes touch consecutive pieces of `Bytes`, from lane 0's `first` on.
template <u32 Bytes, u32 W, s64 Stride>
ACCY_LANE_INLINE bool is_dense(Linear<Stride> address, Mask, u64& first) {
  first = address.first;
  return Stride == Bytes;
}

template <u32 Bytes, u32 W, s64 Scale, s64 Stride>
ACCY_LANE_INLINE bool is_dense(Widened<Scale, Stride> address, Mask, u64& first) {
  first = address[0];
  return Scale > 0 && Scale * Stride == Bytes && s32(address.first_index) <= INT32_MAX - Stride * (W - 1);
}

template <u32 Bytes, u32 W, s64 Scale, Guess Likely>
ACCY_LANE_INLINE bool is_dense(const Indexed<Scale, Likely, W>& address, Mask active, u64& first) {
  if constexpr (Likely != Guess::Linear || Scale <= 0 || Bytes % Scale != 0) {
    return false;
  } else {
    return is_dense<Bytes, W>(Widened<Scale, Bytes / Scale>{address.base, address.index.parts[0][0]}, active, first) &&
           is_ramp(address.index, Bytes / Scale, active);
  }
}

template <u32 Bytes, u32 W, Guess Likely>
ACCY_LANE_INLINE bool is_dense(const Scattered<Likely, W>& address, Mask active, u64& first) {
  first = address.bases.parts[0][0] + address.offset;
  return Likely == Guess::Linear && is_ramp(address.bases, Bytes, active);
}

// Whether they all touch `first`.
ACCY_LANE_INLINE bool is_same(const auto&, Mask, u64&) { return false; }

template <s64 Scale, u32 W>
ACCY_LANE_INLINE bool is_same(const Indexed<Scale, Guess::Same, W>& address, Mask active, u64& first) {
  first = Widened<Scale, 0>{address.base, address.index.parts[0][0]}[0];
  return is_ramp(address.index, 0, active);
}

template <u32 W>
ACCY_LANE_INLINE bool is_same(const Scattered<Guess::Same, W>& address, Mask active, u64& first) {
  first = address.bases.parts[0][0] + address.offset;
  return is_ramp(address.bases, 0, active);
}

// What an access moves for each lane: `Count` words, each into a register of its own.
template <typename Word, u32 Count, u32 W>
struct Words {
  using Held = decltype(Word{} + 0U);
  Lanes<Held, W> values[Count];
};

template <u32 W>
ACCY_LANE_INLINE void for_each_active(Mask active, auto visit) {
  if (active != kAll<W>) return for_each_lane(active, visit);
  for (u32 lane = 0; lane < W; ++lane) visit(lane);
}

// Builds each vector in a register, with a load for each lane. GCC 12 would build one of 32-bit integers in memory.
template <typename Word, u32 Count, u32 W>
ACCY_LANE_INLINE Words<Word, Count, W> gather_all(const auto& address) {
  using Held = typename Words<Word, Count, W>::Held;
  using Float = std::conditional_t<sizeof(Held) == 4, f32, f64>;
  constexpr u32 kPartLanes = Lanes<Held, W>::kPartLanes;
  return make_each<Words<Word, Count, W>>(IndicesBelow<Count>{}, [&](u32 word) ACCY_LAMBDA_INLINE {
    return Lanes<Held, W>::of_parts([&](u32 part) ACCY_LAMBDA_INLINE {
      return as<Held>(make_each<Vector<Float, kPartLanes>>(IndicesBelow<kPartLanes>{}, [&](u32 i) ACCY_LAMBDA_INLINE {
        return as<Float>(reinterpret_cast<const Word*>(address[part * kPartLanes + i])[word] + 0U);
      }));
    });
  });
}

// Where the lanes' words are consecutive, the compiler turns the loop into vector loads and permutations.
template <typename Word, u32 Count, u32 W, typename Address>
[[gnu::noinline]] Words<Word, Count, W> gather(Address address, Mask active) {
  if constexpr (!std::is_same_v<Address, Linear<sizeof(Word) * Count>>) {
    if (active == kAll<W>) return gather_all<Word, Count, W>(address);
  }
  Words<Word, Count, W> words;
  for (u32 i = 0; i < Count && active != kAll<W>; ++i) words.values[i] = broadcast<W>(Word{} + 0U);
  for_each_active<W>(active, [&](u32 lane) ACCY_LAMBDA_INLINE {
    for (u32 i = 0; i < Count; ++i) words.values[i].items()[lane] = reinterpret_cast<const Word*>(address[lane])[i];
  });
  return words;
}

template <typename Word, u32 Count, u32 W, typename Address>
[[gnu::noinline]] void scatter(Address address, Mask active, Words<Word, Count, W> words) {
  const auto store_lane = [&](u32 lane) ACCY_LAMBDA_INLINE {
    for (u32 i = 0; i < Count; ++i) reinterpret_cast<Word*>(address[lane])[i] = words.values[i].items()[lane];
  };
  for_each_active<W>(active, store_lane);
}

template <typename Part>
ACCY_LANE_INLINE Part load_part(u64 address) {
  Part part;
  __builtin_memcpy(&part, reinterpret_cast<const void*>(address), sizeof part);
  return part;
}

template <typename Part>
ACCY_LANE_INLINE void store_part(u64 address, Part part) {
  __builtin_memcpy(reinterpret_cast<void*>(address), &part, sizeof part);
}

#ifdef __AVX2__
inline constexpr bool kHasMaskedMoves = true;

template <typename Part>
ACCY_LANE_INLINE Part load_part(u64 address, Mask mask) {
#ifdef __AVX512F__
  const auto* from = reinterpret_cast<const void*>(address);
  return Part(kBitsIn<Part> == 32 ? _mm512_maskz_loadu_epi32(mask, from) : _mm512_maskz_loadu_epi64(mask, from));
#else
  return Part(_mm256_maskload_epi32(reinterpret_cast<const int*>(address), __m256i(expand_part<Part>(mask))));
#endif
}

template <typename Part>
ACCY_LANE_INLINE void store_part(u64 address, Part part, Mask mask) {
#ifdef __AVX512F__
  auto* to = reinterpret_cast<void*>(address);
  kBitsIn<Part> == 32 ? _mm512_mask_storeu_epi32(to, mask, __m512i(part))
                      : _mm512_mask_storeu_epi64(to, mask, __m512i(part));
#else
  _mm256_maskstore_epi32(reinterpret_cast<int*>(address), __m256i(expand_part<Part>(mask)), __m256i(part));
#endif
}

template <s64 Scale, typename Part>
ACCY_LANE_INLINE Part gather_part(u64 base, Part index, Mask mask) {
  const auto* from = reinterpret_cast<const int*>(base);
#ifdef __AVX512F__
  return Part(_mm512_mask_i32gather_epi32(__m512i{}, mask, __m512i(index), from, Scale));
#else
  return Part(_mm256_mask_i32gather_epi32(__m256i{}, from, __m256i(index), __m256i(expand_part<Part>(mask)), Scale));
#endif
}

template <typename Word, u32 Count, u32 W, s64 Scale>
requires(sizeof(Word) == 4 && Count == 1 && (Scale == 1 || Scale == 4 || Scale == 8))
    ACCY_LANE_INLINE Words<Word, 1, W> gather(const Indexed<Scale, Guess::None, W>& address, Mask active) {
  return {address.index.of_parts([&](u32 i) ACCY_LAMBDA_INLINE {
    return gather_part<Scale>(address.base, address.index.parts[i], active >> i * address.index.kPartLanes);
  })};
}
#else
inline constexpr bool kHasMaskedMoves = false;
#endif

// Shared memory has room around it and one host thread, so inactive lanes may touch it too.
template <typename Word, u32 Count, u32 W, bool IsShared>
ACCY_LANE_INLINE Words<Word, Count, W> load(const auto& address, Mask active) {
  using Value = Lanes<typename Words<Word, Count, W>::Held, W>;
  using Part = typename Value::Part;
  using Stored = Vector<Word, Value::kPartLanes>;
  if (u64 first = 0; is_same(address, active, first)) [[likely]] {
    return make_each<Words<Word, Count, W>>(IndicesBelow<Count>{}, [&](u32 i) ACCY_LAMBDA_INLINE {
      return broadcast<W>(reinterpret_cast<const Word*>(first)[i] + 0U);
    });
  }
  if (u64 first = 0; is_dense<sizeof(Word) * Count, W>(address, active, first)) [[likely]] {
    if constexpr (Count > 1 && sizeof(Word) * Count == 4) {
      // Such as a pixel, which is quicker to load whole and take apart.
      const Value whole = load<u32, 1, W, IsShared>(Linear<4>{first}, active).values[0];
      return make_each<Words<Word, Count, W>>(IndicesBelow<Count>{}, [&](u32 word) ACCY_LAMBDA_INLINE {
        return Value::of_parts([&](u32 i)
                                   ACCY_LAMBDA_INLINE { return whole.parts[i] >> word * kBitsIn<Word> & Word(-1); });
      });
    } else if constexpr (Count > 1) {
      return gather<Word, Count, W>(Linear<sizeof(Word) * Count>{first}, IsShared ? kAll<W> : active);
    } else if (IsShared || active == kAll<W>) [[likely]] {
      return {Value::of_parts([&](u32 i) ACCY_LAMBDA_INLINE {
        return __builtin_convertvector(load_part<Stored>(first + i * sizeof(Stored)), Part);
      })};
    } else if constexpr (kHasMaskedMoves && sizeof(Word) >= 4) {
      return {Value::of_parts([&](u32 i) ACCY_LAMBDA_INLINE {
        return load_part<Part>(first + i * sizeof(Part), active >> i * Value::kPartLanes);
      })};
    }
  }
  return gather<Word, Count, W>(address, active);
}

template <typename Word, u32 Count, u32 W, bool IsShared>
ACCY_LANE_INLINE void store(const auto& address, Mask active, const Words<Word, Count, W>& words) {
  const auto& value = words.values[0];
  constexpr u32 kPartLanes = Lanes<typename Words<Word, Count, W>::Held, W>::kPartLanes;
  using Stored = Vector<Word, kPartLanes>;
  if (u64 first = 0; is_dense<sizeof(Word) * Count, W>(address, active, first)) [[likely]] {
    // The compiler packs narrow words well only in a loop.
    if constexpr (Count > 1 || sizeof(Word) < 4) {
      return scatter(Linear<sizeof(Word) * Count>{first}, active, words);
    } else if (active == kAll<W>) [[likely]] {
      return value.for_each_part([&](u32 i)
                                     ACCY_LAMBDA_INLINE { store_part(first + i * sizeof(Stored), value.parts[i]); });
    } else if constexpr (kHasMaskedMoves || IsShared) {
      return value.for_each_part([&](u32 i) ACCY_LAMBDA_INLINE {
        const u64 at = first + i * sizeof(Stored);
        const Mask mask = active >> i * kPartLanes & kAll<kPartLanes>;
        if (mask == 0) return;
        if constexpr (IsShared) {
          store_part(at, blend_part(mask, value.parts[i], load_part<Stored>(at)));
        } else {
          store_part(at, value.parts[i], mask);
        }
      });
    }
  }
  scatter(address, active, words);
}

template <typename Update, bool IsShared, u32 W, typename Address, typename Held>
[[gnu::noinline]] Lanes<Held, W> update_lanes(Address address, Mask active, Lanes<Held, W> b, Lanes<Held, W> c) {
  using Word = typename Update::Word;
  Lanes<Held, W> old = broadcast<W>(Held{});
  if constexpr (std::is_same_v<Address, Linear<0>>) {
    // All the lanes' updates of one word are one atomic change.
    change_word<Word>(address.first, IsShared, [&](Word word) {
      for_each_lane(
          active, [&](u32 lane) { word = Update::apply(old.items()[lane] = word, b.items()[lane], c.items()[lane]); });
      return word;
    });
  } else {
    for_each_lane(active, [&](u32 lane) {
      old.items()[lane] = update_word<Update, Word>(address[lane], IsShared, b.items()[lane], c.items()[lane]);
    });
  }
  return old;
}

// The usual case: every lane has the same operand, and none reads the old value.
template <typename Update, bool IsShared, u32 W, typename Address>
[[gnu::noinline]] void update_all(const Address& __restrict address, Mask active, typename Update::Word b) {
  const auto update_lane = [&](u32 lane) ACCY_LAMBDA_INLINE {
    update_word<Update, typename Update::Word>(address[lane], IsShared, b, 0);
  };
  if (active != kAll<W>) return for_each_lane(active, update_lane);
  do_each(IndicesBelow<W>{}, update_lane);
}

}  // namespace accy::emulator
