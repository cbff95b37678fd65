#pragma once

#include <doctest/doctest.h>
#include <pthread.h>

#include <functional>

namespace accy::test {

// Runs `body` on a thread with 64 KiB of stack. The wide guard keeps a large frame from stepping over it.
inline void on_small_stack(std::function<void()> body) {
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, 64 << 10);
  pthread_attr_setguardsize(&attributes, 1 << 20);
  const auto main = [](void* closure) -> void* {
    (*static_cast<decltype(body)*>(closure))();
    return nullptr;
  };
  pthread_t thread{};
  REQUIRE(pthread_create(&thread, &attributes, main, &body) == 0);
  pthread_join(thread, nullptr);
  pthread_attr_destroy(&attributes);
}

}  // namespace accy::test
