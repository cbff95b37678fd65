#include "sync.hpp"

#include <linux/futex.h>
#include <pthread.h>
#include <sys/syscall.h>
#include <unistd.h>

namespace accy::loader {
namespace {

std::atomic<uint32_t> generation{1};

// Early, so that it also precedes an application's own static objects.
[[gnu::constructor(101)]] void count_forks() {
  pthread_atfork(nullptr, nullptr, [] { ++generation; });
}

}  // namespace

uint32_t process_generation() { return generation.load(std::memory_order_relaxed); }

void futex_wait(std::atomic<uint32_t>& word, uint32_t expected) {
  syscall(SYS_futex, &word, FUTEX_WAIT_PRIVATE, expected, nullptr);
}

void futex_wake(std::atomic<uint32_t>& word, int threads) { syscall(SYS_futex, &word, FUTEX_WAKE_PRIVATE, threads); }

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
