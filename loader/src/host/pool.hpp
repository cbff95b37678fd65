// The default threads of a host device. They start at the first parallel call, and end with the device.
#pragma once

#include <accy/host_abi.h>
#include <pthread.h>

#include <vector>

#include "base/sync.hpp"
#include "host/cpu_allowance.hpp"

namespace accy::loader {

class Pool {
 public:
  // 0 threads: as many as the allowance can keep busy.
  explicit Pool(uint32_t threads, const CpuAllowance& allowance = cpu_allowance());
  ~Pool();

  accy_thread_pool table();
  // Whether a thread that waits for another spins before it sleeps.
  bool spins() const { return spins_; }

 private:
  static constexpr uint32_t kOpen = 1U << 31;     // workers may join the job
  static constexpr uint32_t kAwaited = 1U << 30;  // the caller sleeps until they have left
  static constexpr size_t kCacheLine = 128;

  struct Worker {
    Pool* pool;
    uint32_t number;
    pthread_t thread;
  };

  // The tasks that a thread takes before it helps the others. A repeated call thus finds its data in the same caches.
  struct alignas(kCacheLine) Share {
    std::atomic<uint64_t> next{0};
    uint64_t end = 0;
  };

  void parallel_for(uint64_t count, accy_task task, void* closure);
  void start_workers();
  void serve(uint32_t worker);
  void claim_tasks(uint32_t worker);
  template <typename Done>
  bool spin_until(Done done) const;

  cpu_set_t affinity_;
  uint32_t threads_;
  bool spins_;
  std::vector<Worker> workers_;
  std::vector<Share> shares_;
  uint32_t generation_ = 0;  // of the process that the workers run in
  Lock busy_;

  // All that hands a job to the workers lies in one cache line.
  alignas(kCacheLine) std::atomic<uint32_t> job_number_{0};
  std::atomic<uint32_t> sleepers_{0};
  std::atomic<bool> stopping_{false};
  std::atomic<uint32_t> inside_{0};  // the workers in the job, and the two flags
  accy_task task_ = nullptr;
  void* closure_ = nullptr;
  uint32_t share_count_ = 0;
};

}  // namespace accy::loader
