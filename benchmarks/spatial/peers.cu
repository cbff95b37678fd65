#include <algorithm>
#include <cub/device/device_radix_sort.cuh>
#include <cub/device/device_scan.cuh>

#include "cuda_peer.hpp"
#include "plain_list.hpp"

namespace accy::bench {
namespace {

template <typename Body>
__global__ void for_each_index(std::uint32_t count, Body body) {
  const std::uint32_t index = blockIdx.x * kBlock + threadIdx.x;
  if (index < count) body(index);
}

template <typename AnyJob, typename Body>
void launch(const AnyJob& job, std::uint32_t count, Body body) {
  for_each_index<<<(count + kBlock - 1) / kBlock, kBlock, 0, static_cast<cudaStream_t>(job.stream)>>>(count, body);
  must(cudaGetLastError());
}

struct FindCell {
  Job job;
  int* ids;
  int* numbers;  // optional

  __device__ void operator()(int point) const {
    ids[point] = cell_of(job, point);
    if (numbers != nullptr) numbers[point] = point;
  }
};

struct CountId {
  std::size_t blocks;
  float* counts;
  const int* ids;

  __device__ void operator()(int i) const { atomicAdd(&counts[ids[i] * blocks + blockIdx.x], 1.0f); }
};

struct FindOffset {
  int count;
  int* offsets;
  const std::uint32_t* sorted_ids;

  __device__ void operator()(std::uint32_t cell) const {
    int begin = 0;
    for (int end = count; begin < end;) {
      const int middle = (begin + end) / 2;
      if (sorted_ids[middle] < cell) {
        begin = middle + 1;
      } else {
        end = middle;
      }
    }
    offsets[cell] = begin;
  }
};

// Faster than FindOffset where few cells are empty.
struct MarkOffsets {
  Job job;
  int* offsets;
  const std::uint32_t* sorted_ids;

  __device__ void operator()(std::uint32_t slot) const {
    const std::uint32_t last = slot == job.count ? job.cells() : sorted_ids[slot];
    for (std::uint32_t cell = slot == 0 ? 0 : sorted_ids[slot - 1] + 1; cell <= last; ++cell) offsets[cell] = slot;
  }
};

// In cell order, so that the lanes of a warp gather the same points.
struct Query {
  Job job;
  int* neighbors;
  const int* sorted_indices;
  const int* offsets;

  __device__ void operator()(int slot) const {
    neighbors[sorted_indices[slot]] = count_through_indices(job, sorted_indices[slot], sorted_indices, offsets);
  }
};

// Ids, point numbers and sorted ids, then CUB's workspace.
std::size_t array_length(std::size_t count) { return (count + kBlock - 1) / kBlock * kBlock; }

template <typename AnyJob>
void sort_by_cell(const AnyJob& job, void* workspace, std::size_t& bytes, const std::uint32_t* ids,
                  std::uint32_t* sorted_ids, const int* numbers, int* sorted_indices) {
  const int key_bits = 32 - __builtin_clz((job.cells() - 1) | 1);
  must(cub::DeviceRadixSort::SortPairs(workspace, bytes, ids, sorted_ids, numbers, sorted_indices,
                                       static_cast<int>(job.count), 0, key_bits,
                                       static_cast<cudaStream_t>(job.stream)));
}

template <typename T>
struct FindListCell {
  ListJob<T> job;
  std::uint32_t* ids;
  int* numbers;

  __device__ void operator()(int point) const {
    ids[point] = cell_of(job, particle_of(job, point));
    numbers[point] = point;
  }
};

template <typename T>
struct GatherParticle {
  ListJob<T> job;
  Particle<T>* sorted;
  const int* order;

  __device__ void operator()(int slot) const { sorted[slot] = particle_of(job, order[slot]); }
};

// Counts each point's neighbours into its offset, or writes them from there.
template <typename T, bool Writes>
struct ListQuery {
  ListJob<T> job;
  ListOutput output;
  const Particle<T>* sorted;
  const int* starts;

  __device__ void operator()(int slot) const {
    std::int64_t entry = Writes ? output.offsets[sorted[slot].point] : 0;
    for_each_neighbor(job, sorted, starts, slot, [&](int neighbor, int x, int y, int z) {
      if (Writes) output.neighbors[entry] = neighbor;
      if (Writes && job.periodic) reinterpret_cast<int3*>(output.shifts)[entry] = {x, y, z};
      ++entry;
    });
    if (!Writes) output.offsets[sorted[slot].point] = entry;
  }
};

template <typename T>
void sum_counts(const ListJob<T>& job, void* workspace, std::size_t& bytes, std::int64_t* offsets) {
  must(cub::DeviceScan::ExclusiveSum(workspace, bytes, offsets, offsets, static_cast<int>(job.count + 1),
                                     static_cast<cudaStream_t>(job.stream)));
}

// The particles, four arrays for the sort and the cells' starts. CUB's workspace follows them.
template <typename T>
std::size_t list_array_bytes(const ListJob<T>& job) {
  return array_length(job.count) * (sizeof(Particle<T>) + 4 * sizeof(int)) +
         array_length(job.cells() + 1) * sizeof(int);
}

}  // namespace

void peer_cells(const Job& job, int* ids) { launch(job, job.count, FindCell{job, ids, nullptr}); }

void peer_block_counts(const Job& job, float* counts, const int* ids) {
  must(cudaMemsetAsync(counts, 0, sizeof(float) * job.cells() * job.blocks(), static_cast<cudaStream_t>(job.stream)));
  launch(job, job.count, CountId{job.blocks(), counts, ids});
}

std::size_t peer_build_bytes(const Job& job) {
  std::size_t bytes = 0;
  sort_by_cell(job, nullptr, bytes, nullptr, nullptr, nullptr, nullptr);
  return 3 * array_length(job.count) * sizeof(int) + bytes;
}

void peer_build(const Job& job, int* sorted_indices, int* offsets, const BuildScratch& scratch) {
  int* const ids = static_cast<int*>(scratch.memory);
  int* const numbers = ids + array_length(job.count);
  auto* const sorted_ids = reinterpret_cast<std::uint32_t*>(numbers + array_length(job.count));
  std::size_t bytes = scratch.bytes - 3 * array_length(job.count) * sizeof(int);
  launch(job, job.count, FindCell{job, ids, numbers});
  sort_by_cell(job, sorted_ids + array_length(job.count), bytes, reinterpret_cast<std::uint32_t*>(ids), sorted_ids,
               numbers, sorted_indices);
  if (job.is_even) {
    launch(job, job.count + 1, MarkOffsets{job, offsets, sorted_ids});
  } else {
    launch(job, job.cells() + 1, FindOffset{static_cast<int>(job.count), offsets, sorted_ids});
  }
}

void peer_query(const Job& job, int* neighbors, const int* sorted_indices, const int* offsets) {
  launch(job, job.count, Query{job, neighbors, sorted_indices, offsets});
}

template <typename T>
std::size_t peer_list_bytes(const ListJob<T>& job) {
  std::size_t sort_bytes = 0, scan_bytes = 0;
  sort_by_cell(job, nullptr, sort_bytes, nullptr, nullptr, nullptr, nullptr);
  sum_counts(job, nullptr, scan_bytes, nullptr);
  return list_array_bytes(job) + std::max(sort_bytes, scan_bytes);
}

template <typename T>
void peer_list(const ListJob<T>& job, const ListOutput& output, const BuildScratch& scratch) {
  const std::size_t length = array_length(job.count);
  auto* const sorted = static_cast<Particle<T>*>(scratch.memory);
  auto* const ids = reinterpret_cast<std::uint32_t*>(sorted + length);
  std::uint32_t* const sorted_ids = ids + length;
  int* const numbers = reinterpret_cast<int*>(sorted_ids + length);
  int* const order = numbers + length;
  int* const starts = order + length;
  void* const workspace = static_cast<char*>(scratch.memory) + list_array_bytes(job);
  std::size_t bytes = scratch.bytes - list_array_bytes(job);
  launch(job, job.count, FindListCell<T>{job, ids, numbers});
  sort_by_cell(job, workspace, bytes, ids, sorted_ids, numbers, order);
  launch(job, job.cells() + 1, FindOffset{static_cast<int>(job.count), starts, sorted_ids});
  launch(job, job.count, GatherParticle<T>{job, sorted, order});
  launch(job, job.count, ListQuery<T, false>{job, output, sorted, starts});
  sum_counts(job, workspace, bytes, output.offsets);
  launch(job, job.count, ListQuery<T, true>{job, output, sorted, starts});
}

template std::size_t peer_list_bytes(const ListJob<float>&);
template std::size_t peer_list_bytes(const ListJob<double>&);
template void peer_list(const ListJob<float>&, const ListOutput&, const BuildScratch&);
template void peer_list(const ListJob<double>&, const ListOutput&, const BuildScratch&);

}  // namespace accy::bench
