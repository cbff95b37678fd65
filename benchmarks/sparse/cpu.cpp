// MKL and Eigen have no padded formats and no f16. They get the same matrix in CSR, and f32 in place of f16.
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

template <typename T, typename ForFloat, typename ForDouble>
constexpr auto for_type(ForFloat for_float, ForDouble for_double) {
  return std::get<sizeof(T) / 8>(std::pair(for_float, for_double));
}

template <typename T>
void add_mkl(const Job<T>& job, const std::string& name, double goal, bool optimizes) {
  constexpr auto kPlain = SPARSE_OPERATION_NON_TRANSPOSE;
  constexpr matrix_descr kGeneral = {SPARSE_MATRIX_TYPE_GENERAL, SPARSE_FILL_MODE_FULL, SPARSE_DIAG_NON_UNIT};
  constexpr int kExpectedCalls = 1000000;
  const Matrix& matrix = job.matrix;
  const int columns = job.dense.columns;
  const bool is_coo = job.sparse.format == Format::kCoo;
  if (is_coo && optimizes) return;

  std::vector<std::shared_ptr<sparse_matrix>> handles;
  for (std::size_t copy = 0; copy < job.row.copies(); ++copy) {
    int* const structure = job.sparse.structure.copy(copy);
    int* const cols = job.sparse.cols.copy(copy);
    T* const values = job.sparse.values.copy(copy);
    sparse_matrix_t handle = nullptr;
    must(is_coo
             ? for_type<T>(mkl_sparse_s_create_coo, mkl_sparse_d_create_coo)(
                   &handle, SPARSE_INDEX_BASE_ZERO, matrix.rows, matrix.columns, matrix.nnz(), structure, cols, values)
             : for_type<T>(mkl_sparse_s_create_csr, mkl_sparse_d_create_csr)(&handle, SPARSE_INDEX_BASE_ZERO,
                                                                             matrix.rows, matrix.columns, structure,
                                                                             structure + 1, cols, values));
    handles.emplace_back(handle, mkl_sparse_destroy);
    if (!optimizes) continue;
    must(columns == 1
             ? mkl_sparse_set_mv_hint(handle, kPlain, kGeneral, kExpectedCalls)
             : mkl_sparse_set_mm_hint(handle, kPlain, kGeneral, SPARSE_LAYOUT_ROW_MAJOR, columns, kExpectedCalls));
    must(mkl_sparse_optimize(handle));
  }
  const auto run = [=] {
    sparse_matrix* const handle = handles[job.row.turn()].get();
    const T* const x = job.dense.x.get();
    T* const y = job.dense.y.get();
    must(columns == 1 ? for_type<T>(mkl_sparse_s_mv, mkl_sparse_d_mv)(kPlain, 1, handle, kGeneral, x, is_coo, y)
                      : for_type<T>(mkl_sparse_s_mm, mkl_sparse_d_mm)(
                            kPlain, 1, handle, kGeneral, SPARSE_LAYOUT_ROW_MAJOR, x, columns, columns, 0, y, columns));
  };
  job.row.peer({.name = name, .goal = goal, .check = job.dense.check(), .run = run});
}
#endif

#ifdef ACCY_HAVE_EIGEN
template <typename T>
void add_eigen(const Job<T>& job, const std::string& name) {
  const auto run = [job] {
    using Vector = Eigen::Matrix<T, Eigen::Dynamic, 1>;
    using Dense = Eigen::Matrix<T, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;
    const Matrix& matrix = job.matrix;
    const Eigen::Map<const Eigen::SparseMatrix<T, Eigen::RowMajor>> a(matrix.rows, matrix.columns, matrix.nnz(),
                                                                      job.sparse.structure.get(), job.sparse.cols.get(),
                                                                      job.sparse.values.get());
    if (job.dense.columns == 1) {
      Eigen::Map<Vector>(job.dense.y.get(), matrix.rows).noalias() =
          a * Eigen::Map<Vector>(job.dense.x.get(), matrix.columns);
    } else {
      Eigen::Map<Dense>(job.dense.y.get(), matrix.rows, job.dense.columns).noalias() =
          a * Eigen::Map<Dense>(job.dense.x.get(), matrix.columns, job.dense.columns);
    }
  };
  job.row.peer({.name = name, .check = job.dense.check(), .run = run});
}
#endif

template <typename Wide, typename T>
Job<Wide> converted_job(const Job<T>& job) {
  const Format format = job.sparse.format == Format::kCoo ? Format::kCoo : Format::kCsr;
  if constexpr (std::is_same_v<Wide, T>) {
    if (format == job.sparse.format) return job;
  }
  return {job.suite,
          job.row,
          job.matrix,
          job.scale,
          sparse_buffers<Wide>(job.row, job.matrix, format),
          dense_buffers<Wide>(job.row, *job.dense.problem, format, job.dense.columns)};
}

}  // namespace

template <typename T>
void add_peers(const Job<T>& job) {
  constexpr bool kIsHalf = std::is_same_v<T, f16>;
  const auto peer_job = converted_job<std::conditional_t<kIsHalf, float, T>>(job);
  const std::string form =
      std::string(peer_job.sparse.format != job.sparse.format ? " CSR" : "") + (kIsHalf ? " f32" : "");
#ifdef ACCY_HAVE_MKL
  const bool has_more_to_read = job.sparse.cols.size() > 1.2 * job.matrix.nnz();
  const double goal = has_more_to_read ? 0 : job.scale != Scale::kLargeSkewed ? 1.1 : job.dense.columns > 1 ? 1.6 : 1.2;
  for (const bool optimizes : {true, false}) add_mkl(peer_job, "MKL" + form, goal, optimizes);
#endif
#ifdef ACCY_HAVE_EIGEN
  if (peer_job.sparse.format == Format::kCsr) add_eigen(peer_job, "Eigen" + form);
#endif
  if (job.scale == Scale::kLarge) job.row.roof(Roof::kCopy);
}

void add_rows(Suite& suite) { add_sparse_rows(suite); }

}  // namespace accy::bench
