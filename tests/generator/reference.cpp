#include "run_accy.hpp"

namespace accy::generator {
namespace {

TEST_CASE("the family reference is current" * doctest::test_suite("reading")) {
  const bool is_current =
      Folder().succeeds({"families", "--markdown"}).output == read_file(SOURCE_FOLDER "/docs/families.md");
  CHECK_MESSAGE(is_current, "run: accy families --markdown > docs/families.md");
}

}  // namespace
}  // namespace accy::generator
