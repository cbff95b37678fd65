// What kernels and the emulator's runtime know of each other.
#pragma once

#include <accy/host_abi.h>

#include <accy/emulator/vectors.hpp>

// A worker thread runs one block at a time, so thread-local storage is per block. These variables start as non-zero
// to stay out of the zeroed part of that storage, which is static shared memory and gets poisoned.
#pragma GCC visibility push(hidden)
inline constinit thread_local uint3 threadIdx{1, 1, 1};
inline constinit thread_local uint3 blockIdx{1, 1, 1};
inline constinit thread_local dim3 blockDim;
inline constinit thread_local dim3 gridDim;

namespace accy::emulator {

// Runs the thread that threadIdx names. Until a thread of the block waits, it goes on to run the rest as a plain loop.
using ThreadLoop = void (*)(void* const* parameters);

int launch(ThreadLoop loop, const accy_host_call& call) noexcept;
int copy_to_symbol(void* symbol, size_t size, const accy_host_call& call) noexcept;

// A parameter's value, which need be neither aligned where it lies nor default-constructible.
template <typename T>
union Argument {
  explicit Argument(const void* bytes) { __builtin_memcpy(static_cast<void*>(&value), bytes, sizeof(T)); }
  T value;
};

class Block;

struct Worker {
  Block* block = nullptr;
  void** parked = nullptr;  // where a thread that resumes must store the context of the one that stopped
  dim3 cluster;
  unsigned barrier_count = 0;  // of true predicates at the last barrier
  unsigned idle_accesses = 0;
  bool scheduled = false;  // whether the block's threads are run one by one, and no longer as a plain loop
  bool cooperative = false;
};
inline constinit thread_local Worker worker;

// A place in the kernel's source. As a default argument, it is the caller's.
struct Site {
  constexpr Site(const char* in_file = __builtin_FILE(), unsigned at_line = __builtin_LINE())
      : file(in_file), line(at_line) {}
  const char* file;
  unsigned line;
};

enum class Scope : unsigned char { kBlock, kCluster, kGrid };

enum class Collective : unsigned char {
  kSync,
  kShuffle,
  kShuffleUp,
  kShuffleDown,
  kShuffleXor,
  kBallot,
  kAny,
  kAll,
  kUniform,
  kMatchAny,
  kMatchAll,
  kAdd,
  kMin,
  kMax,
  kAnd,
  kOr,
  kXor,
};

// What a waiting thread wakes up with. The functions that return it end in a tail call to the context switch, which
// so lands directly in the kernel: a function that returned after a switch would have its return mispredicted.
struct Resumption {
  void* stopped_context;
  unsigned long long result;
};

[[gnu::always_inline]] inline unsigned long long resume(Resumption resumption) {
  *worker.parked = resumption.stopped_context;
  return resumption.result;
}

Resumption wait_at_barrier(Block& block, Scope scope, bool predicate, Site site);
Resumption wait_in_warp(Block& block, Collective collective, unsigned mask, unsigned long long value, unsigned operand,
                        unsigned width);
Resumption wait_for_convergence(Block& block, Site site);
// Lets other threads run. `polling` says that this one can do nothing until they have.
Resumption yield(Block& block, bool polling);

// The address that `shared` has in another block of the cluster.
void* map_shared(const void* shared, unsigned rank);

// Ends the launch with a message that names the block and thread.
[[noreturn, gnu::cold, gnu::format(printf, 1, 2)]] void fault(const char* format, ...);

}  // namespace accy::emulator
#pragma GCC visibility pop
