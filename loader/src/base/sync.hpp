// Sharing between threads, in ways that a fork at any moment leaves usable in the child.
#pragma once

#include <atomic>
#include <cstdint>
#include <memory>
#include <utility>

namespace accy::loader {

// Changes in the child of a fork, and is never 0.
uint32_t process_generation();

// Returns at once unless `word` holds `expected`, and may return early.
void futex_wait(std::atomic<uint32_t>& word, uint32_t expected);
void futex_wake(std::atomic<uint32_t>& word, int threads);

// A mutex that is free in the child of a fork, where its holder does not exist.
class Lock {
 public:
  bool try_lock();
  void lock();
  void unlock();

 private:
  std::atomic<uint32_t> holder_{0};  // a process generation
  std::atomic<uint32_t> waiters_{0};
};

// Makes a fork on another thread wait until this is destroyed, for up to a second. For dlopen and dlclose: a child that
// is forked in the middle of either gets a dynamic linker that is locked or half updated.
class DelayForks {
 public:
  DelayForks();
  DelayForks(const DelayForks&) = delete;
  ~DelayForks();
};

// A list that only grows, newest first. Reading takes no lock, and items never move.
template <typename T>
class GrowingList {
 public:
  struct Node {
    T item;
    const Node* older = nullptr;
  };

  GrowingList() = default;
  GrowingList(const GrowingList&) = delete;
  ~GrowingList() {
    for (const Node* node = newest(); node != nullptr;) delete std::exchange(node, node->older);
  }

  const Node* newest() const { return newest_.load(std::memory_order_acquire); }

  template <typename Match>
  const T* find(Match match) const {
    for (const Node* node = newest(); node != nullptr; node = node->older) {
      if (match(node->item)) return &node->item;
    }
    return nullptr;
  }

  const T& add(T item) {
    auto* node = new Node{std::move(item), newest()};
    while (!newest_.compare_exchange_weak(node->older, node)) continue;
    return node->item;
  }

 private:
  std::atomic<const Node*> newest_{nullptr};
};

// The base of a handle that lives until its last reference is released.
class Counted {
 public:
  Counted() = default;
  Counted(const Counted&) = delete;
  virtual ~Counted() = default;

  void retain() const { references_.fetch_add(1, std::memory_order_relaxed); }
  void release() const {
    if (references_.fetch_sub(1, std::memory_order_acq_rel) == 1) delete this;
  }

 private:
  mutable std::atomic<size_t> references_{1};
};

struct Release {
  void operator()(const Counted* handle) const { handle->release(); }
};

template <typename T>
using Reference = std::unique_ptr<T, Release>;

template <typename T>
Reference<T> retained(T& handle) {
  handle.retain();
  return Reference<T>(&handle);
}

}  // namespace accy::loader
