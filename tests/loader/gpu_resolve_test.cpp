// Choosing code and entries by what the driver says of a GPU.
#include "drivers/stand_in_fixture.hpp"

namespace accy::test {
namespace {

TEST_CASE_FIXTURE(StandIn, "a winner that the GPU cannot launch gives way to the default") {
  driver.kernels["second"] = {{}, 512, 1024};
  EntryDraft winner = saxpy("winner", 64);
  winner.about.default_distance = 1;
  schema::StepT& step = winner.kernel("second", {}, winner.constant(1), winner.constant(32));
  uint32_t most = 0;
  SUBCASE("the kernel's own thread limit") {
    step.block[0] = winner["n"];
    most = 512;
  }
  SUBCASE("static and dynamic shared memory together") {
    step.shared_bytes = winner.apply(Op::Multiply, winner["n"], winner.constant(1024));
    most = 226;
  }
  SUBCASE("cooperative residency") {
    step.cooperative = true;
    step.grid[0] = winner["n"];
    most = 10 * 64;
  }
  SUBCASE("the size of a variable") {
    winner.copy("x", "variable", winner["n"]);
    most = 8;
  }
  const Device gpu("cuda");
  Kernel kernel(bundle_of({saxpy(), winner}, [&](auto& it) { add_record(it, gpu.info().fingerprint, most, "winner"); }),
                gpu, "demo.family");
  kernel(y, x, most + 1, 1.0F);
  REQUIRE(driver.launches.size() == 1);
  CHECK(driver.launches[0].block[0] == 256);
  kernel(y, x, most, 1.0F);
  CHECK(driver.launches.at(1).block[0] == 64);
}

TEST_CASE_FIXTURE(StandIn, "PTX that the driver cannot compile is refused, unless a cubin runs in its place") {
  ImageDraft image = fatbin({"sm_90", "compute_75"});
  image.about.min_ptx_driver = 13020;
  const auto bundle = [&] { return open_bytes(pack({saxpy()}, {image, host_image()})); };
  const auto automatic = [&] { return std::string(Device("auto", bundle()).info().name); };
  driver.version = 13000;
  CHECK(automatic() == "cuda:0");
  driver.gpus[0].capability = 120;
  CHECK(automatic() == "cpu");
  check_fails(ACCY_ERROR_NO_DRIVER, {"13.0", "13.2"}, [&] { return Kernel(bundle().entry(0), Device("cuda")); });
  driver.version = 13020;
  CHECK(automatic() == "cuda:0");
}

TEST_CASE_FIXTURE(StandIn, "a program reads the GPU's L2 size, and the capability of the code that the driver picks") {
  EntryDraft entry = saxpy();
  schema::StepT& step = *entry.about.kernels->steps[0];
  step.grid[0] = entry.fact(schema::Fact::L2Bytes);
  step.grid[1] = entry.fact(schema::Fact::ComputeCapability);
  const auto capability_of = [&](int gpu, const std::vector<std::string>& architectures) {
    driver.gpus[0].capability = gpu;
    Kernel(open_bytes(pack({entry}, {fatbin(architectures)})).entry(0), Device("cuda"))(y, x, 1U, 1.0F);
    return driver.launches.back().grid[1];
  };
  CHECK(capability_of(90, {"sm_90", "compute_75"}) == 90);
  CHECK(capability_of(120, {"sm_90", "compute_75"}) == 75);
  CHECK(capability_of(120, {"compute_80", "compute_90", "compute_75", "compute_121"}) == 90);
  CHECK(capability_of(89, {"sm_80", "sm_86", "compute_89"}) == 86);
  CHECK(driver.launches[0].grid[0] == driver.gpus[0].l2_bytes);

  step.cluster = {entry.constant(2), entry.constant(1), entry.constant(1)};
  CHECK(capability_of(120, {"compute_90"}) == 90);
  refuses(ACCY_ERROR_DEVICE_LIMIT, "before sm_90", [&] { capability_of(120, {"sm_90", "compute_75"}); });
}

}  // namespace
}  // namespace accy::test
