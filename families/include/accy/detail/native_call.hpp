// Generated code uses this to call a family's native function with what the loader passes.
#pragma once

#include <accy/cpu.hpp>
#include <accy/detail/signature.hpp>
#include <cstdio>
#include <exception>
#include <tuple>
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

// Turns an exception into the call's failure.
template <typename Body>
int guarded(const accy_host_call& call, Body body) {
  try {
    body();
    return 0;
  } catch (const std::exception& error) {
    std::snprintf(call.message, call.message_size, "the native function threw: %s", error.what());
  } catch (...) {
    std::snprintf(call.message, call.message_size, "the native function threw");
  }
  return 1;
}

template <typename Function>
struct ParametersOf;
template <typename... Parameters>
struct ParametersOf<void (*)(Parameters...)> {
  // The context is number 0.
  template <size_t Index>
  using At = typename signature::Traits<std::tuple_element_t<Index, std::tuple<Parameters...>>>::Plain;
  using Last = At<sizeof...(Parameters) - 1>;
  static constexpr size_t kAfterContext = sizeof...(Parameters) - 1;
};

// Calls the function with the context, the call's parameters at `Indices`, and `last` if it is given.
template <typename Function, size_t... Indices, typename... Last>
void invoke(Function function, const accy_host_call& call, std::index_sequence<Indices...>, const Last&... last) {
  function(Context(*call.pool),
           read_parameter<typename ParametersOf<Function>::template At<Indices + 1>>(call.parameters[Indices])...,
           last...);
}

template <typename Function>
int call_native(Function function, const accy_host_call& call) {
  return guarded(
      call, [&] { cpu::invoke(function, call, std::make_index_sequence<ParametersOf<Function>::kAfterContext>{}); });
}

template <typename Function>
using WorkspaceOf = typename ParametersOf<Function>::Last;

template <typename Function, typename... Inputs>
inline constexpr bool kTakesWorkspace = requires(Arena& arena, Inputs... inputs) {
  WorkspaceOf<Function>{arena, inputs...};
};

// The workspace's inputs follow the function's own in the call's parameters.
template <typename Function, typename... Inputs>
int call_with_workspace(Function function, const accy_host_call& call) {
  constexpr size_t kPassed = ParametersOf<Function>::kAfterContext - 1;
  const auto carve = [&](Arena& arena) {
    [[maybe_unused]] void* const* input = call.parameters + kPassed;
    return WorkspaceOf<Function>{arena, read_parameter<Inputs>(*input++)...};
  };
  return guarded(call, [&] {
    if (call.needed_bytes != nullptr) {
      Arena arena(call.pool->threads);
      carve(arena);
      *call.needed_bytes = arena.used_bytes();
    } else {
      Arena arena(call.pool->threads, call.workspace, call.workspace_bytes);
      cpu::invoke(function, call, std::make_index_sequence<kPassed>{}, carve(arena));
    }
  });
}

}  // namespace accy::cpu
