// CPU quotas, read from folders that stand for /proc and the cgroup file systems.
#include "host/cpu_allowance.hpp"

#include <doctest/doctest.h>

#include <cmath>
#include <filesystem>
#include <fstream>

#include "host/pool.hpp"

namespace accy::loader {
namespace {

namespace fs = std::filesystem;

class Groups {
 public:
  Groups() { REQUIRE(mkdtemp(folder.data()) != nullptr); }
  ~Groups() { fs::remove_all(folder); }

  void write(const std::string& name, const std::string& line) const {
    fs::create_directories(fs::path(folder + '/' + name).parent_path());
    std::ofstream(folder + '/' + name, std::ios::app) << line << '\n';
  }
  void mount(const std::string& root, const std::string& point, const std::string& system) const {
    write("mountinfo", "36 27 0:32 " + root + ' ' + folder + '/' + point + " rw,relatime shared:4 - " + system);
  }
  void limit_v1(const std::string& group, const std::string& microseconds) const {
    write(group + "/cpu.cfs_quota_us", microseconds);
    write(group + "/cpu.cfs_period_us", "100000");
  }
  double quota() const { return cpu_quota(folder); }

  std::string folder = fs::temp_directory_path() / "accy-groups-XXXXXX";
};

TEST_CASE_FIXTURE(Groups, "the tightest quota of a group and its ancestors counts") {
  CHECK(std::isinf(quota()));
  write("cgroup", "0::/a/b:c/d");
  mount("/", "second\\040version", "cgroup2 cgroup2 rw,nsdelegate");
  write("second version/a/b:c/d/cpu.max", "max 100000");
  write("second version/a/other/cpu.max", "10000 100000");
  CHECK(std::isinf(quota()));
  write("second version/a/b:c/cpu.max", "400000 50000");
  CHECK(quota() == 8);
  write("second version/a/cpu.max", "250000 100000");
  write("second version/cpu.max", "600000 100000");
  CHECK(quota() == 2.5);
}

TEST_CASE_FIXTURE(Groups, "a container in its own cgroup namespace has the quota of the root that it sees") {
  mount("/", "v2", "cgroup2 cgroup2 rw");
  write("v2/cpu.max", "200000 100000");
  SUBCASE("inside") {
    write("cgroup", "0::/");
    CHECK(quota() == 2);
  }
  SUBCASE("but a thread that was moved out has not") {
    write("cgroup", "0::/../elsewhere");
    CHECK(std::isinf(quota()));
  }
}

TEST_CASE_FIXTURE(Groups, "version 1 takes the cpu controller's group, below the mount's root") {
  write("cgroup", "5:cpuset:/pinned\n4:cpu,cpuacct:/docker/abc/job\n0::/");
  mount("/", "unified", "cgroup2 cgroup2 rw");
  mount("/", "cpuset", "cgroup cgroup rw,cpuset");
  mount("/docker/ab", "other", "cgroup cgroup rw,cpu,cpuacct");
  mount("/docker/abc", "cpu", "cgroup cgroup rw,cpu,cpuacct");
  for (const char* unrelated : {"cpuset", "other", "cpu/pinned"}) limit_v1(unrelated, "1000");
  limit_v1("cpu/job", "-1");
  CHECK(std::isinf(quota()));
  limit_v1("cpu", "300000");
  CHECK(quota() == 3);
}

TEST_CASE_FIXTURE(Groups, "files that make no sense set no quota") {
  write("cgroup", "\n:\n0::no-slash\n1:cpu");
  write("mountinfo", " - cgroup\n1 2 - cgroup2\n1 2 3 \\ \\0 - cgroup2 a b");
  mount("/", "v2", "cgroup2 cgroup2 rw");
  write("v2/cpu.max", "5 0");
  CHECK(std::isinf(quota()));
}

TEST_CASE("a quota caps the pool's threads, rounded up, and stops their spinning") {
  const uint32_t allowed = cpu_allowance(INFINITY).processors;
  for (const double quota : {0.1, allowed - 0.5}) {
    Pool pool(0, cpu_allowance(quota));
    CHECK(pool.table().threads == (quota < 1 ? 1 : allowed));
    CHECK(!pool.spins());
  }
  Pool ample(0, cpu_allowance(allowed + 3));
  CHECK(ample.table().threads == allowed);
  CHECK(ample.spins());
  CHECK(Pool(3, cpu_allowance(1)).table().threads == 3);
}

}  // namespace
}  // namespace accy::loader
