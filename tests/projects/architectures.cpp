// Code for some architectures only.
#include "workshop.hpp"

namespace accy::generator {
namespace {

TEST_SUITE_BEGIN("architectures");

// `hopper` compiles for no other GPU, and the CPU cannot run it.
const std::string kTwoVersions = R"(
__global__ void hopper(int* y, const int*, int) { asm volatile("wgmma.fence.sync.aligned;"); y[0] = 90; }
__global__ void general(int* y, const int*, int) { y[0] = 1; }
__global__ void other(int* y, const int*, int) { y[1] = 2; }
)";
const std::string kHopperStep = launch("hopper", "architectures: [sm_90a]");

std::string steps_on(const Workshop& shop, const std::string& name, const std::string& device) {
  std::string names;
  for (const std::string& line :
       split(shop.succeeds({"inspect", "kernels.accy", name, "n=4", "--for", device}).output, '\n')) {
    if (line.starts_with("    kernel ")) names += split(line, ' ').back() + ' ';
  }
  return names;
}

TEST_CASE("a case for one GPU stands beside a general one, in one image") {
  const Workshop shop;
  shop.write("k.cu", kTwoVersions);
  shop.describe(
      family("t.a", concat("source: k.cu, steps: {cases: [", kHopperStep, ", {otherwise: ", launch("general"), "}]}")));
  shop.build("sm_80,sm_90,compute_75,cpu,emulator");
  CHECK(shop.gpus_of("t.a") == Words{"sm_80", "sm_90a", "compute_75"});
  CHECK(steps_on(shop, "t.a", "sm_90") == "hopper ");
  for (const char* gpu : {"sm_86", "sm_120"}) CHECK(steps_on(shop, "t.a", gpu) == "general ");
  for (const char* device : {"emulator", "cpu"}) CHECK(shop.call("t.a", device)[0] == 1);

  shop.build("sm_80");
  CHECK(shop.gpus_of("t.a") == Words{"sm_80"});
  shop.build("compute_75");
  CHECK(shop.gpus_of("t.a") == Words{"sm_90a", "compute_75"});
}

TEST_CASE("a call that would run no kernel for lack of code is refused") {
  const Workshop shop;
  shop.write("k.cu", kTwoVersions);
  const std::string only = family("t.only", concat("source: k.cu, steps: [{fill: y}, ", kHopperStep, ']'));
  shop.describe(
      only +
      family("t.some",
             concat("source: k.cu, steps: [{fill: y}, ", kHopperStep, ", ", launch("general", "when: n < 4"), ']')) +
      family("t.outer", concat("source: k.cu, steps: [", launch("other"), ", {family: t.only, when: n > 3}]")));
  shop.build("sm_80,sm_90,emulator");
  CHECK(shop.gpus_of("t.only") == Words{"sm_90a"});
  shop.fails({"verify", "kernels.accy", "--for", "sm_80"}, 1, {"t.only has no code for sm_80"});
  shop.call_fails("t.only", "emulator", 4, ACCY_ERROR_NO_CODE, {"no code for emulator"});
  CHECK(shop.call("t.some", "emulator", 3) == Ints{1, 0, 0});
  CHECK(shop.call("t.outer", "emulator", 3) == Ints{0, 2, 0});
  for (const char* name : {"t.some", "t.outer"})
    shop.call_fails(name, "emulator", 4, ACCY_ERROR_NO_CODE, {"other `architectures`"});

  shop.describe(only);
  shop.build_fails("sm_80", {"t.only has no code for sm_80"});
}

TEST_CASE("cases need a version for the device, and a fill for one GPU gets code for it") {
  const Workshop shop;
  shop.write("k.cu", kTwoVersions);
  shop.describe(
      family("t.gap", concat("source: k.cu, steps: [", launch("other"), ", {cases: [", kHopperStep, "]}]")) +
      family("t.idle", concat("source: k.cu, steps: {cases: [", kHopperStep,
                              ", {otherwise: ", launch("general", "when: n > 9"), "}]}")) +
      family("t.fill", concat("source: k.cu, steps: [{fill: y, architectures: sm_90a}, ", launch("other"), ']')));
  shop.build("sm_90,emulator");
  shop.call_fails("t.gap", "emulator", 4, ACCY_ERROR_NO_CODE, {"other `architectures`"});
  CHECK(shop.call("t.idle") == Ints(4));
  check_mentions(shop.succeeds({"inspect", "kernels.accy", "t.fill", "n=4"}).output, {"fill    y, 4 elements"});
}

TEST_CASE("an entry with no code for a device loses, and otherwise beats an equal general one") {
  const Workshop shop;
  shop.write("k.cu", kTwoVersions);
  shop.describe(
      family("t.a", "source: k.cu, parameters: {version: {tune: [hopper, general]}}, steps: " + launch("{version}")),
      "- {family: t.a, architectures: [sm_90a]}\n- {family: t.a, version: general}\n"
      "- {family: t.a, version: general, architectures: [sm_80], target: z.ampere}\n");
  shop.build("sm_75,sm_80,sm_90,emulator");
  CHECK(steps_on(shop, "t.a", "sm_90") == "hopper ");
  CHECK(shop.succeeds({"inspect", "kernels.accy", "t.a", "n=4", "--for", "sm_86"}).output.starts_with("z.ampere"));
  CHECK(shop.succeeds({"inspect", "kernels.accy", "t.a", "n=4", "--for", "sm_75"})
            .output.starts_with("t.a_version_general"));
  CHECK(shop.call("t.a")[0] == 1);
  check_mentions(shop.succeeds({"inspect", "kernels.accy", "--manifest"}).output, {"    architectures: [sm_90a]"});
}

TEST_CASE("a wrong list of architectures fails at its place, and a missing one gets advice") {
  const Workshop shop;
  shop.write("k.cu", kTwoVersions);
  shop.describe(family("t.a", "source: k.cu, architectures: [sm90], steps: " + launch("hopper")));
  shop.build_fails("sm_90", {"family.yaml:1:", "did you mean 'sm_90'?"});
  shop.describe(family("t.a", "source: k.cu, steps: " + launch("hopper")));
  shop.build_fails("sm_80", {"wgmma", "the `architectures` that have this feature"});
  shop.describe(shop.read("family.yaml"),
                "- {family: t.a, architectures: sm_90a}\n- {family: t.a, architectures: sm_100}\n");
  shop.build_fails("sm_90", {"kernels.yaml:4:", "its own `target`"});
}

TEST_CASE("merging bundles of other architectures gives the bundle of them all") {
  const Workshop shop;
  shop.write("k.cu", kTwoVersions);
  shop.describe(
      family("t.a", concat("source: k.cu, steps: {cases: [", kHopperStep, ", {otherwise: ", launch("general"), "}]}")));
  const auto build_as = [&](const char* architectures, const char* name) {
    shop.build(architectures);
    fs::rename(shop / "kernels.accy", shop / name);
  };
  build_as("sm_80,sm_90", "a.accy");
  build_as("sm_75,sm_80", "b.accy");
  build_as("emulator", "c.accy");
  build_as("sm_75,sm_80,sm_90,emulator", "all.accy");
  shop.succeeds({"merge", "a.accy", "b.accy", "c.accy", "-o", "kernels.accy"});
  CHECK((shop.read("kernels.accy") == shop.read("all.accy")));

  shop.write("k.cu", with(kTwoVersions, "y[0] = 1", "y[0] = 3"));
  build_as("sm_75,sm_80", "b.accy");
  shop.fails({"merge", "a.accy", "b.accy", "-o", "out.accy"}, 1, {"a.accy and b.accy", "its code for sm_80 differs"});
}

TEST_SUITE_END();

}  // namespace
}  // namespace accy::generator
