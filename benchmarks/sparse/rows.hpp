// The rows of the sparse benchmarks. The CPU and the GPU differ in their peers and in the size of the largest inputs.
#pragma once

#include "conversion.hpp"
#include "inputs.hpp"
#include "plans.hpp"

namespace accy::bench {

enum class Scale { kSmall, kLarge, kLargeSkewed };

// What a peer needs to do a row's job.
template <typename T, typename Index>
struct Job {
  Suite& suite;
  Row& row;
  const Matrix& matrix;
  Scale scale;
  SparseBuffers<T, Index> sparse;
  DenseBuffers<T> dense;
  bool is_planned = false;
};

// cpu.cpp and gpu.cpp each define it.
template <typename T, typename Index>
void add_peers(const Job<T, Index>& job);

// One matrix, which is made only if some row is wanted.
class MatrixRows {
 public:
  MatrixRows(Suite& suite, std::string name, Scale scale, std::function<Matrix()> make)
      : suite_(suite), name_(std::move(name)), scale_(scale), make_(std::move(make)) {}

  // More than one column makes it SpMM.
  template <typename... Types>
  MatrixRows& add(Format format, std::uint32_t columns = 1) {
    (add_row<Types, std::int32_t>(format, columns), ...);
    return *this;
  }

  // With i64 indices, which the peers get too.
  template <typename... Types>
  MatrixRows& add_i64(Format format, std::uint32_t columns = 1) {
    (add_row<Types, std::int64_t>(format, columns), ...);
    return *this;
  }

  // The rows of spmv_plan and of csr_plan.
  template <typename... Types>
  MatrixRows& add_planned() {
    (add_planned_row<Types>(), ...);
    (add_planning_row<Types>(), ...);
    return *this;
  }

  MatrixRows& add_conversion(Order order) {
    const std::string input = name_ + (order == Order::kSorted     ? ", sorted"
                                       : order == Order::kShuffled ? ", shuffled"
                                                                   : ", by columns");
    if (Row row(suite_, "coo_to_csr f32", input); row) measure_conversion(suite_, row, problem().matrix, order);
    return *this;
  }

 private:
  const Problem& problem() {
    if (!problem_) problem_.emplace(make_());
    return *problem_;
  }

  template <typename T, typename Index>
  void add_row(Format format, std::uint32_t columns) {
    constexpr const char* kFamilies[] = {"spmv_csr", "spmv_coo", "spmv_ell", "spmv_sell"};
    const std::string family = columns > 1 ? "spmm_csr" : kFamilies[static_cast<int>(format)];
    const std::string dtype = dtype_name<T>();
    constexpr bool kIsI64 = sizeof(Index) == 8;
    const std::string job_name =
        family + " " + dtype + (kIsI64 ? " i64" : "") + (columns > 1 ? " x" + std::to_string(columns) : "");
    if (!Row(suite_, job_name, name_)) return;
    const Matrix& matrix = problem().matrix;

    const std::uint64_t stored = problem_->stored(format);
    const std::uint64_t row_bytes = format == Format::kCsr   ? sizeof(Index) * matrix.rows
                                    : format == Format::kCoo ? sizeof(Index) * stored + sizeof(T) * matrix.rows
                                                             : 0;
    const std::uint64_t dense_bytes = sizeof(T) * columns * (matrix.rows + matrix.columns);
    Row row(suite_, job_name, name_, (sizeof(Index) + sizeof(T)) * stored + row_bytes + dense_bytes);
    if (!row) return;
    const Job<T, Index> job = {suite_,
                               row,
                               matrix,
                               scale_,
                               sparse_buffers<T, Index>(row, matrix, format),
                               dense_buffers<T>(row, *problem_, format, columns)};

    const bool is_ell = format == Format::kEll;
    const auto size = static_cast<std::uint32_t>(is_ell ? stored / matrix.rows : stored);
    std::vector<Argument> arguments = {job.dense.y, job.sparse.cols, job.sparse.values, job.dense.x, matrix.rows,
                                       size,        matrix.columns};
    if (!is_ell) arguments.insert(arguments.begin() + 1, job.sparse.structure);
    if (columns > 1) arguments.emplace_back(columns);
    row.accy("sparse." + family, "dtype=" + dtype + (kIsI64 ? ",index_dtype=i64" : ""), arguments, job.dense.check());
    add_peers(job);
    row.measure();
  }

  template <typename T>
  void add_planned_row() {
    const std::string job_name = "spmv_plan " + dtype_name<T>();
    if (!Row(suite_, job_name, name_)) return;
    const Matrix& matrix = problem().matrix;
    // A plan may need no index at all.
    Row row(suite_, job_name, name_, sizeof(T) * (std::uint64_t{matrix.nnz()} + matrix.rows + matrix.columns));
    if (!row) return;
    const PlanBuffers<T> buffers(row, *problem_);
    buffers.plan_each_copy();
    row.accy("sparse.spmv_plan", buffers.parameters(), buffers.product_arguments(), buffers.dense.check());
    row.peer({.name = "spmv_csr",
              .goal = 1.3,
              .check = buffers.dense.check(),
              .run = buffers.unplanned_product(),
              .is_roof = true});
    add_peers(Job<T, std::int32_t>{suite_, row, matrix, scale_, buffers.sparse, buffers.dense, true});
    row.measure();
  }

  // Planning should cost less than 50 products.
  template <typename T>
  void add_planning_row() {
    Row row(suite_, "csr_plan " + dtype_name<T>(), name_);
    if (!row) return;
    const PlanBuffers<T> buffers(row, problem());
    const auto product = buffers.planned_product();
    row.accy("sparse.csr_plan", buffers.parameters(), buffers.planning_arguments(), [&] {
      product();
      return buffers.dense.check()();
    });
    row.peer({.name = "one product", .goal = 0.02, .run = product, .is_roof = true});
    row.measure();
  }

  Suite& suite_;
  std::string name_;
  Scale scale_;
  std::function<Matrix()> make_;
  std::optional<Problem> problem_;
};

inline void add_sparse_rows(Suite& suite) {
  using enum Format;
  using enum Order;
  const bool on_gpu = device(suite).kind == ACCY_DEVICE_CUDA;
  const auto stencil = [&](std::uint32_t side, Scale scale) {
    return MatrixRows(suite, "stencil " + std::to_string(side) + "^2", scale, [side] { return stencil_matrix(side); });
  };
  const auto power_law = [&](std::uint32_t rows, Scale scale) {
    return MatrixRows(suite, "power law " + size_name(rows) + " rows", scale,
                      [rows] { return power_law_matrix(rows, 13, 1); });
  };

  // The quick rows come first, so that a time limit leaves some of every kind.
  stencil(32, Scale::kSmall)
      .add<float>(kCsr)
      .add_planned<float>()
      .add<float>(kCoo)
      .add<float>(kSell)
      .add_conversion(kShuffled);
  stencil(459, Scale::kSmall)
      .add<float, double>(kCsr)
      .add_planned<float, double>()
      .add<float>(kCoo)
      .add<float, double>(kEll)
      .add<float, f16>(kSell)
      .add<float>(kCsr, 2)
      .add<float>(kCsr, 33)
      .add_i64<float, bf16>(kCsr)
      .add_i64<bf16>(kCoo)
      .add_conversion(kSorted)
      .add_conversion(kByColumns)
      .add_conversion(kShuffled);
  power_law(80021, Scale::kSmall)
      .add<float, double>(kCsr)
      .add_planned<float, double>()
      .add<float>(kSell)
      .add<float>(kCsr, 7)
      .add<float>(kCsr, 128)
      .add_i64<float, bf16>(kCsr)
      .add_i64<bf16>(kCsr, 16)
      .add_conversion(kShuffled);
  MatrixRows(suite, "one row of 2^20", Scale::kSmall, [] { return giant_row_matrix(1 << 20); })
      .add<float>(kCsr)
      .add_planned<float>()
      .add<float>(kCoo)
      .add<float>(kCsr, 16);
  MatrixRows(suite, "2^22 empty rows", Scale::kSmall, [] { return with_empty_rows(stencil_matrix(200), 1 << 22); })
      .add<float>(kCsr)
      .add_planned<float>();

  stencil(on_gpu ? 3664 : 2048, Scale::kLarge)
      .add<float, double, f16>(kCsr)
      .add_planned<float, double>()
      .add<float, double, f16>(kCoo)
      .add_i64<float, bf16>(kCsr)
      .add_i64<bf16>(kCoo)
      .add<float, f16>(kEll)
      .add<float, double>(kSell);
  power_law(on_gpu ? 1 << 22 : 1 << 20, Scale::kLargeSkewed)
      .add<float, double, f16>(kCsr)
      .add_planned<float, double>()
      .add<float>(kCoo)
      .add_i64<float, bf16>(kCsr)
      .add_conversion(kShuffled);
  const std::int32_t nodes = on_gpu ? 1 << 18 : 1 << 17;
  MatrixRows(suite, "mesh " + size_name(nodes) + " nodes", Scale::kLarge, [nodes] {
    return mesh_matrix(nodes);
  }).add_planned<float, double>();
  stencil(on_gpu ? 1448 : 2048, Scale::kLarge).add<float>(kCsr, 32).add<float, double>(kCsr, 4);
  power_law(1 << 20, Scale::kLargeSkewed).add<float, f16>(kCsr, 32).add<float>(kCsr, 8).add_i64<bf16>(kCsr, 32);

  for (const DataFile& file : data_files("matrices")) {
    MatrixRows(suite, file.name, Scale::kSmall, [&] { return read_matrix_market(file.path); })
        .add<float, double>(kCsr)
        .add_planned<float, double>()
        .add<float>(kCoo)
        .add<float>(kSell)
        .add<float>(kCsr, 16)
        .add_i64<float>(kCsr)
        .add_conversion(kByColumns);
  }
}

}  // namespace accy::bench
