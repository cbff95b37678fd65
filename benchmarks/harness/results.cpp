#include "results.hpp"

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <map>
#include <nlohmann/json.hpp>

namespace accy::bench {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Comparison, name, value, goal, is_roof)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Result, job, input, value, unit, comparisons, traffic, error, notes)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Section, name, machine, is_sweep, results, out_of_time)

std::vector<Section> read_sections(const std::string& path) {
  std::ifstream file(path);
  if (!file) return {};
  return nlohmann::json::parse(file).at("sections").get<std::vector<Section>>();
}

void write_sections(const std::string& path, const std::vector<Section>& sections) {
  const std::string partial = path + ".partial";
  std::ofstream file(partial);
  file << nlohmann::json{{"sections", sections}}.dump(1, ' ', false, nlohmann::json::error_handler_t::replace) << '\n';
  file.close();
  if (!file) throw std::runtime_error("cannot write " + path);
  std::filesystem::rename(partial, path);
}

const Comparison* best_peer(const Result& result) {
  const Comparison* best = nullptr;
  for (const Comparison& other : result.comparisons) {
    if (!other.is_roof && (best == nullptr || other.value < best->value)) best = &other;
  }
  return best;
}

void GeometricMean::add(double ratio) {
  logs += std::log(ratio);
  least = std::min(least, ratio);
  most = std::max(most, ratio);
  ++count;
}

std::vector<std::pair<std::string, GeometricMean>> means_by_job(const Section& section) {
  std::map<std::string, GeometricMean> jobs;
  GeometricMean all;
  for (const Result& result : section.results) {
    if (const Comparison* best = best_peer(result)) {
      jobs[result.job].add(best->value / result.value);
      all.add(best->value / result.value);
    }
  }
  std::vector<std::pair<std::string, GeometricMean>> means(jobs.begin(), jobs.end());
  if (all.count > 0) means.emplace_back("all", all);
  return means;
}

}  // namespace accy::bench
