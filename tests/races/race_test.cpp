// Each family's CPU code on several threads, for ThreadSanitizer. The conformance tests would take minutes under it.
#include <doctest/doctest.h>

#include <accy/accy.hpp>
#include <algorithm>
#include <atomic>
#include <thread>
#include <vector>

#include "testdata/matrix.hpp"
#include "testdata/random.hpp"

namespace accy {
namespace {

using Floats = std::vector<float>;
using Ints = std::vector<std::int32_t>;

constexpr std::uint32_t kThreads = 4;
std::atomic<int> parallel_loops = 0;

// Deals the tasks out in turn. So neighbouring tasks always run on different threads, and nothing orders them.
void deal_tasks(void*, std::uint64_t count, accy_task task, void* closure) {
  parallel_loops += count > 1;
  std::vector<std::jthread> workers(kThreads);
  for (std::uint32_t worker = 0; worker < kThreads; ++worker) {
    workers[worker] = std::jthread([=] {
      for (std::uint64_t i = worker; i < count; i += kThreads) task(closure, i, worker);
    });
  }
}

void run_in_order(void*, std::uint64_t count, accy_task task, void* closure) {
  for (std::uint64_t i = 0; i < count; ++i) task(closure, i, 0);
}

// Checks that the call uses threads, and that they do not change its first output.
template <typename T, typename... Arguments>
void check_threads(const char* family, const char* parameters, std::vector<T>& output, const Arguments&... others) {
  static const Bundle bundle(RACE_KERNELS);
  const std::vector<T> initial = output;
  const auto output_with = [&](const accy_thread_pool& pool) {
    const accy_device_options options{.size = sizeof options, .pool = &pool};
    std::ranges::copy(initial, output.begin());
    Kernel(bundle, Device("cpu", &options), family, parameters)(Span(output), others...);
    return output;
  };
  CAPTURE(doctest::String(family));
  parallel_loops = 0;
  const std::vector<T> serial = output_with({ACCY_HOST_ABI_VERSION, 1, nullptr, run_in_order});
  CHECK((output_with({ACCY_HOST_ABI_VERSION, kThreads, nullptr, deal_tasks}) == serial));
  CHECK(parallel_loops > 0);
}

// Their sums are exact in any order.
Floats whole_floats(std::size_t count, int most) {
  const Ints values = data::Random(count).values<std::int32_t>(count, 0, most);
  return {values.begin(), values.end()};
}

TEST_CASE("scans and compaction") {
  constexpr std::uint32_t kCount = 800003;
  const Floats values = whole_floats(kCount, 1);
  Floats result(kCount), in_place = values, segments(kCount + (kCount + 255) / 256);
  std::vector<std::uint64_t> selected(1);
  check_threads("scan.prefix_sum", "", result, Span(values), std::uint64_t{kCount});
  check_threads("scan.prefix_sum", "", in_place, Span(in_place), std::uint64_t{kCount});
  check_threads("compaction.filter", "", segments, Span(values), kCount);
  // What follows the survivors is unspecified, so all survive.
  const Floats ones(kCount, 1);
  check_threads("compaction.select", "", result, Span(selected), Span(ones), std::uint64_t{kCount});
}

TEST_CASE("reductions") {
  constexpr std::uint64_t kCount = 800003;
  Floats values = data::Random(7).values<float>(kCount, -1e9, 1e9), total(1), sums(kCount);
  check_threads("reduce.reduce", "", total, Span(values), kCount);
  Ints keys(kCount), unique_keys(kCount);
  for (std::uint32_t i = 0; i < kCount; ++i) keys[i] = static_cast<std::int32_t>(i < kCount / 2 ? i / 7 : i / 50000);
  std::vector<std::uint64_t> runs(1);
  check_threads("reduce.by_key", "", unique_keys, Span(sums), Span(runs), Span(keys), Span(values), kCount);
}

TEST_CASE("histograms of few and many bins") {
  constexpr std::uint32_t kCount = 600011;
  Floats values = data::Random(1).values<float>(kCount, 0, 1);
  for (std::uint32_t i = 0; i < kCount; i += 3) values[i] = 0.5f;  // so that narrow counters carry
  for (const std::uint32_t bins : {10, 10000, 200000, 2000000}) {
    Ints counts(bins);
    check_threads("histogram.histogram", "", counts, Span(values), bins, kCount, 0.0f, 1.0f / bins);
  }
}

TEST_CASE("random numbers") {
  Floats many(300007), few(3);
  check_threads("random.threefry", "", many, std::uint64_t{many.size()}, std::uint64_t{1}, std::uint64_t{5});
  check_threads("random.threefry_fold", "", many, 300007u, 2u, 1u, 2u);
  check_threads("random.threefry_fold", "", few, 3u, 200000u, 1u, 2u);
}

TEST_CASE("sorts of dense, uniform and skewed keys") {
  constexpr std::uint32_t kCount = 300007;
  data::Random random(2);
  std::vector<std::uint32_t> keys(kCount), sorted(kCount);
  Ints order(kCount);
  for (const auto& [bits, most_shift] : {std::pair(8u, 0), {32u, 0}, {32u, 31}}) {
    for (std::uint32_t& key : keys) key = random.bits() >> (64 - bits) >> random.integer(0, most_shift);
    check_threads("sort.radix_pairs", "dtype=u32,numbered=true", sorted, Span(order), Span(keys), kCount, bits);
  }
  std::vector<double> reals = random.values<double>(kCount, -1, 1), sorted_reals(kCount);
  reals.front() = reals.back() = -0.0;
  check_threads("sort.radix_pairs", "dtype=f64,keys_only=true", sorted_reals, Span(reals), kCount, 64u);
}

TEST_CASE("sparse products, with even rows and with rows that threads share") {
  for (const data::Matrix& matrix : {data::stencil_matrix(200), data::power_law_matrix(20000, 10, 3)}) {
    const std::uint32_t rows = matrix.rows, nnz = matrix.nnz();
    const Floats values = whole_floats(nnz, 3), x = whole_floats(rows, 3), wide_x = whole_floats(rows * 5, 3);
    Floats y(rows), wide_y(rows * 5);
    check_threads("sparse.spmv_csr", "", y, Span(matrix.row_ptr), Span(matrix.cols), Span(values), Span(x), rows, nnz,
                  rows);
    check_threads("sparse.spmm_csr", "", wide_y, Span(matrix.row_ptr), Span(matrix.cols), Span(values), Span(wide_x),
                  rows, nnz, rows, 5u);
    std::vector<std::uint8_t> plan(12 * (nnz + rows) + 4096);
    check_threads("sparse.csr_plan", "", plan, Span(matrix.row_ptr), Span(matrix.cols), Span(values), rows, nnz, rows);
    check_threads("sparse.spmv_plan", "", y, Span(plan), Span(x), rows, nnz, rows);
    Ints row_indices(nnz);
    std::ranges::transform(data::entries_of(matrix), row_indices.begin(), &data::MatrixEntry::row);
    for (const bool is_shuffled : {false, true}) {
      if (is_shuffled) data::Random(4).shuffle(row_indices);
      check_threads("sparse.spmv_coo", "", y, Span(row_indices), Span(matrix.cols), Span(values), Span(x), rows, nnz,
                    rows);
    }
    Ints row_ptr(rows + 1), cols(nnz);
    Floats sums(nnz);
    check_threads("sparse.coo_to_csr", "", row_ptr, Span(cols), Span(sums), Span(row_indices), Span(matrix.cols),
                  Span(values), rows, nnz, rows);
    std::ranges::sort(row_indices);  // which transposes the stencil by counting
    check_threads("sparse.coo_to_csr", "", row_ptr, Span(cols), Span(sums), Span(matrix.cols), Span(row_indices),
                  Span(values), rows, nnz, rows);
  }
}

TEST_CASE("padded sparse products, with many rows and with few long ones") {
  for (const auto& [rows, slots] : {std::pair(40000u, 8u), {32u, 10000u}}) {
    const Ints cols = data::Random(5).values<std::int32_t>(rows * slots, 0, 999);
    const Floats values = whole_floats(rows * slots, 3), x = whole_floats(1000, 3);
    Ints slice_offsets(rows / 32 + 1);
    for (std::uint32_t i = 0; i < slice_offsets.size(); ++i) slice_offsets[i] = i * 32 * slots;
    Floats y(rows);
    check_threads("sparse.spmv_ell", "", y, Span(cols), Span(values), Span(x), rows, slots, 1000u);
    check_threads("sparse.spmv_sell", "", y, Span(slice_offsets), Span(cols), Span(values), Span(x), rows, rows * slots,
                  1000u);
  }
}

TEST_CASE("coarse and fine grids") {
  constexpr std::uint32_t kCount = 150001;
  data::Random random(6);
  const Floats x = random.values<float>(kCount, 0, 1), y = random.values<float>(kCount, 0, 1);
  Ints cells(kCount), order(kCount), offsets, neighbors(kCount);
  Floats counts(16 * ((kCount + 255) / 256));
  check_threads("spatial.grid_cells", "", cells, Span(x), Span(y), kCount, 0.0f, 0.0f, 4.0f, 4u, 4u);
  check_threads("spatial.grid_count", "", counts, Span(cells), kCount, 16u);
  for (const std::uint32_t side : {4, 500}) {
    offsets.resize(side * side + 1);
    check_threads("spatial.grid_build", "", order, Span(offsets), Span(x), Span(y), kCount, 0.0f, 0.0f,
                  static_cast<float>(side), side, side);
  }
  check_threads("spatial.grid_neighbor_count", "offsets_dtype=i32", neighbors, Span(x), Span(y), Span(order),
                Span(offsets), kCount, 0.0f, 0.0f, 500.0f, 500u, 500u, 1u, 0.001f);
  check_threads("spatial.neighbor_count", "", neighbors, Span(x), Span(y), kCount, 0.001f);
}

TEST_CASE("neighbour lists") {
  constexpr std::uint32_t kCount = 20001;
  constexpr std::uint64_t kCapacity = 10 * kCount;
  const Floats positions = data::Random(7).values<float>(2 * kCount, 0, 1), box = {1, 0, 0.5f, 1};
  std::vector<std::int64_t> offsets(kCount + 1);
  Ints neighbors(kCapacity), shifts(2 * kCapacity);
  check_threads("spatial.neighbor_list", "dims=2,periodic=true", offsets, Span(neighbors), Span(shifts),
                Span(positions), Span(box), kCount, kCapacity, 0.01f, 3u);
}

}  // namespace
}  // namespace accy
