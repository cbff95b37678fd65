// Prints the results that benchmark programs added to a JSON file, and draws them on request.
#include <cstdio>
#include <exception>

#include "results.hpp"

int main(int argc, char** argv) try {
  using namespace accy::bench;
  if (argc != 2 && argc != 3) {
    std::fprintf(stderr, "usage: %s RESULTS.json [CHART.svg]\n", argv[0]);
    return 2;
  }
  const std::vector<Section> sections = read_sections(argv[1]);
  if (sections.empty()) std::printf("No benchmark row was measured.\n");
  for (const Section& section : sections) print_section(section);
  if (argc == 3) write_chart(argv[2], sections);
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s: %s\n", argv[1], error.what());
  return 1;
}
