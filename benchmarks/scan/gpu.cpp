#include "peers.hpp"
#include "rows.hpp"

namespace accy::bench {

void add_rows(Suite& suite) {
  add_scan_rows(suite, [&](Row& row, const auto& job) {
    const bool is_large = job.data.size() >= kLargeScan;
    const auto cub = [&suite, &job](void* workspace, std::size_t bytes) {
      return cub_scan(workspace, bytes, job.sums.get(), job.data.get(), static_cast<int>(job.data.size()),
                      stream(suite));
    };
    const std::size_t bytes = cub(nullptr, 0);
    row.peer({.name = "CUB DeviceScan",
              .goal = job.data.size() <= 1 << 16 ? 1.5 : 1.0,
              .check = job.right,
              .run = [cub, bytes, workspace = row.scratch(bytes)] { cub(workspace, bytes); }});
    row.roof(is_large ? Roof::kCopy : Roof::kLaunch, is_large ? 0.88 : 0);
  });
}

}  // namespace accy::bench
