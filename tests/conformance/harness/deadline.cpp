#include "deadline.hpp"

#include <doctest/doctest.h>
#include <unistd.h>

#include <chrono>
#include <csignal>
#include <cstdlib>
#include <iostream>
#include <optional>
#include <string_view>
#include <tuple>

#include "run.hpp"

namespace accy::conformance {
namespace {

using Clock = std::chrono::steady_clock;

std::optional<Clock::time_point> deadline;
unsigned launch_seconds = 0;  // no limit
std::uint64_t launches = 0;
bool has_failed = false;

// doctest tells of failures only at the end of a run, which one that is out of time never reaches.
struct Listener : doctest::IReporter {
  explicit Listener(const doctest::ContextOptions&) {}

  void test_case_start(const doctest::TestCaseData& test) override { must_pass = !test.m_should_fail; }
  void log_assert(const doctest::AssertData& data) override { note(data.m_failed, data.m_at); }
  void log_message(const doctest::MessageData& data) override { note(true, data.m_severity); }
  void test_case_end(const doctest::CurrentTestCaseStats& stats) override { has_failed |= !stats.testCaseSuccess; }
  void test_run_end(const doctest::TestRunStats&) override {
    std::cout << "finished after " << launches << " launches\n";
  }

  void report_query(const doctest::QueryData&) override {}
  void test_run_start() override {}
  void test_case_reenter(const doctest::TestCaseData&) override {}
  void test_case_exception(const doctest::TestCaseException&) override {}
  void test_case_skipped(const doctest::TestCaseData&) override {}
  void subcase_start(const doctest::SubcaseSignature&) override {}
  void subcase_end() override {}

  void note(bool failed, doctest::assertType::Enum kind) const {
    has_failed |= failed && must_pass && (kind & doctest::assertType::is_warn) == 0;
  }

  bool must_pass = true;
};

void report_hang(int) {
  const std::string_view parts[] = {"hung in a launch: ", current_run().latest_launch, "\n"};
  for (const std::string_view part : parts) std::ignore = write(STDERR_FILENO, part.data(), part.size());
  std::raise(SIGTERM);  // doctest then names the case
}

}  // namespace

void start_clock() {
  doctest::registerReporter<Listener>("deadline", 0, /*isReporter=*/false);
  if (const auto seconds = number_in("ACCY_TEST_SECONDS")) deadline = Clock::now() + std::chrono::seconds(seconds);
  launch_seconds = number_in("ACCY_TEST_LAUNCH_SECONDS");
  std::signal(SIGALRM, report_hang);
}

TimedLaunch::TimedLaunch() {
  if (deadline && Clock::now() >= *deadline) {
    std::cout << "out of time after " << launches << " launches, in \""
              << doctest::getContextOptions()->currentTest->m_name << "\"\n";
    current_run() = {};  // before the driver shuts down
    std::exit(has_failed ? 1 : 0);
  }
  ++launches;
  alarm(launch_seconds);
}

TimedLaunch::~TimedLaunch() { alarm(0); }

}  // namespace accy::conformance
