#include "peers.hpp"
#include "rows.hpp"

namespace accy::bench {

void add_rows(Suite& suite) {
  add_histogram_rows(suite, [&](Row& row, const auto& job) {
    const auto count = static_cast<int>(job.values.size());
    const auto bins = static_cast<int>(job.axis.bins);
    const auto cub = [&suite, &job, count, bins](void* workspace, std::size_t bytes) {
      cub_histogram(workspace, bytes, job.values.get(), count, job.counts.get(), bins, job.axis.lo, job.axis.hi(),
                    stream(suite));
      return bytes;
    };
    // CUB keeps a copy of the bins for each block, which comes to tens of gigabytes for the most bins.
    if (bins <= 1 << 20) {
      const std::size_t bytes = cub(nullptr, 0);
      row.peer({.name = "CUB HistogramEven",
                .goal = bins > 256 && bins <= 50000 ? 3.0 : 1.0,
                .check = job.nearly_right,
                .run = [cub, bytes, workspace = row.scratch(bytes)] { cub(workspace, bytes); }});
    }
    if (count >= 1 << 26) {
      row.roof(Roof::kCopy, bins <= 256 ? 0.92 : 0);
    } else {
      row.roof(Roof::kLaunch);
    }
  });
}

}  // namespace accy::bench
