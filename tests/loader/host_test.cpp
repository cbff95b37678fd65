// The cpu and emulator devices, and the handles' lifetimes.
#include <dlfcn.h>
#include <link.h>
#include <sched.h>
#include <unistd.h>

#include <thread>

#include "fills.hpp"

namespace accy::test {
namespace {

Device open_with(const char* name, accy_device_options options) {
  options.size = sizeof options;
  return Device(name, &options);
}

// The call of a kernel that takes saxpy's arguments.
HostCall observe(const Kernel& kernel) {
  HostCall seen;
  const OnHostCall listener([&](const HostCall& call) { seen = call; });
  saxpy_works(kernel);
  return seen;
}

TEST_CASE("a loaded image has a path that means the same to a debugger") {
  const Bundle bundle = bundle_of({saxpy()});
  const Kernel kernel(bundle.find("saxpy"), Device("cpu", bundle));
  std::string paths;
  const auto add_path = [](dl_phdr_info* module, size_t, void* text) {
    static_cast<std::string*>(text)->append(module->dlpi_name);
    return 0;
  };
  dl_iterate_phdr(add_path, &paths);
  CHECK(paths.find("/proc/") != std::string::npos);
  CHECK(paths.find("/proc/self") == std::string::npos);
}

TEST_CASE("a whole program, with its handles closed in any order") {
  for (const char* name : {"cpu", "emulator"}) {
    Bundle bundle = bundle_of({saxpy()});
    Device device(name, bundle);
    CHECK(device.info().name == std::string(name));
    Kernel kernel(bundle.find("saxpy"), device, 11);
    check_fails(ACCY_ERROR_INTERFACE, {"saxpy", "rebuild"}, [&] { return Kernel(bundle.find("saxpy"), device, 12); });
    Array y(device, std::vector{3.0F, 4.0F});
    const Array x(device, std::vector{1.0F, 2.0F});
    CHECK(reinterpret_cast<uintptr_t>(y.data()) % 256 == 0);
    CHECK(Array<int>(device, 0).data() == nullptr);
    CHECK(device.time([&] { usleep(2000); }) >= 2e6);
    CHECK_THROWS_AS(device.time([] { throw std::domain_error("passes through"); }), std::domain_error);
    bundle = {};
    device = {};
    kernel(y, x, 2U, 0.5F);
    CHECK(y.to_host() == std::vector{3.5F, 5.0F});
    CHECK(kernel.native_handle() == nullptr);
  }
}

TEST_CASE("null handles and unknown names are usage errors") {
  const auto misused = [](const char* phrase, accy_status status) {
    check_fails(ACCY_ERROR_USAGE, {phrase}, [&] { check(status); });
  };
  const Device cpu("cpu");
  const Bundle bundle = bundle_of({saxpy()});
  const accy_entry* entry = bundle.entry(0).get();
  accy_bundle* opened = bundle.get();
  accy_kernel* kernel = nullptr;
  size_t bytes = 0;
  misused("'path'", accy_bundle_open(nullptr, &opened));
  CHECK(opened == nullptr);
  misused("'data'", accy_bundle_open_memory(nullptr, 99, &opened));
  misused("'out'", accy_bundle_open("x", nullptr));
  misused("'bundle'", accy_bundle_verify(nullptr));
  misused("'source'", accy_bundle_attach_tuning(bundle.get(), nullptr));
  misused("'device'", accy_kernel_load(entry, nullptr, 0, &kernel));
  misused("'entry'", accy_kernel_load(nullptr, cpu.get(), 0, &kernel));
  misused("'family'", accy_kernel_load_family(bundle.get(), cpu.get(), nullptr, nullptr, 0, &kernel));
  misused("'target'", accy_bundle_find(bundle.get(), nullptr, &entry));
  misused("'kernel'", accy_launch(nullptr, nullptr, 0, nullptr, 0, nullptr));
  misused("'args'", accy_kernel_workspace_size(Kernel(bundle.entry(0), cpu).get(), nullptr, 4, &bytes));
  misused("null pointer", accy_copy_to_host(cpu.get(), &bytes, nullptr, 8, nullptr));
  for (const char* name : {"", "gpu", "cuda:", "cuda:-1", "cuda:1x", "cuda:99999999999"}) {
    check_fails(ACCY_ERROR_USAGE, {"unknown device", "cuda:N"}, [&] { return Device(name); });
  }
  const accy_device_options unsized{};
  check_fails(ACCY_ERROR_USAGE, {"size"}, [&] { return Device("cpu", &unsized); });
}

TEST_CASE("a host device fills buffers") { check_fills(Device("emulator")); }

TEST_CASE("the cpu prefers the native plan, and only the emulator is strict") {
  const Environment threads("ACCY_THREADS", "3"), seed("ACCY_EMULATOR_SEED", "5");
  const Device cpu("cpu");
  CHECK(observe(load(saxpy(), cpu)).abi.strict == 0);
  CHECK(observe(load(saxpy(), cpu)).abi.seed == 0);
  const HostCall emulated = observe(load(saxpy(), Device("emulator")));
  CHECK(emulated.abi.strict == 1);
  CHECK(emulated.abi.seed == 5);
  const Device small = open_with("emulator", {.emulator_seed = 6, .emulator_sm_count = 2, .emulator_shared_bytes = 99});
  CHECK(observe(load(saxpy(), small)).abi.seed == 6);
  CHECK(small.info().sm_count == 2);
  CHECK(small.info().max_shared_bytes == 99);
  CHECK(std::string(small.info().fingerprint).ends_with(cpu.info().fingerprint));
  CHECK(std::string(cpu.info().fingerprint).ends_with("3 threads"));

  Kernel kernel = load(pipeline(), cpu);
  std::vector<float> out(1);
  CHECK(kernel.workspace_size(Span(out), Span<float>(), 1U, 1.0) == 3 * 32 + ACCY_WORKSPACE_SLACK);
  const OnHostCall listener([](const HostCall& call) { throw std::runtime_error(call.symbol + " broke"); });
  check_fails(ACCY_ERROR_KERNEL, {"pipeline: 'native' failed: native broke"},
              [&] { kernel(Span(out), Span<float>(), 1U, 1.0); });
}

TEST_CASE("the best level that the machine and the caller allow is loaded") {
  using schema::CpuLevel;
  const Bundle bundle = open_bytes(
      pack({saxpy()}, {host_image('2', CpuLevel::Avx2), host_image('3', CpuLevel::Avx512), host_image('1')}));
  const auto level_run = [&](const Device& device) { return observe(Kernel(bundle.entry(0), device)).tag - '0'; };
  int best = 1;
#if defined(__x86_64__)
  best += (__builtin_cpu_supports("avx2") != 0) + (__builtin_cpu_supports("avx512vl") != 0);
#endif
  const Environment unset("ACCY_CPU_LEVEL", nullptr);
  CHECK(level_run(Device("cpu")) == best);
  const Environment capped("ACCY_CPU_LEVEL", "avx2");
  CHECK(level_run(Device("cpu")) == std::min(best, 2));
  CHECK(level_run(open_with("cpu", {.max_cpu_level = ACCY_CPU_BASELINE})) == 1);
  const Environment wrong("ACCY_CPU_LEVEL", "sse9");
  check_fails(ACCY_ERROR_USAGE, {"'sse9'", "avx512"}, [] { return Device("cpu"); });
}

TEST_CASE("host code that this system cannot run says why") {
  const auto fails = [](accy_status status, const char* phrase, const std::function<void(schema::BundleT&)>& edit) {
    check_fails(status, {phrase}, [&] { return Kernel(bundle_of({saxpy()}, edit).entry(0), Device("cpu")); });
  };
  fails(ACCY_ERROR_NO_CODE, "with cpu among its architectures", [](auto& it) { it.entries[0]->cpu_images.clear(); });
  fails(ACCY_ERROR_NO_CODE, "only for vax", [](auto& it) { it.images[1]->machine = "vax"; });
  fails(ACCY_ERROR_NO_CODE, "needs glibc 2.99", [](auto& it) { it.images[1]->min_glibc = 299; });
  CHECK(saxpy_works({bundle_of({saxpy()}, [](auto& it) { it.images[1]->min_glibc = 209; }).entry(0), Device("cpu")}));
  EntryDraft entry = saxpy();
  entry.about.kernels->steps[0]->host_symbol = "absent";
  check_fails(ACCY_ERROR_BAD_BUNDLE, {"lacks the symbol absent"}, [&] { load(entry, Device("cpu")); });
}

TEST_CASE("a bundle's kernels share an image, and two bundles never do") {
  const Bundle one = bundle_of({saxpy("a"), saxpy("b")}), other = bundle_of({saxpy("a")});
  const void* address = observe(Kernel(one.find("a"), Device("cpu"))).tag_address;
  CHECK(static_cast<const void*>(observe(Kernel(one.find("b"), Device("emulator"))).tag_address) == address);
  CHECK(static_cast<const void*>(observe(Kernel(other.find("a"), Device("cpu"))).tag_address) != address);
}

TEST_CASE("an image that could not be unloaded is not taken for a later one") {
  for (const char tag : {'X', 'Y', 'Z'}) {
    const Kernel kernel(open_bytes(pack({saxpy()}, {host_image(tag)})).entry(0), Device("cpu"));
    const HostCall call = observe(kernel);
    CHECK(call.tag == tag);
    Dl_info image{};
    REQUIRE(dladdr(call.tag_address, &image) != 0);
    REQUIRE(dlopen(image.dli_fname, RTLD_NOW | RTLD_NOLOAD) != nullptr);  // never closed
  }
}

TEST_CASE("the thread count follows the affinity, ACCY_THREADS, or the application's pool") {
  const Environment unset("ACCY_THREADS", nullptr);
  std::thread([] {
    cpu_set_t one{};
    CPU_SET(sched_getcpu(), &one);
    sched_setaffinity(0, sizeof one, &one);
    CHECK(Device("cpu").info().cpu_threads == 1);
  }).join();
  for (const char* value : {"-1", "two", "2 ", "99999"}) {
    const Environment wrong("ACCY_THREADS", value);
    check_fails(ACCY_ERROR_USAGE, {"ACCY_THREADS is"}, [] { return Device("cpu"); });
  }
  uint64_t tasks = 0;
  accy_thread_pool pool{ACCY_HOST_ABI_VERSION, 7, &tasks,
                        [](void* state, uint64_t count, accy_task task, void* closure) {
                          for (*static_cast<uint64_t*>(state) += count; count-- > 0;) task(closure, count, 6);
                        }};
  const Device device = open_with("cpu", {.pool = &pool});
  pool.threads = 0;  // it was copied
  CHECK(device.info().cpu_threads == 7);
  CHECK(saxpy_works(load(saxpy(), device)));
  CHECK(tasks == 4);
  check_fails(ACCY_ERROR_USAGE, {"at least one thread"}, [&] { open_with("cpu", {.pool = &pool}); });
}

}  // namespace
}  // namespace accy::test
