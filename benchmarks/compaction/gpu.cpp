#include "peers.hpp"
#include "rows.hpp"

namespace accy::bench {
namespace {

// test() gives the threshold, or the mask.
template <typename Job, typename Test>
void add_select_peers(Suite& suite, Row& row, const Job& job, Test test) {
  const bool is_large = job.data.size() >= kLargeInput;
  const auto cub = [&suite, &job, test](void* workspace, std::size_t bytes) {
    return cub_select(workspace, bytes, job.dst.get(), job.selected.get(), job.data.get(),
                      static_cast<int>(job.data.size()), test(), stream(suite));
  };
  const std::size_t bytes = cub(nullptr, 0);
  row.peer({.name = "CUB DeviceSelect",
            .goal = is_large ? 1.0 : 2.0,
            .check = job.right,
            .run = [cub, bytes, workspace = row.scratch(bytes)] { cub(workspace, bytes); }});
  row.roof(is_large ? Roof::kCopy : Roof::kLaunch, is_large ? 0.9 : 0);
}

}  // namespace

void add_rows(Suite& suite) {
  add_select_rows(
      suite, [&](Row& row, const auto& job) { add_select_peers(suite, row, job, [&job] { return job.threshold; }); });
  add_mask_rows(suite, [&](Row& row, const MaskJob& job) {
    add_select_peers(suite, row, job, [&job] { return job.mask.get(); });
  });

  add_filter_rows(suite, [&](Row& row, const CompactionJob<float>& job) {
    row.peer({.name = "CUB BlockScan per segment", .goal = 1, .check = job.right, .run = [&suite, &job] {
                cub_filter(job.dst.get(), job.data.get(), static_cast<int>(job.data.size()), job.threshold,
                           stream(suite));
              }});
  });
}

}  // namespace accy::bench
