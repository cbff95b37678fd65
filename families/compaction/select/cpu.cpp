#include <accy/write.hpp>

#include "../../scan/chain.hpp"
#include "../compress.hpp"
#include "../predicate.hpp"

namespace accy::compaction {

// Which of the elements from `tested` on survive, as a mask for `d`.
template <Predicate P, typename D, typename Item>
ACCY_INLINE hn::Mask<D> test_vector(D d, const Item* tested, Item threshold) {
  if constexpr (P == Predicate::mask) {
    constexpr hn::RebindToUnsigned<D> du;
    const auto flags = simd::widened(hn::Rebind<u32, D>{}, hn::LoadU(hn::Rebind<u8, D>{}, tested));
    return hn::RebindMask(d, survives<P>(simd::widened(du, flags), hn::Zero(du)));
  } else {
    constexpr simd::Tag<Item> di;
    return hn::RebindMask(d, survives<P>(hn::LoadU(di, simd::as_lanes(tested)), hn::Set(di, threshold)));
  }
}

// For an output that is in this core's cache, and has room for every element.
struct StoreWhole {
  ACCY_INLINE static void prefetch(const void* input, const void* /*output*/) { __builtin_prefetch(input, 0, 2); }

  template <typename T>
  ACCY_INLINE void operator()(simd::Vec<T> survivors, size_t /*count*/, T* to) const {
    hn::StoreU(survivors, simd::Tag<T>{}, simd::as_lanes(to));
  }
};

// For one that is further away, and of which another thread may own the part from `end` on.
template <typename T>
struct StoreBefore {
  ACCY_INLINE static void prefetch(const T* input, const T* output) {
    __builtin_prefetch(input);
    __builtin_prefetch(output + 1024 / sizeof(T), 1);
  }

  ACCY_INLINE void operator()(simd::Vec<T> survivors, size_t count, T* to) const {
    // Where masked stores are fast, they also reach into fewer lines.
    if (HWY_MEM_OPS_MIGHT_FAULT && end - to >= simd::kLanes<T>) [[likely]] {
      return StoreWhole{}(survivors, count, to);
    }
    simd::store_first(survivors, simd::Tag<T>{}, simd::as_lanes(to), count);
  }

  const T* end;
};

// Packs the chunk's survivors, or their positions in it, and returns their number. Unless the chunk is whole lines, it
// may write one element more.
template <Predicate P, bool Indices, typename T, typename Packed, typename Store = StoreWhole>
size_t pack_chunk(const scan::Chunk<T> chunk, const bool* mask, Tested<P, T> threshold, Packed* packed,
                  Store store = {}) {
  constexpr simd::Tag<Packed> d;
  constexpr size_t kLanes = simd::kLanes<Packed>;
  constexpr bool kHasMask = P == Predicate::mask;
  const Tested<P, T>* tested = tested_array<P>(chunk.data, kHasMask ? mask + chunk.begin : nullptr);
  auto positions = hn::Iota(d, 0);
  size_t count = 0;
  size_t at = 0;
  while (at + kLine<Packed> <= chunk.size) {
    if (kHasMask) __builtin_prefetch(tested + (chunk.next - chunk.data) + at, 0, 2);
    if (!kHasMask || !Indices) store.prefetch(chunk.next + at, packed + count);
#pragma GCC unroll 4
    for (size_t lane = 0; lane < kLine<Packed>; lane += kLanes, at += kLanes) {
      const auto chosen = test_vector<P>(d, tested + at, threshold);
      auto items = positions;
      if constexpr (!Indices) items = hn::LoadU(d, simd::as_lanes(chunk.data + at));
      const size_t survivors = hn::CountTrue(d, chosen);
      store(compress(d, items, chosen), survivors, packed + count);
      count += survivors;
      positions = hn::Add(positions, hn::Set(d, kLanes));
    }
  }
  for (; at < chunk.size; ++at) {
    packed[count] = Indices ? static_cast<Packed>(at) : static_cast<Packed>(chunk.data[at]);
    count += survives<P>(tested[at], threshold);
  }
  return count;
}

// While the input fits the shared cache, reading it twice costs less than copying the survivors does. So each worker
// counts those of a slice, and then packs them straight into their place. The last slice needs no count, so its worker
// meanwhile packs a head that comes before all slices.
template <Predicate P, typename T>
u64 pack_slices(const cpu::Context& context, T* dst, const T* data, const bool* mask, u64 extent,
                Tested<P, T> threshold) {
  constexpr size_t kAhead = 2048 / sizeof(T);
  constexpr u64 kPackingPerCounting = 2 * sizeof(T) / sizeof(Tested<P, T>);
  const auto pack = [&](u64 begin, u64 end, u64 to, u64 limit) {
    const scan::Chunk<T> chunk{begin, end - begin, data + begin, data + begin + kAhead};
    return to + pack_chunk<P, false>(chunk, mask, threshold, dst + to, StoreBefore<T>{dst + limit});
  };
  constexpr u64 kShortestSlice = 196608;
  const u64 slices = scan::workers_for(context, extent, kShortestSlice);
  if (slices == 1) return pack(0, extent, 0, extent);

  const u64 head = extent / (slices * kPackingPerCounting + 1) / kLine<T> * kLine<T>;
  const u64 size = head * kPackingPerCounting;
  u64 starts[scan::kMaxWorkers];
  context.parallel_for(slices, [&](u64 task, u32) {
    if (task == 0) {
      starts[0] = pack(0, head, 0, head);
      return;
    }
    const Tested<P, T>* tested = tested_array<P>(data, mask) + head + (task - 1) * size;
    u32 count = 0;
    for (u64 i = 0; i < size; ++i) count += survives<P>(tested[i], threshold);
    starts[task] = count;
  });
  for (u64 slice = 1; slice < slices; ++slice) starts[slice] += starts[slice - 1];
  u64 total = 0;
  context.parallel_for(slices, [&](u64 task, u32) {
    if (task == 0) {
      total = pack(head + (slices - 1) * size, extent, starts[slices - 1], extent);
    } else {
      pack(head + (task - 1) * size, head + task * size, starts[task - 1], starts[task]);
    }
  });
  return total;
}

template <Predicate P, typename T, bool Indices>
void select(const cpu::Context& context, Selected<Indices, T>* dst, u64* selected, const T* data, const bool* mask,
            u64 extent, T threshold) {
  using Out = Selected<Indices, T>;
  // Positions have as many lanes as what is tested.
  using Position = Conditional<sizeof(Tested<P, T>) == sizeof(i64), i64, i32>;
  using Packed = Conditional<Indices, Position, T>;
  const bool stream = extent * sizeof(Out) >= simd::kStreamFromBytes;
  if constexpr (!Indices) {
    constexpr u64 kCachedBytes = 512 << 10;
    if (!stream) {
      *selected = extent * sizeof(T) <= kCachedBytes
                      ? pack_chunk<P, false, T>({0, extent, data, data}, mask, threshold, dst)
                      : pack_slices<P>(context, dst, data, mask, extent, threshold);
      return;
    }
  }
  const auto pack = [=](const scan::Chunk<T>& chunk, Packed* packed) {
    return pack_chunk<P, Indices>(chunk, mask, threshold, packed);
  };
  const auto write = [=](const scan::Chunk<T> chunk, const Packed* packed, u64 before, u64 count) {
    simd::write_range(simd::as_lanes(dst) + before, count, stream, [=](size_t at) {
      constexpr simd::Tag<Out> d;
      const auto survivors = hn::LoadU(hn::Rebind<simd::Lane<Packed>, simd::Tag<Out>>{}, simd::as_lanes(packed + at));
      if constexpr (Indices) {
        return hn::Add(hn::Set(d, static_cast<i64>(chunk.begin)), simd::widened(d, survivors));
      } else {
        return survivors;
      }
    });
  };
  *selected = scan::for_each_chunk<u64, Packed>(context, data, extent, pack, write);
}

}  // namespace accy::compaction
