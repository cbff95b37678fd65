// The part of the CUDA driver API that the loader uses, declared here so that it builds without the toolkit.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>

namespace accy::loader::cuda {

using Result = int;
using Handle = void*;  // a context, module, function, stream or event
using Address = uint64_t;

// The values of CUresult that the loader tells apart.
enum ErrorCode : Result {
  kOutOfMemory = 2,
  kNotInitialized = 3,
  kStubLibrary = 34,
  kNoDevice = 100,
  kNoBinaryForGpu = 209,
  kJitCompilerNotFound = 221,
  kUnsupportedPtxVersion = 222,
  kJitCompilationDisabled = 223,
  kContained = 226,
  kInvalidHandle = 400,
  kNotFound = 500,
  kIllegalAddress = 700,
  kLaunchOutOfResources = 701,
  kLaunchTimeout = 702,
  kAssert = 710,
  kHardwareStackError = 714,
  kIllegalInstruction = 715,
  kMisalignedAddress = 716,
  kInvalidAddressSpace = 717,
  kInvalidPc = 718,
  kLaunchFailed = 719,
  kCooperativeLaunchTooLarge = 720,
  kTensorMemoryLeak = 721,
  kSystemDriverMismatch = 803,
  kCompatNotSupportedOnDevice = 804,
  kMpsClientTerminated = 810,
  kCaptureUnsupported = 900,  // waiting for a context that has a capture
  kCaptureImplicit = 906,     // using the legacy stream beside a blocking stream's capture
  kExternalDevice = 911,
};

// Null, CU_STREAM_LEGACY and CU_STREAM_PER_THREAD stand for streams of whichever context is current.
inline bool is_default(Handle stream) { return reinterpret_cast<uintptr_t>(stream) <= 2; }
inline bool is_legacy(Handle stream) { return reinterpret_cast<uintptr_t>(stream) <= 1; }
inline bool is_per_thread(Handle stream) { return reinterpret_cast<uintptr_t>(stream) == 2; }

enum DeviceAttribute : int { kSmCount = 16, kL2Bytes = 38, kMajor = 75, kMinor = 76, kMaxSharedOptIn = 97 };
enum FunctionAttribute : int { kMaxThreads = 0, kStaticShared = 1, kPtxVersion = 5, kMaxDynamicShared = 8 };

struct LaunchAttribute {
  enum Id : int { kCooperative = 2, kCluster = 4, kOverlap = 6 } id;
  alignas(8) uint32_t value[16];
};

struct LaunchConfig {
  uint32_t grid[3], block[3], shared_bytes;
  Handle stream;
  LaunchAttribute* attributes;
  uint32_t attribute_count;
};

// By their real symbol names, which cuda.h hides behind macros. Every CUDA 12 driver has them all.
#define ACCY_CUDA_CALLS(X)                                                                                        \
  X(cuInit, unsigned)                                                                                             \
  X(cuDriverGetVersion, int*)                                                                                     \
  X(cuGetErrorName, Result, const char**)                                                                         \
  X(cuDeviceGetCount, int*)                                                                                       \
  X(cuDeviceGet, int*, int)                                                                                       \
  X(cuDeviceGetName, char*, int, int)                                                                             \
  X(cuDeviceGetAttribute, int*, int, int)                                                                         \
  X(cuDevicePrimaryCtxRetain, Handle*, int)                                                                       \
  X(cuDevicePrimaryCtxRelease_v2, int)                                                                            \
  X(cuCtxGetCurrent, Handle*)                                                                                     \
  X(cuCtxGetDevice, int*)                                                                                         \
  X(cuCtxSynchronize, void)                                                                                       \
  X(cuCtxPushCurrent_v2, Handle)                                                                                  \
  X(cuCtxPopCurrent_v2, Handle*)                                                                                  \
  X(cuThreadExchangeStreamCaptureMode, int*)                                                                      \
  X(cuModuleLoadData, Handle*, const void*)                                                                       \
  X(cuModuleUnload, Handle)                                                                                       \
  X(cuModuleGetFunction, Handle*, Handle, const char*)                                                            \
  X(cuModuleGetGlobal_v2, Address*, size_t*, Handle, const char*)                                                 \
  X(cuFuncGetAttribute, int*, int, Handle)                                                                        \
  X(cuFuncSetAttribute, Handle, int, int)                                                                         \
  X(cuOccupancyMaxActiveBlocksPerMultiprocessor, int*, Handle, int, size_t)                                       \
  X(cuLaunchKernel, Handle, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, Handle, void**, \
    void**)                                                                                                       \
  X(cuLaunchKernelEx, const LaunchConfig*, Handle, void**, void**)                                                \
  X(cuMemAlloc_v2, Address*, size_t)                                                                              \
  X(cuMemFree_v2, Address)                                                                                        \
  X(cuMemcpyHtoDAsync_v2, Address, const void*, size_t, Handle)                                                   \
  X(cuMemcpyDtoHAsync_v2, void*, Address, size_t, Handle)                                                         \
  X(cuMemcpyDtoDAsync_v2, Address, Address, size_t, Handle)                                                       \
  X(cuMemsetD8Async, Address, uint8_t, size_t, Handle)                                                            \
  X(cuMemsetD16Async, Address, uint16_t, size_t, Handle)                                                          \
  X(cuMemsetD32Async, Address, uint32_t, size_t, Handle)                                                          \
  X(cuMemsetD2D8Async, Address, size_t, uint8_t, size_t, size_t, Handle)                                          \
  X(cuMemsetD2D32Async, Address, size_t, uint32_t, size_t, size_t, Handle)                                        \
  X(cuStreamIsCapturing, Handle, int*)                                                                            \
  X(cuStreamSynchronize, Handle)                                                                                  \
  X(cuStreamWaitEvent, Handle, Handle, unsigned)                                                                  \
  X(cuEventCreate, Handle*, unsigned)                                                                             \
  X(cuEventRecord, Handle, Handle)                                                                                \
  X(cuEventSynchronize, Handle)                                                                                   \
  X(cuEventElapsedTime, float*, Handle, Handle)                                                                   \
  X(cuEventDestroy_v2, Handle)

struct Driver {
  // Opens libcuda.so.1 and initialises it, or fails with advice.
  Driver();

  // `action` completes "cannot ...".
  void check(Result result, const char* action, const char* subject = "") const {
    if (result != 0) fail_call(result, action, subject);
  }
  [[noreturn]] void fail_call(Result result, const char* action, const char* subject) const;
  void require_version(int needed, const char* user) const;
  bool is_capturing(Handle stream) const;

#define ACCY_DECLARE(name, ...) Result (*name)(__VA_ARGS__) = nullptr;
  ACCY_CUDA_CALLS(ACCY_DECLARE)
#undef ACCY_DECLARE
  int version = 0;
};

// One reference to a GPU's primary context, which the CUDA runtime and its users share.
class Context {
 public:
  Context(const Driver& calls, int gpu);
  Context(const Context&) = delete;
  ~Context() { driver.cuDevicePrimaryCtxRelease_v2(device); }

  // Fails if the current context, which is not this one, is on the same GPU.
  void refuse_sibling() const;

  const Driver driver;
  const int device;
  Handle handle = nullptr;
};

// Makes the context current, and leaves the caller's as it was. `stream` is the one that the caller gave, if any.
class Current {
 public:
  explicit Current(const Context& context, const std::optional<Handle>& stream = {}) {
    Handle current = nullptr;
    context.driver.check(context.driver.cuCtxGetCurrent(&current), "get the current context");
    if (current == context.handle) return;
    if (current != nullptr && stream && is_default(*stream)) context.refuse_sibling();
    context.driver.check(context.driver.cuCtxPushCurrent_v2(context.handle), "make the context current");
    pushed_ = &context.driver;
  }
  Current(const Current&) = delete;
  ~Current() {
    Handle popped = nullptr;
    if (pushed_ != nullptr) pushed_->cuCtxPopCurrent_v2(&popped);
  }

 private:
  const Driver* pushed_ = nullptr;
};

// As Current, for calls that would otherwise break a graph capture on any thread: allocating, loading and waiting.
class OutsideCapture {
 public:
  explicit OutsideCapture(const Context& context, const std::optional<Handle>& stream = {});
  OutsideCapture(const OutsideCapture&) = delete;
  ~OutsideCapture() { driver_.cuThreadExchangeStreamCaptureMode(&mode_); }

 private:
  Current current_;
  const Driver& driver_;
  int mode_ = 2;  // relaxed, and then the caller's
};

class Event {
 public:
  enum Kind : unsigned { kTimed = 0, kUntimed = 2 };

  Event(const Driver& driver, Kind kind);
  Event(const Event&) = delete;
  ~Event() { driver_.cuEventDestroy_v2(handle_); }

  Handle handle() const { return handle_; }
  void record(Handle stream) const;
  void wait() const;
  double nanoseconds_since(const Event& earlier) const;

 private:
  const Driver& driver_;
  Handle handle_ = nullptr;
};

}  // namespace accy::loader::cuda
