// Accounts for every byte of a bundle.
#include <accy/format/container.hpp>
#include <algorithm>
#include <map>
#include <set>
#include <string_view>

#include "base/error.hpp"
#include "bundle/bundle.hpp"

namespace accy::loader {
namespace {

void verify_padding(const Storage& storage, uint64_t begin, uint64_t end) {
  if (end < begin || end > container::aligned(begin)) {
    storage.fail_damaged(format("its parts overlap or leave a gap at byte %" PRIu64, std::min(begin, end)));
  }
  std::array<uint8_t, container::kAlignment> padding{};
  storage.read(begin, end - begin, padding.data());
  if (padding != decltype(padding){}) {
    storage.fail_damaged(format("the padding after byte %" PRIu64 " is not zero", begin));
  }
}

void verify_entries(const accy_bundle& bundle) {
  std::vector<bool> used(bundle.images.size());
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
    if (!used[i]) bundle.storage.fail_damaged(format("no entry uses image %s", text(bundle.image(i).name())));
  }
}

void verify_image_names(const accy_bundle& bundle) {
  std::set<std::string_view> names;
  for (const auto* image : items(bundle.root->images())) {
    const char* name = text(image->name());
    if (!names.insert(name).second) bundle.storage.fail_damaged(format("two images are named %s", name));
  }
}

void verify_image_bytes(const accy_bundle& bundle) {
  std::multimap<uint64_t, uint32_t> by_offset;
  for (uint32_t index = 0; index < bundle.images.size(); ++index)
    by_offset.emplace(bundle.image(index).offset(), index);
  uint64_t end = bundle.metadata_end;
  for (const auto& [offset, index] : by_offset) {
    const uint64_t begin = bundle.images_start + offset;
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
    verify_image_names(*bundle);
    verify_image_bytes(*bundle);
  });
}
