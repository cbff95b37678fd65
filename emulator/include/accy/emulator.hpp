// The prelude that lets the host compiler build CUDA source, and the entry points of an emulated image.
// It is compiled with every module, so it includes C headers only.
#pragma once

#define ACCY_EMULATOR 1

#include <accy/emulator/atomics.hpp>
#include <accy/emulator/host_api.hpp>
#include <accy/emulator/integers.hpp>
#include <accy/emulator/language.hpp>
#include <accy/emulator/math.hpp>
#include <accy/emulator/runtime.hpp>
#include <accy/emulator/synchronization.hpp>

namespace accy::emulator {

template <auto Kernel, typename... Parameters>
void loop_over_threads(const Worker& own, Argument<Parameters>... arguments) {
  blockIdx = own.block_index;
  blockDim = own.block_size;
  gridDim = own.grid_size;
  const dim3 size = own.block_size;
  for (auto [x, y, z] = own.thread_index; z < size.z; ++z, y = 0) {
    for (; y < size.y; ++y, x = 0) {
      do {
        threadIdx.x = x;
        threadIdx.y = y;
        threadIdx.z = z;
        Kernel(arguments.value...);
        if (own.scheduled) return;
      } while (++x < size.x);
    }
  }
}

template <size_t... Values>
struct Indices {};

// Flattened, as nvcc inlines device code.
template <auto Kernel, size_t... Index, typename... Parameters>
constexpr ThreadLoop thread_loop(void (*)(Parameters...), Indices<Index...>) {
  if constexpr (sizeof...(Index) < sizeof...(Parameters)) {
    return thread_loop<Kernel>(Kernel, Indices<Index..., sizeof...(Index)>{});
  } else {
    return [](const Worker& own, [[maybe_unused]] void* const* parameters) __attribute__((flatten)) {
      loop_over_threads<Kernel>(own, Argument<Parameters>(parameters[Index])...);
    };
  }
}

// Runs the whole grid. Returns 0, or 1 with the first fault in call.message.
template <auto Kernel>
int launch(const accy_host_call& call) noexcept {
  return launch(thread_loop<Kernel>(Kernel, Indices<>{}), call);
}

}  // namespace accy::emulator
