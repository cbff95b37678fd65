#include "support/text.hpp"

#include <algorithm>
#include <array>
#include <cctype>
#include <charconv>
#include <cinttypes>
#include <cstdio>
#include <numeric>

#include "support/error.hpp"

namespace accy::generator {
namespace {

// Counts a swap of neighbours as one edit, and ignores case.
size_t edit_distance(std::string_view a, std::string_view b) {
  const auto same = [](unsigned char x, unsigned char y) { return std::tolower(x) == std::tolower(y); };
  std::vector<size_t> two_above(b.size() + 1), above(b.size() + 1), row(b.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (size_t i = 1; i <= a.size(); ++i) {
    two_above.swap(above);
    above.swap(row);
    row[0] = i;
    for (size_t j = 1; j <= b.size(); ++j) {
      row[j] = std::min({above[j] + 1, row[j - 1] + 1, above[j - 1] + !same(a[i - 1], b[j - 1])});
      if (i > 1 && j > 1 && same(a[i - 1], b[j - 2]) && same(a[i - 2], b[j - 1])) {
        row[j] = std::min(row[j], two_above[j - 2] + 1);
      }
    }
  }
  return row.back();
}

}  // namespace

std::string join(const std::vector<std::string>& parts, std::string_view separator) {
  std::string text;
  for (const std::string& part : parts) {
    if (&part != parts.data()) text += separator;
    text += part;
  }
  return text;
}

std::vector<std::string> split(std::string_view text, char separator) {
  std::vector<std::string> parts;
  for (size_t start = 0; start < text.size();) {
    const size_t end = std::min(text.find(separator, start), text.size());
    if (end > start) parts.emplace_back(text.substr(start, end - start));
    start = end + 1;
  }
  return parts;
}

std::string replace_all(std::string_view text, std::string_view from, std::string_view to) {
  std::string replaced;
  for (size_t at = text.find(from); at != std::string::npos; at = text.find(from)) {
    replaced.append(text.substr(0, at)).append(to);
    text.remove_prefix(at + from.size());
  }
  replaced.append(text);
  return replaced;
}

std::string hex(uint64_t value) {
  std::array<char, 17> digits{};
  std::snprintf(digits.data(), digits.size(), "%016" PRIx64, value);
  return digits.data();
}

std::string float_text(double value) {
  std::array<char, 32> digits{};
  const std::string text(digits.data(), std::to_chars(digits.begin(), digits.end(), value).ptr);
  return text.find_first_of(".en") == std::string::npos ? text + ".0" : text;
}

bool is_identifier(std::string_view text) {
  return !text.empty() && !std::isdigit(static_cast<unsigned char>(text[0])) &&
         std::ranges::all_of(text, [](unsigned char c) { return std::isalnum(c) || c == '_'; });
}

std::string as_identifier(std::string text, std::string_view prefix) {
  for (char& c : text) c = std::isalnum(static_cast<unsigned char>(c)) != 0 ? c : '_';
  return is_identifier(text) ? text : concat(prefix, text);
}

bool is_dotted_name(std::string_view text) {
  const std::vector<std::string> words = split(text, '.');
  return !words.empty() && join(words, ".") == text && std::ranges::all_of(words, is_identifier);
}

std::string c_string_literal(std::string_view text) {
  std::string literal = "\"";
  for (const unsigned char c : text) {
    const bool joins_comment_mark = (c == '/' && literal.back() == '*') || (c == '*' && literal.back() == '/');
    const bool starts_trigraph = c == '?' && literal.back() == '?';
    if (c < ' ' || c > '~' || c == '"' || c == '\\' || joins_comment_mark || starts_trigraph) {
      literal += concat('\\', c >> 6, (c >> 3) & 7, c & 7);
    } else {
      literal += static_cast<char>(c);
    }
  }
  return literal + '"';
}

std::string suggestion(std::string_view word, const std::vector<std::string>& known) {
  constexpr size_t kLongestWord = 256;
  if (word.size() > kLongestWord) return {};
  const std::string* best = nullptr;
  size_t best_distance = std::max<size_t>(1, word.size() / 3) + 1;
  for (const std::string& candidate : known) {
    const size_t distance = candidate.ends_with(concat('.', word)) ? 1 : edit_distance(word, candidate);
    if (distance < best_distance) {
      best = &candidate;
      best_distance = distance;
    }
  }
  return best != nullptr ? concat("; did you mean '", *best, "'?") : "";
}

std::string unknown(std::string_view kind, std::string_view word, const std::vector<std::string>& known) {
  constexpr size_t kMostListed = 40;
  std::vector<std::string> listed(known.begin(), known.begin() + std::min(known.size(), kMostListed));
  if (known.size() > kMostListed) listed.emplace_back("...");
  return concat("unknown ", kind, " '", word, "'", suggestion(word, known),
                " (allowed: ", known.empty() ? "none" : join(listed, ", "), ")");
}

}  // namespace accy::generator
