#include "run/devices.hpp"

#include <accy/format/architecture.hpp>
#include <algorithm>
#include <array>
#include <iostream>

#include "support/error.hpp"
#include "support/lists.hpp"

namespace accy::generator {
namespace {

struct Gpu {
  uint32_t capability, shared_kib;
};

// The last stands for a future GPU, which only PTX can serve.
constexpr std::array<Gpu, 13> kGpus{{{75, 64},
                                     {80, 163},
                                     {86, 99},
                                     {87, 163},
                                     {88, 99},
                                     {89, 99},
                                     {90, 227},
                                     {100, 227},
                                     {103, 227},
                                     {110, 227},
                                     {120, 99},
                                     {121, 99},
                                     {990, 99}}};
constexpr uint32_t kLeastSharedKib = 48;
// An H100's. Cards of one architecture differ in both.
constexpr uint32_t kDefaultSmCount = 132;
constexpr uint64_t kL2Bytes = 50 << 20;

accy_device_info describe_gpu(const std::string& name) {
  const auto [capability, is_ptx, suffix] = GpuCode::named(name);
  if (capability < 10 || is_ptx || suffix != '\0') {
    throw UsageError(concat("--for takes a GPU such as sm_89, cpu or emulator, not '", name, "'"));
  }
  const auto* known = std::ranges::find(kGpus, capability, &Gpu::capability);
  return {.kind = ACCY_DEVICE_CUDA,
          .sm_count = kDefaultSmCount,
          .compute_capability = capability,
          .max_shared_bytes = 1024 * (known != kGpus.end() ? known->shared_kib : kLeastSharedKib),
          .cpu_threads = 1,
          .name = name.c_str(),
          .fingerprint = name.c_str(),
          .reason = "",
          .l2_bytes = kL2Bytes};
}

void suggest_emulator(const Bundle& bundle, const accy_device_info& device) {
  const auto has_code = [&](const accy_device_info& info) {
    for (size_t i = 0; i < bundle.size(); ++i) {
      if (bundle.entry(i).runs_on(info)) return true;
    }
    return false;
  };
  if (has_code(device)) return;
  const std::string refusal = accy_last_error();
  if (has_code(Device("emulator").info()))
    fail(refusal, "\nThe bundle has code for the emulator: try --device emulator");
}

}  // namespace

Device open_device(const std::string& name, const Bundle& bundle) try {
  Device device(name, bundle);
  if (name == "auto") std::cerr << "accy: using " << device.info().name << ": " << device.info().reason << '\n';
  suggest_emulator(bundle, device.info());
  return device;
} catch (const Error& error) {
  if (error.status() == ACCY_ERROR_USAGE) throw UsageError(error.what());
  throw;
}

DescribedDevice::DescribedDevice(const DeviceDescription& description)
    : host_(description.name == "cpu" || description.name == "emulator" ? Device(description.name) : Device()),
      info_(host_ ? host_.info() : describe_gpu(description.name)) {
  if (description.sm_count != 0) info_.sm_count = description.sm_count;
  if (!description.fingerprint.empty()) info_.fingerprint = description.fingerprint.c_str();
}

std::vector<std::string> gpu_names() {
  return mapped(kGpus, [](const Gpu& gpu) { return concat("sm_", gpu.capability); });
}

}  // namespace accy::generator
