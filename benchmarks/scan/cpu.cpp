#include <omp.h>

#include <execution>

#include "rows.hpp"

namespace accy::bench {
namespace {

template <typename T, typename... Policy>
void standard_scan(const ScanJob<T>& job, std::size_t begin, std::size_t end, T before, Policy... policy) {
  const T* data = job.data.get();
  if constexpr (ScanJob<T>::kExclusive) {
    std::exclusive_scan(policy..., data + begin, data + end, job.sums.get() + begin, before);
  } else {
    std::inclusive_scan(policy..., data + begin, data + end, job.sums.get() + begin, std::plus(), before);
  }
}

// Each thread adds up its part, and then scans it.
template <typename T>
void parallel_scan(const ScanJob<T>& job, std::vector<T>& totals) {
#pragma omp parallel num_threads(totals.size())
  {
    const std::size_t part = omp_get_thread_num(), parts = omp_get_num_threads();
    const std::size_t begin = job.data.size() * part / parts, end = job.data.size() * (part + 1) / parts;
    const T* data = job.data.get();
    T total = 0;
#pragma omp simd reduction(+ : total)
    for (std::size_t i = begin; i < end; ++i) total += data[i];
    totals[part] = total;
#pragma omp barrier
    standard_scan(job, begin, end, std::reduce(totals.begin(), totals.begin() + part));
  }
}

}  // namespace

void add_rows(Suite& suite) {
  add_scan_rows(suite, [threads = device(suite).cpu_threads]<typename T>(Row& row, const ScanJob<T>& job) {
    row.peer({.name = "std::*_scan (one thread)", .goal = 1, .check = job.right, .run = [&job] {
                standard_scan(job, 0, job.data.size(), T{});
              }});
    row.peer({.name = "std::*_scan with OpenMP",
              .goal = 1.5,
              .check = job.right,
              .run = [&job, totals = std::vector<T>(threads)]() mutable { parallel_scan(job, totals); }});
#ifdef ACCY_HAVE_TBB
    row.peer({.name = "std::*_scan with TBB", .goal = 1.5, .check = job.right, .run = [&job] {
                standard_scan(job, 0, job.data.size(), T{}, std::execution::par_unseq);
              }});
#endif
    if (job.data.size() >= kLargeScan) row.roof(Roof::kCopy, 0.8);
  });
}

}  // namespace accy::bench
