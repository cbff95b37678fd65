#include "base/error.hpp"

#include <cstdarg>
#include <cstdio>
#include <new>

namespace accy::loader {
namespace {

// A plain array: it needs no destructor at thread exit, and reporting that memory ran out needs no memory.
thread_local char last_message[2048];

accy_status report(accy_status status, const char* message) {
  std::snprintf(last_message, sizeof last_message, "%s", message);
  return status;
}

}  // namespace

void fail(accy_status status, const char* pattern, ...) {
  char message[sizeof last_message];
  va_list values;
  va_start(values, pattern);
  std::vsnprintf(message, sizeof message, pattern, values);
  va_end(values);
  throw Failure{report(status, message)};
}

// Anything else passes through, as the unwinding of a cancelled thread must.
accy_status handled_status() {
  try {
    throw;
  } catch (const Failure& failure) {
    return failure.status;
  } catch (const std::bad_alloc&) {
    return report(ACCY_ERROR_OUT_OF_MEMORY, "the host is out of memory");
  } catch (const std::exception& thrown_by_callback) {
    return report(ACCY_ERROR_USAGE, thrown_by_callback.what());
  }
}

}  // namespace accy::loader

const char* accy_last_error() { return accy::loader::last_message; }
const char* accy_version() { return ACCY_VERSION; }
