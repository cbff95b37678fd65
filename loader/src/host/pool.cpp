#include "host/pool.hpp"

#include <algorithm>
#include <chrono>
#include <csignal>
#include <mutex>

#include "base/float_mode.hpp"

namespace accy::loader {
namespace {

// Longer than the gap between back-to-back calls, and a few times what waking a sleeping thread costs.
constexpr std::chrono::microseconds kSpinTime{200};

void relax() {
#if defined(__x86_64__)
  __builtin_ia32_pause();
#elif defined(__aarch64__)
  asm volatile("yield");
#endif
}

}  // namespace

Pool::Pool(uint32_t threads, const CpuAllowance& allowance)
    : affinity_(allowance.affinity), threads_(threads != 0 ? threads : allowance.processors) {
  // Else a spinning thread takes the processor, or the quota, from the one that it waits for.
  spins_ = threads_ <= allowance.processors && !allowance.under_quota;
  workers_.reserve(threads_ - 1);  // each thread has the address of its own
  shares_ = std::vector<Share>(threads_);
}

Pool::~Pool() {
  if (generation_ != process_generation()) return;
  stopping_ = true;
  ++job_number_;
  futex_wake(job_number_, INT32_MAX);
  for (const Worker& worker : workers_) pthread_join(worker.thread, nullptr);
}

accy_thread_pool Pool::table() {
  return {ACCY_HOST_ABI_VERSION, threads_, this, [](void* state, uint64_t count, accy_task task, void* closure) {
            static_cast<Pool*>(state)->parallel_for(count, task, closure);
          }};
}

template <typename Done>
bool Pool::spin_until(Done done) const {
  if (!spins_) return done();
  const auto deadline = std::chrono::steady_clock::now() + kSpinTime;
  do {
    for (int i = 0; i < 256; ++i) {
      if (done()) return true;
      relax();
    }
    sched_yield();  // in case the awaited thread shares this processor
  } while (std::chrono::steady_clock::now() < deadline);
  return false;
}

// Also in the child of a fork, which has none of its parent's workers but all of their state.
void Pool::start_workers() {
  generation_ = process_generation();
  workers_.clear();
  sleepers_ = inside_ = 0;

  // The application's signals belong to its own threads. Faults and profiling do not.
  sigset_t blocked, previous;
  sigfillset(&blocked);
  for (const int signal : {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGTRAP, SIGPROF}) sigdelset(&blocked, signal);
  pthread_sigmask(SIG_SETMASK, &blocked, &previous);
  const auto main = [](void* state) -> void* {
    const Worker& self = *static_cast<Worker*>(state);
    pthread_setname_np(pthread_self(), "accy");
    self.pool->serve(self.number);
    return nullptr;
  };
  for (uint32_t number = 1; number < threads_; ++number) {
    Worker& worker = workers_.emplace_back(Worker{this, number, {}});
    if (pthread_create(&worker.thread, nullptr, main, &worker) != 0) {
      workers_.pop_back();  // fewer threads do the same work
      break;
    }
    // The thread that happens to call first may be pinned.
    pthread_setaffinity_np(worker.thread, sizeof affinity_, &affinity_);
  }
  pthread_sigmask(SIG_SETMASK, &previous, nullptr);
}

void Pool::claim_tasks(uint32_t worker) {
  const accy_task task = task_;
  void* const closure = closure_;
  const uint32_t share_count = share_count_;
  for (uint32_t i = 0; i < share_count; ++i) {
    Share& share = shares_[(worker + i) % share_count];
    while (share.next.load(std::memory_order_relaxed) < share.end) {
      const uint64_t index = share.next.fetch_add(1, std::memory_order_relaxed);
      if (index < share.end) task(closure, index, worker);
    }
  }
}

void Pool::serve(uint32_t worker) {
  for (uint32_t seen = job_number_; !stopping_; seen = job_number_) {
    if ((inside_ & kOpen) != 0) {
      if ((inside_++ & kOpen) != 0) {
        const DefaultFloatMode mode;  // whatever this thread inherited, or an earlier job left
        claim_tasks(worker);
      }
      if (--inside_ == kAwaited) futex_wake(inside_, 1);
    }
    if (spin_until([&] { return job_number_.load(std::memory_order_relaxed) != seen; })) continue;
    ++sleepers_;
    futex_wait(job_number_, seen);
    --sleepers_;
  }
}

void Pool::parallel_for(uint64_t count, accy_task task, void* closure) {
  // A caller that finds the workers taken, by another caller or by the task that it runs in, works alone.
  if (count <= 1 || threads_ == 1 || !busy_.try_lock()) {
    for (uint64_t index = 0; index < count; ++index) task(closure, index, 0);
    return;
  }
  const std::lock_guard busy(busy_, std::adopt_lock);
  if (generation_ != process_generation()) start_workers();
  task_ = task;
  closure_ = closure;
  share_count_ = std::min<uint64_t>(count, threads_);
  for (uint64_t i = 0, begin = 0; i < share_count_; begin = shares_[i++].end) {
    shares_[i].next.store(begin, std::memory_order_relaxed);
    shares_[i].end = begin + (count - begin) / (share_count_ - i);
  }
  inside_ |= kOpen;
  ++job_number_;
  if (sleepers_ != 0) futex_wake(job_number_, static_cast<int>(share_count_ - 1));

  claim_tasks(0);

  // Only workers that joined are waited for. One that wakes late finds the job closed.
  if ((inside_ &= ~kOpen) == 0 || spin_until([&] { return inside_ == 0; })) return;
  for (uint32_t inside = inside_ |= kAwaited; inside != kAwaited; inside = inside_) futex_wait(inside_, inside);
  inside_ &= ~kAwaited;
}

}  // namespace accy::loader
