#include "bundle/images.hpp"

#include "base/error.hpp"
#include "base/processor.hpp"

namespace accy::loader {
namespace {

accy_cpu_level level_of(const schema::Image& image) {
  return static_cast<accy_cpu_level>(ACCY_CPU_BASELINE + static_cast<int>(image.level()));
}

const char* host_name(const accy_device_info& device) { return device.kind == ACCY_DEVICE_CPU ? "cpu" : "emulator"; }

bool runs(const schema::Image& image, const accy_device_info& device) {
  if (device.kind != ACCY_DEVICE_CUDA) {
    return level_of(image) <= std::max(device.cpu_level, ACCY_CPU_BASELINE) && same(text(image.machine()), machine());
  }
  return !code_for_gpu(image, device.compute_capability).empty();
}

// Visits the images of one of the entry's sets for that kind of device.
template <typename Visit>
void for_each_image(const accy_entry& entry, uint32_t set, accy_device_kind kind, Visit visit) {
  const ImageSet images = image_set(*entry.record, set);
  if (kind == ACCY_DEVICE_CPU) {
    for (const uint32_t index : images.cpu) visit(index, entry.bundle->image(index));
  } else if (const int index = kind == ACCY_DEVICE_CUDA ? images.cuda : images.emulator; index >= 0) {
    visit(index, entry.bundle->image(index));
  }
}

}  // namespace

std::string_view code_for_gpu(const schema::Image& fatbin, uint32_t gpu) {
  return accy::code_for_gpu(items(fatbin.architectures()), gpu, text);
}

int oldest_driver(const schema::Image& fatbin, uint32_t gpu) {
  const uint32_t for_ptx = GpuCode::named(code_for_gpu(fatbin, gpu)).is_ptx ? fatbin.min_ptx_driver() : 0;
  return static_cast<int>(std::min<uint32_t>(std::max(fatbin.min_driver(), for_ptx), INT32_MAX));
}

int choose_image(const accy_entry& entry, const accy_device_info& device, uint32_t set) {
  int best = kNoImage;
  for_each_image(entry, set, device.kind, [&](int index, const schema::Image& image) {
    if (runs(image, device) && (best == kNoImage || image.level() > entry.bundle->image(best).level())) best = index;
  });
  return best;
}

accy_device_info facts_for(const accy_entry& entry, accy_device_info device) {
  if (const int image = choose_image(entry, device); image != kNoImage) {
    // A host image names the PTX that it came from, if any.
    const GpuCode code = GpuCode::named(code_for_gpu(entry.bundle->image(image), device.compute_capability));
    if (code.capability != 0) device.compute_capability = code.capability;
  }
  return device;
}

bool has_code_for(const schema::ArchitectureSlot& wanted, const accy_entry& entry, const accy_device_info& device) {
  const int image = choose_image(entry, device);
  if (image == kNoImage) return false;
  const std::string_view code = device.kind == ACCY_DEVICE_CUDA
                                    ? code_for_gpu(entry.bundle->image(image), device.compute_capability)
                                    : host_name(device);
  return std::ranges::any_of(*wanted.names(), [&](const auto* name) { return is_code_for(code, text(name)); });
}

uint32_t required_image(const accy_entry& entry, const accy_device_info& device, uint32_t set) {
  if (const int index = choose_image(entry, device, set); index != kNoImage) return index;
  const bool gpu = device.kind == ACCY_DEVICE_CUDA;
  std::string present;
  for_each_image(entry, set, device.kind, [&](int, const schema::Image& image) {
    if (!gpu) return add_item(present, format("%s %s", text(image.machine()), level_name(level_of(image))));
    for (const auto* name : items(image.architectures())) add_item(present, name->c_str());
  });
  const std::string wanted = gpu ? format("sm_%u", device.compute_capability) : host_name(device);
  fail(ACCY_ERROR_NO_CODE,
       "%s has no code for %s%s%s; rebuild the bundle with %s among its architectures%s, unless the entry's own "
       "`architectures` rule that out",
       entry.target(), wanted.c_str(), present.empty() ? "" : ", only for ", present.c_str(), wanted.c_str(),
       device.kind == ACCY_DEVICE_CPU ? ", from a family that has a `cpu` key" : "");
}

}  // namespace accy::loader

accy_status accy_entry_check_code(const accy_entry* entry, const accy_device_info* device) {
  using namespace accy::loader;
  return guarded([&] { required_image(required(entry, "entry"), required(device, "device")); });
}

uint32_t accy_entry_compute_capability(const accy_entry* entry, const accy_device_info* device) {
  return entry != nullptr && device != nullptr ? accy::loader::facts_for(*entry, *device).compute_capability : 0;
}
