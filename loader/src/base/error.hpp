// Inside the library a failure is an exception. At the C boundary it becomes a status and this thread's message.
#pragma once

#include <accy/accy.h>

#include "base/text.hpp"

namespace accy::loader {

struct Failure {
  accy_status status;
};

// An argument may be accy_last_error(), to add to an earlier failure's message.
[[noreturn, gnu::format(printf, 2, 3)]] void fail(accy_status status, const char* pattern, ...);

// The status of the exception that is being handled.
accy_status handled_status();

template <typename Body>
accy_status guarded(Body body) {
  try {
    body();
    return ACCY_OK;
  } catch (...) {
    return handled_status();
  }
}

template <typename T>
T& required(T* pointer, const char* name) {
  if (pointer == nullptr) fail(ACCY_ERROR_USAGE, "'%s' is null", name);
  return *pointer;
}

// An output parameter, cleared so that a failure leaves nothing stale in it.
template <typename T>
T& output(T* pointer) {
  return required(pointer, "out") = T{};
}

}  // namespace accy::loader
