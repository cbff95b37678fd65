// Opens a device by its name, and passes the C calls on to it.
#include <algorithm>
#include <charconv>

#include "base/error.hpp"
#include "bundle/images.hpp"
#include "cuda/device.hpp"
#include "host/cpu_allowance.hpp"
#include "host/device.hpp"

using namespace accy::loader;

namespace {

// Takes the fields that the caller's version of the struct has.
accy_device_options read_options(const accy_device_options* given) {
  accy_device_options options{};
  if (given == nullptr) return options;
  if (given->size < sizeof given->size) fail(ACCY_ERROR_USAGE, "set the options' size to sizeof(accy_device_options)");
  std::memcpy(&options, given, std::min(given->size, sizeof options));
  return options;
}

size_t count_runnable(const accy_bundle& bundle, const accy_device_info& device) {
  return std::ranges::count_if(bundle.entries, [&](const auto& it) { return choose_image(it, device) != kNoImage; });
}

bool has_cuda_code(const accy_bundle& bundle) {
  return std::ranges::any_of(bundle.entries, [](const accy_entry& entry) { return entry.record->cuda_image() >= 0; });
}

// Fails with the reason to prefer the CPU.
Reference<accy_device> open_gpu_for(const accy_bundle* bundle, const accy_device_info& cpu) {
  if (bundle != nullptr && !has_cuda_code(*bundle)) fail(ACCY_ERROR_NO_CODE, "the bundle has no CUDA code");
  Reference<accy_device> gpu = open_cuda(0);
  if (bundle != nullptr) {
    // An entry that the GPU cannot run rules it out, unless the CPU runs no more of the bundle.
    const bool best = count_runnable(*bundle, gpu->info) >= std::max<size_t>(count_runnable(*bundle, cpu), 1);
    for (const accy_entry& entry : bundle->entries) {
      if (best && choose_image(entry, gpu->info) == kNoImage) continue;
      gpu->check_system(entry, bundle->image(required_image(entry, gpu->info)));
    }
  }
  gpu->start();
  gpu->set_reason(
      format("%s works%s", gpu->info.fingerprint, bundle != nullptr ? ", and the bundle has code for it" : ""));
  return gpu;
}

Reference<accy_device> open_automatic(const accy_bundle* bundle, const accy_device_options& options) {
  Reference<accy_device> cpu = open_host(ACCY_DEVICE_CPU, options);
  try {
    return open_gpu_for(bundle, cpu->info);
  } catch (const Failure& failure) {
    if (bundle != nullptr && has_cuda_code(*bundle) && count_runnable(*bundle, cpu->info) == 0) {
      fail(failure.status, "the bundle has no code for this CPU, and no GPU can run it: %s", accy_last_error());
    }
    cpu->set_reason(accy_last_error());
    return cpu;
  }
}

Reference<accy_device> open_named(const char* name, const accy_bundle* bundle, const accy_device_options& options) {
  if (same(name, "auto")) return open_automatic(bundle, options);
  if (same(name, "cpu")) return open_host(ACCY_DEVICE_CPU, options);
  if (same(name, "emulator")) return open_host(ACCY_DEVICE_EMULATOR, options);
  int ordinal = same(name, "cuda") ? 0 : -1;
  if (std::strncmp(name, "cuda:", 5) == 0) {
    const char* end = name + std::strlen(name);
    if (std::from_chars(name + 5, end, ordinal).ptr != end) ordinal = -1;
  }
  if (ordinal < 0) fail(ACCY_ERROR_USAGE, "unknown device '%s'; use auto, cuda, cuda:N, cpu or emulator", name);
  Reference<accy_device> gpu = open_cuda(ordinal);
  gpu->start();
  return gpu;
}

accy_status copy(accy_device* device, void* to, const void* from, size_t bytes, Direction direction, void* stream) {
  return guarded([&] {
    required(device, "device");
    if (bytes == 0) return;
    if (to == nullptr || from == nullptr) fail(ACCY_ERROR_USAGE, "cannot copy to or from a null pointer");
    device->copy(to, from, bytes, direction, stream);
  });
}

}  // namespace

accy_status accy_device_open(const char* name, const accy_bundle* bundle, const accy_device_options* options,
                             accy_device** out) {
  return guarded([&] {
    accy_device*& device = output(out);
    device = open_named(&required(name, "name"), bundle, read_options(options)).release();
  });
}

void accy_device_close(accy_device* device) {
  if (device != nullptr) device->release();
}

accy_device* accy_device_retain(accy_device* device) {
  if (device != nullptr) device->retain();
  return device;
}

const accy_device_info* accy_device_describe(const accy_device* device) {
  return device != nullptr ? &device->info : nullptr;
}

uint32_t accy_processor_count() {
  uint32_t count = 1;
  guarded([&] { count = cpu_allowance().processors; });
  return count;
}

accy_status accy_allocate(accy_device* device, size_t bytes, void** out) {
  return guarded([&] {
    void*& memory = output(out);
    required(device, "device");
    if (bytes != 0) memory = device->allocate(bytes);
  });
}

accy_status accy_free(accy_device* device, void* memory) {
  return guarded([&] {
    if (memory != nullptr) required(device, "device").free(memory);
  });
}

accy_status accy_copy_to_device(accy_device* device, void* to, const void* from, size_t bytes, void* stream) {
  return copy(device, to, from, bytes, Direction::ToDevice, stream);
}

accy_status accy_copy_to_host(accy_device* device, void* to, const void* from, size_t bytes, void* stream) {
  return copy(device, to, from, bytes, Direction::ToHost, stream);
}

accy_status accy_synchronize(accy_device* device, void* stream) {
  return guarded([&] { required(device, "device").synchronize(stream); });
}

accy_status accy_time(accy_device* device, void* stream, accy_status (*queue)(void* closure), void* closure,
                      double* out_nanoseconds) {
  return guarded([&] {
    double& nanoseconds = output(out_nanoseconds);
    required(device, "device");
    required(queue, "queue");
    const auto work = [queue, closure] {
      if (const accy_status status = queue(closure); status != ACCY_OK) throw Failure{status};
    };
    nanoseconds = device->time(work, stream);
  });
}
