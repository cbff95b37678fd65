// A kernel as the generator writes it into an image, and the functions that run it.
#pragma once

#include <accy/host_abi.h>

#include <accy/emulator/types.hpp>

namespace accy::emulator {

inline constexpr u32 kWarpSize = 32;
// Each block of a cluster has this much of the space of shared addresses.
inline constexpr u32 kSharedWindow = 256 * 1024;

// What an instruction does beyond computing. The opcodes of operations.hpp follow these. Each comment lists the
// instruction's operands, results first.
enum class Effect : u8 {
  Special,        // value; `detail` is a Special
  Load,           // `count` values; address
  Store,          // address, `count` values
  Atomic,         // old value; address, b, c; `detail` is an Update
  Fence,          // `detail` is 0 if it is only for the block
  Sleep,          //
  ActiveMask,     // mask
  WarpSync,       // members
  Shuffle,        // value; members, value, source lane
  Ballot,         // mask; members, predicate
  Match,          // mask; members, 64-bit value
  Reduce,         // value; members, value; `detail` is an Update
  Barrier,        // how many predicates held; number, threads or 0 for all, predicate
  BarrierArrive,  // number, threads
  ClusterArrive,  //
  ClusterWait,    //
  AwaitPrevious,  // an `overlap` step's wait
  Print,          // format, arguments
  Allocate,       // address; bytes
  Free,           // address
  AssertFailed,   // the condition's text
  Trap,           //
  Jump,           // to `offset`
  Branch,         // predicate; to `offset` if it is `detail`
  Call,           // the function's number, the address of its arguments; `offset` is the size of the caller's frame
  Return,         //
  Exit,           //
  kCount
};

// The 64-bit ones come last.
// clang-format off
enum class Special : u8 {
  ThreadX, ThreadY, ThreadZ, BlockSizeX, BlockSizeY, BlockSizeZ,
  BlockX, BlockY, BlockZ, GridSizeX, GridSizeY, GridSizeZ,
  ClusterSizeX, ClusterSizeY, ClusterSizeZ,
  Thread,  // its number within the block
  DynamicSharedBytes,
  StackBytes,
  Window,        // the shared address at which the block's own memory starts
  SharedMemory,  // the host address of shared address 0
  Stack,         // the thread's local memory,
  Frame,         // the running function's part of it,
  Arguments,     // and what its caller passed
  Parameters,    // the kernel's
  GridBarrier,   // two words that cooperative groups count in, or 0 if the launch is not cooperative
  Clock,
  Variable,  // `offset` is its index
};
// clang-format on

// A shared address has 32 bits, and a parameter's is an offset. All others are the host's.
enum class Space : u8 { Generic, Global, Local, Shared, Parameter };

// The memory that an address was computed from, and so must stay inside.
enum class Origin : u8 {
  Unknown,  // such as a pointer that was read from memory
  Several,  // one of the following
  Buffer,   // `object` is the parameter's index
  Variable,
  SharedArray,
  Stack,
};

enum Flags : u8 {
  kStrong = 1,       // a volatile, relaxed, acquiring or releasing access, which does not race with another such
  kPolls = 2,        // a jump back in a loop that may be waiting for another thread
  kAligned = 4,      // a barrier that all threads must reach at the same place
  kSpeculative = 8,  // a plain load before an atomic on the same word, which races only as a strong one would
};

// An operand is a slot: the index of its first row of 32 words, among the warp's registers or the kernel's constants.
inline constexpr u16 kConstantSlot = 0x8000;

struct Instruction {
  u8 opcode;
  u8 detail;
  u16 operands[5];
  u16 place;  // indexes Module::places
  u8 flags;
  // Of a memory access, though jumps and others have an `offset` too.
  Space space;
  s32 offset;
  u8 width : 4;  // bytes in each value
  u8 count : 4;
  Origin origin;
  u16 object;
};

template <typename T>
struct List {
  const T* begin() const { return items; }
  const T* end() const { return items + size; }
  const T& operator[](size_t index) const { return items[index]; }

  const T* items;
  u32 size;
};

struct Variable {
  const char* name;
  void* address;
  u64 bytes;
  bool is_writable;
};

struct Module {
  List<Variable> variables;
  const char* const* places;  // such as "scan.cu:41"
  u32 compute_capability;
};

struct Extent {
  const char* name;
  u32 offset;
  u32 bytes;
};

struct Constant {
  u64 bits;
  bool is_wide;
};

struct Worker;

// The kernel as vector code, for the launches that it suits.
struct Translation {
  u32 block[3];                                                 // zeros for any
  u32 x_multiple;                                               // of the block's width
  u32 saved_bytes;                                              // that it keeps across barriers
  f64 cycles_per_thread;                                        // roughly, or 0 if it has loops
  bool (*run)(Worker& worker, u64 first_block, u64 end_block);  // false after a fault
};

inline constexpr u32 kNoFunction = ~0U;

struct Kernel {
  const Module* module;
  List<Instruction> code;
  u32 entry;
  List<u32> functions;  // where each starts, by its number less one
  List<Constant> constants;
  u32 register_rows;
  u32 wide_rows;    // the first ones, which hold 64-bit values
  u32 stack_bytes;  // for each thread
  u32 largest_frame;
  List<Extent> parameters;
  List<Extent> shared_arrays;  // the last is the dynamic one
  u32 shared_granule;          // the fewest bytes that an access to shared memory may touch, up to 4
  u32 max_threads;             // from __launch_bounds__, or 0
  u32 required_block[3];       // or zeros
  u32 required_cluster[3];     // from __cluster_dims__, or zeros
};

class Grid;

// What translated code needs of its launch, and of its host thread.
struct Worker {
  Grid* grid;
  const accy_host_call* call;
  const u8* parameters;
  u8* shared;  // with room on both sides for a warp's widest access
  u8* stacks;
  u8* saved;
};

// Each returns 0, or 1 with the first fault in call.message.
int launch(const Kernel& kernel, List<Translation> translations, const accy_host_call& call) noexcept;
int copy_to_variable(const Variable& variable, const accy_host_call& call) noexcept;

// For translated code.
void print(u64 format, u64 arguments);
u64 read_clock();
[[gnu::cold]] bool fail_trap(Worker& worker, u64 block, u32 thread, u16 place);
[[gnu::cold]] bool fail_assert(Worker& worker, u64 block, u32 thread, u16 place, u64 condition);
[[gnu::cold]] bool fail_divergence(Worker& worker, u64 block, u32 thread, u16 place);

}  // namespace accy::emulator
