// Checks a launch against its kernel, and runs it as translated code or on the interpreter.
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <cstdarg>
#include <cstdio>
#include <cstring>
#include <optional>

#include "grid.hpp"

namespace accy::emulator {
namespace {

constexpr u32 kMaxSharedBytes = 227 * 1024;
constexpr u64 kMaxCooperativeBlocks = 1024;

u32 end_of(List<Extent> extents) {
  return extents.size == 0 ? 0 : extents[extents.size - 1].offset + extents[extents.size - 1].bytes;
}

// A GPU's driver refuses these too. The loader has checked the limits that hold for any kernel.
void check_geometry(const Grid& grid) {
  const Kernel& kernel = grid.kernel;
  const std::string has = "the step has blocks of ";
  if (kernel.max_threads != 0 && grid.block_threads > kernel.max_threads) {
    throw Fault{has + format("%u threads, but the kernel's __launch_bounds__ allow %u", grid.block_threads,
                             kernel.max_threads)};
  }
  if (kernel.required_block[0] != 0 && triple(kernel.required_block) != grid.block_size) {
    throw Fault{has + format_triple(grid.block_size) + " threads, but the kernel requires " +
                format_triple(triple(kernel.required_block))};
  }
  const bool step_has_cluster = volume(triple(grid.call.cluster)) > 1;
  for (int axis = 0; axis < 3; ++axis) {
    if (grid.size[axis] % grid.cluster_size[axis] != 0 ||
        (step_has_cluster && grid.call.cluster[axis] != grid.cluster_size[axis])) {
      throw Fault{"the kernel's clusters of " + format_triple(grid.cluster_size) +
                  " blocks must divide the grid, and agree with the step's `cluster`"};
    }
  }
  u32 static_bytes = 0;
  for (const Extent& array : kernel.shared_arrays) static_bytes += array.bytes;
  if (static_bytes + grid.call.shared_bytes > kMaxSharedBytes || grid.shared_bytes > kSharedWindow) {
    throw Fault{format("%u bytes of static and %u of dynamic shared memory exceed the limit of %u", static_bytes,
                       grid.call.shared_bytes, kMaxSharedBytes)};
  }
  if (grid.call.cooperative != 0 && volume(grid.size) > kMaxCooperativeBlocks) {
    throw Fault{format("a cooperative launch of %zu blocks exceeds the limit of %zu", volume(grid.size),
                       kMaxCooperativeBlocks)};
  }
}

const Translation* choose(List<Translation> translations, const Grid& grid) {
  if (grid.call.strict != 0 || grid.call.cooperative != 0 || volume(grid.cluster_size) > 1) return nullptr;
  for (const Translation& each : translations) {
    if (each.block[0] != 0 ? triple(each.block) == grid.block_size : grid.block_size[0] % each.x_multiple == 0)
      return &each;
  }
  return nullptr;
}

// Translated blocks never wait for each other, so the pool may deal them out. It gives each thread the same
// neighbouring ones at every launch, whose data may then still be in that thread's cache.
void run_translated(Grid& grid, const Translation& translation) {
  constexpr size_t kMargin = 1024;
  constexpr f64 kCyclesWorthAThread = 8000;
  constexpr u64 kTasksPerThread = 16;
  const u64 blocks = volume(grid.size), threads = grid.call.pool->threads;
  const f64 shares = translation.cycles_per_thread * grid.block_threads * blocks / kCyclesWorthAThread;
  const u64 most_tasks = threads == 1 ? 1 : std::min(blocks, threads * kTasksPerThread);
  const u64 tasks = shares == 0 ? most_tasks : static_cast<u64>(std::clamp<f64>(shares, 1, most_tasks));
  const auto first_block = [=](u64 task) { return task * (blocks / tasks) + std::min(task, blocks % tasks); };
  const size_t shared_bytes = (grid.shared_bytes + 3 * kMargin - 1) / kMargin * kMargin;
  const size_t stack_bytes = size_t{grid.kernel.stack_bytes} * (grid.block_threads + kWarpSize);
  std::vector<std::optional<Memory>> memories(threads);
  run_tasks(grid, tasks, [&](u64 task, u32 thread) {
    if (grid.failed()) return;
    std::optional<Memory>& memory = memories[thread];
    if (!memory) memory.emplace(shared_bytes + translation.saved_bytes + stack_bytes);
    u8* saved = memory->data() + shared_bytes;
    Worker worker{&grid, &grid.call, grid.parameters.data(), memory->data() + kMargin, saved + translation.saved_bytes,
                  saved};
    translation.run(worker, first_block(task), first_block(task + 1));
  });
}

bool fail(Worker& worker, u64 block, u32 thread, u16 place, const std::string& text) {
  Grid& grid = *worker.grid;
  grid.fail(grid.fault(position(block, grid.size), thread, place, text).text);
  return false;
}

}  // namespace

std::string format(const char* text, ...) {
  char buffer[1024];
  va_list arguments;
  va_start(arguments, text);
  std::vsnprintf(buffer, sizeof buffer, text, arguments);
  va_end(arguments);
  return buffer;
}

bool is_mapped(u64 address) {
  const u64 page = sysconf(_SC_PAGESIZE);
  return msync(reinterpret_cast<void*>(address / page * page), 1, MS_ASYNC) == 0;
}

std::string format_triple(Triple values) { return format("(%u, %u, %u)", values[0], values[1], values[2]); }

Grid::Grid(const Kernel& launched, const accy_host_call& host_call)
    : kernel(launched),
      call(host_call),
      size(triple(call.grid)),
      block_size(triple(call.block)),
      cluster_size(triple(kernel.required_cluster[0] != 0 ? kernel.required_cluster : call.cluster)),
      block_threads(volume(block_size)),
      shared_bytes(end_of(kernel.shared_arrays) + call.shared_bytes),
      parameter_bytes(end_of(kernel.parameters)),
      parameters(parameter_bytes) {
  for (u32 i = 0; i < kernel.parameters.size; ++i)
    std::memcpy(parameters.data() + kernel.parameters[i].offset, call.parameters[i], kernel.parameters[i].bytes);
  for (u32 i = 0; call.strict != 0 && i < call.buffer_count; ++i)
    buffer_names.push_back(format("the buffer '%s'", call.buffers[i].name));
}

void Grid::fail(const std::string& text) {
  if (!failed_.exchange(true)) std::snprintf(call.message, call.message_size, "%s", text.c_str());
}

Fault Grid::fault(Triple block_index, u32 thread, u16 place, const std::string& text) const {
  return {format("%s: block %s, thread %s: %s", kernel.module->places[place], format_triple(block_index).c_str(),
                 format_triple(position(thread, block_size)).c_str(), text.c_str())};
}

std::string Grid::trap_text() const {
  const bool has_grid_barrier = std::any_of(kernel.code.begin(), kernel.code.end(), [](const Instruction& it) {
    return Effect{it.opcode} == Effect::Special && Special{it.detail} == Special::GridBarrier;
  });
  return has_grid_barrier && call.cooperative == 0 ? "trap; a grid barrier needs `cooperative: true` on its step"
                                                   : "trap";
}

std::string Grid::assert_text(u64 condition) {
  return format("assertion failed: %s", reinterpret_cast<const char*>(condition));
}

int launch(const Kernel& kernel, List<Translation> translations, const accy_host_call& call) noexcept {
  try {
    Grid grid(kernel, call);
    run_tasks(grid, 1, [&](u64, u32) {
      check_geometry(grid);
      const Translation* translation = choose(translations, grid);
      translation != nullptr ? run_translated(grid, *translation) : interpret(grid);
    });
    return grid.failed() ? 1 : 0;
  } catch (const std::bad_alloc&) {
    std::snprintf(call.message, call.message_size, "there is no memory for the kernel's parameters");
    return 1;
  }
}

int copy_to_variable(const Variable& variable, const accy_host_call& call) noexcept {
  const void* data = *static_cast<const void* const*>(call.parameters[0]);
  const u64 bytes = *static_cast<const u64*>(call.parameters[1]);
  if (bytes > variable.bytes) {
    std::snprintf(call.message, call.message_size, "cannot copy %zu bytes to a symbol of %zu", bytes, variable.bytes);
    return 1;
  }
  if (bytes != 0) std::memcpy(variable.address, data, bytes);
  return 0;
}

u64 read_clock() { return std::chrono::nanoseconds(std::chrono::steady_clock::now().time_since_epoch()).count(); }

bool fail_trap(Worker& worker, u64 block, u32 thread, u16 place) {
  return fail(worker, block, thread, place, worker.grid->trap_text());
}

bool fail_assert(Worker& worker, u64 block, u32 thread, u16 place, u64 condition) {
  return fail(worker, block, thread, place, Grid::assert_text(condition));
}

bool fail_divergence(Worker& worker, u64 block, u32 thread, u16 place) {
  return fail(worker, block, thread, place,
              "this waits for threads of its warp that are on another path, or in another round of a loop. The cpu "
              "device cannot run that. The emulator can, or else says where they are");
}

}  // namespace accy::emulator
