#include <algorithm>
#include <cmath>
#include <cstdio>
#include <map>

#include "results.hpp"

namespace accy::bench {
namespace {

using Line = std::vector<std::string>;

void print_lines(const std::vector<Line>& lines) {
  std::vector<std::size_t> widths(lines.front().size());
  for (const Line& line : lines) {
    for (std::size_t i = 0; i < line.size(); ++i) widths[i] = std::max(widths[i], line[i].size());
  }
  std::printf("\n");
  for (const Line& line : lines) {
    for (std::size_t i = 0; i < widths.size(); ++i) {
      std::printf("| %-*s ", static_cast<int>(widths[i]), i < line.size() ? line[i].c_str() : "");
    }
    std::printf("|\n");
    if (&line != &lines.front()) continue;
    for (const std::size_t width : widths) std::printf("|%s", std::string(width + 2, '-').c_str());
    std::printf("|\n");
  }
}

std::string quantity(double value, const std::string& unit) {
  if (unit == "bytes") return value < 1 << 20 ? figure(value / 1024, " KiB") : figure(value / (1 << 20), " MiB");
  if (unit != "ns") return figure(value, " " + unit);
  for (const char* name : {" ns", " us", " ms"}) {
    if (value < 1000) return figure(value, name);
    value /= 1000;
  }
  return figure(value, " s");
}

std::string ratio_text(double ratio, bool is_roof) { return is_roof ? figure(100 * ratio, "%") : figure(ratio, "x"); }

const char* verdict(const Comparison& comparison, double ratio) {
  if (ratio < 1 && !comparison.is_roof) return "BEHIND";
  if (comparison.goal == 0) return "";
  return ratio >= comparison.goal ? "met" : "short";
}

Line mean_line(Line labels, const GeometricMean& mean) {
  labels.insert(labels.end(), {std::to_string(mean.count), figure(mean.value(), "x"), figure(mean.least, "x")});
  return labels;
}

void print_rows(const Section& section) {
  std::vector<Line> lines = {{"Job", "Input", "accy", "GB/s", "Against", "Its figure", "Ratio", "Goal", ""}};
  for (const Result& result : section.results) {
    if (!result.error.empty()) continue;
    Line start = {result.job, result.input, quantity(result.value, result.unit),
                  result.traffic > 0 ? figure(static_cast<double>(result.traffic) / result.value) : ""};
    if (result.comparisons.empty()) lines.push_back(start);
    for (const Comparison& other : result.comparisons) {
      if (section.is_sweep && &other != best_peer(result)) continue;
      const double ratio = other.value / result.value;
      start.insert(start.end(), {other.name, quantity(other.value, result.unit), ratio_text(ratio, other.is_roof),
                                 other.goal > 0 ? ratio_text(other.goal, other.is_roof) : "",
                                 section.is_sweep ? "" : verdict(other, ratio)});
      lines.push_back(start);
      start = Line(4);
    }
  }
  if (lines.size() > 1) print_lines(lines);
}

void print_means(const Section& section) {
  const auto means = means_by_job(section);
  if (means.empty()) return;
  std::vector<Line> lines = {{"Against the best peer", "Rows", "Geometric mean", "Worst"}};
  for (const auto& [job, mean] : means) lines.push_back(mean_line({job}, mean));
  print_lines(lines);
}

void print_ranking(const Section& section) {
  constexpr std::size_t kShown = 5;
  std::map<std::string, std::map<std::string, GeometricMean>> jobs;
  for (const Result& result : section.results) {
    for (const Comparison& candidate : result.comparisons) {
      jobs[result.job][candidate.name].add(result.value / candidate.value);
    }
  }
  std::vector<Line> lines = {{"Job", "Candidate, against the default", "Rows", "Geometric mean", "Worst"}};
  for (const auto& [job, candidates] : jobs) {
    std::multimap<double, Line, std::greater<>> ranked;
    for (const auto& [name, mean] : candidates) ranked.emplace(mean.value(), mean_line({job, name}, mean));
    std::size_t shown = 0;
    for (const auto& [mean, line] : ranked) {
      if (shown++ < kShown) lines.push_back(line);
    }
  }
  print_lines(lines);
}

void print_remarks(const Section& section) {
  std::string remarks;
  for (const std::string& row : section.out_of_time) remarks += "- Not measured, out of time: " + row + "\n";
  for (const Result& result : section.results) {
    const std::string row = result.job + ", " + result.input + ": ";
    for (const std::string& note : result.notes) remarks.append("- Note: ").append(row).append(note).append("\n");
    if (!result.error.empty()) remarks += "- FAILED: " + row + result.error + "\n";
  }
  if (!remarks.empty()) std::printf("\n%s", remarks.c_str());
}

}  // namespace

std::string figure(double value, const std::string& suffix) {
  char text[64];
  std::snprintf(text, sizeof text, "%.*f", value < 9.995 ? 2 : value < 99.95 ? 1 : 0, value);
  return text + suffix;
}

void print_section(const Section& section) {
  std::printf("\n## %s%s%s\n", section.name.c_str(), section.machine.empty() ? "" : ": ", section.machine.c_str());
  print_rows(section);
  if (section.is_sweep) {
    print_ranking(section);
  } else {
    print_means(section);
  }
  print_remarks(section);
}

}  // namespace accy::bench
