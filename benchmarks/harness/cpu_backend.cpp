#include <omp.h>
#ifdef ACCY_HAVE_TBB
#include <tbb/global_control.h>
#endif

#include <algorithm>
#include <chrono>
#include <cstdlib>
#include <cstring>
#include <filesystem>
#include <fstream>
#include <thread>

#include "backend.hpp"
#include "report.hpp"

namespace accy::bench::backend {
namespace {

// Gives each thread one range, unless the job is too small to pay for waking them.
template <typename Body>
void in_parallel(std::size_t bytes, Body body) {
  if (bytes < (256 << 10)) return body(0, bytes);
#pragma omp parallel
  {
    const std::size_t share = (bytes / omp_get_num_threads() / 64 + 1) * 64;
    const std::size_t begin = std::min(bytes, share * omp_get_thread_num());
    body(begin, std::min(bytes - begin, share));
  }
}

void copy(void* to, const void* from, std::size_t bytes) {
  in_parallel(bytes, [&](std::size_t begin, std::size_t size) {
    std::memcpy(static_cast<char*>(to) + begin, static_cast<const char*>(from) + begin, size);
  });
}

void write(void* to, const void*, std::size_t bytes) {
  in_parallel(bytes,
              [&](std::size_t begin, std::size_t size) { std::memset(static_cast<char*>(to) + begin, 0xFF, size); });
}

int running_threads() {
  int running = 0;
  for (const auto& thread : std::filesystem::directory_iterator("/proc/self/task")) {
    std::string status;
    std::getline(std::ifstream(thread.path() / "stat"), status);
    running += status.find(") R ") != std::string::npos;
  }
  return running;
}

}  // namespace

const char* const kSection = "cpu";
const char* const kDevice = "cpu";

std::string start(std::uint32_t cpu_threads) {
  // MKL joins the program's own OpenMP threads, and LLVM's stop spinning about as soon as GNU's do.
  setenv("MKL_THREADING_LAYER", "GNU", 0);
  setenv("KMP_BLOCKTIME", "2", 0);
  omp_set_num_threads(static_cast<int>(cpu_threads));
#ifdef ACCY_HAVE_TBB
  static const tbb::global_control limit(tbb::global_control::max_allowed_parallelism, cpu_threads);
#endif
  return "";
}

// sysconf reports a whole socket's cache, of which a core may reach a twelfth.
std::size_t last_level_cache_bytes() {
  std::size_t kibibytes = 0;
  std::ifstream("/sys/devices/system/cpu/cpu0/cache/index3/size") >> kibibytes;
  return kibibytes > 0 ? kibibytes << 10 : 32 << 20;
}

void* stream() { return nullptr; }
std::vector<Move> copies() { return {copy}; }
std::vector<Move> writes() { return {write}; }
void empty_launch() {}
void poison(void* memory, std::size_t bytes) { write(memory, nullptr, bytes); }

Timing time(const std::function<void()>& work, std::uint64_t repeats, unsigned) {
  if (repeats > 1) work();  // a short job finds its threads awake and its data cached, as in a loop
  return {clocked(std::ref(work))(repeats)};
}

// Thread pools spin for a while after a job, on the cores that the next contender needs.
void settle() {
  for (int nap = 0; nap < 1000 && running_threads() > 1; ++nap) {
    std::this_thread::sleep_for(std::chrono::microseconds(250));
  }
}

}  // namespace accy::bench::backend
