// The cuda device, against the stand-in driver.
#include <cuda.h>

#include <algorithm>
#include <thread>

// cuda.h renames it to a version that drivers before 12.8 lack.
#undef cuEventElapsedTime
extern "C" CUresult cuEventElapsedTime(float*, CUevent, CUevent);

#include "cuda/driver.hpp"
#include "drivers/stand_in_fixture.hpp"
#include "fills.hpp"
#include "small_stack.hpp"

namespace accy::test {
namespace {

// The loader declares the driver's calls itself, and must agree with cuda.h.
namespace own = loader::cuda;

template <typename... Own, typename... Real>
constexpr bool passes_alike(own::Result (*)(Own...), CUresult (*)(Real...)) {
  // NOLINTNEXTLINE(bugprone-sizeof-expression): the sizes of pointers are meant too
  return ((sizeof(Own) == sizeof(Real) && std::is_pointer_v<Own> == std::is_pointer_v<Real>)&&...);
}
#define ACCY_COMPARE(name, ...) static_assert(passes_alike(decltype(own::Driver::name){}, decltype(&::name){}));
ACCY_CUDA_CALLS(ACCY_COMPARE)
static_assert(sizeof(own::LaunchAttribute) == sizeof(CUlaunchAttribute));
static_assert(sizeof(own::LaunchConfig) == sizeof(CUlaunchConfig));

TEST_CASE_FIXTURE(StandIn, "a launch is one driver call with the derived geometry and the arguments' bytes") {
  const Kernel kernel = load(saxpy(), Device("cuda"));
  CHECK(kernel.device().info().fingerprint == std::string("Stand-in GPU, sm_90, 10 SMs"));
  CHECK(driver.modules.front().bytes == fatbin().bytes);
  stand_in::Stream stream{driver.gpus.data()};
  stand_in::context_stack() = {driver.gpus.data()};
  driver.calls.clear();
  kernel.launch({&stream}, y, x, 1000U, 0.5F);
  stand_in::context_stack().clear();
  CHECK(driver.calls == std::vector<std::string>{"cuCtxGetCurrent", "cuLaunchKernel"});
  const stand_in::Launch& launch = driver.launches.at(0);
  CHECK(launch.stream == &stream);
  CHECK(launch.function == kernel.native_handle(0));
  CHECK(kernel.native_handle(1) == nullptr);
  CHECK(launch.grid == std::array{4U, 1U, 1U});
  CHECK(launch.block == std::array{256U, 1U, 1U});
  CHECK(launch.parameters == std::vector{bytes_of(y.data()), bytes_of(x.data()), bytes_of(1000U), bytes_of(0.5F)});
}

TEST_CASE_FIXTURE(StandIn, "several GPUs work side by side, whichever context the thread has") {
  driver.gpus = {{}, {"Older GPU", 80}};
  const Bundle bundle = bundle_of({saxpy("a"), saxpy("b")});
  Kernel first(bundle.find("a"), Device("cuda:0")), second(bundle.find("a"), Device("cuda:1"));
  const Kernel sharing(bundle.find("b"), Device("cuda:1"));
  CHECK(driver.modules.size() == 2);
  CHECK(second.device().info().compute_capability == 80);
  check_fails(ACCY_ERROR_NO_DEVICE, {"no cuda:2"}, [] { return Device("cuda:2"); });

  stand_in::context_stack() = {&driver.gpus[1]};
  first(y, x, 1U, 1.0F);
  second(y, x, 1U, 1.0F);
  CHECK(std::exchange(stand_in::context_stack(), {}) == std::vector{&driver.gpus[1]});
  std::thread([&] {
    second(y, x, 1U, 1.0F);
    CHECK(stand_in::context_stack().empty());
  }).join();
  for (const int i : {0, 1, 2}) CHECK(driver.launches.at(i).gpu == &driver.gpus[i != 0]);
  stand_in::Stream foreign{&driver.gpus[1]};
  refuses(ACCY_ERROR_DRIVER, "stream belongs to this GPU", [&] { first.launch_on(&foreign, y, x, 1U, 1.0F); });
}

TEST_CASE_FIXTURE(StandIn, "a driver or GPU that will not do says what to do, and auto takes the CPU") {
  const auto fails = [&](accy_status status, const char* phrase, const std::function<void(schema::BundleT&)>& edit) {
    reset();
    const Bundle bundle = bundle_of({saxpy()}, edit);
    check_fails(status, {phrase}, [&] { return Kernel(bundle.entry(0), Device("cuda", bundle)); });
    const Device fallback("auto", bundle);
    CHECK(fallback.info().kind == ACCY_DEVICE_CPU);
    CHECK(std::strstr(fallback.info().reason, phrase) != nullptr);
    check_clean();
  };
  fails(ACCY_ERROR_NO_DRIVER, "stub", [&](auto&) { driver.init_result = CUDA_ERROR_STUB_LIBRARY; });
  fails(ACCY_ERROR_NO_DRIVER, "reboot", [&](auto&) { driver.init_result = CUDA_ERROR_SYSTEM_DRIVER_MISMATCH; });
  fails(ACCY_ERROR_NO_DEVICE, "CUDA_VISIBLE_DEVICES", [&](auto&) { driver.init_result = CUDA_ERROR_NO_DEVICE; });
  fails(ACCY_ERROR_DRIVER, "forked", [&](auto&) { driver.init_result = CUDA_ERROR_NOT_INITIALIZED; });
  fails(ACCY_ERROR_NO_DRIVER, "supports CUDA 11.8, and accy needs 12.0", [&](auto&) { driver.version = 11080; });
  fails(ACCY_ERROR_NO_DRIVER, "saxpy needs 13.1; upgrade", [](auto& it) { it.images[0]->min_driver = 13010; });
  fails(ACCY_ERROR_NO_CODE, "with sm_90 among", [](auto& it) { it.images[0]->architectures = {"sm_80"}; });
}

TEST_CASE_FIXTURE(StandIn, "auto takes the GPU if it runs as much of the bundle as the CPU does") {
  const auto chooses = [](const std::function<void(schema::BundleT&)>& edit) {
    return std::string(Device("auto", bundle_of({saxpy("a"), saxpy("b")}, edit)).info().name);
  };
  CHECK(chooses([](auto& it) { it.entries[0]->cuda_image = it.entries[1]->cuda_image = -1; }) == "cpu");
  CHECK(driver.calls.empty());
  CHECK(chooses({}) == "cuda:0");
  CHECK(chooses([](auto& it) { it.entries[0]->cuda_image = -1; }) == "cpu");
  CHECK(chooses([](auto& it) { it.entries[0]->cuda_image = -1, it.entries[0]->cpu_images.clear(); }) == "cuda:0");
  CHECK(std::string(Device("auto").info().reason).ends_with("works"));
}

TEST_CASE_FIXTURE(StandIn, "auto fails with the GPU's reason if the CPU can run nothing of the bundle") {
  const Bundle gpu_only = open_bytes(pack({saxpy()}, {fatbin()}));
  driver.init_result = CUDA_ERROR_STUB_LIBRARY;
  check_fails(ACCY_ERROR_NO_DRIVER, {"no code for this CPU", "install the NVIDIA driver"},
              [&] { return Device("auto", gpu_only); });
  driver.init_result = CUDA_ERROR_NO_DEVICE;
  check_fails(ACCY_ERROR_NO_DEVICE, {"there is no GPU"}, [&] { return Device("auto", gpu_only); });
}

TEST_CASE_FIXTURE(StandIn, "loading tells why the GPU was not chosen, and a described device's reason is never read") {
  driver.init_result = CUDA_ERROR_NO_DEVICE;
  const Bundle gpu_only = open_bytes(pack({saxpy()}, {fatbin()}));
  const Device fallback("auto");
  const std::vector<std::string> phrases{"no code for cpu", "The GPU was not chosen", "there is no GPU"};
  check_fails(ACCY_ERROR_NO_CODE, phrases, [&] { return Kernel(gpu_only.entry(0), fallback); });
  check_fails(ACCY_ERROR_NO_CODE, phrases, [&] { return Kernel(gpu_only, fallback, "demo.family"); });

  accy_device_info described = fallback.info();
  described.reason = reinterpret_cast<const char*>(1);
  CHECK(!gpu_only.entry(0).runs_on(described));
  check_fails(ACCY_ERROR_NO_CODE, {"no code"}, [&] { gpu_only.resolve(described, "demo.family", "", {{"n", 1}}); });
}

TEST_CASE_FIXTURE(StandIn, "a GPU is opened, loaded, launched on and timed from a small stack") {
  on_small_stack([&] {
    const Kernel kernel = load_pipeline();
    kernel.device().time([&] { kernel(y, x, 10U, 1.0); });
    check_fails(ACCY_ERROR_BUFFER_TOO_SMALL, {"out"}, [&] { kernel(y, x, 9999U, 1.0); });
  });
  CHECK(driver.launches.size() == 2);
}

TEST_CASE_FIXTURE(StandIn, "damaged code never reaches the driver, and the driver's refusals are explained") {
  std::string damaged = pack({saxpy()}, {fatbin()});
  damaged.back() ^= 1;
  ImageDraft overlong = fatbin();
  overlong.bytes[9] = 1;
  for (const std::string& bytes : {damaged, pack({saxpy()}, {overlong})}) {
    refuses(ACCY_ERROR_BAD_BUNDLE, "image image1", [&] { return Kernel(open_bytes(bytes).entry(0), Device("cuda")); });
  }
  CHECK(std::count(driver.calls.begin(), driver.calls.end(), "cuModuleLoadData") == 0);

  const auto explained = [&](const char* call, CUresult result, accy_status status, const char* phrase) {
    driver.failing_name = call;
    driver.failure = result;
    refuses(status, phrase, [&] { load(saxpy(), Device("cuda"))(y, x, 1U, 1.0F); });
  };
  explained("cuModuleLoadData", CUDA_ERROR_NO_BINARY_FOR_GPU, ACCY_ERROR_NO_CODE, "rebuild");
  explained("cuModuleLoadData", CUDA_ERROR_UNSUPPORTED_PTX_VERSION, ACCY_ERROR_NO_DRIVER, "upgrade the driver");
  explained("cuModuleLoadData", CUDA_ERROR_JIT_COMPILATION_DISABLED, ACCY_ERROR_NO_CODE, "cannot compile PTX");
  explained("cuModuleGetFunction", CUDA_ERROR_NOT_FOUND, ACCY_ERROR_BAD_BUNDLE, "the kernel first");
  explained("cuLaunchKernel", CUDA_ERROR_ILLEGAL_ADDRESS, ACCY_ERROR_DRIVER, "must restart");
  refuses(ACCY_ERROR_OUT_OF_MEMORY, "4294967296 bytes", [] { return Array<int>(Device("cuda"), 1 << 30); });
}

TEST_CASE_FIXTURE(StandIn, "a later step's limits refuse the call before the first is queued") {
  driver.kernels["second"] = {{}, 512, 1024};
  EntryDraft entry = saxpy();
  schema::StepT& step = entry.kernel("second", {}, entry.constant(2), entry.constant(32));
  uint32_t most = 0;
  const char* phrase = "";
  SUBCASE("the kernel's own thread limit") {
    step.block[0] = entry["n"];
    most = 512;
    phrase = "1 to 512 threads";
  }
  SUBCASE("static and dynamic shared memory together") {
    step.shared_bytes = entry.apply(Op::Multiply, entry["n"], entry.constant(1024));
    most = 226;
    phrase = "the device has 231424";
  }
  SUBCASE("the blocks that a cooperative launch can hold") {
    step.cooperative = true;
    step.grid[1] = entry["n"];
    most = 10 * 64 / 2;
    phrase = "the GPU holds 640";
  }
  SUBCASE("clusters") {
    step.cluster = {entry["n"], entry.constant(1), entry.constant(1)};
    most = 2;
    phrase = "divide the grid";
  }
  SUBCASE("clusters before sm_90") {
    driver.gpus[0].capability = 89;
    step.cluster = {entry["n"], entry.constant(1), entry.constant(1)};
    most = 1;
    phrase = "before sm_90";
  }
  Kernel kernel = load(entry, Device("cuda"));
  refuses(ACCY_ERROR_DEVICE_LIMIT, phrase, [&] { kernel(y, x, most + 1, 1.0F); });
  kernel(y, x, most, 1.0F);
  CHECK(driver.launches.at(1).cooperative == step.cooperative);
  CHECK(driver.launches.at(1).cluster[0] == (step.cluster.empty() ? 1 : most));
}

TEST_CASE_FIXTURE(StandIn,
                  "resident blocks are the driver's, for any block and shared memory, with no call at launch") {
  EntryDraft entry = saxpy();
  schema::StepT& step = *entry.about.kernels->steps[0];
  step.grid[0] = step.resident_blocks = entry.constant(-7);
  step.block[0] = entry.apply(Op::Remainder, entry["n"], entry.constant(1025));
  step.shared_bytes =
      entry.apply(Op::Multiply, entry.apply(Op::Divide, entry["n"], entry.constant(100)), entry.constant(7264));
  const Kernel kernel = load(entry, Device("cuda"));
  driver.occupancy_questions = 0;
  for (const unsigned n : {32U, 96U, 256U, 416U, 1024U, 1025U + 64, 1025U + 896}) {
    kernel(y, x, n, 1.0F);
    const unsigned threads = n % 1025, shared = n / 100 * 7264;
    CHECK(driver.launches.back().grid[0] ==
          std::min(2048 / threads, driver.gpus[0].shared_bytes / std::max(shared, 1U)));
  }
  CHECK(driver.occupancy_questions == 0);
}

TEST_CASE_FIXTURE(StandIn, "a kernel overlaps only an earlier kernel of its launch, in code built for sm_90") {
  const auto overlaps = [&] {
    driver.launches.clear();
    load_pipeline()(y, x, 10U, 1.0);
    return std::pair(driver.launches.at(0).overlap, driver.launches.at(1).overlap);
  };
  CHECK(overlaps() == std::pair(false, true));
  driver.kernels["second"].ptx_version = 75;
  CHECK(overlaps() == std::pair(false, false));

  EntryDraft entry = saxpy();
  entry.kernel("second", {}, entry.constant(1), entry.constant(1)).overlap = true;
  driver.kernels = {{"first", {}}, {"second", {}}};
  load(entry, Device("cuda"))(y, x, 0U, 1.0F);
  CHECK(driver.launches.back().symbol == "second");
  CHECK(!driver.launches.back().overlap);
}

TEST_CASE_FIXTURE(StandIn, "a kernel that may overlap any other does so as the first of its launch") {
  EntryDraft entry = saxpy();
  auto& step = entry.kernel("second", {}, entry.constant(1), entry.constant(1));
  step.overlap = step.overlaps_any = true;
  driver.kernels = {{"first", {}}, {"second", {}}};
  load(entry, Device("cuda"))(y, x, 0U, 1.0F);
  REQUIRE(driver.launches.size() == 1);
  CHECK(driver.launches[0].overlap);
}

TEST_CASE_FIXTURE(StandIn, "a GPU fills buffers") {
  driver.runs_at_once = true;
  check_fills(Device("cuda"));
}

TEST_CASE_FIXTURE(StandIn, "a scalar is copied to its variable by value, so that a graph can replay it") {
  for (const size_t size : {3, 4, 6, 24, 5000}) {
    driver.variable_sizes["variable"] = size;
    EntryDraft entry("copy", {{"v", Access::Scalar, ACCY_STRUCT(size)}});
    entry.copy("v", "variable", entry.constant(static_cast<int64_t>(size)));
    Kernel kernel = load(entry, Device("cuda"));
    for (const bool captured : {false, true}) {
      std::string value(size, captured ? 'c' : 'd');
      value[1] = value.back() = '!';
      const std::string expected = value;
      stand_in::Stream stream{driver.gpus.data(), captured};
      kernel.launch({&stream}, accy_scalar(ACCY_STRUCT(size), value.data()));
      value.assign(size, '?');
      for (const auto& node : stream.graph) node();
      driver.finish();
      CHECK((driver.modules.front().variables["variable"] == expected));
    }
  }
}

TEST_CASE_FIXTURE(StandIn, "a buffer is copied to its variable only if it fits") {
  EntryDraft entry = saxpy();
  entry.copy("x", "variable", entry.apply(Op::Multiply, entry["n"], entry.constant(4)));
  Kernel kernel = load(entry, Device("cuda"));
  x.data()[1] = 5;
  kernel(y, x, 2U, 1.0F);
  driver.finish();
  CHECK(driver.modules.front().variables["variable"] == bytes_of(std::array{0.0F, 5.0F}));
  refuses(ACCY_ERROR_OUT_OF_RANGE, "12 bytes to 'variable', which has 8", [&] { kernel(y, x, 3U, 1.0F); });
}

TEST_CASE_FIXTURE(StandIn, "nothing breaks a graph capture") {
  driver.other_thread_captures = true;
  Kernel kernel = load_pipeline();
  Array<float> data(kernel.device(), std::vector{1.0F});
  stand_in::Stream stream{driver.gpus.data(), true};
  refuses(ACCY_ERROR_USAGE, "captured", [&] { data.to_host(&stream); });
  refuses(ACCY_ERROR_USAGE, "captured", [&] { kernel.device().time([] {}, &stream); });
  kernel.reserve(y, x, 10U, 1.5);
  kernel.launch_on(&stream, y, x, 10U, 1.5);
  CHECK(driver.launches.empty());
  for (const auto& node : stream.graph) node();
  CHECK(driver.launches.at(0).grid[0] == 10);
  CHECK(driver.launches.at(1).parameters.at(1) == bytes_of(1.5F));
  kernel.launch_on(nullptr, y, x, 20U, 1.5);
  driver.capture_is_blocking = true;
  refuses(ACCY_ERROR_USAGE, "captured", [&] { data.to_host(); });
  driver.other_thread_captures = false;
}

TEST_CASE_FIXTURE(StandIn, "a failure of any one driver call comes back as a status, and leaks nothing") {
  size_t needed_calls = 0;
  const auto program = [&] {
    const Device device("cuda");
    stand_in::context_stack() = {driver.gpus.data()};  // else a failure to enter it would rightly stop the clean-up
    Kernel kernel = load_pipeline();
    Array data(device, std::vector{1.0F, 2.0F, 3.0F, 4.0F, 5.0F});
    CHECK(device.time([&] { kernel(data, x, 5U, 1.0); }) == 2e6);
    CHECK(data.to_host().back() == 5);
    needed_calls = driver.calls.size();
  };
  program();
  const std::vector<std::string> calls = driver.calls;
  const size_t before_clean_up = needed_calls;
  for (size_t i = 0; i < before_clean_up; ++i) {
    INFO("call ", i, ", ", calls[i]);
    stand_in::context_stack().clear();
    reset();
    driver.failing_call = i;
    try {
      program();
      // Only giving something back may fail unreported.
      CHECK((calls[i].find("Release") != std::string::npos || calls[i].find("Destroy") != std::string::npos ||
             calls[i] == "cuThreadExchangeStreamCaptureMode"));
    } catch (const Error& error) {
      CHECK(error.status() == ACCY_ERROR_DRIVER);
      CHECK(std::strstr(error.what(), "CUDA_ERROR_OF_THE_STAND_IN (999)") != nullptr);
    }
    CHECK(std::exchange(stand_in::context_stack(), {}).size() <= 1);
    check_clean();
  }

  reset();
  Kernel kernel = load(saxpy(), Device("cuda"));
  driver.failing_name = "cuCtxPushCurrent_v2";
  refuses(ACCY_ERROR_DRIVER, "make the context current", [&] { kernel(y, x, 1U, 1.0F); });
  driver.failing_name.clear();
}

}  // namespace
}  // namespace accy::test
