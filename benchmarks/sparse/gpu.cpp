// cuSPARSE with each algorithm that it offers for the job. Its buffers and preprocessing are outside the timing.
#include <cusparse.h>

#include "cuda_peer.hpp"
#include "peers.hpp"
#include "rows.hpp"

namespace accy::bench {
namespace {

template <typename T>
constexpr cudaDataType kDataType = std::is_same_v<T, bf16> ? CUDA_R_16BF
                                   : sizeof(T) == 2        ? CUDA_R_16F
                                   : sizeof(T) == 4        ? CUDA_R_32F
                                                           : CUDA_R_64F;

// Owns what `create` makes.
template <typename Handle, typename Destroy, typename Create>
std::shared_ptr<std::remove_pointer_t<Handle>> owned(Destroy destroy, Create create) {
  Handle handle = nullptr;
  must(create(&handle));
  return {handle, destroy};
}

// cuSPARSE turns down a mix of algorithm, type and layout with either status, and prints why. Other failures throw.
bool is_offered(cusparseStatus_t status) {
  if (status == CUSPARSE_STATUS_NOT_SUPPORTED || status == CUSPARSE_STATUS_INVALID_VALUE) return false;
  must(status);
  return true;
}

cusparseHandle_t library(Suite& suite) {
  // Never destroyed, because the runtime may have shut down by then.
  static cusparseHandle_t handle = nullptr;
  if (handle == nullptr) must(cusparseCreate(&handle));
  must(cusparseSetStream(handle, static_cast<cudaStream_t>(stream(suite))));
  return handle;
}

template <typename T, typename Index>
auto describe(const Matrix& matrix, const SparseBuffers<T, Index>& sparse, std::size_t copy) {
  constexpr auto kIndex = sizeof(Index) == 8 ? CUSPARSE_INDEX_64I : CUSPARSE_INDEX_32I;
  constexpr auto kBase = CUSPARSE_INDEX_BASE_ZERO;
  void* const structure = sparse.structure.copy(copy);
  void* const cols = sparse.cols.copy(copy);
  void* const values = sparse.values.copy(copy);
  return owned<cusparseSpMatDescr_t>(cusparseDestroySpMat, [&](cusparseSpMatDescr_t* a) {
    switch (sparse.format) {
      case Format::kCsr:
        return cusparseCreateCsr(a, matrix.rows, matrix.columns, matrix.nnz(), structure, cols, values, kIndex, kIndex,
                                 kBase, kDataType<T>);
      case Format::kCoo:
        return cusparseCreateCoo(a, matrix.rows, matrix.columns, matrix.nnz(), structure, cols, values, kIndex, kBase,
                                 kDataType<T>);
      default:
        return cusparseCreateSlicedEll(a, matrix.rows, matrix.columns, matrix.nnz(), sparse.values.size(), kSliceSize,
                                       structure, cols, values, kIndex, kIndex, kBase, kDataType<T>);
    }
  });
}

// The run of one algorithm on one copy of the buffers. Empty if cuSPARSE does not offer it for this job.
template <typename T, typename Index, typename Algorithm>
std::function<void()> prepare(const Job<T, Index>& job, const SparseBuffers<T, Index>& sparse, Algorithm algorithm,
                              std::size_t copy) {
  using Scalar = std::conditional_t<sizeof(T) == 8, double, float>;
  static constexpr Scalar kOne = 1;
  static constexpr Scalar kZero = 0;
  constexpr bool kIsVector = std::is_same_v<Algorithm, cusparseSpMVAlg_t>;
  constexpr auto kPlain = CUSPARSE_OPERATION_NON_TRANSPOSE;
  const auto dense = [&](const Buffer<T>& buffer, std::uint32_t rows) {
    const std::uint32_t columns = job.dense.columns;
    if constexpr (kIsVector) {
      return owned<cusparseDnVecDescr_t>(cusparseDestroyDnVec, [&](cusparseDnVecDescr_t* vector) {
        return cusparseCreateDnVec(vector, rows, buffer.copy(copy), kDataType<T>);
      });
    } else {
      return owned<cusparseDnMatDescr_t>(cusparseDestroyDnMat, [&](cusparseDnMatDescr_t* matrix) {
        return cusparseCreateDnMat(matrix, rows, columns, columns, buffer.copy(copy), kDataType<T>, CUSPARSE_ORDER_ROW);
      });
    }
  };
  const auto call = [handle = library(job.suite), a = describe(job.matrix, sparse, copy),
                     x = dense(job.dense.x, job.matrix.columns), y = dense(job.dense.y, job.matrix.rows),
                     beta = sparse.format == Format::kCoo ? &kOne : &kZero,
                     algorithm]([[maybe_unused]] auto for_vector, [[maybe_unused]] auto for_matrix, auto last) {
    if constexpr (kIsVector) {
      return for_vector(handle, kPlain, &kOne, a.get(), x.get(), beta, y.get(), kDataType<Scalar>, algorithm, last);
    } else {
      return for_matrix(handle, kPlain, kPlain, &kOne, a.get(), x.get(), beta, y.get(), kDataType<Scalar>, algorithm,
                        last);
    }
  };

  std::size_t bytes = 0;
  if (!is_offered(call(cusparseSpMV_bufferSize, cusparseSpMM_bufferSize, &bytes))) return {};
  void* const workspace = job.row.scratch(std::max<std::size_t>(bytes, 1));
  // An algorithm that has no preprocessing runs without.
  if (sparse.format == Format::kCsr) is_offered(call(cusparseSpMV_preprocess, cusparseSpMM_preprocess, workspace));
  if (!is_offered(call(cusparseSpMV, cusparseSpMM, workspace))) return {};
  return [call, workspace] { must(call(cusparseSpMV, cusparseSpMM, workspace)); };
}

template <typename T, typename Index, typename Algorithm>
void add_cusparse(const Job<T, Index>& job, const SparseBuffers<T, Index>& sparse, double goal,
                  std::initializer_list<Algorithm> algorithms) {
  for (const Algorithm algorithm : algorithms) {
    const auto set_up = [&]() -> std::function<void()> {
      std::vector<std::function<void()>> runs;
      runs.reserve(job.row.copies());
      for (std::size_t copy = 0; copy < job.row.copies(); ++copy) runs.push_back(prepare(job, sparse, algorithm, copy));
      if (!runs.front()) return {};
      return [runs, &row = job.row] { runs[row.turn()](); };
    };
    // It may add a row's parts in 16 bits.
    job.row.peer({.name = "cuSPARSE",
                  .goal = goal,
                  .check = job.dense.check(sizeof(T) == 2 ? 0.25 : 0),
                  .form = "algorithm " + std::to_string(algorithm)},
                 set_up);
  }
}

}  // namespace

template <typename T, typename Index>
void add_peers(const Job<T, Index>& job) {
  const bool is_small = job.scale == Scale::kSmall;
  const double spmv_goal = is_small ? 2 : sizeof(T) == 8 ? 1.2 : sizeof(T) == 4 ? 1.4 : 1.7;
  const bool is_padded = job.sparse.format == Format::kEll || job.sparse.format == Format::kSell;
  if (job.dense.columns > 1) {
    add_cusparse(job, job.sparse, job.dense.columns <= 16 || sizeof(T) == 2 ? 2 : 1.3,
                 {CUSPARSE_SPMM_CSR_ALG1, CUSPARSE_SPMM_CSR_ALG2, CUSPARSE_SPMM_CSR_ALG3});
  } else if (is_padded) {
    const bool is_ell = job.sparse.format == Format::kEll;
    add_cusparse(job, is_ell ? sparse_buffers<T, Index>(job.row, job.matrix, Format::kSell) : job.sparse, 1,
                 {CUSPARSE_SPMV_SELL_ALG1});
  } else if (job.sparse.format == Format::kCoo) {
    add_cusparse(job, job.sparse, spmv_goal, {CUSPARSE_SPMV_COO_ALG1, CUSPARSE_SPMV_COO_ALG2});
  } else {
    add_cusparse(job, job.sparse, job.is_planned ? 1.5 : spmv_goal, {CUSPARSE_SPMV_CSR_ALG1, CUSPARSE_SPMV_CSR_ALG2});
  }
  job.row.roof(is_small ? Roof::kLaunch : Roof::kCopy, is_padded && !is_small ? 0.9 : 0);
}

// cuSPARSE sorts entries, but does not sum duplicates.
void add_peers(Suite& suite, Row& row, const Conversion& job) {
  const auto convert = [&suite, &job](void* workspace) {
    return cub_coo_to_csr(workspace, job.row_ptr.get(), job.csr_cols.get(), job.csr_values.get(), job.row_indices.get(),
                          job.cols.get(), job.values.get(), job.expected.rows, job.nnz, job.expected.columns,
                          stream(suite));
  };
  row.peer({.name = "CUB",
            .goal = 1,
            .check = [&job] { return job.outputs_are_right(); },
            .run = [convert, workspace = row.scratch(convert(nullptr))] { convert(workspace); }});
}

void add_rows(Suite& suite) { add_sparse_rows(suite); }

}  // namespace accy::bench
