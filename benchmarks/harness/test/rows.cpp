// Rows whose contenders misbehave, on a backend with a made-up clock. expected.md is the table that they must give.
#include <cstring>
#include <stdexcept>

#include "backend.hpp"
#include "benchmark.hpp"
#include "suite.hpp"

namespace accy::bench {
namespace {

constexpr unsigned kCount = 4;
constexpr double kWaitForHost = 8e6;

// A run sets these to say how it is timed.
double nanoseconds_per_run = 0;
unsigned head_start_needed = 0;

std::function<void()> taking(double nanoseconds, unsigned head_start = 1) {
  return [=] {
    nanoseconds_per_run = nanoseconds;
    head_start_needed = head_start;
  };
}

void fail() { throw std::runtime_error("status 7"); }
bool right() { return true; }
bool wrong() { return false; }

void add_row(Suite& suite, const std::string& input, const Check& check, const std::function<void(Row&)>& add_peers) {
  Row row(suite, "increment", input);
  row.accy("bench.increment", "", {row.inout(std::vector(kCount, 0u)), kCount}, check);
  add_peers(row);
  row.measure();
}

}  // namespace

void add_rows(Suite& suite) {
  suite.report.describe("no machine");
  add_row(suite, "bad peers", right, [](Row& row) {
    row.peer({.name = "library", .check = wrong, .run = taking(1e5), .form = "wrong"});
    row.peer({.name = "library", .check = right, .run = fail, .form = "throws"});
    row.peer({.name = "library", .check = right, .form = "no set-up"}, [] { return fail(), taking(1e5); });
    row.peer({.name = "library", .check = right, .form = "not offered"}, [] { return nullptr; });
    row.peer({.name = "library", .check = right, .form = "good"}, [] { return taking(2e6); });
    row.peer({.name = "flaky", .check = right, .run = [runs = 0]() mutable { ++runs < 3 ? taking(1e5)() : fail(); }});
  });
  add_row(suite, "slow host", right, [](Row& row) {
    row.peer({.name = "slow to queue", .check = right, .run = taking(2e6, 4)});
    row.peer({.name = "waits", .check = right, .run = taking(2e6, 1000)});
  });
  add_row(suite, "wrong accy", wrong, [](Row& row) { row.peer({.name = "good", .check = right, .run = taking(2e6)}); });
}

namespace backend {

const char* const kSection = "test";
const char* const kDevice = "emulator";

std::string start(std::uint32_t) { return ""; }
std::size_t last_level_cache_bytes() { return 1 << 20; }
void* stream() { return nullptr; }
std::vector<Move> copies() { return {}; }
std::vector<Move> writes() { return {}; }
void empty_launch() {}
void poison(void* memory, std::size_t bytes) { std::memset(memory, 0xFF, bytes); }
void settle() {}

Timing time(const std::function<void()>& work, std::uint64_t repeats, unsigned head_start) {
  taking(1e6)();  // accy's
  work();
  const bool is_late = head_start < head_start_needed;
  return {static_cast<double>(repeats) * (nanoseconds_per_run + (is_late ? kWaitForHost : 0)), is_late};
}

}  // namespace backend
}  // namespace accy::bench
