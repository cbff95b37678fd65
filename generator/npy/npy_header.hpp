// The Python dictionary that describes the array in a .npy file.
#pragma once

#include <accy/accy.h>

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace accy::generator {

using Shape = std::vector<uint64_t>;

// As Python prints it: "(3,)".
std::string shape_text(const Shape& shape);
// Fails if `item_bytes` times the product of the dimensions is beyond an i64.
uint64_t size_of(const Shape& shape, uint64_t item_bytes = 1);

// A field of a structured dtype.
struct NpyField {
  std::string name;     // empty for padding
  std::string code;     // such as "f4"; empty if it has fields
  uint64_t offset = 0;  // in its parent
  uint64_t bytes = 0;   // of one element
  uint64_t count = 1;
  std::vector<NpyField> fields;
};

struct NpyHeader {
  accy_type type = 0;  // never a vector; a struct for NumPy's void and structured types
  Shape shape;
  bool big_endian = false;
  bool fortran_order = false;
  std::vector<NpyField> fields;  // of a structured type
};

NpyHeader parse_npy_header(std::string_view text);
// For a little-endian array in C order. NumPy has no bf16, so that is two-byte void, as ml_dtypes saves it.
std::string npy_header_text(accy_type type, const Shape& shape);

}  // namespace accy::generator
