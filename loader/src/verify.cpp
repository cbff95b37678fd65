// Accounts for every byte of a bundle.
#include <algorithm>

#include "bundle.hpp"
#include "container.hpp"
#include "error.hpp"

namespace accy::loader {
namespace {

void verify_padding(const Storage& storage, uint64_t begin, uint64_t end) {
  if (end < begin || end > container::aligned(begin)) {
    storage.fail_damaged(format("its parts overlap or leave a gap at byte %" PRIu64, std::min(begin, end)).c_str());
  }
  std::array<uint8_t, container::kAlignment> padding{};
  storage.read(begin, end - begin, padding.data());
  if (padding != decltype(padding){}) {
    storage.fail_damaged(format("the padding after byte %" PRIu64 " is not zero", begin).c_str());
  }
}

void verify_entries(const accy_bundle& bundle) {
  const auto used = std::make_unique<bool[]>(bundle.images.size());
  for (size_t i = 0; i < bundle.entries.size(); ++i) {
    const schema::EntryRecord& record = *bundle.entry(i).record;
    for (uint32_t number = 0; number < image_set_count(record); ++number) {
      const ImageSet set = image_set(record, number);
      if (set.cuda >= 0) used[set.cuda] = true;
      if (set.emulator >= 0) used[set.emulator] = true;
      for (const uint32_t image : set.cpu) used[image] = true;
    }
  }
  for (size_t i = 0; i < bundle.images.size(); ++i) {
    if (!used[i]) bundle.storage.fail_damaged(format("no entry uses image %s", text(bundle.image(i).name())).c_str());
  }
}

void verify_images(const accy_bundle& bundle) {
  List<uint32_t> order(bundle.images.size());
  for (uint32_t i = 0; i < bundle.images.size(); ++i) order.push_back(i);
  const auto sort = [&](bool by_name) {
    const auto less = [&](uint32_t a, uint32_t b) {
      const schema::Image &first = bundle.image(a), &second = bundle.image(b);
      return by_name ? *first.name() < *second.name() : first.offset() < second.offset();
    };
    std::make_heap(order.begin(), order.end(), less);  // a third of the code of std::sort
    std::sort_heap(order.begin(), order.end(), less);
  };

  sort(true);
  for (size_t i = 1; i < order.size(); ++i) {
    const char* name = text(bundle.image(order[i]).name());
    if (same(name, text(bundle.image(order[i - 1]).name()))) {
      bundle.storage.fail_damaged(format("two images are named %s", name).c_str());
    }
  }

  sort(false);
  uint64_t end = bundle.metadata_end;
  for (const uint32_t index : order) {
    const uint64_t begin = bundle.images_start + bundle.image(index).offset();
    verify_padding(bundle.storage, end, begin);
    bundle.read_image(index);
    end = begin + bundle.image(index).size();
  }
  verify_padding(bundle.storage, end, bundle.storage.size());
}

}  // namespace
}  // namespace accy::loader

accy_status accy_bundle_verify(const accy_bundle* bundle) {
  using namespace accy::loader;
  return guarded([&] {
    required(bundle, "bundle").storage.read_metadata();  // it may have changed since it was opened
    verify_entries(*bundle);
    verify_images(*bundle);
  });
}
