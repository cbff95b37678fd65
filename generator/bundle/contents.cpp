#include "bundle/contents.hpp"

#include <accy/accy.h>

#include <accy/format/container.hpp>
#include <algorithm>
#include <cstring>

#include "support/error.hpp"

namespace accy::generator {
namespace {

using ImageNumbers = std::map<std::string, int>;

ImageNumbers number_used_images(const Contents& contents) {
  ImageNumbers numbers;
  for (const auto& [target, entry] : contents.entries) {
    for (const std::string& name : entry.image_names()) numbers[name];
  }
  int next = 0;
  for (auto& [name, number] : numbers) number = next++;
  return numbers;
}

// `Table` is an EntryRecordT or an ImageSetT.
template <typename Table>
void number_images(const ImageSet& set, const ImageNumbers& images, Table& table) {
  if (!set.cuda_image.empty()) table.cuda_image = images.at(set.cuda_image);
  if (!set.emulator_image.empty()) table.emulator_image = images.at(set.emulator_image);
  for (const std::string& name : set.cpu_images) table.cpu_images.push_back(images.at(name));
}

template <typename Table>
ImageSet name_images(const Table& table, const schema::BundleT& bundle) {
  const auto name = [&](int64_t number) { return number < 0 ? "" : bundle.images.at(number)->name; };
  ImageSet set{name(table.cuda_image), name(table.emulator_image)};
  for (const uint32_t number : table.cpu_images) set.cpu_images.push_back(name(number));
  return set;
}

// Appends the entry to `entries`.
std::unique_ptr<schema::EntryRecordT> pack_entry(const Entry& entry, const ImageNumbers& images, std::string& entries) {
  auto record = std::make_unique<schema::EntryRecordT>();
  record->target = entry.metadata.target;
  record->family = entry.metadata.family;
  record->operation = operation_of(entry.metadata);
  number_images(entry, images, *record);
  for (const ImageSet& set : entry.more_images) {
    number_images(set, images, *record->more_images.emplace_back(std::make_unique<schema::ImageSetT>()));
  }
  const std::string bytes = packed(entry.metadata);
  record->place = std::make_unique<schema::EntryPlace>(entries.size(), bytes.size(),
                                                       container::checksum(bytes.data(), bytes.size()));
  entries += bytes;
  return record;
}

void verify(const std::string& bytes, const fs::path& path) {
  accy_bundle* bundle = nullptr;
  accy_status status = accy_bundle_open_memory(bytes.data(), bytes.size(), &bundle);
  if (status == ACCY_OK) status = accy_bundle_verify(bundle);
  accy_bundle_close(bundle);
  if (status != ACCY_OK) fail(path.string(), ": ", accy_last_error());
}

}  // namespace

std::vector<std::string> Entry::image_names() const {
  std::vector<std::string> names;
  const auto add = [&](const std::string& name) {
    if (!name.empty() && std::ranges::count(names, name) == 0) names.push_back(name);
  };
  for (size_t number = 0; number <= more_images.size(); ++number) {
    const ImageSet& set = image_set(number);
    add(set.cuda_image);
    std::ranges::for_each(set.cpu_images, add);
    add(set.emulator_image);
  }
  return names;
}

std::string operation_of(const schema::EntryT& entry) {
  std::map<std::string, std::string> fixed;
  for (const auto& parameter : entry.parameters) {
    if (!parameter->tunable) fixed[parameter->name] = parameter->value;
  }
  std::string text;
  for (const auto& [name, value] : fixed) text += concat(text.empty() ? "" : ",", name, '=', value);
  return text;
}

std::string pack(const Contents& contents) {
  schema::BundleT bundle;
  bundle.name = contents.name;
  bundle.architectures = contents.architectures;
  bundle.family_folders = contents.family_folders;
  for (const auto& [name, tool] : contents.tools) bundle.tools.push_back(std::make_unique<schema::ToolT>(tool));
  for (const auto& record : contents.tuning) bundle.tuning.push_back(std::make_unique<schema::TuningRecordT>(record));
  if (contents.shard) bundle.shard = std::make_unique<schema::Shard>(*contents.shard);

  const ImageNumbers numbers = number_used_images(contents);
  std::string entries;
  for (const auto& [target, entry] : contents.entries) bundle.entries.push_back(pack_entry(entry, numbers, entries));
  uint64_t end = 0;
  for (const auto& [name, number] : numbers) {
    const Image& image = contents.images.at(name);
    schema::ImageT& placed = *bundle.images.emplace_back(std::make_unique<schema::ImageT>(image.metadata));
    placed.offset = container::aligned(end);
    placed.size = image.bytes.size();
    placed.checksum = container::checksum(image.bytes.data(), image.bytes.size());
    end = placed.offset + placed.size;
  }

  const std::string metadata = packed(bundle, schema::BundleIdentifier()) + entries;
  container::Header header;
  header.entries_size = entries.size();
  header.metadata_size = metadata.size();
  header.metadata_checksum = container::checksum(metadata.data(), metadata.size());
  header.file_size = container::images_start(header) + end;
  header.header_checksum = container::checksum(header);

  std::string bytes(header.file_size, '\0');
  std::memcpy(bytes.data(), &header, sizeof(header));
  metadata.copy(&bytes[sizeof(header)], metadata.size());
  for (const auto& image : bundle.images) {
    contents.images.at(image->name).bytes.copy(&bytes[container::images_start(header) + image->offset], image->size);
  }
  return bytes;
}

Contents read_bundle(const fs::path& path) {
  // Opening by path first refuses a file that is no bundle without reading all of it.
  accy_bundle* opened = nullptr;
  if (accy_bundle_open(path.c_str(), &opened) != ACCY_OK) fail(accy_last_error());
  accy_bundle_close(opened);

  const std::string bytes = read_file(path);
  verify(bytes, path);
  container::Header header;
  std::memcpy(&header, bytes.data(), sizeof(header));
  schema::BundleT bundle;
  schema::GetBundle(bytes.data() + sizeof(header))->UnPackTo(&bundle);

  Contents contents{bundle.name, bundle.architectures, bundle.family_folders};
  for (const auto& tool : bundle.tools) contents.tools[tool->name] = *tool;
  for (const auto& record : bundle.tuning) contents.tuning.push_back(*record);
  for (const auto& image : bundle.images) {
    contents.images[image->name] = {*image, bytes.substr(container::images_start(header) + image->offset, image->size)};
  }
  if (bundle.shard) contents.shard = *bundle.shard;
  for (const auto& record : bundle.entries) {
    Entry& entry = contents.entries[record->target];
    if (record->place) {
      const char* start = &bytes[container::entries_start(header) + record->place->offset()];
      record->entry.assign(start, start + record->place->size());
    }
    flatbuffers::GetRoot<schema::Entry>(record->entry.data())->UnPackTo(&entry.metadata);
    entry.image_set(0) = name_images(*record, bundle);
    for (const auto& set : record->more_images) entry.more_images.push_back(name_images(*set, bundle));
  }
  return contents;
}

}  // namespace accy::generator
