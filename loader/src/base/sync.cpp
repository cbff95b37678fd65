#include "base/sync.hpp"

#include <linux/futex.h>
#include <pthread.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <ctime>

namespace accy::loader {
namespace {

std::atomic<uint32_t> generation{1};

// Each DelayForks reads it, and a fork writes it. It prefers readers: see DelayForks().
pthread_rwlock_t fork_lock = PTHREAD_RWLOCK_INITIALIZER;
std::atomic<uint32_t> waiting_forks{0};

thread_local bool holds_fork_lock = false;

// It gives up after a second: this thread may be in a library's constructor, and so hold the dynamic linker's lock,
// which the loading thread then waits for.
void before_fork() {
  ++waiting_forks;
  timespec deadline{};
  clock_gettime(CLOCK_REALTIME, &deadline);
  ++deadline.tv_sec;
  holds_fork_lock = pthread_rwlock_timedwrlock(&fork_lock, &deadline) == 0;
}

void after_fork_in_parent() {
  if (holds_fork_lock) pthread_rwlock_unlock(&fork_lock);
  --waiting_forks;
}

void after_fork_in_child() {
  ++generation;
  waiting_forks = 0;
  pthread_rwlock_init(&fork_lock, nullptr);
}

// Early, so that it also precedes an application's own static objects.
[[gnu::constructor(101)]] void watch_forks() { pthread_atfork(before_fork, after_fork_in_parent, after_fork_in_child); }

}  // namespace

uint32_t process_generation() { return generation.load(std::memory_order_relaxed); }

void futex_wait(std::atomic<uint32_t>& word, uint32_t expected) {
  syscall(SYS_futex, &word, FUTEX_WAIT_PRIVATE, expected, nullptr);
}

void futex_wake(std::atomic<uint32_t>& word, int threads) { syscall(SYS_futex, &word, FUTEX_WAKE_PRIVATE, threads); }

// A waiting fork goes first, or constant loading would starve it. But not for ever: this thread may be in a library's
// constructor, and so hold the dynamic linker's lock, which the thread that the fork waits for needs.
DelayForks::DelayForks() {
  for (int milliseconds = 0; waiting_forks != 0 && milliseconds < 100; ++milliseconds) usleep(1000);
  pthread_rwlock_rdlock(&fork_lock);
}

DelayForks::~DelayForks() { pthread_rwlock_unlock(&fork_lock); }

bool Lock::try_lock() {
  const uint32_t self = process_generation();
  return holder_.exchange(self) != self;
}

void Lock::lock() {
  while (!try_lock()) {
    ++waiters_;
    futex_wait(holder_, process_generation());
    --waiters_;
  }
}

void Lock::unlock() {
  holder_ = 0;
  if (waiters_ != 0) futex_wake(holder_, 1);
}

}  // namespace accy::loader
