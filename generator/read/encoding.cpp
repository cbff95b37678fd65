#include "read/encoding.hpp"

#include <iconv.h>

#include <algorithm>
#include <optional>

#include "support/error.hpp"
#include "support/text.hpp"

namespace accy::generator {
namespace {

std::optional<std::string> to_utf8(std::string text, const char* encoding) {
  std::string converted(2 * text.size(), '\0');
  char *in = text.data(), *out = converted.data();
  size_t in_left = text.size(), out_left = converted.size();
  iconv_t converter = iconv_open("UTF-8", encoding);
  if (converter == reinterpret_cast<iconv_t>(-1)) return std::nullopt;
  iconv(converter, &in, &in_left, &out, &out_left);
  iconv_close(converter);
  converted.resize(converted.size() - out_left);
  return in_left == 0 ? std::optional(std::move(converted)) : std::nullopt;
}

// As YAML 1.2 tells it: by a byte-order mark, or by the zeros around a first character that is ASCII. Null for UTF-8.
const char* wide_encoding(std::string_view bytes) {
  using namespace std::string_view_literals;
  if (bytes.size() < 4) return nullptr;
  if (bytes.starts_with("\0\0"sv)) return "UTF-32BE";
  if (bytes.substr(2, 2) == "\0\0"sv) return "UTF-32LE";
  if (bytes.starts_with("\xfe\xff") || bytes[0] == 0) return "UTF-16BE";
  return bytes.starts_with("\xff\xfe") || bytes[1] == 0 ? "UTF-16LE" : nullptr;
}

}  // namespace

bool is_utf8(const std::string& text) {
  return std::ranges::all_of(text, [](unsigned char c) { return c < 0x80; }) || to_utf8(text, "UTF-8");
}

std::string as_plain_text(std::string bytes, const std::string& file_name) {
  if (const char* encoding = wide_encoding(bytes)) {
    std::optional<std::string> converted = to_utf8(std::move(bytes), encoding);
    if (!converted) fail(file_name, ": the file is not text, or is damaged ", encoding, "; save it as UTF-8");
    bytes = std::move(*converted);
  }
  if (bytes.find('\0') != std::string::npos) fail(file_name, ": the file is not text: it holds a NUL byte");
  if (bytes.starts_with("\xef\xbb\xbf")) bytes.erase(0, 3);
  // yaml-cpp does not end a line, or a comment, at a lone carriage return.
  return replace_all(replace_all(bytes, "\r\n", "\n"), "\r", "\n");
}

}  // namespace accy::generator
