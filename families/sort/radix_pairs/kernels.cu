// A least-significant-digit radix sort. One kernel counts all digits; then each pass reads and writes the pairs once.
// Integer keys come as unsigned, and the kind of order is an argument, so that one kernel serves many entries.
#include "../../histogram/copies.cuh"
#include "../../scan/clear.cuh"
#include "../tile.cuh"

namespace accy::sort {

// A tile's state for one digit: 0 at first, then its count plus one, then this flag and where its bucket ends.
inline constexpr u32 kBucketEnd = 0x80000000u;

// For a few pairs on many multiprocessors: a pair's place is the number of pairs that sort before it. A block places
// 32 pairs, one per lane, and its 32 warps share out the comparisons. Needs dynamic shared memory for 32 keys per block
// of the grid.
template <typename K, typename V>
__global__ void __launch_bounds__(kWarpSize* kWarpSize)
    compare_all(K* sorted_keys, V* sorted_values, const K* keys, const V* values, u32 extent, u32 key_bits,
                bool is_signed, bool descending) {
  follow_previous_kernel();
  using Word = BitsOf<K>;
  constexpr u32 kWidth = Packet<Word>::kSize;
  __shared__ u32 places[kWarpSize];
  const Order<K> order(key_bits, is_signed, descending);
  const u32 padded = gridDim.x * kWarpSize;
  Word* ranks = dynamic_shared<Word>();
#pragma unroll 4
  for (u32 at = threadIdx.x; at < padded; at += kWarpSize * kWarpSize) {
    ranks[at] = order.rank(at < extent ? keys[at] : order.last_key());
  }
  if (warp_id() == 0) places[lane_id()] = 0;
  __syncthreads();

  // Of equal keys, the earlier comes first.
  const u32 first = blockIdx.x * kWarpSize, mine = first + lane_id();
  const Word own = ranks[mine], neighbor = ranks[first + warp_id()];
  u32 place = warp_id() < lane_id() ? neighbor <= own : neighbor < own;
  const auto count = [&](u32 begin, u32 end, bool if_equal) {
#pragma unroll 4
    for (u32 at = begin + warp_id() * kWidth; at < end; at += kWarpSize * kWidth) {
      const Packet<Word> others = *as_vectors(ranks + at);
      ACCY_UNROLL
      for (const Word other : others.items) place += if_equal ? other <= own : other < own;
    }
  };
  count(0, first, true);
  count(first + kWarpSize, padded, false);
  atomicAdd(places + lane_id(), place);
  __syncthreads();

  if (warp_id() != 0 || mine >= extent) return;
  sorted_keys[places[lane_id()]] = keys[mine];
  if constexpr (has_values<V>) sorted_values[places[lane_id()]] = values != nullptr ? values[mine] : mine;
}

// Pairs that fit in one tile stay in the block for all passes.
template <typename K, typename V, u32 Threads, u32 Items>
__global__ void __launch_bounds__(Threads, 1)
    sort_one_tile(K* sorted_keys, V* sorted_values, const K* keys, const V* values, u32 extent, u32 key_bits,
                  bool is_signed, bool descending) {
  follow_previous_kernel();
  const Order<K> order(key_bits, is_signed, descending);
  const Tile<K, V, Threads, Items> tile(0, ceil_div(extent, Threads), extent);
  K my_keys[Items];
  V my_values[Items];
  u32 slots[Items];
  tile.load_keys(my_keys, keys, order);
  tile.load_values(my_values, values);
  for (u32 pass = 0;; ++pass) {
    tile.rank(my_keys, PassDigit<K>(order, pass), slots);
    tile.stage_keys(my_keys, slots);
    tile.stage_values(my_values, slots);
    __syncthreads();
    if ((pass + 1) * kDigitBits >= key_bits) break;
    tile.for_each([&](u32 round, u32 at) {
      my_keys[round] = tile.staged_keys()[at];
      if constexpr (has_values<V>) my_values[round] = tile.staged_values()[at];
    });
    __syncthreads();
  }
  for (u32 at = threadIdx.x; at < extent; at += Threads) {
    sorted_keys[at] = tile.staged_keys()[at];
    if constexpr (has_values<V>) sorted_values[at] = tile.staged_values()[at];
  }
}

// Adds each pass's digit counts to `totals`, and clears the first pass's states. Needs dynamic shared memory for
// `copies` of each counter, a power of two. They lie side by side, and spare the lanes from meeting in a bank.
template <typename K, u32 Threads>
__global__ void __launch_bounds__(Threads)
    count_digits(u32* totals, u32* states, const K* keys, u32 extent, u32 key_bits, bool is_signed, bool descending,
                 u32 tiles, u32 copies) {
  follow_previous_kernel();
  constexpr u32 kInFlight = 4;
  constexpr u32 kPasses = kKeyBits<K> / kDigitBits;
  const u32 counters = ceil_div(key_bits, kDigitBits) * kBuckets;
  u32* const counts = dynamic_shared<u32>();
  u32* const own_copy = counts + (threadIdx.x & (copies - 1));
  for (u32 i = threadIdx.x; i < counters * copies; i += Threads) counts[i] = 0;
  __syncthreads();

  const Order<K> order(key_bits, is_signed, descending);
  const auto count = [&](K key) {
    const BitsOf<K> rank = order.rank(key);
    ACCY_UNROLL
    for (u32 pass = 0; pass < kPasses; ++pass) {
      if (pass * kDigitBits < key_bits)
        atomicAdd(own_copy + (pass * kBuckets + static_cast<u32>(rank >> pass * kDigitBits) % kBuckets) * copies, 1u);
    }
  };
  const u32 thread = blockIdx.x * Threads + threadIdx.x;
  const u32 stride = gridDim.x * Threads;
  const AlignedSplit<u32> split = split_aligned(keys, extent);
  if (thread < split.head) count(keys[thread]);
  if (split.tail_begin + thread < extent) count(keys[split.tail_begin + thread]);
  for (u32 first = thread; first < split.vectors; first += kInFlight * stride) {
    Packet<K> vectors[kInFlight] = {};
    ACCY_UNROLL
    for (u32 v = 0; v < kInFlight; ++v) {
      if (first + v * stride < split.vectors) vectors[v] = as_vectors(keys + split.head)[first + v * stride];
    }
    ACCY_UNROLL
    for (u32 v = 0; v < kInFlight; ++v) {
      if (first + v * stride >= split.vectors) break;
      ACCY_UNROLL
      for (const K key : vectors[v].items) count(key);
    }
  }
  __syncthreads();

  for (u32 i = threadIdx.x; i < counters; i += Threads) {
    const u32 total = histogram::add_copies(counts, i, copies);
    if (total != 0) atomicAdd(totals + i, total);
  }
  for (u32 i = thread; i < tiles * kBuckets; i += stride) states[i] = 0;
}

// Where this tile's keys with one digit go: adds earlier tiles' counts, back to one that knows its end. The first tile
// reports nothing but its end.
ACCY_INLINE u32 look_back(const u32* digit_states, u32 tile) {
  constexpr u32 kWindow = 8;
  for (u32 sum = 0;; tile -= kWindow) {
    const auto poll = [&](u32 i) { return i < tile ? load_relaxed(digit_states + (tile - 1 - i) * kBuckets) : 0; };
    u32 states[kWindow];
    ACCY_UNROLL
    for (u32 i = 0; i < kWindow; ++i) states[i] = poll(i);
    ACCY_UNROLL
    for (u32 i = 0; i < kWindow; ++i) {
      while (states[i] == 0) {
        pause_polling();
        states[i] = poll(i);
      }
      if (states[i] & kBucketEnd) return sum + (states[i] - kBucketEnd);
      sum += states[i] - 1;
    }
  }
}

// Moves the pairs into the order of one digit. `states` has two halves: a pass uses one, and clears the other for the
// next.
template <typename K, typename V, u32 Threads, u32 Items>
__global__ void __launch_bounds__(Threads, resident_blocks(Threads, 1152))
    sort_pass(K* sorted_keys, V* sorted_values, const K* keys, const V* values, u32 extent, u32 key_bits,
              bool is_signed, bool descending, u32 pass, u32* totals, u32* states) {
  follow_previous_kernel();
  __shared__ u32 ticket;
  __shared__ u32 displacements[kBuckets];
  __shared__ BlockStorage<u32, Threads> storage;
  if (threadIdx.x == 0) ticket = atomicAdd(totals + kFirstTicket + pass, 1u);
  __syncthreads();
  const u32 index = ticket;

  const Order<K> order(key_bits, is_signed, descending);
  const PassDigit<K> digit(order, pass);
  const Tile<K, V, Threads, Items> tile(index, Items, extent);
  K my_keys[Items];
  u32 slots[Items];
  tile.load_keys(my_keys, keys, order);
  const Bucket bucket = tile.rank(my_keys, digit, slots);

  const bool has_digit = threadIdx.x < kBuckets;
  u32* digit_states = states + pass % 2 * gridDim.x * kBuckets + threadIdx.x;
  if (has_digit && index > 0) store_relaxed(digit_states + index * kBuckets, bucket.count + 1);
  tile.stage_keys(my_keys, slots);
  V my_values[Items];
  tile.load_values(my_values, values);

  u32 target = 0;
  if (index == 0) target = block_scan(has_digit ? totals[pass * kBuckets + threadIdx.x] : 0, storage).before;
  if (has_digit) {
    if (index > 0) target = look_back(digit_states, index);
    store_relaxed(digit_states + index * kBuckets, kBucketEnd | (target + bucket.count));
    displacements[threadIdx.x] = target - bucket.begin;
    states[((pass + 1) % 2 * gridDim.x + index) * kBuckets + threadIdx.x] = 0;
  }
  tile.stage_values(my_values, slots);
  __syncthreads();

  const auto write = [&](u32 at) {
    const K key = tile.staged_keys()[at];
    const u32 to = displacements[digit(key)] + at;
    sorted_keys[to] = key;
    if constexpr (has_values<V>) sorted_values[to] = tile.staged_values()[at];
  };
  if (tile.is_full()) {
    ACCY_UNROLL
    for (u32 round = 0; round < Items; ++round) write(round * Threads + threadIdx.x);
  } else {
    for (u32 at = threadIdx.x; at < tile.size(); at += Threads) write(at);
  }
}

}  // namespace accy::sort
