// The results of one or more benchmark programs, as a JSON file and as a table.
#pragma once

#include <string>
#include <vector>

#include "report.hpp"

namespace accy::bench {

struct Section {
  std::string name;
  std::string machine;
  bool is_sweep = false;  // the comparisons are a family's candidates, and the value is that of its default
  std::vector<Result> results;
  std::vector<std::string> out_of_time;
};

// Empty if there is no such file.
std::vector<Section> read_sections(const std::string& path);
void write_sections(const std::string& path, const std::vector<Section>& sections);

bool has_failure(const Section& section);

// Markdown tables, aligned to read well as text.
void print_section(const Section& section);

}  // namespace accy::bench
