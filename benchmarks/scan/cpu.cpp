#include "rows.hpp"

namespace accy::bench {

void add_rows(Suite& suite) {
  add_scan_rows(suite, []<typename T>(Row& row, const ScanJob<T>& job) {
    row.peer({.name = "std::*_scan (one thread)", .goal = 1, .check = job.right, .run = [&job] {
                const T* data = job.data.get();
                if constexpr (ScanJob<T>::kExclusive) {
                  std::exclusive_scan(data, data + job.data.size(), job.sums.get(), T{});
                } else {
                  std::inclusive_scan(data, data + job.data.size(), job.sums.get());
                }
              }});
    if (job.data.size() >= kLargeScan) row.roof(Roof::kCopy, 0.8);
  });
}

}  // namespace accy::bench
