// Reading FlatBuffers fields that may be absent.
#pragma once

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

inline bool is_buffer(const schema::Argument& argument) { return argument.access() != schema::Access::Scalar; }
inline bool is_written(const schema::Argument& argument) { return argument.access() >= schema::Access::Out; }

inline const schema::Parameter* find_parameter(const schema::Entry& entry, const char* name) {
  for (const auto* parameter : items(entry.parameters())) {
    if (same(parameter->name()->c_str(), name)) return parameter;
  }
  return nullptr;
}

}  // namespace accy::loader
