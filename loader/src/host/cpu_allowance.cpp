#include "host/cpu_allowance.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <optional>
#include <string_view>
#include <vector>

#include "base/descriptor.hpp"
#include "base/text.hpp"

namespace accy::loader {
namespace {

constexpr double kNoQuota = INFINITY;

enum class Hierarchy : bool { V1, V2 };

// Empty if the file cannot be read.
std::string read_text(const std::string& path) {
  const Descriptor file(open(path.c_str(), O_RDONLY | O_CLOEXEC));
  std::string text;
  char piece[4096];
  for (ssize_t count = 0; (count = read(file.get(), piece, sizeof piece)) > 0;) text.append(piece, count);
  return text;
}

bool lists_cpu(std::string_view controllers) { return std::ranges::count(split(controllers, ','), "cpu") != 0; }

// 0 unless the text starts with one.
int64_t number(std::string_view text, int base = 10) { return std::strtoll(std::string(text).c_str(), nullptr, base); }

// mountinfo writes a space as \040. The root is "", so that every path can be followed by a slash.
std::string mount_path(std::string_view field) {
  std::string path;
  for (size_t at = 0; at < field.size(); at += field[at] == '\\' ? 4 : 1) {
    path += field[at] == '\\' ? static_cast<char>(number(field.substr(at + 1, 3), 8)) : field[at];
  }
  return path == "/" ? "" : path;
}

// The thread's group, from lines like "4:cpu,cpuacct:/a/b" (version 1) and "0::/a/b" (version 2).
std::optional<std::string> own_group(std::string_view groups, Hierarchy hierarchy) {
  for (const std::string_view line : split(groups, '\n')) {
    const std::vector<std::string_view> fields = split(line, ':');
    if (fields.size() < 3 || !(hierarchy == Hierarchy::V2 ? fields[0] == "0" : lists_cpu(fields[1]))) continue;
    const std::string_view path = line.substr(fields[0].size() + fields[1].size() + 2);
    return std::string(path == "/" ? "" : path);
  }
  return std::nullopt;
}

// In processors. No limit is "max" in version 2, and -1 in version 1.
double group_quota(const std::string& folder, Hierarchy hierarchy) {
  const std::string limit = hierarchy == Hierarchy::V2 ? read_text(folder + "/cpu.max")
                                                       : read_text(folder + "/cpu.cfs_quota_us") + ' ' +
                                                             read_text(folder + "/cpu.cfs_period_us");
  const int64_t time = number(limit), period = number(std::string_view(limit).substr(limit.find(' ') + 1));
  return time > 0 && period > 0 ? static_cast<double>(time) / static_cast<double>(period) : kNoQuota;
}

}  // namespace

double cpu_quota(const std::string& proc) {
  const std::string groups = read_text(proc + "/cgroup"), mounts = read_text(proc + "/mountinfo");
  double quota = kNoQuota;
  for (const std::string_view line : split(mounts, '\n')) {
    // "id parent device root mount-point options... - type source controllers"
    const size_t dash = line.find(" - cgroup");
    if (dash == std::string_view::npos) continue;
    const auto mount = split(line.substr(0, dash), ' '), system = split(line.substr(dash + 3), ' ');
    const Hierarchy hierarchy = system.front() == "cgroup2" ? Hierarchy::V2 : Hierarchy::V1;
    if (mount.size() < 5 || (hierarchy == Hierarchy::V1 && !lists_cpu(system.back()))) continue;

    const std::optional<std::string> group = own_group(groups, hierarchy);
    const std::string root = mount_path(mount[3]);
    // A group outside the thread's cgroup namespace starts with "/..".
    if (!group || !(*group + '/').starts_with(root + '/') || group->find("/..", root.size()) == root.size()) continue;
    for (std::string below = group->substr(root.size());; below.resize(below.rfind('/'))) {
      quota = std::min(quota, group_quota(mount_path(mount[4]) + below, hierarchy));
      if (below.empty()) break;
    }
  }
  return quota;
}

CpuAllowance cpu_allowance(double quota) {
  CpuAllowance allowance;
  const bool known = sched_getaffinity(0, sizeof allowance.affinity, &allowance.affinity) == 0;
  allowance.processors = known ? CPU_COUNT(&allowance.affinity) : sysconf(_SC_NPROCESSORS_ONLN);
  allowance.under_quota = quota < allowance.processors;
  if (allowance.under_quota) allowance.processors = static_cast<uint32_t>(std::ceil(quota));
  return allowance;
}

}  // namespace accy::loader
