// How a compiler lays out a struct.
#pragma once

#include <memory>

#include "model/family.hpp"

namespace accy::generator {

// A member at any depth, or an element of an array.
struct LayoutMember {
  enum class Kind { Number, Pointer, BitField, Aggregate };

  std::string name;  // as C++ reaches it from the struct: "origin", "origin.x", "sizes[2]"
  Kind kind{};
  uint64_t bit_offset = 0, bits = 0;
  // Of a number or a vector, or of what a pointer leads to. It is 0 for anything else.
  accy_type type = 0;
  bool points_to_const = false;
  uint64_t pointee_count = 1;  // the elements, if a pointer leads to an array
  std::string struct_name;     // of an aggregate, or of what a pointer leads to; "*" for another pointer
};

struct Layout {
  uint32_t size = 0;
  uint32_t alignment = 0;
  std::vector<schema::FieldT> fields;  // what a bundle records
  // Each aggregate comes before its own. Null if the struct is too large to be filled in.
  std::shared_ptr<const std::vector<LayoutMember>> members;
};

}  // namespace accy::generator
