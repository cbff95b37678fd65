// A bundle from the real generator, on the stand-in driver.
#include "drivers/stand_in_fixture.hpp"

namespace accy::test {
namespace {

TEST_CASE_FIXTURE(StandIn, "a generated family resolves, and its steps reach the driver as its file states them") {
  driver.kernels["scaled"] = {{8, 8, 8, 4}};
  driver.variable_sizes["scale"] = 8;
  const Bundle bundle(ACCY_GENERATED_BUNDLE);
  bundle.verify();
  const Device gpu("auto", bundle);
  Kernel family(bundle, gpu, "test.scaled"), eight(bundle.find("scaled_eight"), gpu);
  REQUIRE(driver.modules.size() == 1);

  Array<double> values(gpu, 200);
  Array<char> workspace(gpu, family.workspace_size(values, 200U, 0.1));
  CHECK(workspace.size() == 4 * 10 + ACCY_WORKSPACE_SLACK);
  family.launch({nullptr, workspace.data(), workspace.size()}, values, 200U, 0.1);
  CHECK(values.to_host() == std::vector<double>(200, 1.5));
  CHECK(driver.modules.front().variables["scale"] == bytes_of(0.1));
  CHECK(driver.launches.at(0).grid[0] == 4);
  CHECK(driver.launches.at(0).parameters ==
        std::vector{bytes_of(values.data()), bytes_of(workspace.data()), bytes_of(uint64_t{400}), bytes_of(0.1F)});

  CHECK(family.choose(nullptr, values, 8U, 0.1).target() == "scaled_eight");
  eight(values, 0.1);
  CHECK(driver.launches.at(1).parameters.at(2) == bytes_of(uint64_t{16}));
}

}  // namespace
}  // namespace accy::test
