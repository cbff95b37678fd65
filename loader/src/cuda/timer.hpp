// Times the GPU's work, and not the host's queueing of it.
//
// An event on an idle stream fires at once. So memsets of a buffer larger than L2 go first: they hold the stream while
// the host queues the work, and leave none of its data cached. A gate that the host opened would be exact, but would
// deadlock work that waits for the stream.
#pragma once

#include "cuda/driver.hpp"
#include "launch/device.hpp"

namespace accy::loader::cuda {

// How many memsets hold the stream for twice as long as the host took to queue, given how long `memsets` held it.
// Queueing that took milliseconds has loaded code or waited for the stream, which no hold would outlast.
uint32_t memsets_to_outlast(double queueing_nanoseconds, double hold_nanoseconds, uint32_t memsets);

class Timer {
 public:
  Timer(const Context& context, size_t l2_bytes);
  Timer(const Timer&) = delete;
  ~Timer();

  // In nanoseconds. The context must be current.
  double time(const Work& work, Handle stream);

 private:
  Address flush_buffer();

  const Context& context_;
  const size_t flush_bytes_;
  Lock allocating_;
  Address flush_buffer_ = 0;
  std::atomic<uint32_t> memsets_{2};
};

}  // namespace accy::loader::cuda
