// A bundle as plain objects: what `build` makes, and what the commands that read or combine bundles work on.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "bundle_generated.h"
#include "support/files.hpp"

namespace accy::generator {

struct Image {
  schema::ImageT metadata;  // packing sets the offset, size and checksum
  std::string bytes;
};

// Keys of Contents::images; empty for none.
struct ImageSet {
  std::string cuda_image;
  std::string emulator_image;
  std::vector<std::string> cpu_images;
};

// It is its own first image set.
struct Entry : ImageSet {
  schema::EntryT metadata;
  std::vector<ImageSet> more_images;

  // By a step's `image_set`.
  ImageSet& image_set(size_t number) { return number == 0 ? *this : more_images.at(number - 1); }
  const ImageSet& image_set(size_t number) const { return number == 0 ? *this : more_images.at(number - 1); }
  // Of all the sets, each once.
  std::vector<std::string> image_names() const;
};

// Ordered containers, so that the same contents give the same bytes however they were put together.
struct Contents {
  std::string name;
  std::vector<std::string> architectures;
  std::vector<std::string> family_folders;
  std::map<std::string, schema::ToolT> tools;  // by name
  std::map<std::string, Entry> entries;        // by target
  std::map<std::string, Image> images;         // by name; packing leaves out those that no entry uses
  std::vector<schema::TuningRecordT> tuning;
  std::optional<schema::Shard> shard;
};

// The parameters that are not tunable, sorted by name: "dtype=f32,predicate=greater".
std::string operation_of(const schema::EntryT& entry);

// One of the schema's objects as a buffer of its own.
template <typename Object>
std::string packed(const Object& object, const char* identifier = nullptr) {
  flatbuffers::FlatBufferBuilder builder;
  builder.Finish(Object::TableType::Pack(builder, &object), identifier);
  return {reinterpret_cast<const char*>(builder.GetBufferPointer()), builder.GetSize()};
}

std::string pack(const Contents& contents);

// Verifies every byte first.
Contents read_bundle(const fs::path& path);

}  // namespace accy::generator
