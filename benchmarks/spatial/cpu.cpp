#include <omp.h>

#include <utility>

#ifdef ACCY_HAVE_NANOFLANN
#include <nanoflann.hpp>
#endif

#ifdef ACCY_HAVE_VESIN
#include <vesin.h>
#endif

#include "list_rows.hpp"
#include "rows.hpp"

namespace accy::bench {
namespace {

// Small jobs are faster on one thread.
int threads_for(const Job& job) { return job.count < (1 << 15) ? 1 : job.threads; }

#ifdef ACCY_HAVE_NANOFLANN
struct Cloud {
  std::size_t kdtree_get_point_count() const { return job.count; }
  float kdtree_get_pt(std::uint32_t point, std::size_t axis) const { return (axis == 0 ? job.x : job.y)[point]; }
  template <typename Box>
  bool kdtree_get_bbox(Box&) const {
    return false;
  }

  Job job;
};

// Counts, where nanoflann's own result set would store and sort.
struct Counter {
  using DistanceType = float;

  bool addPoint(float, std::uint32_t) {
    ++found;
    return true;
  }
  float worstDist() const { return bound; }
  bool full() const { return true; }
  void sort() {}

  float bound;
  int found = 0;
};

// Queries in the tree's order, which is much kinder to the cache than the input's.
void nanoflann_count(const Job& job, int* neighbors) {
  constexpr int kLeafSize = 32;
  const Cloud cloud{job};
  const nanoflann::KDTreeSingleIndexAdaptor<nanoflann::L2_Simple_Adaptor<float, Cloud>, Cloud, 2> tree(2, cloud,
                                                                                                       {kLeafSize});
#if NANOFLANN_VERSION >= 0x150
  const auto& order = tree.vAcc_;
#else
  const auto& order = tree.vAcc;
#endif
#pragma omp parallel for num_threads(job.threads) schedule(dynamic, 512)
  for (std::uint32_t slot = 0; slot < job.count; ++slot) {
    const float position[] = {job.x[order[slot]], job.y[order[slot]]};
    Counter counter{std::nextafter(job.radius * job.radius, INFINITY)};
    tree.findNeighbors(counter, position, {});
    neighbors[order[slot]] = counter.found - 1;
  }
}
#endif

void add_tree([[maybe_unused]] Row& row, [[maybe_unused]] const Placed& points,
              [[maybe_unused]] const Buffer<int>& neighbors, [[maybe_unused]] const Check& right) {
#ifdef ACCY_HAVE_NANOFLANN
  row.peer({.name = "nanoflann", .goal = 50, .check = right, .run = [&] {
              nanoflann_count(points.job(), neighbors.get());
            }});
#endif
}

#ifdef ACCY_HAVE_VESIN
// vesin takes f64 points in 3-D, and keeps its own lists from call to call.
struct Vesin {
  Vesin() = default;
  Vesin(const Vesin&) = delete;
  ~Vesin() { vesin_free(&lists); }

  void run() {
    const double box[3][3] = {{1, 0, 0}, {0, 1, 0}, {0, 0, 1}};
    const bool periodic[3] = {options.return_shifts, options.return_shifts, options.return_shifts};
    const char* error = nullptr;
    if (vesin_neighbors(reinterpret_cast<const double(*)[3]>(points.data()), points.size() / 3, box, periodic,
                        {VesinCPU, 0}, nullptr, options, &lists, &error) != VESIN_SUCCESS) {
      throw std::runtime_error(error);
    }
  }

  std::vector<double> points;
  VesinOptions options{};
  VesinNeighborList lists;
};
#endif

template <typename T>
void add_vesin([[maybe_unused]] Row& row, [[maybe_unused]] const ListWorkload<T>& workload,
               [[maybe_unused]] int threads) {
#ifdef ACCY_HAVE_VESIN
  const ListJob<T>& job = workload.job;
  const auto vesin = std::make_shared<Vesin>();
  for (std::uint32_t point = 0; point < job.count; ++point) {
    const Particle<T> particle = particle_of(job, point);
    vesin->points.insert(vesin->points.end(), {particle.x, particle.y, particle.z});
  }
  vesin->options.cutoff = job.radius;
  vesin->options.full = !job.half;
  vesin->options.n_threads = threads;
  vesin->options.return_shifts = job.periodic;
  const Check right = [&workload, &lists = vesin->lists] {
    return workload.admits(lists.length, [&](std::int64_t at) {
      return ListEntry{lists.pairs[at][0], lists.pairs[at][1], workload.job.periodic ? lists.shifts[at] : nullptr};
    });
  };
  row.peer({.name = "vesin", .goal = 8, .check = right, .run = [vesin] { vesin->run(); }});
#endif
}

}  // namespace

void peer_cells(const Job& job, int* ids) {
#pragma omp parallel for simd num_threads(threads_for(job)) firstprivate(job)
  for (int point = 0; point < static_cast<int>(job.count); ++point) ids[point] = cell_of(job, point);
}

void peer_block_counts(const Job& job, float* counts, const int* ids) {
  const std::size_t blocks = job.blocks();
#pragma omp parallel num_threads(threads_for(job))
  {
#pragma omp for
    for (std::size_t cell = 0; cell < job.cells(); ++cell) std::fill_n(counts + cell * blocks, blocks, 0.0f);
#pragma omp for
    for (std::size_t block = 0; block < blocks; ++block) {
      const std::size_t end = std::min<std::size_t>((block + 1) * kBlock, job.count);
      for (std::size_t i = block * kBlock; i < end; ++i) ++counts[ids[i] * blocks + block];
    }
  }
}

std::size_t peer_build_bytes(const Job& job) {
  return (job.count + std::size_t{job.cells()} * job.threads) * sizeof(int);
}

// A counting sort with one table per thread.
void peer_build(const Job& job, int* sorted_indices, int* offsets, const BuildScratch& scratch) {
  int* const ids = static_cast<int*>(scratch.memory);
  int* const tables = ids + job.count;
  const std::size_t cells = job.cells();
  const int count = static_cast<int>(job.count);
  peer_cells(job, ids);
#pragma omp parallel num_threads(threads_for(job))
  {
    int* const table = tables + cells * omp_get_thread_num();
    std::fill_n(table, cells, 0);
#pragma omp for schedule(static)
    for (int point = 0; point < count; ++point) ++table[ids[point]];
#pragma omp single
    {
      const int threads = omp_get_num_threads();
      int start = 0;
      for (std::size_t cell = 0; cell < cells; ++cell) {
        offsets[cell] = start;
        for (int thread = 0; thread < threads; ++thread) start += std::exchange(tables[thread * cells + cell], start);
      }
      offsets[cells] = start;
    }
#pragma omp for schedule(static)
    for (int point = 0; point < count; ++point) sorted_indices[table[ids[point]]++] = point;
  }
}

void peer_query(const Job& job, int* neighbors, const int* sorted_indices, const int* offsets) {
#pragma omp parallel for num_threads(job.threads) schedule(dynamic, 512)
  for (std::uint32_t slot = 0; slot < job.count; ++slot) {
    neighbors[sorted_indices[slot]] = count_through_indices(job, sorted_indices[slot], sorted_indices, offsets);
  }
}

void add_rows(Suite& suite) {
  add_spatial_rows(suite, 1 << 22, {"OpenMP loop", "OpenMP counting sort", 0, add_tree});
  add_list_rows(suite, 1 << 18,
                [&](Row& row, const auto& list) { add_vesin(row, list.workload, device(suite).cpu_threads); });
}

}  // namespace accy::bench
