// The harness must notice what it promises to.
#include "conformance.hpp"
#include "run.hpp"

namespace accy::conformance {
namespace {

enum Buffer { kDst, kSrc, kWorkspace };

std::vector<int> write_to(int buffer, int index) {
  std::vector<int> dst = {7};
  Kernel::target("test.stray")(out(dst), in(std::vector{6}), buffer, index);
  return dst;
}

// A sanitizer would end the program at the stray write.
doctest::skip unsanitized() {
#ifdef __SANITIZE_ADDRESS__
  return doctest::skip();
#else
  return doctest::skip(is_set("ACCY_TEST_BARE"));
#endif
}

TEST_CASE("a right write passes") { check_same(write_to(kDst, 0), {7}); }
TEST_CASE("an output that is not written holds poison") { check_same(write_to(kWorkspace, 63), {-1}); }
TEST_CASE("a wrong result fails" * doctest::should_fail()) { check_same(write_to(kDst, 0), {8}); }
TEST_CASE("a write to an input fails" * doctest::should_fail()) { write_to(kSrc, 0); }
TEST_CASE("a write before an output fails" * doctest::should_fail() * unsanitized()) { write_to(kDst, -1); }
TEST_CASE("a write after an output fails" * doctest::should_fail() * unsanitized()) { write_to(kDst, 1); }
TEST_CASE("a write after the workspace fails" * doctest::should_fail() * unsanitized()) { write_to(kWorkspace, 64); }

}  // namespace
}  // namespace accy::conformance
