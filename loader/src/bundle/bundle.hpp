// An open bundle, and all that is made from it on demand and then kept until it closes.
#pragma once

#include <accy/accy.h>

#include <vector>

#include "base/sync.hpp"
#include "bundle/metadata.hpp"
#include "bundle/storage.hpp"

struct accy_entry {
  const accy_bundle* bundle = nullptr;
  const accy::schema::EntryRecord* record = nullptr;
  mutable std::atomic<const accy::schema::Entry*> validated{nullptr};
  mutable accy::loader::Bytes bytes;  // that it points into, unless it lies in the index

  const accy::schema::Entry& about() const { return *validated.load(std::memory_order_relaxed); }
  const accy::schema::Argument& argument(size_t index) const { return *about().arguments()->Get(index); }
  const char* argument_name(size_t index) const { return argument(index).name()->c_str(); }
  const char* target() const { return record->target()->c_str(); }
};

namespace accy::loader {

// An image that a device has loaded.
struct LoadedImage {
  // Where a GPU may have its code queued, which is what unloading it must wait for.
  enum Use : uint8_t { kOnDefaultStream = 1, kOnAnyStream = 2 };

  virtual ~LoadedImage() = default;
  std::atomic<uint8_t> uses{0};
  const void* context = nullptr;  // the GPU's; null on the host
};

struct ImageCache {
  Lock loading;
  GrowingList<std::unique_ptr<LoadedImage>> loaded;
};

// What a higher layer keeps for as long as the bundle.
struct Attachment {
  virtual ~Attachment() = default;
};

// The tuning records in some bundle's index, which this keeps alive.
struct TuningTable {
  std::shared_ptr<const uint8_t[]> index;
  const flatbuffers::Vector<flatbuffers::Offset<schema::TuningRecord>>* records;
};

using TuningTables = GrowingList<TuningTable>;

}  // namespace accy::loader

struct accy_bundle : accy::loader::Counted {
  explicit accy_bundle(accy::loader::Storage source);
  ~accy_bundle() override;

  // Reads and validates the entry the first time.
  const accy_entry& entry(size_t index) const;

  const accy::schema::Image& image(uint32_t index) const { return *root->images()->Get(index); }
  // Only bytes that passed their checks are ever returned.
  accy::loader::Bytes read_image(uint32_t index) const;

  accy::loader::Storage storage;
  const accy::schema::Bundle* root = nullptr;
  uint64_t entries_start = 0;
  uint64_t metadata_end = 0;
  uint64_t images_start = 0;
  accy::loader::TuningTables tuning;  // the oldest is the bundle's own, and owns what `root` points into
  std::vector<accy_entry> entries;
  mutable std::vector<accy::loader::ImageCache> images;
  mutable std::atomic<accy::loader::Attachment*> selectors{nullptr};  // owned; resolve/ makes it at its first question
  // Held by a launch that copies to an image's variables, until its last step has run or is queued.
  mutable accy::loader::Lock variables;
};
