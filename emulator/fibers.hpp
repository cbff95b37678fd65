// The stacks and contexts that one worker runs GPU threads on.
#pragma once

#include <accy/emulator/runtime.hpp>
#include <cstddef>
#include <cstdint>

#if defined(__SANITIZE_ADDRESS__)
#define ACCY_ADDRESS_SANITIZER
#elif defined(__has_feature)
#if __has_feature(address_sanitizer)
#define ACCY_ADDRESS_SANITIZER
#endif
#endif

namespace accy::emulator {

constexpr unsigned kMaxThreads = 1024;

struct Fiber {
  void* context;
  Fiber* next_idle;
#ifdef ACCY_ADDRESS_SANITIZER
  const void* stack;
  size_t stack_size;
  void* fake_stack;
#endif
};

class Fibers {
 public:
  using Body = void (*)(void* closure);

  Fibers();
  ~Fibers();
  Fibers(const Fibers&) = delete;
  Fibers& operator=(const Fibers&) = delete;

  // Whether each guard page splits a mapping. A process may have only some 65,000 mappings.
  static bool guards_cost_mappings();

  // Makes room for `count` fibers, which will run `body` and never return from it. False if there is no memory.
  bool open(unsigned count, Body body, void* closure);
  // Drops the fibers wherever they stand, and keeps their memory. Call it from host().
  void close();

  // The context that called open().
  Fiber& host() { return host_; }
  Fiber& current() { return *current_; }

  // The fiber that was released last, whose stack is the likeliest to be cached. Null if none can be made.
  Fiber* take() {
    Fiber* fiber = idle_;
    if (fiber == nullptr) return create();
    idle_ = fiber->next_idle;
    return fiber;
  }

  void release(Fiber& fiber) {
    fiber.next_idle = idle_;
    idle_ = &fiber;
  }

  // The caller must pass the result to resume().
  Resumption switch_to(Fiber& target, uint64_t result) {
    Fiber& source = *current_;
    *parked_ = &source.context;
    if (&target == &source) return Resumption{result} << 64;
    current_ = &target;
#ifdef ACCY_ADDRESS_SANITIZER
    return annotated_jump(source, target, result);
#else
    return jump_(target.context, result);
#endif
  }

 private:
  Fiber* create();
  void unmap();
  [[noreturn]] static void enter(Resumption resumption);

#ifdef ACCY_ADDRESS_SANITIZER
  Resumption annotated_jump(Fiber& source, Fiber& target, uint64_t result);
  void land(Resumption resumption);
  Fiber* previous_ = nullptr;
  bool closing_ = false;
#endif

  Resumption (*jump_)(void* context, uint64_t result);
  void*** parked_ = nullptr;
  Fiber* current_ = nullptr;
  Fiber* idle_ = nullptr;
  Body body_ = nullptr;
  void* closure_ = nullptr;
  char* stacks_ = nullptr;
  unsigned capacity_ = 0;
  unsigned guarded_ = 0;
  unsigned created_ = 0;
  bool split_ = false;  // whether the guards are mappings of their own
  Fiber host_{};
  Fiber fibers_[kMaxThreads];
};

}  // namespace accy::emulator
