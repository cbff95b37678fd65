/* The accy loader: open a bundle, open a device, find or resolve an entry, load it, launch it.
 *
 * Handles may be shared between threads, and closed in any order: a kernel keeps its bundle and device alive.
 * Every close and unload accepts null. The library never prints, throws or exits.
 * Close all handles of a GPU before cudaDeviceReset. */
#ifndef ACCY_ACCY_H
#define ACCY_ACCY_H

#include <accy/host_abi.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#define ACCY_API __attribute__((visibility("default")))

/* ---- Errors ---- */

/* The numbers never change. */
typedef enum accy_status {
  ACCY_OK = 0,
  ACCY_ERROR_USAGE = 1,             /* a null handle, an unknown device name and the like */
  ACCY_ERROR_IO = 2,                /* the file cannot be read */
  ACCY_ERROR_BAD_BUNDLE = 3,        /* damaged, inconsistent or not a bundle */
  ACCY_ERROR_NEWER_FORMAT = 4,      /* written by a later accy */
  ACCY_ERROR_NOT_FOUND = 5,         /* no such entry, or none that admits the call */
  ACCY_ERROR_NO_DRIVER = 6,         /* the CUDA driver is missing, a stub or too old */
  ACCY_ERROR_NO_DEVICE = 7,         /* no such GPU */
  ACCY_ERROR_NO_CODE = 8,           /* the entry has no code that this device runs */
  ACCY_ERROR_ARGUMENT_COUNT = 9,    /* too few or too many arguments, or one is missing */
  ACCY_ERROR_ARGUMENT_TYPE = 10,    /* a wrong type, or a read-only buffer where one is written */
  ACCY_ERROR_OUT_OF_RANGE = 11,     /* a scalar outside its bounds, or an overflow in a computed value */
  ACCY_ERROR_REQUIREMENT = 12,      /* the call breaks one of the family's requirements */
  ACCY_ERROR_BUFFER_TOO_SMALL = 13, /* or null */
  ACCY_ERROR_MISALIGNED = 14,       /* a buffer's address */
  ACCY_ERROR_OVERLAP = 15,          /* a written buffer overlaps another */
  ACCY_ERROR_WORKSPACE = 16,        /* missing or too small */
  ACCY_ERROR_DEVICE_LIMIT = 17,     /* a grid, block or shared-memory size that the device lacks */
  ACCY_ERROR_INTERFACE = 18,        /* the entry differs from the one that a typed header was made for */
  ACCY_ERROR_DRIVER = 19,           /* a CUDA driver call failed */
  ACCY_ERROR_OUT_OF_MEMORY = 20,    /* on the host or the device */
  ACCY_ERROR_KERNEL = 21,           /* host code or the emulator reported a fault */
  ACCY_ERROR_SHAPE = 22             /* an array's shape is not the one that the call takes */
} accy_status;

/* The message of this thread's latest failure. */
ACCY_API const char* accy_last_error(void);
ACCY_API const char* accy_version(void);

/* ---- Types and arguments ---- */

/* One of the constants below, ACCY_VECTOR or ACCY_STRUCT. */
typedef uint32_t accy_type;
enum {
  ACCY_BOOL = 1,
  ACCY_I8,
  ACCY_I16,
  ACCY_I32,
  ACCY_I64,
  ACCY_U8,
  ACCY_U16,
  ACCY_U32,
  ACCY_U64,
  ACCY_F16,
  ACCY_BF16,
  ACCY_F32,
  ACCY_F64,
  ACCY_OPAQUE
};
#define ACCY_VECTOR(element, lanes) ((accy_type)(element) | (accy_type)(lanes) << 8)
#define ACCY_STRUCT(size) ACCY_VECTOR(ACCY_OPAQUE, size)

/* In bytes; 0 if there is no such type. */
ACCY_API size_t accy_type_size(accy_type type);

/* A missing argument is one that accy_signature_infer is to fill in. A launch refuses it. */
enum { ACCY_ARG_SCALAR = 0, ACCY_ARG_BUFFER = 1, ACCY_ARG_CONST_BUFFER = 2, ACCY_ARG_MISSING = 3 };

typedef struct accy_arg {
  uint32_t kind;
  accy_type type;
  /* A buffer's address. A scalar's value, in the low bytes; for a vector or a struct, the value's address. */
  uint64_t value;
  /* A buffer's length, in elements. */
  uint64_t length;
} accy_arg;

static inline accy_arg accy_buffer(accy_type type, void* data, uint64_t length) {
  const accy_arg arg = {ACCY_ARG_BUFFER, type, (uintptr_t)data, length};
  return arg;
}
static inline accy_arg accy_const_buffer(accy_type type, const void* data, uint64_t length) {
  const accy_arg arg = {ACCY_ARG_CONST_BUFFER, type, (uintptr_t)data, length};
  return arg;
}
/* A scalar of any type. A vector or a struct must outlive the call that takes it. */
ACCY_API accy_arg accy_scalar(accy_type type, const void* value);

/* A scalar by name, as resolving takes it: `real` for a floating-point scalar, else `integer`. */
typedef struct accy_named_scalar {
  const char* name;
  int64_t integer;
  double real;
} accy_named_scalar;

/* ---- Bundles ---- */

typedef struct accy_bundle accy_bundle;
typedef struct accy_entry accy_entry; /* lives as long as its bundle */

/* Opening verifies the header and the metadata. An image is verified when it is loaded. */
ACCY_API accy_status accy_bundle_open(const char* path, accy_bundle** out);
/* `data` needs no alignment, and must outlive the bundle and its kernels. */
ACCY_API accy_status accy_bundle_open_memory(const void* data, size_t size, accy_bundle** out);
/* Once its kernels are unloaded too, this waits for the GPU code that was launched: for the default stream if it ran
 * only there, else for the whole context. That last wait ends any thread's capture of a non-blocking stream. */
ACCY_API void accy_bundle_close(accy_bundle* bundle);
/* Returns `bundle`, which then takes one more close. */
ACCY_API accy_bundle* accy_bundle_retain(accy_bundle* bundle);
/* Checks every entry and every byte. Runs no code. */
ACCY_API accy_status accy_bundle_verify(const accy_bundle* bundle);
/* Adds the tuning records of `source`, which win over earlier ones with the same key. Loaded kernels keep theirs. */
ACCY_API accy_status accy_bundle_attach_tuning(accy_bundle* bundle, const accy_bundle* source);

ACCY_API size_t accy_bundle_entry_count(const accy_bundle* bundle);
ACCY_API accy_status accy_bundle_entry(const accy_bundle* bundle, size_t index, const accy_entry** out);
ACCY_API accy_status accy_bundle_find(const accy_bundle* bundle, const char* target, const accy_entry** out);

typedef struct accy_entry_names {
  const char* target;
  const char* family;
  const char* operation;
} accy_entry_names;

/* For listing a large bundle: unlike accy_bundle_entry, it does not read the entry. All are empty past the last. */
ACCY_API accy_entry_names accy_bundle_entry_names(const accy_bundle* bundle, size_t index);

ACCY_API const char* accy_entry_target(const accy_entry* entry);
ACCY_API const char* accy_entry_family(const accy_entry* entry);
/* Null if the entry has no such parameter. */
ACCY_API const char* accy_entry_parameter(const accy_entry* entry, const char* name);
/* The parameters that are not tunable, like "dtype=f32,predicate=greater". */
ACCY_API const char* accy_entry_operation(const accy_entry* entry);
ACCY_API size_t accy_entry_argument_count(const accy_entry* entry);
/* 1 if a tuning record that is not stale names the entry, for any device; else 0. */
ACCY_API int accy_entry_is_tuned(const accy_entry* entry);

/* ---- Devices ---- */

typedef struct accy_device accy_device;

typedef enum accy_device_kind { ACCY_DEVICE_CUDA, ACCY_DEVICE_CPU, ACCY_DEVICE_EMULATOR } accy_device_kind;
typedef enum accy_cpu_level { ACCY_CPU_BASELINE = 1, ACCY_CPU_AVX2, ACCY_CPU_AVX512 } accy_cpu_level;

/* All that choosing an entry and sizing its launches know of a device. To ask about a device not at hand, zero one and
 * fill it in. Later versions append fields, in which 0 means "not known". */
typedef struct accy_device_info {
  accy_device_kind kind;
  accy_cpu_level cpu_level;
  uint32_t sm_count;
  uint32_t compute_capability; /* 90 for sm_90 */
  uint32_t max_shared_bytes;   /* per block */
  uint32_t cpu_threads;
  const char* name;        /* "cuda:0", "cpu", "emulator" */
  const char* fingerprint; /* the model, as tuning records name it */
  const char* reason;      /* why "auto" chose it; else empty */
  uint64_t l2_bytes;       /* the L2 cache: a GPU's whole one, or one CPU core's */
} accy_device_info;

/* Set `size` to sizeof(accy_device_options). Zero in any other field asks for its default. */
typedef struct accy_device_options {
  size_t size;
  accy_cpu_level max_cpu_level;   /* default: ACCY_CPU_LEVEL, else the best that the machine has */
  const accy_thread_pool* pool;   /* copied; default: the loader's own, sized by ACCY_THREADS, else the CPUs allowed */
  uint64_t emulator_seed;         /* shuffles threads and blocks; default: ACCY_EMULATOR_SEED, else in order */
  uint32_t emulator_sm_count;     /* default 4 */
  uint32_t emulator_shared_bytes; /* default 227 KiB */
} accy_device_options;

/* `name` is "auto", "cuda", "cuda:N", "cpu" or "emulator". "auto" takes a GPU only if `bundle` has code for it, and
 * fails if the CPU has none either. `bundle` and `options` may be null. */
ACCY_API accy_status accy_device_open(const char* name, const accy_bundle* bundle, const accy_device_options* options,
                                      accy_device** out);
ACCY_API void accy_device_close(accy_device* device);
/* Returns `device`, which then takes one more close. */
ACCY_API accy_device* accy_device_retain(accy_device* device);
ACCY_API const accy_device_info* accy_device_describe(const accy_device* device);

/* How many threads this process can keep busy: the calling thread's CPU affinity, capped by its cgroup's quota. */
ACCY_API uint32_t accy_processor_count(void);

/* Memory of the device, aligned to 256 bytes. A size of 0 gives null. */
ACCY_API accy_status accy_allocate(accy_device* device, size_t bytes, void** out);
ACCY_API accy_status accy_free(accy_device* device, void* memory);
/* A stream is a CUstream or cudaStream_t; null is the default stream, and host devices ignore it.
 * A copy follows the stream's earlier work, and has ended when it returns. */
ACCY_API accy_status accy_copy_to_device(accy_device* device, void* to, const void* from, size_t bytes, void* stream);
ACCY_API accy_status accy_copy_to_host(accy_device* device, void* to, const void* from, size_t bytes, void* stream);
ACCY_API accy_status accy_synchronize(accy_device* device, void* stream);
/* Times the work that `queue` puts on the stream: on a GPU the device's time, with a cold L2 cache. */
ACCY_API accy_status accy_time(accy_device* device, void* stream, accy_status (*queue)(void* closure), void* closure,
                               double* out_nanoseconds);

/* ---- Choosing, with no device at hand ---- */

/* Chooses among a family's entries: the exact tuning record, else the nearest in reach, else the closest to the
 * defaults. It sees no buffers, so the entry may need an alignment that a family's kernel would have avoided.
 * `parameters` is null or like "dtype=f64,threads=128". One left out is its default, or is chosen if it is tunable.
 * Every extent must be among `scalars`; other scalars may be. `explanation`, unless null, gets the rule that applied
 * and why each other entry lost, cut to `explanation_size`. */
ACCY_API accy_status accy_bundle_resolve(const accy_bundle* bundle, const accy_device_info* device, const char* family,
                                         const char* parameters, const accy_named_scalar* scalars, size_t scalar_count,
                                         const accy_entry** out, char* explanation, size_t explanation_size);
/* The macro tells the library how many fields the caller's accy_device_info has. Without it, as through dlsym, the
 * function above reads none after `reason`. */
ACCY_API accy_status accy_bundle_resolve_sized(size_t device_size, const accy_bundle* bundle,
                                               const accy_device_info* device, const char* family,
                                               const char* parameters, const accy_named_scalar* scalars,
                                               size_t scalar_count, const accy_entry** out, char* explanation,
                                               size_t explanation_size);
#define accy_bundle_resolve(...) accy_bundle_resolve_sized(sizeof(accy_device_info), __VA_ARGS__)

/* ACCY_OK if the entry has code that the device runs, else ACCY_ERROR_NO_CODE. Reads only the device's kind, level
 * and compute capability. */
ACCY_API accy_status accy_entry_check_code(const accy_entry* entry, const accy_device_info* device);
/* The fact `compute_capability` as the entry reads it. On a GPU it is that of the code that would run, if there is any.
 */
ACCY_API uint32_t accy_entry_compute_capability(const accy_entry* entry, const accy_device_info* device);

/* ---- Describing arguments and inferring a call from arrays, for language bindings ----
 *
 * An array's element type is its buffer's own, or else: the lane type of a vector, or u8 for a struct, with a last axis
 * that makes up each element; or ACCY_STRUCT of the same size for a vector or bf16, which NumPy lacks. */

/* The element type of the array that is given for a buffer. */
typedef struct accy_named_type {
  const char* name;
  accy_type type;
} accy_named_type;

/* The family's most general entry that has `parameters`, as above, and takes arrays of these types. A parameter that
 * they leave open is its default, or the only value on offer; with neither, it fails with ACCY_ERROR_USAGE. It may
 * allocate, so keep the answer. */
ACCY_API accy_status accy_bundle_match(const accy_bundle* bundle, const char* family, const char* parameters,
                                       const accy_named_type* types, size_t type_count, const accy_entry** out);

/* The arguments of a call. It loads no code, needs none for the device, and keeps its bundle alive. */
typedef struct accy_signature accy_signature;

/* These have the arguments that accy_kernel_load's and accy_kernel_load_family's kernels take. Only the facts of
 * `device` are read, since shapes and requirements may depend on them. */
ACCY_API accy_status accy_signature_open(const accy_entry* entry, const accy_device_info* device, accy_signature** out);
ACCY_API accy_status accy_signature_open_family(const accy_bundle* bundle, const accy_device_info* device,
                                                const char* family, const char* parameters, accy_signature** out);
ACCY_API void accy_signature_close(accy_signature* signature);

typedef enum accy_access { ACCY_ACCESS_SCALAR, ACCY_ACCESS_IN, ACCY_ACCESS_OUT, ACCY_ACCESS_INOUT } accy_access;

/* Lives as long as its signature. Later versions append fields. */
typedef struct accy_argument_info {
  const char* name;
  accy_type type;
  accy_access access;
  uint32_t rank;          /* a buffer's axes, without one for a vector's lanes */
  uint32_t optional;      /* 1 if the buffer may be null */
  accy_arg default_value; /* a scalar's; its kind is ACCY_ARG_MISSING if there is none */
  uint32_t alignment;     /* in bytes, that a buffer needs for the signature's first entry */
} accy_argument_info;

ACCY_API size_t accy_signature_argument_count(const accy_signature* signature);
/* Null past the last. */
ACCY_API const accy_argument_info* accy_signature_argument(const accy_signature* signature, size_t index);
/* The entries that share the signature: those that take the most calls first, and among them as resolving prefers them
 * with no tuning record. Null past the last. */
ACCY_API const accy_entry* accy_signature_entry(const accy_signature* signature, size_t index);

/* A struct's member that is not itself a struct. Its text lives as long as the bundle. */
typedef struct accy_field_info {
  const char* name; /* "scale", "origin.x". An array's last element stands for it: "rows[3].length". */
  const char* type; /* "f32", "pointer to f32", "u32:3" for a bit-field, "enum of 4 bytes {Sum = 0, Max = 1}" */
  uint64_t bit_offset;
} accy_field_info;

/* Of the argument with that name. Past the last field, and if the argument is no struct, `name` is null. */
ACCY_API accy_field_info accy_entry_field(const accy_entry* entry, const char* argument, size_t index);

/* An array's shape, in C order. */
typedef struct accy_shape {
  int64_t* sizes;
  uint32_t rank;
  int32_t source; /* for a scalar, gets the index of the array that gave its value, or -1 */
} accy_shape;

/* Completes a call for launching, and checks its shapes, bounds and requirements. It allocates nothing unless it fails.
 * `args` and `shapes` have an item for each argument:
 *
 *   Given                                        Becomes
 *   a scalar                                     itself
 *   a missing scalar                             what the arrays' shapes settle, else its default
 *   an array's kind, type, address and shape     a buffer of the declared type, as long as the call needs
 *   a null address, for an optional buffer       an absent buffer
 *   a missing buffer                             still missing, with the type and the length to allocate. Its `sizes`,
 *                                                unless null, has room for the argument's rank and gets its shape.
 *
 * If a scalar or an input stays missing, it fills in all else, with -1 for a size that is not settled, and returns
 * ACCY_ERROR_ARGUMENT_COUNT. `out`, unless null, gets the first of the signature's entries that admits the scalars.
 * After any other failure `out` gets null, and `args` must be filled in anew. */
ACCY_API accy_status accy_signature_infer(const accy_signature* signature, accy_arg* args, accy_shape* shapes,
                                          size_t arg_count, const accy_entry** out);

/* ---- Kernels ---- */

typedef struct accy_kernel accy_kernel;

/* Loads all that launching the entry needs. `interface_hash` comes from a typed header; 0 skips that check. */
ACCY_API accy_status accy_kernel_load(const accy_entry* entry, accy_device* device, uint64_t interface_hash,
                                      accy_kernel** out);
/* Loads a family's interchangeable entries, with `parameters` as above. The kernel takes all of the family's
 * arguments, static ones too, and resolves at each call, among the entries that its scalars, its buffers' addresses and
 * the device's limits allow. A call that no entry admits fails as the entry that comes closest would. */
ACCY_API accy_status accy_kernel_load_family(const accy_bundle* bundle, accy_device* device, const char* family,
                                             const char* parameters, uint64_t interface_hash, accy_kernel** out);
ACCY_API void accy_kernel_unload(accy_kernel* kernel);

/* The entry that a launch with these arguments would run. If no entry takes the buffers, the scalars alone decide. */
ACCY_API accy_status accy_kernel_choose(const accy_kernel* kernel, const accy_arg* args, size_t arg_count,
                                        const accy_entry** out, char* explanation, size_t explanation_size);
/* What a workspace's size includes so that it may start anywhere. One that is aligned to 256 bytes can do without. */
enum { ACCY_WORKSPACE_SLACK = 255 };
/* Reads only the scalars, and whether optional buffers are present. The size suffices wherever the buffers and the
 * workspace lie, and is 0 if the call needs none. */
ACCY_API accy_status accy_kernel_workspace_size(const accy_kernel* kernel, const accy_arg* args, size_t arg_count,
                                                size_t* out_bytes);
/* Checks the whole call, then queues it on a GPU or runs it on the host. A refused call has done nothing.
 * The workspace is device memory that serves one launch at a time and may hold anything. */
ACCY_API accy_status accy_launch(const accy_kernel* kernel, const accy_arg* args, size_t arg_count, void* workspace,
                                 size_t workspace_bytes, void* stream);
/* As accy_launch, with a workspace that the kernel owns. It may allocate, and wait for earlier launches.
 * Streams are told apart by their handles, so let a stream's launches end before you destroy it. A workspace that a
 * graph has captured lasts as long as the kernel, and is shared by all graphs and launches on that stream handle. */
ACCY_API accy_status accy_launch_on(const accy_kernel* kernel, const accy_arg* args, size_t arg_count, void* stream);
/* Makes this the least size of the workspaces that the kernel owns, and allocates one for the next stream. */
ACCY_API accy_status accy_kernel_reserve(const accy_kernel* kernel, size_t workspace_bytes);
/* The CUfunction of a step of an entry loaded on a GPU; else null. */
ACCY_API void* accy_kernel_native_handle(const accy_kernel* kernel, size_t step);

#ifdef __cplusplus
}
#endif

#endif
