#include <algorithm>
#include <cctype>
#include <initializer_list>

#include "line_reader.hpp"
#include "matrix.hpp"

namespace accy::data {
namespace {

constexpr std::int64_t kMaxExtent = INT32_MAX;

std::string keyword(LineReader& reader, std::initializer_list<std::string_view> allowed) {
  const std::string found = reader.word();
  const auto same_letter = [](unsigned char a, unsigned char b) { return std::tolower(a) == std::tolower(b); };
  std::string choices;
  for (const std::string_view word : allowed) {
    if (std::equal(word.begin(), word.end(), found.begin(), found.end(), same_letter)) return std::string(word);
    choices.append(choices.empty() ? "" : " or ").append(word);
  }
  reader.expected(choices, found);
}

}  // namespace

Matrix read_matrix_market(std::istream& text, const std::string& name) {
  LineReader reader(text, name);
  if (!reader.next_line()) reader.fail("the file is empty");
  keyword(reader, {"%%MatrixMarket"});
  keyword(reader, {"matrix"});
  keyword(reader, {"coordinate"});
  const bool is_pattern = keyword(reader, {"real", "integer", "pattern"}) == "pattern";
  const std::string symmetry = keyword(reader, {"general", "symmetric", "skew-symmetric"});
  const double mirror = symmetry == "general" ? 0 : symmetry == "symmetric" ? 1 : -1;

  if (!reader.next_data_line('%')) reader.fail("the file ends before its size line");
  const std::int64_t rows = reader.integer("a number of rows", 0, kMaxExtent);
  const std::int64_t columns = reader.integer("a number of columns", 0, kMaxExtent);
  const std::int64_t stored = reader.integer("a number of entries", 0, mirror == 0 ? kMaxExtent : kMaxExtent / 2);
  reader.end_line();
  if (mirror != 0 && rows != columns) reader.fail("a " + symmetry + " matrix must be square");

  std::vector<MatrixEntry> entries;
  for (std::int64_t read = 0; read < stored; ++read) {
    if (!reader.next_data_line('%')) {
      reader.fail("the file ends after " + std::to_string(read) + " of " + std::to_string(stored) + " entries");
    }
    const auto row = static_cast<std::int32_t>(reader.integer("a row", 1, rows) - 1);
    const auto column = static_cast<std::int32_t>(reader.integer("a column", 1, columns) - 1);
    const double value = is_pattern ? 1 : reader.real("a value");
    reader.end_line();
    entries.push_back({row, column, value});
    if (mirror != 0 && row != column) entries.push_back({column, row, mirror * value});
  }
  if (reader.next_data_line('%')) reader.fail("more entries than the " + std::to_string(stored) + " declared");
  return matrix_of(rows, columns, entries);
}

Matrix read_matrix_market(const std::string& path) {
  std::ifstream file = open_text(path);
  return read_matrix_market(file, path);
}

}  // namespace accy::data
