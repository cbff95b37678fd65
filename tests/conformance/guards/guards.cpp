// The harness must notice what it promises to. The emulator reports a stray write first, so it is on `cpu` and on a GPU
// that these cases reach the guard zones.
#include "conformance.hpp"
#include "run.hpp"

namespace accy::conformance {
namespace {

enum Buffer { kDst, kSrc, kWorkspace, kNeverEnd };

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

// tests/gpu_check runs these by name, to see the limits on time end them.
TEST_CASE("on request: a wrong result" * doctest::skip()) { check_same(write_to(kDst, 0), {8}); }
TEST_CASE("on request: launches without end" * doctest::skip()) {
  while (true) check_same(write_to(kDst, 0), {7});
}
TEST_CASE("on request: a failed check, then launches without end" * doctest::skip()) {
  CHECK(write_to(kDst, 0)[0] == 8);
  while (true) write_to(kDst, 0);
}
TEST_CASE("on request: a launch that hangs" * doctest::skip()) { write_to(kNeverEnd, 0); }

}  // namespace
}  // namespace accy::conformance
