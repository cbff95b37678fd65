#include "images.hpp"

#include <charconv>
#include <string_view>

#include "error.hpp"
#include "host/processor.hpp"

namespace accy::loader {
namespace {

bool runs_on_gpu(Architecture code, uint32_t gpu) {
  constexpr uint32_t kOrin = 87;  // shares no cubins with the discrete GPUs of its major version
  if (code.suffix == 'a') return gpu == code.capability;
  if (code.ptx && code.suffix != 'f') return gpu >= code.capability;
  if (gpu == kOrin || code.capability == kOrin) return gpu == code.capability;
  return gpu / 10 == code.capability / 10 && gpu >= code.capability;
}

accy_cpu_level level_of(const schema::Image& image) {
  return static_cast<accy_cpu_level>(ACCY_CPU_BASELINE + static_cast<int>(image.level()));
}

bool runs(const schema::Image& image, const accy_device_info& device) {
  if (device.kind != ACCY_DEVICE_CUDA) {
    return level_of(image) <= std::max(device.cpu_level, ACCY_CPU_BASELINE) && same(text(image.machine()), machine());
  }
  return code_for_gpu(image, device.compute_capability).capability != 0;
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

Architecture parse_architecture(const char* name) {
  std::string_view rest = name;
  Architecture parsed{.ptx = rest.starts_with("compute_")};
  if (!parsed.ptx && !rest.starts_with("sm_")) return {};
  rest.remove_prefix(rest.find('_') + 1);
  const char* suffix = std::from_chars(rest.data(), rest.data() + rest.size(), parsed.capability).ptr;
  parsed.suffix = *suffix;
  return same(suffix, "") || same(suffix, "a") || same(suffix, "f") ? parsed : Architecture{};
}

Architecture code_for_gpu(const schema::Image& fatbin, uint32_t gpu) {
  // Any cubin comes before PTX, and newer code before older.
  const auto preference = [](Architecture code) { return std::pair(!code.ptx, code.capability); };
  Architecture best{.ptx = true};
  for (const auto* name : items(fatbin.architectures())) {
    const Architecture code = parse_architecture(name->c_str());
    if (runs_on_gpu(code, gpu) && preference(code) > preference(best)) best = code;
  }
  return best;
}

int oldest_driver(const schema::Image& fatbin, uint32_t gpu) {
  const uint32_t for_ptx = code_for_gpu(fatbin, gpu).ptx ? fatbin.min_ptx_driver() : 0;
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
  if (const int image = choose_image(entry, device); image != kNoImage && device.kind == ACCY_DEVICE_CUDA) {
    device.compute_capability = code_for_gpu(entry.bundle->image(image), device.compute_capability).capability;
  }
  return device;
}

uint32_t required_image(const accy_entry& entry, const accy_device_info& device, uint32_t set) {
  if (const int index = choose_image(entry, device, set); index != kNoImage) return index;
  const bool gpu = device.kind == ACCY_DEVICE_CUDA;
  Text present;
  for_each_image(entry, set, device.kind, [&](int, const schema::Image& image) {
    for (const auto* name : items(image.architectures())) present.add_item("%s", name->c_str());
    if (!gpu) present.add_item("%s %s", text(image.machine()), level_name(level_of(image)));
  });
  const Text wanted = gpu ? format("sm_%u", device.compute_capability)
                          : format("%s", device.kind == ACCY_DEVICE_CPU ? "cpu" : "emulator");
  fail(ACCY_ERROR_NO_CODE, "%s has no code for %s%s%s; rebuild the bundle with %s among its architectures%s",
       entry.target(), wanted.c_str(), present.empty() ? "" : ", only for ", present.c_str(), wanted.c_str(),
       device.kind == ACCY_DEVICE_CPU ? ", from a family that has a `cpu` key" : "");
}

}  // namespace accy::loader

accy_status accy_entry_check_code(const accy_entry* entry, const accy_device_info* device) {
  using namespace accy::loader;
  return guarded([&] { required_image(required(entry, "entry"), required(device, "device")); });
}
