// What a family's native CPU function gets from the loader. The function takes a Context, then the step's arguments.
#pragma once

#include <accy/host_abi.h>

#include <accy/half.hpp>
#include <accy/portable.hpp>

namespace accy::cpu {

class Context {
 public:
  explicit Context(const accy_thread_pool& pool) : pool_(pool) {}

  // The device fact `cpu_threads`.
  u32 threads() const { return pool_.threads; }

  // Calls body(index, worker) for each index below `count`. Workers are below threads(), and take indices as they come
  // free. No task may wait for one that has not started, or throw. A single task wakes no thread.
  template <typename Body>
  void parallel_for(u64 count, Body body) const {
    if (count == 1) {
      body(u64{0}, u32{0});
    } else if (count > 1) {
      const accy_task task = [](void* closure, uint64_t index, uint32_t worker) {
        (*static_cast<Body*>(closure))(u64{index}, u32{worker});
      };
      pool_.parallel_for(pool_.state, count, task, &body);
    }
  }

  // Calls body(begin, end, worker) over [0, count), in pieces of `grain`.
  template <typename Body>
  void parallel_ranges(u64 count, u64 grain, Body body) const {
    parallel_for(ceil_div(count, grain), [&](u64 piece, u32 worker) {
      const u64 begin = piece * grain;
      body(begin, begin + smaller(grain, count - begin), worker);
    });
  }

 private:
  const accy_thread_pool& pool_;
};

}  // namespace accy::cpu
