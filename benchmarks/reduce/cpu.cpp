#include <omp.h>

#include <execution>

#include "rows.hpp"

namespace accy::bench {
namespace {

constexpr std::size_t kParallelFrom = 1 << 15;

// The compiler keeps several vectors of partial results, so that no addition waits for the last.
template <Op O, typename T>
T vector_reduce(const T* data, const T* other, std::size_t count) {
  T result = O == Op::kMin ? INFINITY : 0;
  if constexpr (O == Op::kMin) {
#pragma omp simd simdlen(64) reduction(min : result)
    for (std::size_t i = 0; i < count; ++i) result = data[i] < result ? data[i] : result;
  } else {
#pragma omp simd simdlen(64) reduction(+ : result)
    for (std::size_t i = 0; i < count; ++i) result += O == Op::kDot ? data[i] * other[i] : data[i];
  }
  return result;
}

template <Op O, typename T>
void parallel_reduce(const ReduceJob<O, T>& job, std::vector<T>& partials) {
  const std::size_t count = job.data.size(), parts = partials.size();
  const auto reduce_part = [&](std::size_t part) {
    const std::size_t begin = count * part / parts, end = count * (part + 1) / parts;
    partials[part] = vector_reduce<O>(job.data.get() + begin, job.other.get() + begin, end - begin);
  };
  if (parts == 1) {
    reduce_part(0);
  } else {
#pragma omp parallel for num_threads(parts)
    for (std::size_t part = 0; part < parts; ++part) reduce_part(part);
  }
  *job.dst.get() = O == Op::kMin ? std::ranges::min(partials) : std::reduce(partials.begin(), partials.end());
}

template <Op O, typename T>
T standard_reduce(const ReduceJob<O, T>& job) {
  constexpr auto kPolicy = std::execution::par_unseq;
  const T *begin = job.data.get(), *end = begin + job.data.size();
  if constexpr (O == Op::kMin) {
    return std::reduce(kPolicy, begin, end, *begin, [](T a, T b) { return std::min(a, b); });
  } else if constexpr (O == Op::kDot) {
    return std::transform_reduce(kPolicy, begin, end, job.other.get(), T{});
  } else {
    return std::reduce(kPolicy, begin, end);
  }
}

// Without branches short runs are faster, and with them long ones. Takes whole runs, which follow `runs` others, and
// returns the number of all those.
template <bool Branches, typename K, typename T>
std::size_t sum_runs(const ByKeyJob<K, T>& job, std::size_t begin, std::size_t end, std::size_t runs) {
  if (begin == end) return runs;
  const K* keys = job.keys.get();
  const T* values = job.values.get();
  K* unique_keys = job.unique_keys.get();
  T* sums = job.sums.get();
  const std::size_t last = end - 1;
  T sum = 0;
  for (std::size_t i = begin; i < last; ++i) {
    sum += values[i];
    const bool continues = keys[i] == keys[i + 1];
    if (Branches && continues) continue;
    unique_keys[runs] = keys[i];
    sums[runs] = sum;
    runs += !continues;
    sum = Branches ? 0 : sum * static_cast<T>(continues);
  }
  unique_keys[runs] = keys[last];
  sums[runs] = sum + values[last];
  return runs + 1;
}

// Each thread counts the runs of its part, and then sums them.
template <bool Branches, typename K, typename T>
void parallel_sum_runs(const ByKeyJob<K, T>& job, std::vector<std::size_t>& counts) {
  const K* keys = job.keys.get();
  const std::size_t size = job.keys.size(), parts = counts.size();
  const auto start_of = [=](std::size_t part) {
    std::size_t at = size * part / parts;
    while (at > 0 && at < size && keys[at] == keys[at - 1]) ++at;
    return at;
  };
#pragma omp parallel num_threads(parts)
  {
    const std::size_t part = omp_get_thread_num(), begin = start_of(part), end = start_of(part + 1);
    std::size_t runs = begin < end;
    for (std::size_t i = begin + 1; i < end; ++i) runs += keys[i] != keys[i - 1];
    counts[part] = runs;
#pragma omp barrier
    sum_runs<Branches>(job, begin, end, std::reduce(counts.begin(), counts.begin() + part));
  }
  *job.runs.get() = std::reduce(counts.begin(), counts.end());
}

template <bool Branches, typename K, typename T>
void add_loops(Row& row, const ByKeyJob<K, T>& job, std::size_t threads) {
  const std::string branches = Branches ? "with branches" : "without branches";
  Peer peer{.name = "a plain loop", .goal = 1.5, .check = job.right, .form = "one thread, " + branches};
  peer.run = [&job] { *job.runs.get() = sum_runs<Branches>(job, 0, job.keys.size(), 0); };
  row.peer(peer);
  if (threads == 1) return;
  peer.form = "OpenMP, " + branches;
  peer.run = [&job, counts = std::vector<std::size_t>(threads)]() mutable { parallel_sum_runs<Branches>(job, counts); };
  row.peer(peer);
}

}  // namespace

void add_rows(Suite& suite) {
  const std::size_t threads = device(suite).cpu_threads;
  add_reduce_rows(suite, [threads]<Op O, typename T>(Row& row, const ReduceJob<O, T>& job) {
    const bool is_large = job.data.size() >= kLargeReduction;
    std::vector<T> partials(job.data.size() < kParallelFrom ? 1 : threads);
    row.peer({.name = "OpenMP threads and simd", .goal = 1, .check = job.right, .run = [&job, partials]() mutable {
                parallel_reduce(job, partials);
              }});
#ifdef ACCY_HAVE_TBB
    row.peer({.name = "std::reduce with TBB", .goal = 1.5, .check = job.right, .run = [&job] {
                *job.dst.get() = standard_reduce(job);
              }});
#endif
    if (is_large) row.roof(Roof::kCopy, 0.85);
  });

  add_by_key_rows(suite, [threads](Row& row, const auto& job) {
    add_loops<true>(row, job, threads);
    add_loops<false>(row, job, threads);
    if (job.keys.size() >= kLargeReduction) row.roof(Roof::kCopy, 0.85);
  });
}

}  // namespace accy::bench
