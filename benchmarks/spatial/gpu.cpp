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

}  // namespace

void add_rows(Suite& suite) { add_spatial_rows(suite, 1 << 26, {"plain kernel", "CUB sort", 3, add_grid_query}); }

}  // namespace accy::bench
