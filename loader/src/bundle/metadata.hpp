// Reading FlatBuffers fields that may be absent.
#pragma once

#include <accy/accy.h>

#include <cstring>

#include "base/text.hpp"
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

// Null if there is none.
template <typename Table>
const Table* find_named(const flatbuffers::Vector<flatbuffers::Offset<Table>>* tables, const char* name) {
  for (const Table* table : items(tables)) {
    if (same(text(table->name()), name)) return table;
  }
  return nullptr;
}

inline const schema::Argument* find_argument(const schema::Entry& entry, const char* name) {
  return find_named(entry.arguments(), name);
}

// Whether `operation` lists just the entry's parameters that are not tunable.
inline bool is_operation_of(const char* operation, const schema::Entry& entry, bool may_omit_defaults) {
  const std::string listed = format(",%s,", operation);
  size_t length = 1;
  for (const auto* parameter : items(entry.parameters())) {
    if (parameter->tunable()) continue;
    const std::string item = format(",%s=%s,", text(parameter->name()), text(parameter->value()));
    const bool is_listed = listed.find(item) != std::string::npos;
    if (!is_listed && !(may_omit_defaults && parameter->is_default())) return false;
    length += is_listed ? item.size() - 1 : 0;
  }
  return std::max<size_t>(length, 2) == listed.size();
}

}  // namespace accy::loader
