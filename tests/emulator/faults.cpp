// Faulty kernels are reported, and images come and go cleanly.
#undef NDEBUG
#include <cooperative_groups.h>
#include <dlfcn.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <cassert>
#include <csignal>

#include "launcher.hpp"

extern constinit __shared__ unsigned char accy_dynamic_shared[];

namespace {

constexpr unsigned kPoison = 0x7ffb7ffb;

__global__ void sum_lanes(int* out) { *out = __reduce_add_sync(~0U, 1); }

bool sums_lanes() {
  int sum = 0;
  return Launch{.block = 64}.run<sum_lanes>(&sum).empty() && sum == 32;
}

// The fault is found in any order, and leaves the emulator usable.
template <auto Kernel, typename... Arguments>
void check_fault(Launch launch, std::initializer_list<const char*> parts, Arguments... arguments) {
  for (const uint64_t seed : kSeeds) {
    launch.seed = seed;
    check_says(launch.run<Kernel>(arguments...), parts);
    CHECK(sums_lanes());
  }
}

__global__ void give_up(bool wait, bool trap) {
  if (wait) __syncthreads();
  const bool chosen = blockIdx.y == 2 && threadIdx.x == 5 && threadIdx.y == 3;
  if (chosen && trap) __trap();
  assert(!chosen);
}

TEST_CASE("traps and assertions name their block and thread") {
  const Launch launch{.grid = {1, 4}, .block = {16, 4}, .workers = 2};
  for (const bool wait : {false, true}) {
    check_fault<give_up>(launch, {"block (0, 2, 0), thread (5, 3, 0): ", "__trap()"}, wait, true);
    check_fault<give_up>(launch, {"block (0, 2, 0), thread (5, 3, 0): ", "`!chosen`", "faults.cpp:"}, wait, false);
  }
}

__global__ void diverge() {
  if (threadIdx.x < 32) __syncthreads();
  if (threadIdx.x >= 32) __syncthreads();
}

TEST_CASE("a strict launch refuses threads that meet at different barriers") {
  check_fault<diverge>({.block = 64}, {"reached __syncthreads at ", "faults.cpp:", "other threads wait"});
  CHECK_RUNS(Launch{.block = 64, .strict = false}.run<diverge>());
}

enum class Mistake { kSkip, kOtherMask, kOtherCollective, kNotInMask, kWidth };

__global__ void misuse_warp(Mistake mistake) {
  if (threadIdx.x != 39) {
    __shfl_sync(~0U, 0, 0);
  } else if (mistake == Mistake::kOtherCollective) {
    __ballot_sync(~0U, 0);
  } else if (mistake != Mistake::kSkip) {
    const unsigned mask = mistake == Mistake::kOtherMask ? 0xff : mistake == Mistake::kNotInMask ? 0xf : ~0U;
    __shfl_sync(mask, 0, 0, mistake == Mistake::kWidth ? 12 : 32);
  }
  __syncthreads();
}

TEST_CASE("a warp collective that cannot complete is reported") {
  const Launch launch{.block = 64, .strict = false};
  const char* stuck = "thread (32, 0, 0): __shfl_sync with mask 0xffffffff can never complete: lane 7 waits in ";
  check_fault<misuse_warp>(launch, {stuck, "__syncthreads at "}, Mistake::kSkip);
  check_fault<misuse_warp>(launch, {stuck, "__shfl_sync with mask 0x000000ff"}, Mistake::kOtherMask);
  check_fault<misuse_warp>(launch, {stuck, "__ballot_sync"}, Mistake::kOtherCollective);
  check_fault<misuse_warp>(launch, {"thread (39, 0, 0): lane 7 is not in the mask 0x0000000f"}, Mistake::kNotInMask);
  check_fault<misuse_warp>(launch, {"thread (39, 0, 0): the width 12"}, Mistake::kWidth);
}

__global__ void shuffle_from_outside(unsigned* out) {
  const unsigned mask = threadIdx.x < 2 ? 3 : ~3U;
  out[threadIdx.x] = __shfl_down_sync(mask, threadIdx.x, 1);
}

TEST_CASE("a shuffle from a lane that takes no part gives poison") {
  std::vector<unsigned> out(4);
  CHECK_RUNS(Launch{.block = 4}.run<shuffle_from_outside>(out.data()));
  CHECK((out == std::vector<unsigned>{1, kPoison, 3, kPoison}));
}

__global__ void write_shared(int offset) {
  if (blockIdx.x == 1) accy_dynamic_shared[offset] = 0;
}

TEST_CASE("a write past dynamic shared memory is reported") {
  check_fault<write_shared>({.grid = 3, .shared_bytes = 101}, {"block (1, 0, 0): wrote byte 101", "has 101"}, 101);
  check_fault<write_shared>({.grid = 3, .shared_bytes = 101}, {"wrote byte 200000"}, 200000);
  check_fault<write_shared>({.grid = 3, .shared_bytes = 227 << 10}, {"wrote byte 232448"}, 227 << 10);
  CHECK_RUNS(Launch{.grid = 3, .shared_bytes = 101}.run<write_shared>(100));
}

__global__ void load_vector(float* data) { data[0] = __ldg(reinterpret_cast<const float4*>(data + 1)).x; }
__global__ void add_wide(float* data) { atomicAdd(reinterpret_cast<double*>(data + 1), 1); }

TEST_CASE("misaligned hinted accesses and atomics are reported") {
  alignas(16) float data[8]{};
  check_fault<load_vector>({}, {"misaligned", "16 bytes"}, +data);
  check_fault<add_wide>({}, {"misaligned", "8 bytes"}, +data);
}

__global__ void wait_for_last_block(bool trap) {
  while (blockIdx.x != gridDim.x - 1) __nanosleep(100);
  if (trap) __trap();
}

TEST_CASE("polling ends when another block faults") {
  check_fault<wait_for_last_block>({.grid = 3, .block = 2, .workers = 3}, {"block (2, 0, 0)", "__trap"}, true);
}

TEST_CASE("waiting for a block that cannot start is reported") {
  check_says(Launch{.grid = 3, .workers = 2}.run<wait_for_last_block>(false), {"polls without end"});
}

__global__ void sync_grid(unsigned absent) {
  if (blockIdx.x != absent) cooperative_groups::this_grid().sync();
}

TEST_CASE("a grid barrier that cannot complete is reported") {
  check_fault<sync_grid>({.grid = 4, .block = 8}, {"needs a cooperative launch"}, 9U);
  for (const unsigned cluster : {1, 2}) {
    check_fault<sync_grid>({.grid = 4, .block = 8, .cluster = cluster, .cooperative = true},
                           {"another block has exited"}, 2U);
  }
}

TEST_CASE("impossible launches are refused") {
  check_says(Launch{.block = {64, 32}}.run<diverge>(), {"64 x 32 x 1", "1024"});
  check_says(Launch{.block = 0}.run<diverge>(), {"0 x 1 x 1"});
  check_says(Launch{.grid = {1, 65536}}.run<diverge>(), {"1 x 65536 x 1"});
  check_says(Launch{.shared_bytes = 1 << 20}.run<diverge>(), {"1048576 bytes"});
  check_says(Launch{.grid = 3, .cluster = 2}.run<diverge>(), {"must divide the grid"});
  check_says(Launch{.grid = 5000, .cooperative = true}.run<diverge>(), {"5000 blocks"});
  CHECK_RUNS(Launch{.grid = 0, .block = 64}.run<diverge>());
}

// The status of a child process that runs `body`, which says whether it succeeded.
template <typename Body>
int status_in_child(Body body) {
  const pid_t child = fork();
  if (child == 0) {
    const rlimit no_core{};
    setrlimit(RLIMIT_CORE, &no_core);
    std::signal(SIGSEGV, SIG_DFL);
    _exit(body() ? 0 : 1);
  }
  int status = -1;
  waitpid(child, &status, 0);
  return status;
}

TEST_CASE("launches work after a fork") {
  CHECK(sums_lanes());
  CHECK(status_in_child(sums_lanes) == 0);
}

// With the other threads' stacks below its own.
__global__ void use_stack(size_t bytes) {
  __syncthreads();
  if (threadIdx.x == 20) *static_cast<volatile char*>(__builtin_alloca(bytes)) = 1;
}

TEST_CASE("a thread that overflows its stack stops the process, and corrupts nothing") {
  CHECK_RUNS(Launch{.block = 32}.run<use_stack>(size_t{200} << 10));
  const int status = status_in_child([] { return Launch{.block = 32}.run<use_stack>(size_t{400} << 10).empty(); });
  CHECK((WIFSIGNALED(status) && WTERMSIG(status) == SIGSEGV));
}

class Image {
 public:
  Image() : handle_(dlopen(ACCY_IMAGE, RTLD_NOW | RTLD_LOCAL)) { REQUIRE(handle_ != nullptr); }
  ~Image() { dlclose(handle_); }

  template <typename... Arguments>
  std::string run(const Launch& launch, const char* name, Arguments... arguments) const {
    void* const parameters[] = {&arguments...};
    return launch.call(reinterpret_cast<accy_host_function>(dlsym(handle_, name)), parameters);
  }

 private:
  void* handle_;
};

TEST_CASE("an image's static and dynamic shared memory is poison at the start of each block, and the image unloads") {
  for (const uint64_t seed : kSeeds) {
    std::vector<unsigned> found(3 * 64 * 20);
    const Launch launch{.grid = 20, .block = 64, .shared_bytes = 256, .seed = seed, .workers = 2};
    CHECK_RUNS(Image().run(launch, "run_peek", found.data()));
    CHECK(std::ranges::count(found, kPoison) == found.size());
    CHECK(dlopen(ACCY_IMAGE, RTLD_NOW | RTLD_NOLOAD) == nullptr);
  }
}

TEST_CASE("constant memory takes a copy that fits") {
  const Image image;
  const std::vector<int> weights{4, 3, 2, 1, 0};
  std::vector<int> out(5);
  CHECK_RUNS(image.run({}, "copy_weights", weights.data(), uint64_t{16}));
  check_says(image.run({}, "copy_weights", out.data(), uint64_t{20}), {"20 bytes", "16"});
  CHECK_RUNS(image.run({.block = 4}, "run_read_weights", out.data()));
  CHECK((out == weights));
}

}  // namespace
