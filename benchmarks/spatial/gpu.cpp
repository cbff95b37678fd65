#include "list_rows.hpp"
#include "rows.hpp"

namespace accy::bench {
namespace {

// The peer is handed a grid that fits the points; accy has to choose its own.
void add_grid_query(Row& row, const Placed& points, const Buffer<int>& neighbors, const Check& right) {
  auto* const indices = static_cast<int*>(row.scratch(points.host.count * sizeof(int)));
  auto* const offsets = static_cast<int*>(row.scratch((points.host.cells() + 1) * sizeof(int)));
  const BuildScratch scratch = build_scratch(row, points.host);
  row.peer({.name = "CUB sort + query", .goal = 3, .check = right, .run = [&, indices, offsets, scratch] {
              peer_build(points.job(), indices, offsets, scratch);
              peer_query(points.job(), neighbors.get(), indices, offsets);
            }});
}

// The peer knows that the points lie in the unit cube.
template <typename T>
void add_cell_list(Suite& suite, Row& row, const PlacedList<T>& list) {
  ListJob<T> job = list.workload.job;
  job.stream = stream(suite);
  const std::size_t bytes = peer_list_bytes(job);
  const BuildScratch scratch{row.scratch(bytes), bytes};
  const auto run = [&list, job, scratch]() mutable {
    job.positions = list.positions.get();
    peer_list(job, {list.offsets.get(), list.neighbors.get(), list.shifts.get()}, scratch);
  };
  row.peer({.name = "CUB sort + cell list", .goal = 2, .check = [&list] { return list.is_right(); }, .run = run});
}

}  // namespace

void add_rows(Suite& suite) {
  add_spatial_rows(suite, 1 << 26, {"plain kernel", "CUB sort", 3, add_grid_query});
  add_list_rows(suite, 1 << 21, [&](Row& row, const auto& list) { add_cell_list(suite, row, list); });
}

}  // namespace accy::bench
