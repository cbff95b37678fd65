// A textbook cell list in the unit cube, for the GPU's peer and for the rows' checks.
#pragma once

#include "plain.hpp"

namespace accy::bench {

// The cube has `side` cells along each axis, which are wider than the radius. In 2-D it has one layer of them.
template <typename T>
struct ListJob {
  const T* positions;
  std::uint32_t count;
  T radius;
  int dims;
  int side;
  bool periodic;
  bool half;
  void* stream;

  ACCY_BENCH_ANYWHERE int layers() const { return dims == 3 ? side : 1; }
  ACCY_BENCH_ANYWHERE int cells() const { return side * side * layers(); }
};

template <typename T>
struct alignas(4 * sizeof(T)) Particle {
  T x, y, z;
  int point;
};

struct ListOutput {
  std::int64_t* offsets;
  int* neighbors;
  int* shifts;
};

template <typename T>
std::size_t peer_list_bytes(const ListJob<T>& job);
template <typename T>
void peer_list(const ListJob<T>& job, const ListOutput& output, const BuildScratch& scratch);

template <typename T>
ACCY_BENCH_ANYWHERE Particle<T> particle_of(const ListJob<T>& job, int point) {
  const T* p = job.positions + std::int64_t{point} * job.dims;
  return {p[0], p[1], job.dims == 3 ? p[2] : 0, point};
}

template <typename T>
ACCY_BENCH_ANYWHERE int cell_along(const ListJob<T>& job, T coordinate) {
  return lesser(static_cast<int>(coordinate * job.side), job.side - 1);
}

template <typename T>
ACCY_BENCH_ANYWHERE int cell_of(const ListJob<T>& job, const Particle<T>& p) {
  return (cell_along(job, p.z) * job.side + cell_along(job, p.y)) * job.side + cell_along(job, p.x);
}

// Calls visit(neighbor, x, y, z), with the shift. A half list takes the cells and slots from the particle's own on.
template <typename T, typename Visit>
ACCY_BENCH_ANYWHERE void for_each_neighbor(const ListJob<T>& job, const Particle<T>* sorted, const int* starts,
                                           int own_slot, Visit visit) {
  constexpr int kCentre = 13;
  const Particle<T> own = sorted[own_slot];
  const auto image = [&](int cell) { return cell < 0 ? -1 : cell >= job.side ? 1 : 0; };
  const int first = job.half ? kCentre : job.dims == 3 ? 0 : 9;
  for (int near = first; near < (job.dims == 3 ? 27 : 18); ++near) {
    const int x = cell_along(job, own.x) + near % 3 - 1, sx = image(x);
    const int y = cell_along(job, own.y) + near / 3 % 3 - 1, sy = image(y);
    const int z = cell_along(job, own.z) + near / 9 - 1, sz = image(z);
    if (!job.periodic && (sx | sy | sz) != 0) continue;
    const int cell = ((z - sz * job.side) * job.side + y - sy * job.side) * job.side + x - sx * job.side;
    const T from_x = own.x - sx, from_y = own.y - sy, from_z = own.z - sz;
    for (int slot = job.half && near == kCentre ? own_slot : starts[cell], end = starts[cell + 1]; slot < end; ++slot) {
      const Particle<T> other = sorted[slot];
      const T dx = other.x - from_x, dy = other.y - from_y, dz = other.z - from_z;
      if (dx * dx + dy * dy + dz * dz <= job.radius * job.radius && slot != own_slot) visit(other.point, sx, sy, sz);
    }
  }
}

}  // namespace accy::bench
