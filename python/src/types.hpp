// An accy_type as the buffer protocol, DLPack and the package's Python half name it.
#pragma once

#include <accy/format/types.hpp>
#include <string>

#include "dlpack.hpp"

namespace accy::python {

// These give 0 for a type that no kernel takes. A complex number is a vector of two.
accy_type type_of_format(const char* format, size_t item_bytes);
accy_type type_of_dlpack(nanobind::dlpack::dtype dtype);

// Of a type that is no vector or struct.
nanobind::dlpack::dtype dlpack_type(accy_type element);

// "f32", "f32x4" or "struct of 24 bytes".
std::string type_name(accy_type type);
// The inverse, for elements and vectors.
accy_type type_named(const std::string& name);

// How an array library holds a buffer's type: as elements, and a last axis of them unless that is 0.
struct Storage {
  explicit Storage(accy_type type)
      : element(is_struct(type) ? accy_type{ACCY_U8} : element_of(type)), last_axis(lanes_of(type)) {}

  accy_type element;
  uint32_t last_axis;
};

}  // namespace accy::python
