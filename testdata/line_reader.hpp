// Reads a text file word by word, with errors that say where.
#pragma once

#include <cerrno>
#include <charconv>
#include <cstdint>
#include <cstdlib>
#include <cstring>
#include <fstream>
#include <stdexcept>
#include <string>
#include <string_view>

namespace accy::data {

inline std::ifstream open_text(const std::string& path) {
  std::ifstream file(path);
  if (!file) throw std::runtime_error("cannot open " + path + ": " + std::strerror(errno));
  return file;
}

class LineReader {
 public:
  LineReader(std::istream& text, const std::string& name) : text_(text), name_(name) {}

  bool next_line() {
    if (!std::getline(text_, line_)) {
      if (text_.bad()) throw std::runtime_error("cannot read " + name_ + ": " + std::strerror(errno));
      return false;
    }
    rest_ = line_;
    if (++line_number_ == 1 && rest_.starts_with(kByteOrderMark)) rest_.remove_prefix(kByteOrderMark.size());
    skip_separators();
    return true;
  }

  // Passes over blank lines and comments.
  bool next_data_line(char comment) {
    while (next_line()) {
      if (!rest_.empty() && rest_.front() != comment) return true;
    }
    return false;
  }

  // Empty at the end of the line.
  std::string word() {
    const std::string_view found = rest_.substr(0, rest_.find_first_of(kSeparators));
    rest_.remove_prefix(found.size());
    skip_separators();
    return std::string(found);
  }

  std::int64_t integer(const char* what, std::int64_t low, std::int64_t high) {
    const std::string text = word();
    std::int64_t value = 0;
    const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
    if (error != std::errc() || end != text.data() + text.size() || value < low || value > high) {
      expected(what + (" from " + std::to_string(low) + " to " + std::to_string(high)), text);
    }
    return value;
  }

  double real(const char* what) {
    const std::string text = word();
    char* end = nullptr;
    const double value = std::strtod(text.c_str(), &end);
    if (text.empty() || end != text.data() + text.size()) expected(what, text);
    return value;
  }

  void end_line() {
    if (!rest_.empty()) expected("the end of the line", word());
  }

  [[noreturn]] void expected(const std::string& what, const std::string& found) const {
    const std::string quote = "'";
    fail("expected " + what + ", found " + (found.empty() ? "nothing" : quote + found.substr(0, 40) + quote));
  }
  [[noreturn]] void fail(const std::string& cause) const {
    throw std::runtime_error(name_ + ":" + std::to_string(line_number_) + ": " + cause);
  }

 private:
  static constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";
  static constexpr std::string_view kSeparators = " \t\r,";

  void skip_separators() { rest_.remove_prefix(std::min(rest_.find_first_not_of(kSeparators), rest_.size())); }

  std::istream& text_;
  const std::string& name_;
  std::string line_;
  std::string_view rest_;
  std::uint64_t line_number_ = 0;
};

}  // namespace accy::data
