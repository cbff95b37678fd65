// The peers' side of the rows: what cpu.cpp and peers.cu each provide, and the plain per-point code that both use.
#pragma once

#include <cstddef>
#include <cstdint>

#ifdef __CUDACC__
#define ACCY_BENCH_ANYWHERE __host__ __device__ inline
#else
#define ACCY_BENCH_ANYWHERE inline
#endif

namespace accy::bench {

inline constexpr std::uint32_t kBlock = 256;  // grid_count's default

// Points, a grid over them whose cells are wider than the radius, and where the peer runs.
struct Job {
  const float* x;
  const float* y;
  std::uint32_t count;
  float radius;
  float origin_x;
  float origin_y;
  float inv_cell_size;
  std::uint32_t dims_x;
  std::uint32_t dims_y;
  bool is_even;  // no long stretch of cells is empty
  void* stream;
  int threads;

  ACCY_BENCH_ANYWHERE std::uint32_t cells() const { return dims_x * dims_y; }
  ACCY_BENCH_ANYWHERE std::uint32_t blocks() const { return (count + kBlock - 1) / kBlock; }
};

struct BuildScratch {
  void* memory;
  std::size_t bytes;
};

void peer_cells(const Job& job, int* ids);
void peer_block_counts(const Job& job, float* counts, const int* ids);
std::size_t peer_build_bytes(const Job& job);
void peer_build(const Job& job, int* sorted_indices, int* offsets, const BuildScratch& scratch);
void peer_query(const Job& job, int* neighbors, const int* sorted_indices, const int* offsets);

ACCY_BENCH_ANYWHERE int lesser(int a, int b) { return a < b ? a : b; }

// The points lie inside the grid.
ACCY_BENCH_ANYWHERE int cell_of(const Job& job, int point) {
  const int column = lesser(static_cast<int>((job.x[point] - job.origin_x) * job.inv_cell_size), job.dims_x - 1);
  const int row = lesser(static_cast<int>((job.y[point] - job.origin_y) * job.inv_cell_size), job.dims_y - 1);
  return row * job.dims_x + column;
}

// A compiler may fuse this, so a peer can differ on the rare pair that lies right at the radius.
ACCY_BENCH_ANYWHERE int count_through_indices(const Job& job, int point, const int* sorted_indices,
                                              const int* offsets) {
  const int columns = job.dims_x;
  const int cell = cell_of(job, point);
  const int column = cell % columns;
  const int row = cell / columns;
  int near = 0;
  for (int r = row - (row > 0); r < lesser(row + 2, job.dims_y); ++r) {
    const int end = offsets[r * columns + lesser(column + 2, columns)];
    for (int slot = offsets[r * columns + column - (column > 0)]; slot < end; ++slot) {
      const float dx = job.x[point] - job.x[sorted_indices[slot]];
      const float dy = job.y[point] - job.y[sorted_indices[slot]];
      near += dx * dx + dy * dy <= job.radius * job.radius;
    }
  }
  return near - 1;
}

}  // namespace accy::bench
