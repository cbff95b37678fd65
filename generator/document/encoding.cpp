#include "document/encoding.hpp"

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

}  // namespace

bool is_utf8(const std::string& text) {
  return std::ranges::all_of(text, [](unsigned char c) { return c < 0x80; }) || to_utf8(text, "UTF-8");
}

std::string as_plain_text(std::string bytes, const std::string& file_name) {
  // iconv takes the byte order from the mark, and drops it.
  if (bytes.starts_with("\xff\xfe") || bytes.starts_with("\xfe\xff")) {
    std::optional<std::string> converted = to_utf8(std::move(bytes), "UTF-16");
    if (!converted) fail(file_name, ": the file is not text, or is damaged UTF-16; save it as UTF-8");
    bytes = std::move(*converted);
  }
  if (bytes.find('\0') != std::string::npos)
    fail(file_name, ": the file holds a NUL byte, so it is not UTF-8 text; save it as UTF-8");
  if (bytes.starts_with("\xef\xbb\xbf")) bytes.erase(0, 3);
  // yaml-cpp does not end a line, or a comment, at a lone carriage return.
  return replace_all(replace_all(bytes, "\r\n", "\n"), "\r", "\n");
}

}  // namespace accy::generator
