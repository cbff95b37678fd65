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

// Without branches short runs are faster, and with them long ones.
template <bool Branches, typename K, typename T>
void sum_runs(const ByKeyJob<K, T>& job) {
  const K* keys = job.keys.get();
  const T* values = job.values.get();
  K* unique_keys = job.unique_keys.get();
  T* sums = job.sums.get();
  const std::size_t last = job.keys.size() - 1;
  std::size_t runs = 0;
  T sum = 0;
  for (std::size_t i = 0; i < last; ++i) {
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
  *job.runs.get() = runs + 1;
}

}  // namespace

void add_rows(Suite& suite) {
  add_reduce_rows(suite, [threads = device(suite).cpu_threads]<Op O, typename T>(Row& row, const ReduceJob<O, T>& job) {
    const bool is_large = job.data.size() >= kLargeReduction;
    std::vector<T> partials(job.data.size() < kParallelFrom ? 1 : threads);
    row.peer({.name = "OpenMP threads and simd", .goal = 1, .check = job.right, .run = [&job, partials]() mutable {
                parallel_reduce(job, partials);
              }});
    if (is_large) row.roof(Roof::kCopy, 0.85);
  });

  add_by_key_rows(suite, [](Row& row, const auto& job) {
    const std::string name = "a plain loop (one thread)";
    row.peer({.name = name,
              .goal = 1.5,
              .check = job.right,
              .run = [&job] { sum_runs<true>(job); },
              .form = "with branches"});
    row.peer({.name = name,
              .goal = 1.5,
              .check = job.right,
              .run = [&job] { sum_runs<false>(job); },
              .form = "without branches"});
    if (job.keys.size() >= kLargeReduction) row.roof(Roof::kCopy, 0.85);
  });
}

}  // namespace accy::bench
