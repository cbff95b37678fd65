#include "cuda/timer.hpp"

#include <algorithm>
#include <chrono>
#include <cmath>

#include "base/error.hpp"

namespace accy::loader::cuda {
namespace {

// Less would take the GPU no longer to write than it takes the host to queue.
constexpr size_t kLeastFlushBytes = size_t{16} << 20;
constexpr double kLongestQueueingNanoseconds = 2e6;
constexpr double kMostMemsets = 256;

}  // namespace

uint32_t memsets_to_outlast(double queueing_nanoseconds, double hold_nanoseconds, uint32_t memsets) {
  if (queueing_nanoseconds > kLongestQueueingNanoseconds || hold_nanoseconds <= 0) return memsets;
  const double needed = std::ceil(2 * queueing_nanoseconds / hold_nanoseconds * memsets);
  return std::max(memsets, static_cast<uint32_t>(std::min(needed, kMostMemsets)));
}

Timer::Timer(const Context& context, size_t l2_bytes)
    : context_(context), flush_bytes_(std::max(2 * l2_bytes, kLeastFlushBytes)) {}

Timer::~Timer() {
  if (flush_buffer_ == 0) return;
  guarded([&] {
    const OutsideCapture scope(context_);
    context_.driver.cuMemFree_v2(flush_buffer_);
  });
}

Address Timer::flush_buffer() {
  const std::lock_guard lock(allocating_);
  if (flush_buffer_ == 0) {
    context_.driver.check(context_.driver.cuMemAlloc_v2(&flush_buffer_, flush_bytes_),
                          "allocate the buffer that flushes L2 for timing");
  }
  return flush_buffer_;
}

double Timer::time(const Work& work, Handle stream) {
  const Driver& driver = context_.driver;
  const Address buffer = flush_buffer();
  const Event held(driver, Event::kTimed), start(driver, Event::kTimed), stop(driver, Event::kTimed);
  const uint32_t memsets = memsets_;

  const auto began = std::chrono::steady_clock::now();
  held.record(stream);
  for (uint32_t i = 0; i < memsets; ++i) {
    driver.check(driver.cuMemsetD8Async(buffer, 0, flush_bytes_, stream), "flush L2");
  }
  start.record(stream);
  work();
  stop.record(stream);
  const std::chrono::duration<double, std::nano> queueing = std::chrono::steady_clock::now() - began;

  stop.wait();
  memsets_ = memsets_to_outlast(queueing.count(), start.nanoseconds_since(held), memsets);
  return stop.nanoseconds_since(start);
}

}  // namespace accy::loader::cuda
