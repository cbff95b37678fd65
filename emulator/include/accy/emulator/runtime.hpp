// What kernels and the emulator's runtime know of each other.
#pragma once

#include <accy/host_abi.h>

#include <accy/emulator/vectors.hpp>

// A host thread runs one block at a time, so thread-local storage is per block. In the local-dynamic model, one call
// finds all of it. Its zeroed part is static shared memory and gets poisoned, so our own variables start as non-zero.
#define ACCY_PER_BLOCK thread_local __attribute__((tls_model("local-dynamic")))

#pragma GCC visibility push(hidden)
namespace accy::emulator {

class Block;

struct Worker {
  Block* block = nullptr;
  void** parked = nullptr;  // where a thread that resumes must store the context of the one that stopped
  uint3 thread_index{};     // kernels update it only when they call the runtime
  uint3 block_index{};
  dim3 block_size;
  dim3 grid_size;
  dim3 cluster_size;
  unsigned barrier_count = 0;  // of true predicates at the last barrier
  unsigned idle_accesses = 0;
  bool scheduled = false;  // whether the block's threads are run one by one, and no longer as a plain loop
  bool cooperative = false;
};
inline constinit ACCY_PER_BLOCK Worker worker;

// Runs the worker's thread. Until a thread of the block waits, it goes on to run the rest as a plain loop.
using ThreadLoop = void (*)(const Worker& own, void* const* parameters);

int launch(ThreadLoop loop, const accy_host_call& call) noexcept;
int copy_to_symbol(void* symbol, size_t size, const accy_host_call& call) noexcept;

// A parameter's value, which need be neither aligned where it lies nor default-constructible.
template <typename T>
union Argument {
  explicit Argument(const void* bytes) { __builtin_memcpy(static_cast<void*>(&value), bytes, sizeof(Argument)); }
  T value;
};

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

// What a waiting thread wakes up with: the context of the thread that stopped, and above it a result. The functions
// that return it end in a tail call to the context switch, which so lands directly in the kernel: a function that
// returned after a switch would have its return mispredicted. GCC makes no such call if this is a struct.
using Resumption = __uint128_t;

[[gnu::always_inline]] inline unsigned long long resume(Resumption resumption, Worker& own = worker) {
  *own.parked = reinterpret_cast<void*>(static_cast<size_t>(resumption));
  return static_cast<unsigned long long>(resumption >> 64);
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
[[noreturn, gnu::cold, gnu::format(printf, 1, 2)]] void report_fault(const char* format, ...);

}  // namespace accy::emulator
#pragma GCC visibility pop
