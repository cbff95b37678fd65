#include "npy/npy_header.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <set>

#include "support/error.hpp"
#include "support/text.hpp"
#include "support/types.hpp"

namespace accy::generator {
namespace {

constexpr size_t kMaxDimensions = 64;  // as in NumPy
constexpr int kMaxDepth = 16;
constexpr uint64_t kMaxItemBytes = 1 << 20;

// From ACCY_BOOL on.
constexpr std::array<std::string_view, ACCY_F64> kCodes{"b1", "i1", "i2", "i4", "i8", "u1", "u2",
                                                        "u4", "u8", "f2", "V2", "f4", "f8"};

class Parser {
 public:
  explicit Parser(std::string_view text) : text_(text) {}

  NpyHeader header() {
    NpyHeader header;
    std::set<std::string_view> keys;
    sequence("{", "}", [&] {
      const std::string_view key = string();
      expect(":");
      if (!keys.insert(key).second) fail("its header repeats ", c_string_literal(key));
      if (key == "descr") {
        read_type(header);
      } else if (key == "shape") {
        header.shape = shape();
      } else if (key == "fortran_order") {
        header.fortran_order = take("True");
        if (!header.fortran_order) expect("False");
      } else {
        fail("its header has the unknown key ", c_string_literal(key));
      }
    });
    if (keys.size() != 3) fail("its header lacks one of descr, fortran_order and shape");
    skip_space();
    if (!text_.empty()) malformed("nothing more");
    return header;
  }

 private:
  void read_type(NpyHeader& header) {
    if (next_is("[")) {
      NpyField whole = field_type(0);
      header.type = struct_of(whole.bytes);
      header.fields = std::move(whole.fields);
      return;
    }
    const std::string_view descr = string();
    const std::string_view code = code_of(descr);
    const auto* known = std::ranges::find(kCodes, code);
    header.big_endian = descr.starts_with('>') && !code.starts_with('V');
    if (code.starts_with('V')) {
      header.type = struct_of(code_bytes(descr));
    } else if (known != kCodes.end()) {
      header.type = known - kCodes.begin() + ACCY_BOOL;
    } else {
      unsupported(descr);
    }
  }

  // A code, or a list of (name, type) and (name, type, shape).
  NpyField field_type(int depth) {
    if (!next_is("[")) {
      const std::string_view descr = string();
      if (descr.starts_with('>')) fail("its dtype is a struct with big-endian fields");
      return {.code = std::string(code_of(descr)), .bytes = code_bytes(descr)};
    }
    if (depth == kMaxDepth) fail("its dtype nests more than ", kMaxDepth, " deep");
    NpyField whole;
    sequence("[", "]", [&] {
      expect("(");
      const std::string_view name = field_name();
      expect(",");
      NpyField& field = whole.fields.emplace_back(field_type(depth + 1));
      const Shape sizes = take(",") ? shape() : Shape();
      field.name = name;
      field.offset = whole.bytes;
      field.count = size_of(sizes);
      whole.bytes += size_of(sizes, field.bytes);
      if (whole.bytes > kMaxItemBytes) struct_of(whole.bytes);
      expect(")");
    });
    return whole;
  }

  // A name, or (title, name).
  std::string_view field_name() {
    if (!take("(")) return string();
    skip_literal();
    expect(",");
    const std::string_view name = string();
    expect(")");
    return name;
  }

  // NumPy takes any value as a title, and writes it as Python prints it.
  void skip_literal() {
    for (int depth = 0; depth > 0 || !(next_is(",") || next_is(")"));) {
      if (next_is("'") || next_is("\"")) {
        string();
      } else if (text_.empty()) {
        malformed("a field's name");
      } else if (take("(") || take("[") || take("{")) {
        ++depth;
      } else if (take(")") || take("]") || take("}")) {
        --depth;
      } else {
        text_.remove_prefix(1);
      }
    }
  }

  static accy_type struct_of(uint64_t bytes) {
    if (bytes == 0 || bytes > kMaxItemBytes) fail("its elements have ", bytes, " bytes, not 1 to ", kMaxItemBytes);
    return ACCY_STRUCT(bytes);
  }

  static std::string_view code_of(std::string_view descr) { return descr.substr(descr.find_first_of("<>|=") == 0); }

  static uint64_t code_bytes(std::string_view descr) {
    const std::string_view code = code_of(descr);
    uint32_t bytes = 0;
    if (code.find_first_of("biufcSV") != 0 || std::from_chars(code.begin() + 1, code.end(), bytes).ptr != code.end()) {
      unsupported(descr);
    }
    return bytes;
  }

  [[noreturn]] static void unsupported(std::string_view descr) {
    fail("its dtype, ", c_string_literal(descr), ", is not a bool, an integer, a float of up to 64 bits or a struct");
  }

  Shape shape() {
    Shape shape;
    sequence("(", ")", [&] {
      if (shape.size() == kMaxDimensions) fail("its shape has more than ", kMaxDimensions, " dimensions");
      const auto [end, error] = std::from_chars(text_.begin(), text_.end(), shape.emplace_back());
      if (error != std::errc()) malformed("a dimension");
      text_ = {end, text_.end()};
      take("L");  // Python 2
    });
    return shape;
  }

  std::string_view string() {
    if (!next_is("'") && !next_is("\"")) malformed("a string");
    size_t end = 1;
    while (end < text_.size() && text_[end] != text_[0]) end += text_[end] == '\\' ? 2 : 1;
    if (end >= text_.size()) malformed("a closed string");
    const std::string_view inside = text_.substr(1, end - 1);
    text_.remove_prefix(end + 1);
    return inside;
  }

  template <typename ReadItem>
  void sequence(std::string_view open, std::string_view close, ReadItem read_item) {
    expect(open);
    while (!take(close)) {
      read_item();
      if (!next_is(close)) expect(",");
    }
  }

  void skip_space() { text_.remove_prefix(std::min(text_.find_first_not_of(" \t\r\n"), text_.size())); }

  bool next_is(std::string_view token) {
    skip_space();
    return text_.starts_with(token);
  }

  bool take(std::string_view token) {
    const bool found = next_is(token);
    if (found) text_.remove_prefix(token.size());
    return found;
  }

  void expect(std::string_view token) {
    if (!take(token)) malformed(concat('\'', token, '\''));
  }

  [[noreturn]] void malformed(std::string_view wanted) const {
    constexpr size_t kShown = 24;
    fail("its header is malformed: expected ", wanted, " at ", c_string_literal(text_.substr(0, kShown)));
  }

  std::string_view text_;
};

}  // namespace

std::string shape_text(const Shape& shape) {
  const std::string text = join(shape, ", ", [](uint64_t dimension) { return std::to_string(dimension); });
  return concat('(', text, shape.size() == 1 ? ",)" : ")");
}

uint64_t size_of(const Shape& shape, uint64_t item_bytes) {
  if (std::ranges::count(shape, 0) != 0) return 0;
  uint64_t size = item_bytes;
  for (const uint64_t dimension : shape) {
    if (__builtin_mul_overflow(size, dimension, &size) || size > INT64_MAX) {
      fail("the shape ", shape_text(shape), " is too large");
    }
  }
  return size;
}

NpyHeader parse_npy_header(std::string_view text) { return Parser(text).header(); }

std::string npy_header_text(accy_type type, const Shape& shape) {
  const std::string code = is_struct(type) ? concat('V', lanes_of(type)) : std::string(kCodes.at(type - ACCY_BOOL));
  const char order = code[0] == 'V' || accy_type_size(type) == 1 ? '|' : '<';
  return concat("{'descr': '", order, code, "', 'fortran_order': False, 'shape': ", shape_text(shape), ", }");
}

}  // namespace accy::generator
