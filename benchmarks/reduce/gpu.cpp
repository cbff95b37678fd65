#include "peers.hpp"
#include "rows.hpp"

namespace accy::bench {
namespace {

void add_cub(Row& row, std::size_t count, const Check& right,
             const std::function<std::size_t(void*, std::size_t)>& cub) {
  const bool is_large = count >= kLargeReduction;
  const std::size_t bytes = cub(nullptr, 0);
  row.peer({.name = "CUB DeviceReduce", .goal = 1, .check = right, .run = [cub, bytes, workspace = row.scratch(bytes)] {
              cub(workspace, bytes);
            }});
  row.roof(is_large ? Roof::kCopy : Roof::kLaunch, is_large ? 0.9 : 0);
}

}  // namespace

void add_rows(Suite& suite) {
  add_reduce_rows(suite, [&]<Op O, typename T>(Row& row, const ReduceJob<O, T>& job) {
    add_cub(row, job.data.size(), job.right, [&suite, &job](void* workspace, std::size_t bytes) {
      return cub_reduce<O>(workspace, bytes, job.dst.get(), job.data.get(), job.other.get(),
                           static_cast<int>(job.data.size()), stream(suite));
    });
  });

  add_by_key_rows(suite, [&](Row& row, const auto& job) {
    add_cub(row, job.keys.size(), job.right, [&suite, &job](void* workspace, std::size_t bytes) {
      return cub_by_key(workspace, bytes, job.unique_keys.get(), job.sums.get(), job.runs.get(), job.keys.get(),
                        job.values.get(), static_cast<int>(job.keys.size()), stream(suite));
    });
  });
}

}  // namespace accy::bench
