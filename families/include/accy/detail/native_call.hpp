// Generated code uses this to call a family's native function with what the loader passes.
#pragma once

#include <accy/cpu.hpp>
#include <accy/detail/signature.hpp>
#include <cstdio>
#include <exception>
#include <utility>

// A native function may take any value by const reference.
template <typename T>
struct accy::signature::Traits<const T&> : Traits<T> {};

namespace accy::cpu {

template <typename T>
T read_parameter(const void* address) {
  T value;
  __builtin_memcpy(static_cast<void*>(&value), address, sizeof(T));
  return value;
}

template <typename... Parameters, size_t... Indices>
int call_native(void (*function)(const Context&, Parameters...), const accy_host_call& call,
                std::index_sequence<Indices...>) {
  try {
    function(Context(*call.pool),
             read_parameter<typename signature::Traits<Parameters>::Plain>(call.parameters[Indices])...);
    return 0;
  } catch (const std::exception& error) {
    std::snprintf(call.message, call.message_size, "the native function threw: %s", error.what());
  } catch (...) {
    std::snprintf(call.message, call.message_size, "the native function threw");
  }
  return 1;
}

template <typename... Parameters>
int call_native(void (*function)(const Context&, Parameters...), const accy_host_call& call) {
  return call_native(function, call, std::index_sequence_for<Parameters...>{});
}

}  // namespace accy::cpu
