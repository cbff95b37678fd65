#include <algorithm>
#include <charconv>
#include <cstdio>
#include <cstdlib>
#include <string_view>

#include "conformance.hpp"
#include "run.hpp"

namespace accy::conformance {

bool is_set(const char* variable) {
  const char* value = std::getenv(variable);
  return value != nullptr && *value != '\0' && std::string_view(value) != "0";
}

std::uint64_t number_in(const char* variable) {
  if (!is_set(variable)) return 0;
  const std::string_view text = std::getenv(variable);
  std::uint64_t number = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  if (error != std::errc() || end != text.data() + text.size()) {
    throw std::runtime_error(std::string(variable) + " must be a whole number, not '" + text.data() + "'");
  }
  return number;
}

std::uint64_t test_seed() { return number_in("ACCY_TEST_SEED"); }

Large large() { return {doctest::skip(!is_set("ACCY_TEST_LARGE"))}; }
doctest::skip real_data() { return doctest::skip(!is_set("ACCY_DATA_DIR")); }

Random seeded() {
  std::uint64_t seed = test_seed();
  for (const char letter : std::string_view(doctest::getContextOptions()->currentTest->m_name)) {
    seed = Random(seed + letter).bits();
  }
  return Random(seed);
}

std::vector<std::uint32_t> boundary_sizes(const std::vector<std::uint32_t>& boundaries, std::uint32_t limit) {
  std::vector<std::uint32_t> sizes = {0, 1, 2};
  for (const std::uint32_t boundary : boundaries) {
    for (const std::uint32_t edge : {boundary, 2 * boundary}) sizes.insert(sizes.end(), {edge - 1, edge, edge + 1});
  }
  for (const std::uint32_t size : seeded().values<std::uint32_t>(3, 0, limit)) sizes.push_back(size);
  std::erase_if(sizes, [&](std::uint32_t size) { return size > limit; });
  std::sort(sizes.begin(), sizes.end());
  sizes.erase(std::unique(sizes.begin(), sizes.end()), sizes.end());
  return sizes;
}

void report_sizes(std::size_t actual, std::size_t expected, Place place) {
  INFO("checked at ", std::string(place.file), ":", place.line);
  REQUIRE(actual == expected);
}

void report_mismatch(std::size_t index, double actual, double expected, Place place) {
  char text[128];
  std::snprintf(text, sizeof text, "element %zu is %.17g, and should be %.17g", index, actual, expected);
  ADD_FAIL_AT(place.file, place.line, std::string(text));
}

}  // namespace accy::conformance
