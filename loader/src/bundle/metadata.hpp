// Reading FlatBuffers fields that may be absent.
#pragma once

#include <accy/accy.h>

#include <cstring>

#include "bundle_generated.h"

namespace accy::loader {

inline const char* text(const flatbuffers::String* string) { return string != nullptr ? string->c_str() : ""; }
inline bool same(const char* a, const char* b) { return std::strcmp(a, b) == 0; }

template <typename T>
const flatbuffers::Vector<T>& items(const flatbuffers::Vector<T>* vector) {
  static constexpr flatbuffers::uoffset_t kEmpty[2] = {};
  return vector != nullptr ? *vector : *reinterpret_cast<const flatbuffers::Vector<T>*>(kEmpty);
}

// The images that hold some of an entry's symbols, as indices into the bundle's.
struct ImageSet {
  template <typename Table>
  explicit ImageSet(const Table& table)
      : cuda(table.cuda_image()), emulator(table.emulator_image()), cpu(items(table.cpu_images())) {}

  int cuda, emulator;  // -1 for none
  const flatbuffers::Vector<uint32_t>& cpu;
};

inline uint32_t image_set_count(const schema::EntryRecord& record) { return 1 + items(record.more_images()).size(); }
inline ImageSet image_set(const schema::EntryRecord& record, uint32_t number) {
  return number == 0 ? ImageSet(record) : ImageSet(*record.more_images()->Get(number - 1));
}

inline bool is_buffer(const schema::Argument& argument) { return argument.access() != schema::Access::Scalar; }
inline bool is_written(const schema::Argument& argument) { return argument.access() >= schema::Access::Out; }

inline bool is_buffer(const schema::Operand& operand) {
  return operand.source() == schema::Source::Buffer || operand.source() == schema::Source::Part;
}

// Of the value that a step gets.
inline uint64_t bytes_of(const schema::Entry& entry, const schema::Operand& operand) {
  if (is_buffer(operand)) return sizeof(uint64_t);
  const bool is_argument = operand.source() == schema::Source::Argument;
  return accy_type_size(is_argument ? entry.arguments()->Get(operand.index())->type() : operand.type());
}

inline const schema::Argument* find_argument(const schema::Entry& entry, const char* name) {
  for (const auto* argument : items(entry.arguments())) {
    if (same(argument->name()->c_str(), name)) return argument;
  }
  return nullptr;
}

inline const schema::Parameter* find_parameter(const schema::Entry& entry, const char* name) {
  for (const auto* parameter : items(entry.parameters())) {
    if (same(parameter->name()->c_str(), name)) return parameter;
  }
  return nullptr;
}

}  // namespace accy::loader
