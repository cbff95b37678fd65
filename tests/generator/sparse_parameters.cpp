// The parameters that the sparse families refuse at build time.
#include "run_accy.hpp"

namespace accy::generator {
namespace {

void check_refused(const std::string& instance, const std::string& cause) {
  const Folder folder;
  folder.write("kernels.yaml", "instances: [{family: sparse." + instance + "}]");
  folder.fails({"build", "kernels.yaml", "--arch", "cpu", "-o", "kernels.accy"}, 1, {cause});
}

TEST_CASE("accumulation_dtype must follow dtype" * doctest::test_suite("reading")) {
  for (const std::string family : {"spmv_csr", "spmv_coo", "spmv_ell", "spmv_sell", "spmm_csr"}) {
    check_refused(family + ", dtype: f64, accumulation_dtype: f32", "must be f64 for f64");
    check_refused(family + ", dtype: f32, accumulation_dtype: f64", "and f32 otherwise");
    check_refused(family + ", dtype: f16, accumulation_dtype: f16", "has no accumulation_dtype");
  }
}

TEST_CASE("a sparse structure refuses what it cannot launch" * doctest::test_suite("reading")) {
  check_refused("spmv_csr, structure: row_warp, threads: 33", "multiple of 32");
  check_refused("spmv_coo, structure: element_thread, dtype: f16", "f32 only");
  check_refused("spmv_sell, slice_size: 0", "slice_size is 0");
  check_refused("spmm_csr, threads_x: 64, threads_y: 32", "at most 1024");
}

}  // namespace
}  // namespace accy::generator
