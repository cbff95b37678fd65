#include "bundle/bundle.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "bundle/validate.hpp"

using namespace accy;
using namespace accy::loader;

namespace {

// The driver is given no length, so every size in a fatbin's headers must stay inside the image.
bool is_whole_fatbin(const uint8_t* bytes, uint64_t size) {
  struct {
    uint32_t magic;
    uint16_t version, header_size;
    uint64_t payload_size;
  } file;
  struct {
    uint16_t kind, version;
    uint32_t header_size;
    uint64_t payload_size;
  } member;
  const auto fits = [](const auto& header, uint64_t room) {
    return header.header_size >= sizeof header && header.header_size <= room &&
           header.payload_size <= room - header.header_size;
  };
  if (size < sizeof file) return false;
  std::memcpy(&file, bytes, sizeof file);
  if (file.magic != 0xBA55ED50 || !fits(file, size)) return false;
  const uint64_t end = file.header_size + file.payload_size;
  for (uint64_t at = file.header_size; at < end; at += member.header_size + member.payload_size) {
    if (end - at < sizeof member) return false;
    std::memcpy(&member, bytes + at, sizeof member);
    if (!fits(member, end - at)) return false;
  }
  return true;
}

const accy_entry& find(const accy_bundle& bundle, const char* target) {
  const auto& entries = bundle.entries;
  const auto next = std::partition_point(
      entries.begin(), entries.end(), [&](const accy_entry& entry) { return std::strcmp(entry.target(), target) < 0; });
  if (next != entries.end() && same(next->target(), target)) return bundle.entry(next - entries.begin());
  std::string neighbours;
  if (next != entries.begin()) add_item(neighbours, next[-1].target());
  if (next != entries.end()) add_item(neighbours, next->target());
  fail(ACCY_ERROR_NOT_FOUND, "%s has no entry '%s'; %s%s", bundle.storage.name(), target,
       entries.empty() ? "it has none at all" : "next to it in order: ", neighbours.c_str());
}

void add_oldest_first(TuningTables& to, const TuningTables& from) {
  std::vector<const TuningTable*> tables;
  for (const auto* node = from.newest(); node != nullptr; node = node->older) tables.push_back(&node->item);
  for (size_t i = tables.size(); i-- > 0;) to.add(*tables[i]);
}

}  // namespace

accy_bundle::accy_bundle(Storage source) : storage(std::move(source)) {
  Storage::Metadata metadata = storage.read_metadata();
  entries_start = metadata.entries_start;
  metadata_end = metadata.end;
  images_start = metadata.images_start;
  root = &validate_bundle(storage, metadata);
  tuning.add({std::move(metadata.index), root->tuning()});
  images = std::vector<ImageCache>(items(root->images()).size());
  entries = std::vector<accy_entry>(items(root->entries()).size());
  for (uint32_t i = 0; i < entries.size(); ++i) {
    entries[i].bundle = this;
    entries[i].record = root->entries()->Get(i);
  }
}

accy_bundle::~accy_bundle() { delete selectors.load(); }

const accy_entry& accy_bundle::entry(size_t index) const {
  const accy_entry& entry = entries[index];
  if (entry.validated != nullptr) return entry;
  Bytes bytes;
  std::span<const uint8_t> buffer(items(entry.record->entry()).data(), items(entry.record->entry()).size());
  if (const schema::EntryPlace* place = entry.record->place()) {
    bytes = storage.read_checked(entries_start + place->offset(), place->size(), place->checksum());
    if (!bytes) storage.fail_damaged(format("the checksum of entry %s differs", entry.target()));
    buffer = {bytes.get(), place->size()};
  }
  const schema::Entry* none = nullptr;  // unless another thread is quicker
  if (entry.validated.compare_exchange_strong(none, &validate_entry(storage, *root, *entry.record, buffer))) {
    entry.bytes = std::move(bytes);
  }
  return entry;
}

Bytes accy_bundle::read_image(uint32_t index) const {
  const schema::Image& about = image(index);
  const char* name = about.name()->c_str();
  Bytes bytes = storage.read_checked(images_start + about.offset(), about.size(), about.checksum());
  if (!bytes) storage.fail_damaged(format("the checksum of image %s differs", name));
  if (about.kind() == schema::ImageKind::Fatbin && !is_whole_fatbin(bytes.get(), about.size())) {
    storage.fail_damaged(format("image %s is not a whole fatbin", name));
  }
  return bytes;
}

accy_status accy_bundle_open(const char* path, accy_bundle** out) {
  return guarded([&] {
    accy_bundle*& bundle = output(out);
    bundle = new accy_bundle(Storage(&required(path, "path")));
  });
}

accy_status accy_bundle_open_memory(const void* data, size_t size, accy_bundle** out) {
  return guarded([&] {
    accy_bundle*& bundle = output(out);
    if (size != 0) required(static_cast<const char*>(data), "data");
    bundle = new accy_bundle(Storage(data, size));
  });
}

void accy_bundle_close(accy_bundle* bundle) {
  if (bundle != nullptr) bundle->release();
}

accy_bundle* accy_bundle_retain(accy_bundle* bundle) {
  if (bundle != nullptr) bundle->retain();
  return bundle;
}

accy_status accy_bundle_attach_tuning(accy_bundle* bundle, const accy_bundle* source) {
  return guarded([&] { add_oldest_first(required(bundle, "bundle").tuning, required(source, "source").tuning); });
}

size_t accy_bundle_entry_count(const accy_bundle* bundle) { return bundle != nullptr ? bundle->entries.size() : 0; }

accy_status accy_bundle_entry(const accy_bundle* bundle, size_t index, const accy_entry** out) {
  return guarded([&] {
    const accy_entry*& entry = output(out);
    const size_t count = required(bundle, "bundle").entries.size();
    if (index >= count)
      fail(ACCY_ERROR_NOT_FOUND, "%s has no entry %zu; it has %zu", bundle->storage.name(), index, count);
    entry = &bundle->entry(index);
  });
}

accy_entry_names accy_bundle_entry_names(const accy_bundle* bundle, size_t index) {
  const accy_entry* entry = index < accy_bundle_entry_count(bundle) ? &bundle->entries[index] : nullptr;
  return {accy_entry_target(entry), accy_entry_family(entry), accy_entry_operation(entry)};
}

accy_status accy_bundle_find(const accy_bundle* bundle, const char* target, const accy_entry** out) {
  return guarded([&] {
    const accy_entry*& entry = output(out);
    entry = &find(required(bundle, "bundle"), &required(target, "target"));
  });
}

const char* accy_entry_target(const accy_entry* entry) { return entry != nullptr ? entry->target() : ""; }
const char* accy_entry_family(const accy_entry* entry) { return entry != nullptr ? text(entry->record->family()) : ""; }

const char* accy_entry_operation(const accy_entry* entry) {
  return entry != nullptr ? text(entry->record->operation()) : "";
}

const char* accy_entry_parameter(const accy_entry* entry, const char* name) {
  const schema::Parameter* found =
      entry != nullptr && name != nullptr ? find_named(entry->about().parameters(), name) : nullptr;
  return found != nullptr ? found->value()->c_str() : nullptr;
}

size_t accy_entry_argument_count(const accy_entry* entry) {
  if (entry == nullptr) return 0;
  size_t count = 0;
  for (const auto* argument : items(entry->about().arguments())) count += !argument->is_static();
  return count;
}
