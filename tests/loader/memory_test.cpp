// The loader's use of the stack, and of the heap, seen through a counting operator new; and its safety on any metadata.
#include <pthread.h>

#include <accy/format/opcodes.hpp>
#include <cstdlib>
#include <random>

#include "exercise.hpp"
#include "fixture.hpp"

namespace {

size_t allocations = 0, live = 0, failing_allocation = SIZE_MAX;

}  // namespace

void* operator new(size_t bytes) {
  if (allocations++ == failing_allocation) throw std::bad_alloc();
  ++live;
  return std::malloc(bytes);
}
void operator delete(void* memory) noexcept {
  live -= memory != nullptr;
  std::free(memory);
}
void operator delete(void* memory, size_t) noexcept { operator delete(memory); }
void* operator new[](size_t bytes) { return operator new(bytes); }
void operator delete[](void* memory) noexcept { operator delete(memory); }
void operator delete[](void* memory, size_t) noexcept { operator delete(memory); }

namespace accy::test {
namespace {

std::string tuned_bundle(const Device& gpu, const ImageDraft& host) {
  EntryDraft winner = saxpy("b");
  winner.argument("y").alignment = 16;
  return pack({saxpy("a"), winner, pipeline()}, {fatbin(), host},
              [&](auto& it) { add_record(it, gpu.info().fingerprint, 10, "b"); });
}

TEST_CASE("resolving and launching on a GPU allocate nothing") {
  const Device gpu("cuda");
  const Bundle bundle = open_bytes(tuned_bundle(gpu, host_image()));
  const Kernel family(bundle, gpu, "demo.family"), steps(bundle.find("pipeline"), gpu);
  const Span<float> y(reinterpret_cast<float*>(0x1000), 100), x(reinterpret_cast<float*>(0x2000), 100);
  const auto resolve = [&] { bundle.resolve(gpu.info(), "demo.family", "", {{"n", 100}}); };
  resolve();  // the first gathers the family's entries
  const size_t before = allocations;
  resolve();
  family.launch({}, Span(y.data() + 1, 99), x, 99U, 1.0F);
  family.launch({}, y, x, 100U, 1.0F);
  steps.launch({nullptr, reinterpret_cast<void*>(0x10000), steps.workspace_size(y, x, 100U, 1.0)}, y, x, 100U, 1.0);
  CHECK(allocations == before);
}

TEST_CASE("inferring a call allocates nothing") {
  const Bundle bundle = bundle_of({saxpy("a"), saxpy("b")});
  const Signature signature(bundle, {}, "demo.family");
  int64_t size = 100;
  accy_arg args[] = {{ACCY_ARG_MISSING}, {ACCY_ARG_BUFFER, ACCY_F32, 0x1000}, {ACCY_ARG_MISSING}, to_arg(1.0F)};
  accy_shape shapes[] = {{}, {&size, 1}, {}, {}};
  const size_t before = allocations;
  signature.infer(args, shapes, 4);
  CHECK(allocations == before);
  CHECK(args[0].length == 100);
}

TEST_CASE("ever new questions take no more memory after a while") {
  const Bundle bundle = bundle_of({saxpy()});
  accy_device_info gpu = {ACCY_DEVICE_CUDA, ACCY_CPU_BASELINE, 1, 90, 65536, 1};
  const auto live_after_more = [&] {
    for (int i = 0; i < 1000; ++i, ++gpu.sm_count) bundle.resolve(gpu, "demo.family", "", {{"n", 1}});
    return live;
  };
  const size_t settled = live_after_more();
  CHECK(live_after_more() == settled);
}

// The bytes of stack that `body` writes to, beyond those that an empty thread does.
size_t stack_used_by(std::function<void()> body) {
  const auto touched = [](std::function<void()>& work) {
    constexpr char kPaint = 0x5a;
    std::vector<char> stack(size_t{1} << 20, kPaint);
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstack(&attributes, stack.data(), stack.size());
    const auto start = [](void* function) -> void* {
      (*static_cast<std::function<void()>*>(function))();
      return nullptr;
    };
    pthread_t thread{};
    REQUIRE(pthread_create(&thread, &attributes, start, &work) == 0);
    pthread_join(thread, nullptr);
    pthread_attr_destroy(&attributes);
    return stack.end() - std::find_if(stack.begin(), stack.end(), [](char byte) { return byte != kPaint; });
  };
  body();  // so that the dynamic linker has bound its symbols
  std::function<void()> nothing = [] {};
  return touched(body) - touched(nothing);
}

#ifdef NDEBUG
constexpr bool kIsOptimised = true;
#else
constexpr bool kIsOptimised = false;
#endif

TEST_CASE("a launch takes 8 KiB of stack, and 24 KiB at the limit on slots" * doctest::skip(!kIsOptimised)) {
  const OnHostCall nothing([](const HostCall&) {});
  for (const char* name : {"cuda", "cpu"}) {
    const Device device(name);
    for (const auto& [slots, kib] : {std::pair(200U, 8U), std::pair(program::kMaxSlots, 24U)}) {
      EntryDraft entry = saxpy();
      SlotIndex& blocks = entry.about.kernels->steps[0]->grid[0];
      while (blocks + 1U < slots) blocks = entry.apply(Op::Min, blocks, entry["n"]);
      const Bundle bundle =
          bundle_of({entry}, [&](auto& it) { add_record(it, device.info().fingerprint, 9, "saxpy"); });
      const Kernel kernel(bundle, device, "demo.family");
      const Span<float> y(reinterpret_cast<float*>(0x1000), 100), x(reinterpret_cast<float*>(0x2000), 100);
      CHECK(stack_used_by([&] { kernel.launch({}, y, x, 100U, 1.0F); }) <= kib * 1024);
    }
  }
}

TEST_CASE("a failure of any one allocation comes back as a status, and leaks nothing") {
  const std::string bytes = tuned_bundle(Device("cuda"), host_image());
  const size_t descriptors = count_entries("/proc/self/fd");
  for (const char* name : {"auto", "cpu"}) {
    accy_status status = ACCY_ERROR_OUT_OF_MEMORY;
    size_t failures = 0;
    for (; status == ACCY_ERROR_OUT_OF_MEMORY; ++failures) {
      const size_t before = live;
      failing_allocation = allocations + failures;
      accy_bundle* bundle = nullptr;
      accy_device* device = nullptr;
      accy_kernel* kernel = nullptr;
      status = accy_bundle_open_memory(bytes.data(), bytes.size(), &bundle);
      if (status == ACCY_OK) status = accy_bundle_verify(bundle);
      if (status == ACCY_OK) status = accy_device_open(name, bundle, nullptr, &device);
      if (status == ACCY_OK) status = accy_kernel_load_family(bundle, device, "demo.family", nullptr, 0, &kernel);
      accy_bundle_close(bundle);
      accy_device_close(device);
      accy_kernel_unload(kernel);
      failing_allocation = SIZE_MAX;
      CHECK(live == before);
    }
    CHECK(status == ACCY_OK);
    CHECK(failures > 20);
  }
  CHECK(count_entries("/proc/self/fd") == descriptors);
}

TEST_CASE("no metadata crashes the loader, even with its checksums made right") {
  const Device gpu("cuda");
  const std::string original = tuned_bundle(gpu, shared_object("never loaded"));
  const size_t accepted = exercise(original, gpu.get());
  REQUIRE(accepted == 12);
  std::mt19937 random(1);
  size_t refused = 0;
  for (size_t at = 0; at < original.size(); at += 1 + random() % 3) {
    std::string changed = original;
    changed[at] = static_cast<char>(random() % 2 != 0 ? random() : changed[at] + 1);
    reseal(changed);
    refused += exercise(changed, gpu.get()) < accepted;
  }
  CHECK(refused > original.size() / 10);
}

}  // namespace
}  // namespace accy::test
