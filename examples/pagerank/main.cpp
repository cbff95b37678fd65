// PageRank of the graph in a Matrix Market file, where each stored entry (i, j) is a link from page i to page j.
#include <accy/accy.hpp>
#include <algorithm>
#include <cmath>
#include <cstdio>
#include <numeric>

#include "command_line.hpp"
#include "testdata/matrix.hpp"

namespace {

using namespace accy::data;

constexpr double kDamping = 0.85;
constexpr int kIterations = 170;  // kDamping to this power is 1e-12

// The ranks are proportional to the solution of x = 1 + damping * (what each page's links bring). An extra element that
// stays 1 turns that into x = step * x, so the whole iteration runs on the device.
Matrix step_matrix(const Matrix& links, std::int32_t pages) {
  std::vector<MatrixEntry> entries;
  for (const MatrixEntry& link : entries_of(links)) {
    entries.push_back({link.column, link.row, kDamping / (links.row_ptr[link.row + 1] - links.row_ptr[link.row])});
  }
  for (std::int32_t page = 0; page <= pages; ++page) entries.push_back({page, pages, 1});
  return matrix_of(pages + 1, pages + 1, entries);
}

std::vector<double> page_ranks(const accy::Bundle& bundle, const accy::Device& device, const Matrix& links,
                               std::int32_t pages) {
  const Matrix step = step_matrix(links, pages);
  const accy::Array row_ptr(device, step.row_ptr), cols(device, step.cols);
  const accy::Array values(device, step.values);
  accy::Array x(device, std::vector(step.rows, 1.0)), next(device, std::vector(step.rows, 0.0));

  // Every iteration multiplies by the same matrix, so it pays to plan the product.
  accy::Kernel csr_plan(bundle, device, "sparse.csr_plan", "dtype=f64");
  accy::Array<std::uint8_t> plan(device, (sizeof(double) + 8) * (step.nnz() + step.rows) + 4096);
  csr_plan(plan, row_ptr, cols, values, step.rows, step.nnz(), step.columns);

  accy::Kernel spmv(bundle, device, "sparse.spmv_plan", "dtype=f64");
  for (int iteration = 0; iteration < kIterations; ++iteration) {
    spmv(next, plan, x, step.rows, step.nnz(), step.columns);
    std::swap(x, next);
  }

  std::vector<double> ranks = x.to_host();
  ranks.pop_back();
  const double total = std::accumulate(ranks.begin(), ranks.end(), 0.0);
  for (double& rank : ranks) rank /= total;
  return ranks;
}

// The textbook power iteration. A page with no links hands its rank to all.
std::vector<double> reference_ranks(const Matrix& links, std::int32_t pages) {
  std::vector<double> ranks(pages, 1.0 / pages);
  for (int iteration = 0; iteration < kIterations; ++iteration) {
    std::vector<double> next(pages);
    double unclaimed = 1;
    for (std::uint32_t page = 0; page < links.rows; ++page) {
      const std::int32_t begin = links.row_ptr[page], end = links.row_ptr[page + 1];
      for (std::int32_t k = begin; k < end; ++k) next[links.cols[k]] += kDamping * ranks[page] / (end - begin);
      if (begin < end) unclaimed -= kDamping * ranks[page];
    }
    for (std::int32_t page = 0; page < pages; ++page) ranks[page] = next[page] + unclaimed / pages;
  }
  return ranks;
}

void print_top(const std::vector<double>& ranks) {
  std::vector<std::size_t> order(ranks.size());
  std::iota(order.begin(), order.end(), 0);
  std::stable_sort(order.begin(), order.end(), [&](std::size_t a, std::size_t b) { return ranks[a] > ranks[b]; });
  order.resize(std::min<std::size_t>(order.size(), 10));
  for (const std::size_t page : order) std::printf("page %7zu  rank %.8f\n", page + 1, ranks[page]);
}

void run(const CommandLine& line) {
  const Matrix links = line.file.empty() ? transposed(power_law_matrix(2000, 8, 1)) : read_matrix_market(line.file);
  const auto pages = static_cast<std::int32_t>(std::max(links.rows, links.columns));
  if (pages == 0 || links.nnz() >= static_cast<std::uint32_t>(INT32_MAX - pages)) {
    throw std::runtime_error("the graph needs at least one page, and fewer than 2^31 pages and links");
  }

  const accy::Bundle bundle(BUNDLE_PATH);
  const accy::Device device(line.device(), bundle);
  const std::vector<double> ranks = page_ranks(bundle, device, links, pages);
  std::printf("%d pages and %u links, on %s\n", pages, links.nnz(), device.info().name);
  print_top(ranks);

  if (!line.check) return;
  const std::vector<double> expected = reference_ranks(links, pages);
  double distance = 0;
  for (std::int32_t page = 0; page < pages; ++page) distance += std::fabs(ranks[page] - expected[page]);
  std::printf("distance from the reference: %.1e\n", distance);
  if (!(distance < 1e-9)) throw std::runtime_error("the ranks differ from the reference");
}

}  // namespace

int main(int argc, char** argv) { return run_example(argc, argv, "GRAPH.mtx", {}, run); }
