#include "peers.hpp"
#include "rows.hpp"

namespace accy::bench {

void add_rows(Suite& suite) {
  add_sort_rows(suite, [&]<typename K, bool HasValues>(Row& row, const SortJob<K, HasValues>& job) {
    const auto count = static_cast<int>(job.keys.size());
    const auto cub = [&suite, &job, count](void* workspace, std::size_t bytes) {
      return cub_sort<K, HasValues>(workspace, bytes, job.sorted_keys.get(), job.sorted_values.get(), job.keys.get(),
                                    job.values.get(), count, static_cast<int>(job.key_bits), stream(suite));
    };
    const std::size_t bytes = cub(nullptr, 0);
    row.peer({.name = "CUB DeviceRadixSort",
              .goal = count <= 1 << 16 ? 1.5 : 1.0,
              .check = job.right(),
              .run = [cub, bytes, workspace = row.scratch(bytes)] { cub(workspace, bytes); }});
  });
}

}  // namespace accy::bench
