// The buffers and calls of the rows of spmv_plan and csr_plan.
#pragma once

#include "inputs.hpp"

namespace accy::bench {

template <typename T>
class PlanBuffers {
 public:
  PlanBuffers(Row& row, const Problem& problem)
      : sparse(sparse_buffers<T>(row, problem.matrix, Format::kCsr)),
        dense(dense_buffers<T>(row, problem, Format::kCsr, 1)),
        row_(row),
        rows_(problem.matrix.rows),
        nnz_(problem.matrix.nnz()),
        columns_(problem.matrix.columns),
        // As an input, it is not poisoned before a check.
        plan_(row.input(std::vector<std::uint8_t>((sizeof(T) + 8) * (std::size_t{nnz_} + rows_) + 4096))) {}

  std::string parameters() const { return "dtype=" + dtype_name<T>(); }

  std::vector<Argument> planning_arguments() const {
    return {plan_, sparse.structure, sparse.cols, sparse.values, rows_, nnz_, columns_};
  }
  std::vector<Argument> product_arguments() const { return {dense.y, plan_, dense.x, rows_, nnz_, columns_}; }

  void plan_each_copy() const { row_.prepare("sparse.csr_plan", parameters(), planning_arguments()); }

  std::function<void()> planned_product() const {
    return row_.launcher("sparse.spmv_plan", parameters(), product_arguments());
  }
  std::function<void()> unplanned_product() const {
    return row_.launcher("sparse.spmv_csr", parameters(),
                         {dense.y, sparse.structure, sparse.cols, sparse.values, dense.x, rows_, nnz_, columns_});
  }

  SparseBuffers<T> sparse;
  DenseBuffers<T> dense;

 private:
  Row& row_;
  std::uint32_t rows_;
  std::uint32_t nnz_;
  std::uint32_t columns_;
  Buffer<std::uint8_t> plan_;
};

}  // namespace accy::bench
