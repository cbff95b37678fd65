#include "types.hpp"

namespace accy::python {
namespace {

using dlpack::Code;

// `smallest` is the type of one byte, which the wider ones follow.
accy_type integer_of(accy_type smallest, size_t bytes) {
  return bytes == 1 || bytes == 2 || bytes == 4 || bytes == 8 ? smallest + std::countr_zero(bytes) : 0;
}

accy_type float_of(size_t bytes) { return bytes == 4 ? ACCY_F32 : bytes == 8 ? ACCY_F64 : bytes == 2 ? ACCY_F16 : 0; }

accy_type vector_of(accy_type element, uint32_t lanes) {
  return element != 0 && lanes <= 16 ? ACCY_VECTOR(element, lanes) : 0;
}

accy_type struct_of(size_t bytes) { return bytes != 0 && bytes < 1 << 24 ? ACCY_STRUCT(bytes) : 0; }

accy_type element_of_dlpack(Code code, size_t bytes) {
  switch (code) {
    case Code::Int: return integer_of(ACCY_I8, bytes);
    case Code::UInt: return integer_of(ACCY_U8, bytes);
    case Code::Float: return float_of(bytes);
    case Code::Bfloat: return bytes == 2 ? ACCY_BF16 : 0;
    case Code::Bool: return bytes == 1 ? ACCY_BOOL : 0;
    default: return 0;
  }
}

}  // namespace

accy_type type_of_format(const char* format, size_t item_bytes) {
  static_assert(std::endian::native == std::endian::little);
  if (*format == '@' || *format == '=' || *format == '<' || *format == '^') ++format;
  if (format[0] != '\0' && format[1] == '\0') {
    switch (format[0]) {
      case '?': return element_of_dlpack(Code::Bool, item_bytes);
      case 'e':
      case 'f':
      case 'd': return float_of(item_bytes);
      case 'b':
      case 'h':
      case 'i':
      case 'l':
      case 'q':
      case 'n': return integer_of(ACCY_I8, item_bytes);
      case 'H':
      case 'I':
      case 'L':
      case 'Q':
      case 'N': return integer_of(ACCY_U8, item_bytes);
      // ctypes gives a union or a packed struct as "B".
      case 'B': return item_bytes == 1 ? accy_type{ACCY_U8} : struct_of(item_bytes);
      default: return 0;
    }
  }
  const std::string_view text = format;
  if (text == "Zf" || text == "Zd") return vector_of(float_of(item_bytes / 2), 2);
  return text.starts_with("T{") || text == std::to_string(item_bytes) + 'x' ? struct_of(item_bytes) : 0;
}

accy_type type_of_dlpack(nanobind::dlpack::dtype dtype) {
  if (dtype.bits % 8 != 0 || dtype.lanes == 0) return 0;
  const auto code = static_cast<Code>(dtype.code);
  if (code == Code::Complex) return vector_of(float_of(dtype.bits / 16), 2 * dtype.lanes);
  return vector_of(element_of_dlpack(code, dtype.bits / 8), dtype.lanes == 1 ? 0 : dtype.lanes);
}

nanobind::dlpack::dtype dlpack_type(accy_type element) {
  const Code code = element == ACCY_BOOL   ? Code::Bool
                    : element == ACCY_BF16 ? Code::Bfloat
                    : is_float(element)    ? Code::Float
                    : is_signed(element)   ? Code::Int
                                           : Code::UInt;
  return {static_cast<uint8_t>(code), static_cast<uint8_t>(8 * accy_type_size(element)), 1};
}

std::string type_name(accy_type type) {
  const std::string lanes = std::to_string(lanes_of(type));
  if (is_struct(type)) return "struct of " + lanes + " bytes";
  return kElementNames.at(element_of(type) - ACCY_BOOL) + (is_by_address(type) ? 'x' + lanes : "");
}

accy_type type_named(const std::string& name) {
  const size_t x = name.find('x');
  const auto element = std::ranges::find(kElementNames, name.substr(0, x));
  if (element == kElementNames.end()) return 0;
  return vector_of(ACCY_BOOL + (element - kElementNames.begin()), x == name.npos ? 0 : std::stoul(name.substr(x + 1)));
}

}  // namespace accy::python
