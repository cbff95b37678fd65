// The results of one or more benchmark programs, as a JSON file and as a table.
#pragma once

#include <cmath>
#include <string>
#include <utility>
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

// Null if the row has no peer.
const Comparison* best_peer(const Result& result);

struct GeometricMean {
  void add(double ratio);
  double value() const { return std::exp(logs / count); }

  double logs = 0;
  double least = INFINITY;
  double most = 0;
  int count = 0;
};

// Of the ratios to each row's best peer: the jobs in order of name, then "all". Empty if no row has a peer.
std::vector<std::pair<std::string, GeometricMean>> means_by_job(const Section& section);

// To three significant digits.
std::string figure(double value, const std::string& suffix = "");

// Markdown tables, aligned to read well as text.
void print_section(const Section& section);

// An SVG picture of each job's mean ratio to its best peer, with the range of its rows.
void write_chart(const std::string& path, const std::vector<Section>& sections);

}  // namespace accy::bench
