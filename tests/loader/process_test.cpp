// The host devices in a program that forks, ends its main thread, has small stacks or its own floating-point mode.
#include <sched.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <atomic>
#include <cfenv>
#include <fstream>
#include <thread>

#include "base/sync.hpp"
#include "fixture.hpp"
#include "small_stack.hpp"

namespace accy::test {
namespace {

bool succeeds_in_child(const std::function<bool()>& body) {
  const pid_t child = fork();
  if (child == 0) {
    alarm(20);
    _exit(body() ? 0 : 1);
  }
  int status = -1;
  waitpid(child, &status, 0);
  return status == 0;
}

bool in_default_float_mode() {
  volatile float small = 1e-37F;
  return std::fegetround() == FE_TONEAREST && small / 1000 != 0;
}

TEST_CASE("host code runs in the default floating-point mode, and the caller keeps its own") {
  Kernel kernel = load(saxpy(), Device("cpu"));
  const OnHostCall listener([](const HostCall&) { CHECK(std::fegetround() == FE_TONEAREST); });
  std::fesetround(FE_UPWARD);
  saxpy_works(kernel);
  CHECK(std::fegetround() == FE_UPWARD);
  std::fesetround(FE_TONEAREST);
}

TEST_CASE("a call is checked in the default floating-point mode") {
  EntryDraft entry = saxpy();
  const SlotIndex third = entry.apply(Op::FloatDivide, entry.real(1), entry.real(3));  // folded at load
  entry.require(entry.apply(Op::FloatEqual, third, entry.real(1.0 / 3)), "1 / 3 is rounded to nearest", 0);
  entry.require(entry.apply(Op::FloatLess, entry.real(0), entry["a"]), "a > 0", 0);
  const SlotIndex twice = entry.apply(Op::RoundToF32, entry.apply(Op::FloatAdd, entry["a"], entry["a"]), entry["a"]);
  entry.require(entry.apply(Op::Finite, twice, twice), "2 * a is finite", 0);
  const Bundle bundle = bundle_of({entry});
  const Device cpu("cpu");
  const OnHostCall nothing([](const HostCall&) {});
  CHECK(succeeds_in_child([&] {
    std::fesetround(FE_UPWARD);
    feenableexcept(FE_OVERFLOW);
#if defined(__x86_64__)
    __builtin_ia32_ldmxcsr(__builtin_ia32_stmxcsr() | 0x8040);  // flush to zero, and read subnormals as zero
#endif
    const Kernel kernel(bundle, cpu, "demo.family");
    const auto launch = [&](float a) {
      const accy_arg args[] = {to_arg(Span<float>()), to_arg(Span<float>()), to_arg(0U), to_arg(a)};
      return accy_launch_on(kernel.get(), args, 4, nullptr);
    };
    bundle.resolve(cpu.info(), "demo.family", "", {{"n", 1}, {"a", 1e-40}});
    return launch(1e-40F) == ACCY_OK && launch(3e38F) == ACCY_ERROR_REQUIREMENT && std::fegetround() == FE_UPWARD;
  }));
}

TEST_CASE("every task runs in the default floating-point mode, and the application's threads keep their own") {
  accy_thread_pool pool{ACCY_HOST_ABI_VERSION, 1, nullptr, [](void*, uint64_t count, accy_task task, void* closure) {
                          std::thread([&] {
                            std::fesetround(FE_UPWARD);
                            while (count-- > 0) task(closure, count, 0);
                            CHECK(std::fegetround() == FE_UPWARD);
                          }).join();
                        }};
  const Environment threads("ACCY_THREADS", "2");
  accy_device_options options{sizeof options};
  SUBCASE("in the application's pool") { options.pool = &pool; }
  SUBCASE("in the loader's") {}
  const Kernel kernel = load(saxpy(), Device("cpu", &options));

  // Each of the pool's threads runs a task, which leaves its mode changed.
  struct Tally {
    uint32_t threads;
    std::atomic<uint32_t> arrived = 0, right = 0;
  };
  const OnHostCall listener([](const HostCall& call) {
    const accy_task task = [](void* closure, uint64_t, uint32_t) {
      Tally& tally = *static_cast<Tally*>(closure);
      tally.right += in_default_float_mode();
      for (++tally.arrived; tally.arrived < tally.threads;) std::this_thread::yield();
      std::fesetround(FE_DOWNWARD);
    };
    Tally tally{call.abi.pool->threads};
    call.abi.pool->parallel_for(call.abi.pool->state, 2, task, &tally);
    CHECK(tally.right == 2);
  });
  for (int launch = 0; launch < 2; ++launch) saxpy_works(kernel);
  CHECK(in_default_float_mode());
}

TEST_CASE("an image that sets a floating-point mode as it loads and unloads leaves the program's alone") {
  std::ifstream file(ACCY_FAST_MATH_IMAGE, std::ios::binary);
  const std::string bytes = pack({saxpy()}, {shared_object({std::istreambuf_iterator<char>(file), {}})});
  Kernel kernel(open_bytes(bytes).entry(0), Device("cpu"));
  CHECK(in_default_float_mode());
  CHECK(saxpy_works(kernel));
  kernel = {};
  CHECK(in_default_float_mode());
}

TEST_CASE("a bundle is opened, loaded and launched from a small stack") {
  for (const char* name : {"cpu", "emulator"}) {
    on_small_stack([&] {
      const Bundle bundle = bundle_of({saxpy()});
      bundle.verify();
      const Kernel kernel(bundle, Device(name), "demo.family");
      CHECK(saxpy_works(kernel));
      check_fails(ACCY_ERROR_ARGUMENT_COUNT, {"4"}, [&] { kernel(1U); });
    });
  }
}

TEST_CASE("a forked child can use and close the cpu device, even if another thread was inside a launch") {
  const Environment threads("ACCY_THREADS", "2");
  EntryDraft entry = saxpy();
  entry.copy("a", "variable", entry.constant(4));
  Kernel kernel = load(entry, Device("cpu"));

  // Both of the pool's threads must arrive for a launch to get past this.
  std::atomic<int> arrived = 0, needed = 3;
  std::function<void()> meet = [&] {
    for (++arrived; arrived < needed;) usleep(100);
  };
  const OnHostCall listener([&](const HostCall& call) {
    const accy_task task = [](void* closure, uint64_t, uint32_t) { (*static_cast<decltype(meet)*>(closure))(); };
    if (call.symbol == "first") call.abi.pool->parallel_for(call.abi.pool->state, 2, task, &meet);
  });
  std::thread inside([&] { saxpy_works(kernel); });
  while (arrived < 2) usleep(100);
  CHECK(succeeds_in_child([&] {
    needed = 4;
    saxpy_works(kernel);
    return arrived == 4;
  }));
  needed = 0;
  inside.join();
  CHECK(succeeds_in_child([&] {
    kernel = {};  // whose workers exist only in the parent
    saxpy_works(load(entry, Device("cpu")));
    return arrived == 4;
  }));
}

// AddressSanitizer's own heap stays locked in a child that is forked while another thread allocates.
#ifdef __SANITIZE_ADDRESS__
constexpr bool kHeapSurvivesFork = false;
#else
constexpr bool kHeapSurvivesFork = true;
#endif

TEST_CASE("a child that is forked while other threads load and close can load" * doctest::skip(!kHeapSurvivesFork)) {
  const Environment threads("ACCY_THREADS", "1");
  const std::string bytes = pack({saxpy()}, {host_image()});
  const Device cpu("cpu");
  const auto loads = [&] { return saxpy_works(Kernel(Bundle(bytes.data(), bytes.size()).entry(0), cpu), 1); };
  std::vector<std::jthread> loaders(2);
  for (std::jthread& loader : loaders) {
    loader = std::jthread([&](const std::stop_token& stop) {
      while (!stop.stop_requested()) loads();
    });
  }
  for (int child = 0; child < 100; ++child) REQUIRE(succeeds_in_child(loads));
}

// As when a plug-in's constructor forks, and so holds the dynamic linker's lock that the loading thread needs.
TEST_CASE("a fork goes ahead if a loading thread cannot finish before it") {
  CHECK(succeeds_in_child([] {
    std::atomic<bool> loading = false, forked = false;
    const std::jthread blocked([&] {
      const loader::DelayForks forks;
      for (loading = true; !forked;) usleep(1000);
    });
    while (!loading) usleep(100);
    const bool child_loads = succeeds_in_child([] { return saxpy_works(load(saxpy(), Device("cpu"))); });
    forked = true;
    return child_loads && saxpy_works(load(saxpy(), Device("cpu")));
  }));
}

TEST_CASE("a kernel loads after the main thread has ended") {
  CHECK(succeeds_in_child([]() -> bool {
    std::thread([] {
      while (access("/proc/self/exe", F_OK) == 0 || access("/proc/self/fd/1", F_OK) == 0) usleep(100);
      _exit(saxpy_works(load(saxpy(), Device("cpu"))) ? 0 : 1);
    }).detach();
    return syscall(SYS_exit, 0) == 0;  // pthread_exit would unwind through the test framework
  }));
}

// Leaves this process in a folder that has no /proc.
bool lose_proc() { return (chroot("/dev") == 0 || (unshare(CLONE_NEWUSER) == 0 && chroot("/dev") == 0)); }

TEST_CASE("without /proc, loading says that it is missing" * doctest::skip(!succeeds_in_child(lose_proc))) {
  const Bundle bundle = bundle_of({saxpy()});
  CHECK(succeeds_in_child([&] {
    accy_kernel* kernel = nullptr;
    return lose_proc() && accy_kernel_load(bundle.entry(0).get(), Device("cpu").get(), 0, &kernel) == ACCY_ERROR_IO &&
           std::strstr(accy_last_error(), "/proc, which is missing") != nullptr;
  }));
}

}  // namespace
}  // namespace accy::test
