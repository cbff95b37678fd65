#include "cuda/driver.hpp"

#include <dlfcn.h>

#include "base/error.hpp"
#include "base/sync.hpp"

namespace accy::loader::cuda {
namespace {

constexpr int kOldestDriver = 12000;

struct Diagnosis {
  accy_status status;
  const char* advice;
};

Diagnosis diagnose(Result result) {
  switch (result) {
    case kOutOfMemory: return {ACCY_ERROR_OUT_OF_MEMORY, "; the GPU is out of memory"};
    case kNotInitialized:
      return {ACCY_ERROR_DRIVER, "; a process forked after its parent used CUDA can use only the cpu device"};
    case kStubLibrary:
      return {ACCY_ERROR_NO_DRIVER,
              "; libcuda.so.1 is the toolkit's stub, so take its folder out of LD_LIBRARY_PATH, and install the NVIDIA "
              "driver"};
    case kNoDevice: return {ACCY_ERROR_NO_DEVICE, "; there is no GPU, or CUDA_VISIBLE_DEVICES hides it"};
    case kNoBinaryForGpu: return {ACCY_ERROR_NO_CODE, "; rebuild the bundle with this GPU among its architectures"};
    case kJitCompilerNotFound:
    case kJitCompilationDisabled:
      return {ACCY_ERROR_NO_CODE, "; this driver cannot compile PTX, so rebuild the bundle for this GPU"};
    case kUnsupportedPtxVersion:
      return {ACCY_ERROR_NO_DRIVER, "; the PTX is too new, so upgrade the driver or rebuild for this GPU"};
    case kInvalidHandle: return {ACCY_ERROR_DRIVER, "; check that the stream belongs to this GPU"};
    case kNotFound: return {ACCY_ERROR_BAD_BUNDLE, "; the image lacks that symbol"};
    case kLaunchOutOfResources:
    case kCooperativeLaunchTooLarge: return {ACCY_ERROR_DEVICE_LIMIT, "; the launch needs more than this GPU has"};
    case kSystemDriverMismatch:
    case kCompatNotSupportedOnDevice:
      return {ACCY_ERROR_NO_DRIVER, "; libcuda.so.1 and the kernel module differ, so reinstall or reboot"};
    case kCaptureImplicit:
      return {ACCY_ERROR_USAGE, "; the default stream cannot be used while a blocking stream is captured in a graph"};
    case kContained:
    case kIllegalAddress:
    case kLaunchTimeout:
    case kAssert:
    case kHardwareStackError:
    case kIllegalInstruction:
    case kMisalignedAddress:
    case kInvalidAddressSpace:
    case kInvalidPc:
    case kLaunchFailed:
    case kTensorMemoryLeak:
    case kMpsClientTerminated:
    case kExternalDevice:
      return {ACCY_ERROR_DRIVER, "; earlier GPU work faulted, and the process must restart to use CUDA"};
    default: return {ACCY_ERROR_DRIVER, ""};
  }
}

// Never closed: the driver starts threads, and others may be using it.
void* open_library() {
  const DelayForks forks;
  return dlopen("libcuda.so.1", RTLD_NOW | RTLD_LOCAL);
}

void* find_call(void* library, const char* symbol) {
  void* function = dlsym(library, symbol);
  if (function == nullptr) {
    fail(ACCY_ERROR_NO_DRIVER, "the CUDA driver is too old: it lacks %s; upgrade the NVIDIA driver", symbol);
  }
  return function;
}

}  // namespace

Driver::Driver() {
  void* library = open_library();
  if (library == nullptr) {
    fail(ACCY_ERROR_NO_DRIVER, "no CUDA driver (%s); install the NVIDIA driver, or use the cpu device", dlerror());
  }
#define ACCY_FIND(name, ...) name = reinterpret_cast<decltype(name)>(find_call(library, #name));
  ACCY_CUDA_CALLS(ACCY_FIND)
#undef ACCY_FIND
  check(cuInit(0), "initialise CUDA");
  check(cuDriverGetVersion(&version), "get the driver's version");
  require_version(kOldestDriver, "accy");
}

void Driver::fail_call(Result result, const char* action, const char* subject) const {
  const char* name = nullptr;  // the stub leaves it unset
  if (cuGetErrorName(result, &name) != 0 || name == nullptr) name = "CUDA error";
  const Diagnosis diagnosis = diagnose(result);
  fail(diagnosis.status, "cannot %s%s%s: %s (%d)%s", action, *subject != '\0' ? " " : "", subject, name, result,
       diagnosis.advice);
}

void Driver::require_version(int needed, const char* user) const {
  if (version >= needed) return;
  fail(ACCY_ERROR_NO_DRIVER,
       "the CUDA driver is too old: it supports CUDA %d.%d, and %s needs %d.%d; upgrade the NVIDIA driver",
       version / 1000, version % 1000 / 10, user, needed / 1000, needed % 1000 / 10);
}

bool Driver::is_capturing(Handle stream) const {
  int status = 0;
  check(cuStreamIsCapturing(stream, &status), "query the stream");
  return status != 0;
}

Context::Context(const Driver& calls, int gpu) : driver(calls), device(gpu) {
  driver.check(driver.cuDevicePrimaryCtxRetain(&handle, device), "get the GPU's primary context");
}

// The caller means that context's default stream. Work on this one's would not be ordered with it.
void Context::refuse_sibling() const {
  int current = 0;
  driver.check(driver.cuCtxGetDevice(&current), "query the current context");
  if (current != device) return;
  fail(ACCY_ERROR_USAGE,
       "cannot use a default stream while a green or other context of this GPU is current, because accy works in the "
       "primary context; pass a stream that you created, or make the primary context current");
}

OutsideCapture::OutsideCapture(const Context& context, const std::optional<Handle>& stream)
    : current_(context, stream), driver_(context.driver) {
  driver_.check(driver_.cuThreadExchangeStreamCaptureMode(&mode_), "relax the capture mode");
}

Event::Event(const Driver& driver, Kind kind) : driver_(driver) {
  driver.check(driver.cuEventCreate(&handle_, kind), "create an event");
}

void Event::record(Handle stream) const { driver_.check(driver_.cuEventRecord(handle_, stream), "record an event"); }

void Event::wait() const { driver_.check(driver_.cuEventSynchronize(handle_), "wait for an event"); }

double Event::nanoseconds_since(const Event& earlier) const {
  float milliseconds = 0;
  driver_.check(driver_.cuEventElapsedTime(&milliseconds, earlier.handle_, handle_), "time with events");
  return milliseconds * 1e6;
}

}  // namespace accy::loader::cuda
