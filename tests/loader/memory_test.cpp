// The loader's use of the heap, seen through a counting operator new, and its safety on any metadata.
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
  return pack({saxpy("a"), saxpy("b"), pipeline()}, {fatbin(), host},
              [&](auto& it) { add_record(it, gpu.info().fingerprint, 10, "b"); });
}

TEST_CASE("resolving and launching on a GPU allocate nothing") {
  const Device gpu("cuda");
  const Bundle bundle = open_bytes(tuned_bundle(gpu, host_image()));
  const Kernel family(bundle, gpu, "demo.family"), steps(bundle.find("pipeline"), gpu);
  const Span<float> y(reinterpret_cast<float*>(0x1000), 100), x(reinterpret_cast<float*>(0x2000), 100);
  const size_t before = allocations;
  bundle.resolve(gpu.info(), "demo.family", "", {{"n", 100}});
  family.launch({}, y, x, 100U, 1.0F);
  steps.launch({nullptr, reinterpret_cast<void*>(0x10000), steps.workspace_size(y, x, 100U, 1.0)}, y, x, 100U, 1.0);
  CHECK(allocations == before);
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
