// The readers and references that the other tests rest on.
#include <doctest/doctest.h>

#include <cmath>
#include <sstream>

#include "testdata/matrix.hpp"
#include "testdata/numbers.hpp"
#include "testdata/points.hpp"

namespace accy::data {
namespace {

Matrix matrix_from(const std::string& kind, const std::string& body) {
  std::istringstream text("%%MatrixMarket matrix " + kind + "\n" + body);
  return read_matrix_market(text, "a.mtx");
}

Points points_from(const std::string& body) {
  std::istringstream text(body);
  return read_points(text, "p.txt");
}

std::vector<double> dense(const Matrix& matrix) {
  std::vector<double> cells(matrix.rows * matrix.columns);
  for (const MatrixEntry& entry : entries_of(matrix)) cells[entry.row * matrix.columns + entry.column] += entry.value;
  return cells;
}

TEST_CASE("Matrix Market fields and symmetries") {
  using Cells = std::vector<double>;
  CHECK(dense(matrix_from("coordinate real general", "2 3 2\n2 3 -1.5e1\n1 1 +2\n")) == Cells{2, 0, 0, 0, 0, -15});
  CHECK(dense(matrix_from("coordinate integer symmetric", "2 2 2\n1 1 7\n2 1 3")) == Cells{7, 3, 3, 0});
  CHECK(dense(matrix_from("coordinate real skew-symmetric", "2 2 1\n2 1 3\n")) == Cells{0, -3, 3, 0});
  CHECK(dense(matrix_from("Coordinate PATTERN General\r", "% note\r\n\r\n1 2 2\r\n 1\t2\r\n1 2\r\n\r\n")) ==
        Cells{0, 2});
  CHECK(matrix_from("coordinate real general", "0 0 0\n").row_ptr == std::vector{0});
}

TEST_CASE("a bad Matrix Market file is named with its line and cause") {
  const auto general = [](const char* body) { return matrix_from("coordinate real general", body); };
  CHECK_THROWS_WITH(matrix_from("array real general", ""), "a.mtx:1: expected coordinate, found 'array'");
  CHECK_THROWS_WITH(matrix_from("coordinate complex general", ""),
                    "a.mtx:1: expected real or integer or pattern, found 'complex'");
  CHECK_THROWS_WITH(matrix_from("coordinate real symmetric", "2 3 0\n"), "a.mtx:2: a symmetric matrix must be square");
  CHECK_THROWS_WITH(general("% only a comment\n"), "a.mtx:2: the file ends before its size line");
  CHECK_THROWS_WITH(general("2 2 1\n0 1 1\n"), "a.mtx:3: expected a row from 1 to 2, found '0'");
  CHECK_THROWS_WITH(general("2 2 1\n1 3 1\n"), "a.mtx:3: expected a column from 1 to 2, found '3'");
  CHECK_THROWS_WITH(general("2 2 1\n1 1\n"), "a.mtx:3: expected a value, found nothing");
  CHECK_THROWS_WITH(general("2 2 1\n1 1 2 3\n"), "a.mtx:3: expected the end of the line, found '3'");
  CHECK_THROWS_WITH(general("2 2 2000000000\n1 1 1\n"), "a.mtx:3: the file ends after 1 of 2000000000 entries");
  CHECK_THROWS_WITH(general("2 2 1\n1 1 1\n2 2 1\n"), "a.mtx:4: more entries than the 1 declared");
}

TEST_CASE("point files") {
  const Points points = points_from("\xEF\xBB\xBF# x y\r\n1 2\r\n\r\n-3.5, 4e2");
  CHECK(points.x == std::vector{1.0f, -3.5f});
  CHECK(points.y == std::vector{2.0f, 400.0f});
  CHECK_THROWS_WITH(points_from("1 2\n3 north\n"), "p.txt:2: expected a number for y, found 'north'");
  CHECK_THROWS_WITH(read_points("no such file"), "cannot open no such file: No such file or directory");
}

TEST_CASE("generated matrices") {
  CHECK(dense(stencil_matrix(2)) == std::vector<double>{4, -1, -1, 0, -1, 4, 0, -1, -1, 0, 4, -1, 0, -1, -1, 4});
  const Matrix skewed = power_law_matrix(20000, 8, 1);
  CHECK(skewed.nnz() == doctest::Approx(8 * 20000).epsilon(0.2));
  int longest = 0;
  for (std::uint32_t row = 0; row < skewed.rows; ++row) {
    longest = std::max(longest, skewed.row_ptr[row + 1] - skewed.row_ptr[row]);
  }
  CHECK(longest > 100 * 8);
}

TEST_CASE("every finite half survives widening, and a tie goes to the even one") {
  CHECK(widened(f16{0x3C00}) == 1);
  CHECK(widened(f16{0x8001}) == -0x1p-24);
  for (std::uint16_t bits = 0; bits < 0x7BFF; ++bits) {
    const double value = widened(f16{bits}), next = widened(f16{static_cast<std::uint16_t>(bits + 1)});
    REQUIRE(rounded<f16>(value).bits == bits);
    REQUIRE(rounded<f16>((value + next) / 2).bits == bits + bits % 2);
  }
  CHECK(widened(rounded<f16>(65519.9)) == 65504);
  CHECK(widened(rounded<f16>(-65520)) == -INFINITY);
  CHECK(std::isnan(widened(rounded<f16>(NAN))));
}

TEST_CASE("a sum admits rounding errors and nothing more") {
  Sum sum;
  for (const double term : {0.1, 0.2, 0.3}) sum.add(term);
  CHECK(sum.admits(0.1f + 0.2f + 0.3f));
  CHECK(sum.admits(0.1 + 0.2 + 0.3));
  CHECK(sum.admits(rounded<f16>(0.6)));
  CHECK_FALSE(sum.admits(0.600001f));
  CHECK_FALSE(sum.admits(0.60000000000001));
  CHECK_FALSE(sum.admits(rounded<f16>(0.601)));
  CHECK_FALSE(sum.admits(NAN));
  CHECK_FALSE(sum.admits(INFINITY));
  CHECK(Sum().admits(0.0f));
  CHECK_FALSE(Sum().admits(1e-45f));
}

}  // namespace
}  // namespace accy::data
