/* How the loader calls into a host image: native CPU code, or CUDA source built for the emulator. */
#ifndef ACCY_HOST_ABI_H
#define ACCY_HOST_ABI_H

#include <stddef.h>
#include <stdint.h>

/* Bundles keep the layout that they were built with, so later versions only append fields. */
#define ACCY_HOST_ABI_VERSION 1

typedef void (*accy_task)(void* closure, uint64_t index, uint32_t worker);

/* The threads that host images run on. An application may supply its own. */
typedef struct accy_thread_pool {
  uint32_t version; /* ACCY_HOST_ABI_VERSION */
  uint32_t threads; /* at least 1 */
  void* state;
  /* Calls `task` once for each index below `count`, and returns when all have ended. `worker` is below `threads`, and
   * differs between tasks of this call that run at once. Tasks may run in any order, or one after another. */
  void (*parallel_for)(void* state, uint64_t count, accy_task task, void* closure);
} accy_thread_pool;

#define ACCY_HOST_READ 1
#define ACCY_HOST_WRITTEN 2

/* The memory that a kernel may touch through one of its parameters, or a member of one. */
typedef struct accy_host_buffer {
  const char* name;
  uint64_t address;
  uint64_t bytes; /* 0 for a parameter that is no buffer */
  uint8_t writable;
  uint8_t pending; /* how the kernel before an `overlap` step used it */
  uint8_t used;    /* set by the kernel: ACCY_HOST_READ, ACCY_HOST_WRITTEN or both */
} accy_host_buffer;

typedef struct accy_host_call {
  uint32_t version;
  const accy_thread_pool* pool;
  /* The address of each parameter's value. A copy step has two: a pointer to the data, and a uint64_t byte count. */
  void* const* parameters;
  /* Where a failing function writes its reason. */
  char* message;
  size_t message_size;

  /* Emulated kernels only. `cluster` is all ones unless the step sets it. */
  uint32_t grid[3];
  uint32_t block[3];
  uint32_t cluster[3];
  uint32_t shared_bytes;
  uint32_t cooperative;
  uint32_t strict; /* check every access */
  uint64_t seed;   /* not 0: run threads and blocks in an order shuffled by it */

  /* Only for a native function that sizes its own workspace. If `needed_bytes` is not null, the function stores the
   * size there, reads no buffer and does no work. */
  uint64_t* needed_bytes;
  void* workspace;
  uint64_t workspace_bytes;

  /* Emulated kernels under `strict` only. */
  accy_host_buffer* buffers; /* one for each parameter, then for each member of the structs that the loader filled in */
  uint32_t buffer_count;
  uint32_t overlap;
} accy_host_call;

/* Returns 0, or 1 with `message` set. Never throws. */
typedef int (*accy_host_function)(const accy_host_call* call);

#endif
