// Stands in for the toolkit header of this name, and for its reduce.h and scan.h.
#pragma once

#include <accy/emulator.hpp>

namespace cooperative_groups {

namespace details {

using accy::emulator::Collective;
using accy::emulator::Scope;
using accy::emulator::Site;

inline unsigned long long volume(dim3 size) { return 1ULL * size.x * size.y * size.z; }
inline unsigned long long rank(dim3 index, dim3 size) { return index.x + size.x * (index.y + 1ULL * size.y * index.z); }
inline dim3 quotient(dim3 a, dim3 b) { return {a.x / b.x, a.y / b.y, a.z / b.z}; }
inline dim3 cluster_size() { return accy::emulator::worker.cluster_size; }

// What has arrived at a split barrier. The whole barrier takes place at the wait.
struct ArrivalToken {};

template <Scope Extent>
struct BarrierGroup {
  using arrival_token = ArrivalToken;
  static void sync(Site site = {}) { accy::emulator::barrier(Extent, false, site); }
  static arrival_token barrier_arrive() { return {}; }
  static void barrier_wait(arrival_token = {}, Site site = {}) { sync(site); }
};

}  // namespace details

struct thread_block : details::BarrierGroup<details::Scope::kBlock> {
  static dim3 group_index() { return blockIdx; }
  static dim3 thread_index() { return threadIdx; }
  static dim3 dim_threads() { return blockDim; }
  static dim3 group_dim() { return blockDim; }
  static unsigned thread_rank() { return details::rank(threadIdx, blockDim); }
  static unsigned num_threads() { return details::volume(blockDim); }
  static unsigned size() { return num_threads(); }
};

struct cluster_group : details::BarrierGroup<details::Scope::kCluster> {
  static dim3 dim_blocks() { return details::cluster_size(); }
  static dim3 block_index() {
    const dim3 size = dim_blocks();
    return {blockIdx.x % size.x, blockIdx.y % size.y, blockIdx.z % size.z};
  }
  static unsigned block_rank() { return details::rank(block_index(), dim_blocks()); }
  static unsigned num_blocks() { return details::volume(dim_blocks()); }
  static unsigned thread_rank() { return block_rank() * thread_block::size() + thread_block::thread_rank(); }
  static unsigned num_threads() { return num_blocks() * thread_block::size(); }
  static unsigned size() { return num_threads(); }
  template <typename T>
  static T* map_shared_rank(T* shared, int rank) {
    return static_cast<T*>(
        accy::emulator::map_shared(const_cast<const void*>(static_cast<const volatile void*>(shared)), rank));
  }
};

struct grid_group : details::BarrierGroup<details::Scope::kGrid> {
  static bool is_valid() { return accy::emulator::worker.cooperative; }
  static dim3 dim_blocks() { return gridDim; }
  static dim3 group_dim() { return gridDim; }
  static dim3 block_index() { return blockIdx; }
  static dim3 dim_clusters() { return details::quotient(gridDim, details::cluster_size()); }
  static dim3 cluster_index() { return details::quotient(blockIdx, details::cluster_size()); }
  static unsigned long long block_rank() { return details::rank(blockIdx, gridDim); }
  static unsigned long long num_blocks() { return details::volume(gridDim); }
  static unsigned long long cluster_rank() { return details::rank(cluster_index(), dim_clusters()); }
  static unsigned long long num_clusters() { return details::volume(dim_clusters()); }
  static unsigned long long thread_rank() { return block_rank() * thread_block::size() + thread_block::thread_rank(); }
  static unsigned long long num_threads() { return num_blocks() * thread_block::size(); }
  static unsigned long long size() { return num_threads(); }
};

// Some lanes of one warp, ranked in lane order.
class coalesced_group {
 public:
  explicit coalesced_group(unsigned lanes, unsigned group = 0, unsigned groups = 1)
      : lanes_(lanes), group_(group), groups_(groups) {}

  unsigned get_mask() const { return lanes_; }
  unsigned thread_rank() const { return __popc(lanes_ & ((1U << thread_block::thread_rank() % warpSize) - 1)); }
  unsigned num_threads() const { return __popc(lanes_); }
  unsigned size() const { return num_threads(); }
  unsigned meta_group_rank() const { return group_; }
  unsigned meta_group_size() const { return groups_; }

  void sync(details::Site = {}) const { __syncwarp(lanes_); }
  int any(int predicate) const { return __any_sync(lanes_, predicate); }
  int all(int predicate) const { return __all_sync(lanes_, predicate); }
  unsigned ballot(int predicate) const { return by_rank(__ballot_sync(lanes_, predicate)); }
  template <typename T>
  unsigned match_any(T value) const {
    return by_rank(__match_any_sync(lanes_, value));
  }
  template <typename T>
  unsigned match_all(T value, int& all_equal) const {
    return by_rank(__match_all_sync(lanes_, value, &all_equal));
  }

  // Values of any size.
  template <typename T>
  T shfl(T value, unsigned rank) const {
    unsigned long long words[(sizeof(T) + 7) / 8]{};
    __builtin_memcpy(words, &value, sizeof(T));
    for (unsigned long long& word : words) word = __shfl_sync(lanes_, word, lane_of(rank % size()));
    __builtin_memcpy(static_cast<void*>(&value), words, sizeof(T));
    return value;
  }
  template <typename T>
  T shfl_up(T value, unsigned delta) const {
    const unsigned rank = thread_rank();
    return shfl(value, delta <= rank ? rank - delta : rank);
  }
  template <typename T>
  T shfl_down(T value, unsigned delta) const {
    const unsigned rank = thread_rank();
    return shfl(value, delta < size() - rank ? rank + delta : rank);
  }
  template <typename T>
  T shfl_xor(T value, unsigned bits) const {
    const unsigned rank = thread_rank();
    return shfl(value, (rank ^ bits) < size() ? rank ^ bits : rank);
  }

  // The members whose ranks are in [first, first + count).
  unsigned lanes_of(unsigned first, unsigned count) const {
    const auto from = [this](unsigned rank) { return rank < size() ? lanes_ & ~0U << lane_of(rank) : 0; };
    return from(first) & ~from(first + count);
  }

 private:
  int lane_of(unsigned rank) const {
    unsigned rest = lanes_;
    if ((rest & (rest + (rest & -rest))) == 0) return __builtin_ctz(rest) + static_cast<int>(rank);  // no gaps
    for (; rank != 0; --rank) rest &= rest - 1;
    return __builtin_ctz(rest);
  }
  unsigned by_rank(unsigned lanes) const {
    unsigned ranks = 0;
    for (unsigned rank = 0, rest = lanes_; rest != 0; ++rank, rest &= rest - 1) {
      ranks |= unsigned{(lanes & rest & -rest) != 0} << rank;
    }
    return ranks;
  }

  unsigned lanes_, group_, groups_;
};

template <unsigned Size, typename Parent = void>
struct thread_block_tile : coalesced_group {
  static_assert(Size >= 1 && Size <= 32 && (Size & (Size - 1)) == 0,
                "the emulator's tiles have 1, 2, 4, 8, 16 or 32 threads");
  explicit thread_block_tile(coalesced_group lanes) : coalesced_group(lanes) {}
  template <typename Other>
  thread_block_tile(thread_block_tile<Size, Other> tile) : coalesced_group(tile) {}
  static constexpr unsigned num_threads() { return Size; }
  static constexpr unsigned size() { return Size; }
};

// A block, or a part of a warp.
class thread_group {
 public:
  thread_group(thread_block) : lanes_(0) {}
  thread_group(coalesced_group lanes) : lanes_(lanes) {}
  unsigned thread_rank() const { return is_block() ? thread_block::thread_rank() : lanes_.thread_rank(); }
  unsigned num_threads() const { return is_block() ? thread_block::size() : lanes_.size(); }
  unsigned size() const { return num_threads(); }
  void sync(details::Site site = {}) const { is_block() ? thread_block::sync(site) : lanes_.sync(); }

 private:
  bool is_block() const { return lanes_.get_mask() == 0; }
  coalesced_group lanes_;
};

inline thread_block this_thread_block() { return {}; }
inline cluster_group this_cluster() { return {}; }
inline grid_group this_grid() { return {}; }
inline coalesced_group coalesced_threads(details::Site site = {}) { return coalesced_group(__activemask(site)); }

inline coalesced_group tiled_partition(coalesced_group parent, unsigned size) {
  if (size - 1 >= 32 || (size & (size - 1)) != 0) {
    accy::emulator::fault("a tile of %u threads is not a power of two up to 32", size);
  }
  const unsigned tile = parent.thread_rank() / size;
  return coalesced_group(parent.lanes_of(tile * size, size), tile, (parent.size() + size - 1) / size);
}
inline coalesced_group tiled_partition(thread_block block, unsigned size) {
  const unsigned lanes = tiled_partition(coalesced_group(~0U), size).get_mask();
  return coalesced_group(lanes, block.thread_rank() / size, (block.size() + size - 1) / size);
}
template <unsigned Size, typename Parent>
thread_block_tile<Size, Parent> tiled_partition(Parent parent) {
  return thread_block_tile<Size, Parent>(tiled_partition(parent, Size));
}
inline thread_block_tile<1> this_thread() { return tiled_partition<1>(this_thread_block()); }

template <typename Label>
coalesced_group labeled_partition(coalesced_group parent, Label label) {
  return coalesced_group(__match_any_sync(parent.get_mask(), label));
}
inline coalesced_group binary_partition(coalesced_group parent, bool side) { return labeled_partition(parent, side); }

template <typename Group>
void sync(const Group& group, details::Site site = {}) {
  group.sync(site);
}

#define ACCY_OPERATION(name, expression)                \
  template <typename T>                                 \
  struct name {                                         \
    T operator()(T a, T b) const { return expression; } \
  };
ACCY_OPERATION(plus, a + b)
ACCY_OPERATION(less, b < a ? b : a)
ACCY_OPERATION(greater, a < b ? b : a)
ACCY_OPERATION(bit_and, (a & b))
ACCY_OPERATION(bit_or, a | b)
ACCY_OPERATION(bit_xor, a ^ b)
#undef ACCY_OPERATION

template <typename T, typename Operation = plus<T>>
T inclusive_scan(coalesced_group group, T value, Operation operation = {}) {
  for (unsigned delta = 1; delta < group.size(); delta *= 2) {
    const T before = group.shfl_up(value, delta);
    if (group.thread_rank() >= delta) value = operation(before, value);
  }
  return value;
}

template <typename T, typename Operation = plus<T>>
T exclusive_scan(coalesced_group group, T value, Operation operation = {}) {
  const T before = group.shfl_up(inclusive_scan(group, value, operation), 1);
  return group.thread_rank() == 0 ? T{} : before;
}

template <typename T, typename Operation>
T reduce(coalesced_group group, T value, Operation operation) {
  return group.shfl(inclusive_scan(group, value, operation), group.size() - 1);
}

}  // namespace cooperative_groups
