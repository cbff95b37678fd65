// MKL and Eigen have no padded formats and no 16-bit sums. They get the same stored entries in CSR, with padding as
// zeros, and f32 in place of f16 and bf16.
#ifdef ACCY_HAVE_MKL
#include <mkl_spblas.h>
#endif
#ifdef ACCY_HAVE_EIGEN
#include <Eigen/SparseCore>
#endif

#include <stdexcept>

#include "rows.hpp"

namespace accy::bench {
namespace {

#ifdef ACCY_HAVE_MKL
void must(sparse_status_t status) {
  if (status != SPARSE_STATUS_SUCCESS) throw std::runtime_error("MKL failed with status " + std::to_string(status));
}

// MKL names its functions by the types of the values and of the indices.
template <typename T, typename Index>
struct Mkl;
#define ACCY_DEFINE_MKL(T, Index, letter, suffix)                                \
  template <>                                                                    \
  struct Mkl<T, Index> {                                                         \
    using Int = std::conditional_t<sizeof(Index) == 8, MKL_INT64, MKL_INT>;      \
    static constexpr auto create_coo = mkl_sparse_##letter##_create_coo##suffix; \
    static constexpr auto create_csr = mkl_sparse_##letter##_create_csr##suffix; \
    static constexpr auto mv = mkl_sparse_##letter##_mv##suffix;                 \
    static constexpr auto mm = mkl_sparse_##letter##_mm##suffix;                 \
    static constexpr auto set_mv_hint = mkl_sparse_set_mv_hint##suffix;          \
    static constexpr auto set_mm_hint = mkl_sparse_set_mm_hint##suffix;          \
    static constexpr auto optimize = mkl_sparse_optimize##suffix;                \
    static constexpr auto destroy = mkl_sparse_destroy##suffix;                  \
  }
ACCY_DEFINE_MKL(float, std::int32_t, s, );
ACCY_DEFINE_MKL(double, std::int32_t, d, );
ACCY_DEFINE_MKL(float, std::int64_t, s, _64);

template <typename T, typename Index>
void add_mkl(const Job<T, Index>& job, const std::string& name, double goal, bool optimizes) {
  using Library = Mkl<T, Index>;
  constexpr auto kPlain = SPARSE_OPERATION_NON_TRANSPOSE;
  constexpr matrix_descr kGeneral = {SPARSE_MATRIX_TYPE_GENERAL, SPARSE_FILL_MODE_FULL, SPARSE_DIAG_NON_UNIT};
  constexpr int kExpectedCalls = 1000000;
  const Matrix& matrix = job.matrix;
  const int columns = job.dense.columns;
  const bool is_coo = job.sparse.format == Format::kCoo;
  if (is_coo && optimizes) return;

  std::vector<std::shared_ptr<sparse_matrix>> handles;
  for (std::size_t copy = 0; copy < job.row.copies(); ++copy) {
    auto* const structure = reinterpret_cast<typename Library::Int*>(job.sparse.structure.copy(copy));
    auto* const cols = reinterpret_cast<typename Library::Int*>(job.sparse.cols.copy(copy));
    T* const values = job.sparse.values.copy(copy);
    sparse_matrix_t handle = nullptr;
    must(is_coo ? Library::create_coo(&handle, SPARSE_INDEX_BASE_ZERO, matrix.rows, matrix.columns, matrix.nnz(),
                                      structure, cols, values)
                : Library::create_csr(&handle, SPARSE_INDEX_BASE_ZERO, matrix.rows, matrix.columns, structure,
                                      structure + 1, cols, values));
    handles.emplace_back(handle, Library::destroy);
    if (!optimizes) continue;
    must(columns == 1
             ? Library::set_mv_hint(handle, kPlain, kGeneral, kExpectedCalls)
             : Library::set_mm_hint(handle, kPlain, kGeneral, SPARSE_LAYOUT_ROW_MAJOR, columns, kExpectedCalls));
    must(Library::optimize(handle));
  }
  const auto run = [=] {
    sparse_matrix* const handle = handles[job.row.turn()].get();
    const T* const x = job.dense.x.get();
    T* const y = job.dense.y.get();
    must(columns == 1
             ? Library::mv(kPlain, 1, handle, kGeneral, x, is_coo, y)
             : Library::mm(kPlain, 1, handle, kGeneral, SPARSE_LAYOUT_ROW_MAJOR, x, columns, columns, 0, y, columns));
  };
  job.row.peer({.name = name, .goal = goal, .check = job.dense.check(), .run = run});
}

void add_mkl(Row& row, const Conversion& job) {
  // It takes minutes on the giant rows of a power law.
  if (longest_row(job.expected, 0, job.expected.rows) > 4096) return;
  using Handle = std::shared_ptr<sparse_matrix>;
  const auto result = std::make_shared<Handle>();
  const auto run = [result, &job] {
    sparse_matrix_t coo = nullptr;
    sparse_matrix_t csr = nullptr;
    must(mkl_sparse_s_create_coo(&coo, SPARSE_INDEX_BASE_ZERO, job.expected.rows, job.expected.columns, job.nnz,
                                 job.row_indices.get(), job.cols.get(), job.values.get()));
    const Handle owner(coo, mkl_sparse_destroy);
    must(mkl_sparse_convert_csr(coo, SPARSE_OPERATION_NON_TRANSPOSE, &csr));
    result->reset(csr, mkl_sparse_destroy);
    must(mkl_sparse_order(csr));
  };
  const auto check = [result, &job] {
    sparse_index_base_t base{};
    MKL_INT rows = 0, columns = 0, *starts = nullptr, *ends = nullptr, *cols = nullptr;
    float* values = nullptr;
    must(mkl_sparse_s_export_csr(result->get(), &base, &rows, &columns, &starts, &ends, &cols, &values));
    return job.is_right(starts, cols, values);
  };
  row.peer({.name = "MKL", .goal = 2, .check = check, .run = run});
}
#endif

#ifdef ACCY_HAVE_EIGEN
template <typename T, typename Index>
void add_eigen(const Job<T, Index>& job, const std::string& name) {
  const auto run = [job, rows = job.matrix.rows, x_rows = job.matrix.columns, nnz = job.matrix.nnz()] {
    using Vector = Eigen::Matrix<T, Eigen::Dynamic, 1>;
    using Dense = Eigen::Matrix<T, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;
    const Eigen::Map<const Eigen::SparseMatrix<T, Eigen::RowMajor, Index>> a(
        rows, x_rows, nnz, job.sparse.structure.get(), job.sparse.cols.get(), job.sparse.values.get());
    if (job.dense.columns == 1) {
      Eigen::Map<Vector>(job.dense.y.get(), rows).noalias() = a * Eigen::Map<Vector>(job.dense.x.get(), x_rows);
    } else {
      Eigen::Map<Dense>(job.dense.y.get(), rows, job.dense.columns).noalias() =
          a * Eigen::Map<Dense>(job.dense.x.get(), x_rows, job.dense.columns);
    }
  };
  job.row.peer({.name = name, .check = job.dense.check(), .run = run});
}

// It takes the entries as one array of triplets, made beforehand.
void add_eigen(Row& row, const Conversion& job) {
  std::vector<Eigen::Triplet<float>> triplets(job.nnz);
  for (std::size_t k = 0; k < job.nnz; ++k)
    triplets[k] = {job.row_indices.get()[k], job.cols.get()[k], job.values.get()[k]};
  const auto a = std::make_shared<Eigen::SparseMatrix<float, Eigen::RowMajor>>(job.expected.rows, job.expected.columns);
  row.peer({.name = "Eigen",
            .goal = 2,
            .check = [a, &job] { return job.is_right(a->outerIndexPtr(), a->innerIndexPtr(), a->valuePtr()); },
            .run = [a, triplets = std::move(triplets)] { a->setFromTriplets(triplets.begin(), triplets.end()); }});
}
#endif

// Fills each row up to the longest of its slice with zeros, in the next free columns: MKL's optimised product is wrong
// if a column repeats.
Matrix with_padding(const Matrix& matrix, std::uint32_t slice_size) {
  std::vector<MatrixEntry> entries = entries_of(matrix);
  std::uint32_t width = 0;
  for (std::uint32_t row = 0; row < matrix.rows; ++row) {
    if (row % slice_size == 0) width = longest_row(matrix, row, std::min(matrix.rows, row + slice_size));
    const auto begin = matrix.cols.begin() + matrix.row_ptr[row], end = matrix.cols.begin() + matrix.row_ptr[row + 1];
    std::int32_t column = begin < end ? end[-1] : 0;
    for (auto size = end - begin; size < width; ++size) {
      for (std::uint32_t tries = 0; tries < matrix.columns; ++tries) {
        column = (column + 1) % static_cast<std::int32_t>(matrix.columns);
        if (!std::binary_search(begin, end, column)) break;
      }
      entries.push_back({static_cast<std::int32_t>(row), column, 0});
    }
  }
  return matrix_of(matrix.rows, matrix.columns, entries);
}

template <typename Wide, typename T, typename Index>
Job<Wide, Index> converted_job(const Job<T, Index>& job, const Matrix& matrix) {
  const Format format = job.sparse.format == Format::kCoo ? Format::kCoo : Format::kCsr;
  if constexpr (std::is_same_v<Wide, T>) {
    if (format == job.sparse.format) return job;
  }
  return {job.suite,
          job.row,
          matrix,
          job.scale,
          sparse_buffers<Wide, Index>(job.row, matrix, format),
          dense_buffers<Wide>(job.row, *job.dense.problem, format, job.dense.columns)};
}

}  // namespace

template <typename T, typename Index>
void add_peers(const Job<T, Index>& job) {
  constexpr bool kIsHalf = sizeof(T) == 2;
  const bool is_ell = job.sparse.format == Format::kEll;
  const bool is_padded = is_ell || job.sparse.format == Format::kSell;
  const Matrix padded = is_padded ? with_padding(job.matrix, is_ell ? job.matrix.rows : kSliceSize) : Matrix{};
  const auto peer_job = converted_job<std::conditional_t<kIsHalf, float, T>>(job, is_padded ? padded : job.matrix);
  const std::string form =
      std::string(peer_job.sparse.format != job.sparse.format ? " CSR" : "") + (kIsHalf ? " f32" : "");
#ifdef ACCY_HAVE_MKL
  const double planned_goal = sizeof(T) == 4 ? 2.2 : 1.7;
  const double unplanned_goal = job.scale != Scale::kLargeSkewed ? 1.1 : job.dense.columns > 1 ? 1.6 : 1.2;
  const double goal = job.is_planned ? planned_goal : unplanned_goal;
  for (const bool optimizes : {true, false}) add_mkl(peer_job, "MKL" + form, goal, optimizes);
#endif
#ifdef ACCY_HAVE_EIGEN
  if (peer_job.sparse.format == Format::kCsr) add_eigen(peer_job, "Eigen" + form);
#endif
  if (job.scale == Scale::kLarge) job.row.roof(Roof::kCopy);
}

void add_peers(Suite&, [[maybe_unused]] Row& row, [[maybe_unused]] const Conversion& job) {
#ifdef ACCY_HAVE_MKL
  add_mkl(row, job);
#endif
#ifdef ACCY_HAVE_EIGEN
  add_eigen(row, job);
#endif
}

void add_rows(Suite& suite) { add_sparse_rows(suite); }

}  // namespace accy::bench
