#include <algorithm>
#include <cmath>

#include "benchmark.hpp"
#include "job.hpp"

namespace accy::bench {
namespace {

constexpr int kThreads = 256, kTile = 16, kStridingBlocks = 64;

// Each thread has its own copy of the pointers. GCC would reload shared ones, and then gather.
void saxpy(Arrays a) {
#pragma omp parallel for simd firstprivate(a)
  for (int i = 0; i < a.n; ++i) a.y[i] = 2.5F * a.x[i] + a.w[i];
}

void add(Arrays a) {
#pragma omp parallel for simd firstprivate(a)
  for (int i = 0; i < a.n; ++i) a.y[i] = a.x[i] + a.w[i];
}

void stencil(Arrays a) {
  a.y[0] = a.y[a.n - 1] = 0;
#pragma omp parallel for simd firstprivate(a)
  for (int i = 1; i < a.n - 1; ++i) a.y[i] = 0.25F * a.x[i - 1] + 0.5F * a.x[i] + 0.25F * a.x[i + 1];
}

void jacobi(Arrays a) {
  const int n = a.n;
#pragma omp parallel for firstprivate(a)
  for (int row = 0; row < n; ++row) {
    const float* x = a.x + row * n;
    float* y = a.y + row * n;
    if (row == 0 || row == n - 1) {
      std::copy_n(x, n, y);
      continue;
    }
    y[0] = x[0];
    y[n - 1] = x[n - 1];
    for (int i = 1; i < n - 1; ++i) y[i] = 0.25F * (x[i - n] + x[i - 1] + x[i + 1] + x[i + n]);
  }
}

void block_sums(Arrays a) {
#pragma omp parallel for firstprivate(a)
  for (int first = 0; first < a.n; first += kThreads) {
    float sum = 0;
    const int end = std::min(first + kThreads, a.n);
#pragma omp simd reduction(+ : sum)
    for (int i = first; i < end; ++i) sum += a.x[i];
    a.y[first / kThreads] = sum;
  }
}

void block_scans(Arrays a) {
#pragma omp parallel for firstprivate(a)
  for (int first = 0; first < a.n; first += kThreads) {
    float sum = 0;
    for (int i = first; i < std::min(first + kThreads, a.n); ++i) a.y[i] = sum += a.x[i];
  }
}

void product(Arrays a) {
  const int n = a.n;
#pragma omp parallel for firstprivate(a)
  for (int row = 0; row < n; ++row) {
    std::fill_n(a.y + row * n, n, 0.0F);
    for (int k = 0; k < n; ++k) {
      const float factor = a.x[row * n + k];
      for (int column = 0; column < n; ++column) a.y[row * n + column] += factor * a.w[k * n + column];
    }
  }
}

void transpose(Arrays a) {
#pragma omp parallel for firstprivate(a)
  for (int first = 0; first < a.n; first += kTile) {
    for (int column = 0; column < a.n; ++column) {
      for (int row = first; row < first + kTile; ++row) a.y[column * a.n + row] = a.x[row * a.n + column];
    }
  }
}

template <int Rows>
void softmax(Arrays a) {
#pragma omp parallel for firstprivate(a)
  for (int row = 0; row < Rows; ++row) {
    const float* x = a.x + row * a.n;
    float* y = a.y + row * a.n;
    const float most = *std::max_element(x, x + a.n);
    float sum = 0;
    for (int i = 0; i < a.n; ++i) sum += y[i] = std::exp(x[i] - most);
    for (int i = 0; i < a.n; ++i) y[i] *= 1 / sum;
  }
}

void histograms(Arrays a) {
#pragma omp parallel for firstprivate(a)
  for (int block = 0; block < kStridingBlocks; ++block) {
    int counts[kThreads] = {};
    for (int first = block * kThreads; first < a.n; first += kStridingBlocks * kThreads) {
      for (int i = first; i < std::min(first + kThreads, a.n); ++i) ++counts[a.index[i]];
    }
    std::copy_n(counts, kThreads, a.y + block * kThreads);
  }
}

void spmv(Arrays a) {
#pragma omp parallel for firstprivate(a)
  for (int row = 0; row < a.n; ++row) {
    float sum = 0;
    for (int k = a.index[row]; k < a.index[row + 1]; ++k) sum += a.w[k] * a.x[a.index[a.n + 1 + k]];
    a.y[row] = sum;
  }
}

void nbody(Arrays a) {
#pragma omp parallel for firstprivate(a)
  for (int i = 0; i < a.n; ++i) {
    float pull = 0;
#pragma omp simd reduction(+ : pull)
    for (int j = 0; j < a.n; ++j) {
      const float gap = a.x[j] - a.x[i], inverse = 1 / __builtin_sqrtf(gap * gap + 0.01F);
      pull += a.w[j] * gap * inverse * inverse * inverse;
    }
    a.y[i] = pull;
  }
}

// Rows of 1 to 31 entries, anywhere near the diagonal.
std::vector<int> sparse_pattern(int rows) {
  Random random(2);
  std::vector<int> index{0};
  for (int row = 0; row < rows; ++row) index.push_back(index.back() + 1 + static_cast<int>(random.bits() % 31));
  for (int row = 0; row < rows; ++row) {
    for (int k = index[row]; k < index[row + 1]; ++k)
      index.push_back(static_cast<int>((row + random.bits() % 2048) % rows));
  }
  return index;
}

template <int Size, int Side, int ProductSide, int Bodies, int SoftmaxWidth>
void visit_jobs(const std::function<void(const Job&)>& visit) {
  constexpr unsigned kBlocks = (Size + kThreads - 1) / kThreads, kTiles = Side / kTile,
                     kProductTiles = ProductSide / kTile;
  constexpr std::array<unsigned, 2> kLine{kThreads, 1}, kSquare{kTile, kTile};
  constexpr std::size_t kArea = Side * Side, kProductArea = ProductSide * ProductSide;
  constexpr int kRows = Size / SoftmaxWidth, kSparseRows = Size / 16;
  const std::string size = size_name(Size), square = size_name(Side) + " squared";
  visit({"saxpy", size, Size, {kBlocks, 1}, kLine, Size, Size, Size, {}, saxpy, true});
  visit({"strided_add", size, Size, {std::max(kBlocks / 16, 1U), 1}, kLine, Size, Size, Size, {}, add, true});
  visit({"stencil", size, Size, {kBlocks, 1}, kLine, Size, Size, 0, {}, stencil, true});
  visit({"jacobi", square, Side, {kTiles, kTiles}, kSquare, kArea, kArea, 0, {}, jacobi, true});
  visit({"tree_sum", size, Size, {kBlocks, 1}, kLine, kBlocks, Size, 0, {}, block_sums, false, true});
  visit({"shuffle_sum", size, Size, {kBlocks, 1}, kLine, kBlocks, Size, 0, {}, block_sums, false, true});
  visit({"block_scan", size, Size, {kBlocks, 1}, kLine, Size, Size, 0, {}, block_scans, false, true});
  visit({"tiled_product",
         size_name(ProductSide) + " squared",
         ProductSide,
         {kProductTiles, kProductTiles},
         kSquare,
         kProductArea,
         kProductArea,
         kProductArea,
         {},
         product,
         false,
         true});
  visit({"transpose", square, Side, {kTiles, kTiles}, kSquare, kArea, kArea, 0, {}, transpose, false, true});
  visit({"softmax",
         size_name(kRows) + " rows of " + size_name(SoftmaxWidth),
         SoftmaxWidth,
         {kRows, 1},
         kLine,
         kRows * SoftmaxWidth,
         Size,
         0,
         {},
         softmax<kRows>,
         false,
         true});
  visit({"histogram",
         size,
         Size,
         {kStridingBlocks, 1},
         kLine,
         kStridingBlocks * kThreads,
         0,
         0,
         Random(2).values<int>(Size, 0, kThreads - 1),
         histograms,
         false,
         true});
  std::vector<int> pattern = sparse_pattern(kSparseRows);
  const std::size_t entries = pattern[kSparseRows];
  visit({"spmv",
         size_name(kSparseRows) + " rows",
         kSparseRows,
         {(kSparseRows + kThreads - 1) / kThreads, 1},
         kLine,
         kSparseRows,
         kSparseRows,
         entries,
         std::move(pattern),
         spmv});
  visit({"nbody",
         size_name(Bodies) + " bodies",
         Bodies,
         {Bodies / kThreads, 1},
         kLine,
         Bodies,
         Bodies,
         Bodies,
         {},
         nbody,
         false,
         true});
}

}  // namespace

void for_each_job(const std::function<void(const Job&)>& visit) {
  visit_jobs<50'021, 208, 64, 512, 1000>(visit);
  visit_jobs<1 << 20, 1024, 256, 2048, 1024>(visit);
  visit_jobs<(1 << 23) + 3, 2896, 400, 4096, 4000>(visit);
}

}  // namespace accy::bench
