// cuda.h gives each function here its real symbol name and checks its signature.
#include "stand_in.hpp"

#include <cuda.h>

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <utility>

namespace stand_in {

Driver& driver() {
  static Driver state;
  return state;
}

namespace {

// Runs the first `count` of all that was ever queued.
void run_until(Queue& queue, size_t count) {
  while (queue.queued - queue.pending.size() < count) {
    const std::function<void()> work = std::move(queue.pending.front());
    queue.pending.pop_front();
    work();
  }
}

void wait_for(Queue& queue) {
  run_until(queue, queue.queued);
  driver().now = std::max(driver().now, queue.busy_until);
}

}  // namespace

void Driver::finish() {
  for (auto& [name, queue] : queues) wait_for(queue);
}

std::vector<Gpu*>& context_stack() {
  thread_local std::vector<Gpu*> stack;
  return stack;
}

int& capture_mode() {
  thread_local int mode = CU_STREAM_CAPTURE_MODE_GLOBAL;
  return mode;
}

}  // namespace stand_in

using namespace stand_in;

namespace {

enum Needs { kNothing = 0, kInit = 1, kContext = 2, kNoCapture = 4, kReleases = 8 };

struct Violation {
  const char* what;
};

void require(bool holds, const char* what) {
  if (!holds) throw Violation{what};
}

Gpu* current() { return context_stack().empty() ? nullptr : context_stack().back(); }

// A call that releases or waits does so even when it is made to fail, since nobody could try again.
CUresult call(const char* name, int needs, const std::function<void()>& body) {
  Driver& state = driver();
  const bool fails = state.calls.size() == state.failing_call || state.failing_name == name;
  state.calls.emplace_back(name);
  state.now += 1.0 / 64;
  try {
    require(needs == kNothing || state.initialised, "before cuInit");
    require((needs & kContext) == 0 || (current() != nullptr && current()->references > 0), "no live current context");
    require(
        (needs & kNoCapture) == 0 || !state.other_thread_captures || capture_mode() == CU_STREAM_CAPTURE_MODE_RELAXED,
        "breaks another thread's capture");
    if (!fails || (needs & kReleases) != 0) body();
  } catch (const Violation& violation) {
    state.violations.push_back(std::string(name) + ": " + violation.what);
    return CUDA_ERROR_INVALID_VALUE;
  } catch (const CUresult& result) {
    return result;
  }
  return fails ? static_cast<CUresult>(state.failure) : CUDA_SUCCESS;
}

Gpu& gpu_at(CUdevice device) {
  constexpr int kFirstHandle = 100;  // so that an ordinal is not a handle
  require(device >= kFirstHandle && device - kFirstHandle < static_cast<int>(driver().gpus.size()), "no such device");
  return driver().gpus[device - kFirstHandle];
}

bool is_legacy(CUstream handle) { return handle == nullptr || handle == CU_STREAM_LEGACY; }

// Null for a default stream.
Stream* stream_at(CUstream handle) {
  if (is_legacy(handle) && driver().other_thread_captures && driver().capture_is_blocking) {
    throw CUDA_ERROR_STREAM_CAPTURE_IMPLICIT;
  }
  if (is_legacy(handle) || handle == CU_STREAM_PER_THREAD) return nullptr;
  auto* stream = reinterpret_cast<Stream*>(handle);
  if (stream->gpu != current()) throw CUDA_ERROR_INVALID_HANDLE;
  return stream;
}

bool is_capturing(CUstream handle) { return stream_at(handle) != nullptr && stream_at(handle)->capturing; }

Queue& queue_at(CUstream handle) {
  stream_at(handle);
  const std::thread::id thread = handle == CU_STREAM_PER_THREAD ? std::this_thread::get_id() : std::thread::id();
  return driver().queues[{current(), is_legacy(handle) ? nullptr : handle, thread}];
}

void append(Queue& queue, double milliseconds, const std::function<void()>& work) {
  queue.pending.push_back(work);
  ++queue.queued;
  queue.busy_until = std::max(queue.busy_until, driver().now) + milliseconds;
  if (driver().runs_at_once) run_until(queue, queue.queued);
}

void enqueue(CUstream stream, double milliseconds, const std::function<void()>& work) {
  if (is_capturing(stream)) {
    stream_at(stream)->graph.push_back(work);
  } else {
    append(queue_at(stream), milliseconds, work);
  }
  ++driver().queued;
}

template <typename T>
T& member(std::list<T>& list, const void* handle) {
  const auto found = std::find_if(list.begin(), list.end(), [&](const T& it) { return &it == handle; });
  require(found != list.end(), "a dead handle");
  return *found;
}

Module& module_at(const void* handle) {
  Module& module = member(driver().modules, handle);
  require(module.gpu == current(), "a module of another context");
  return module;
}

Function& function_at(CUfunction handle) {
  auto& function = *reinterpret_cast<Function*>(handle);
  module_at(function.module);
  return function;
}

void launch(const CUlaunchConfig& config, CUfunction handle, void** parameters, void** extra) {
  const Function& function = function_at(handle);
  const Kernel& kernel = driver().kernels.at(function.symbol);
  function.module->launched = true;
  Launch it{function.symbol,
            current(),
            handle,
            stream_at(config.hStream),
            {config.gridDimX, config.gridDimY, config.gridDimZ},
            {config.blockDimX, config.blockDimY, config.blockDimZ},
            {1, 1, 1},
            config.sharedMemBytes};
  for (unsigned i = 0; i < config.numAttrs; ++i) {
    const CUlaunchAttributeValue& value = config.attrs[i].value;
    switch (config.attrs[i].id) {
      case CU_LAUNCH_ATTRIBUTE_COOPERATIVE: it.cooperative = value.cooperative == 1; break;
      case CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION:
        it.overlap = value.programmaticStreamSerializationAllowed == 1;
        require(kernel.ptx_version >= 90, "overlap of code that cannot wait for its predecessor");
        break;
      case CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION:
        it.cluster = {value.clusterDim.x, value.clusterDim.y, value.clusterDim.z};
        require(current()->capability >= 90, "a cluster before sm_90");
        break;
      default: require(false, "an unknown attribute");
    }
  }
  for (int axis = 0; axis < 3; ++axis) {
    require(it.grid[axis] - 1 < (axis == 0 ? 0x7fffffffU : 65535U) && it.grid[axis] % it.cluster[axis] == 0,
            "the grid");
    require(it.block[axis] - 1 < (axis == 2 ? 64U : 1024U), "the block");
  }
  require(static_cast<int>(it.block[0] * it.block[1] * it.block[2]) <= kernel.max_threads, "too many threads");
  require(it.shared_bytes <= static_cast<unsigned>(function.max_dynamic_shared), "too much shared memory");
  require(extra == nullptr, "extra parameters");
  for (const size_t size : kernel.parameter_sizes) it.parameters.emplace_back(static_cast<char*>(*parameters++), size);
  const bool captured = is_capturing(config.hStream);
  if (!captured) driver().launches.push_back(it);
  enqueue(config.hStream, 1, [it, captured] {
    if (captured) driver().launches.push_back(it);
    if (driver().kernel_body) driver().kernel_body(it);
  });
}

template <typename Word>
CUresult set(const char* name, CUdeviceptr to, size_t pitch, Word word, size_t width, size_t height, CUstream stream) {
  return call(name, kContext, [&] {
    require((to | pitch) % sizeof word == 0 && pitch >= width * sizeof word, "misaligned");
    const size_t bytes = width * height * sizeof word;
    driver().largest_memset = std::max(driver().largest_memset, bytes);
    enqueue(stream, static_cast<double>(bytes >> 24), [=] {
      for (size_t row = 0; row < height; ++row) std::fill_n(reinterpret_cast<Word*>(to + row * pitch), width, word);
    });
  });
}

// A graph keeps the addresses, not the data, so host memory is refused under capture.
CUresult copy(const char* name, void* to, const void* from, size_t bytes, CUstream stream, bool on_host) {
  return call(name, kContext, [&] {
    require(!on_host || !is_capturing(stream), "captures a host address");
    enqueue(stream, 0, [=] { std::memcpy(to, from, bytes); });
  });
}

void* pointer(CUdeviceptr address) { return reinterpret_cast<void*>(address); }

}  // namespace

CUresult cuInit(unsigned flags) {
  return call(__func__, kNothing, [&] {
    require(flags == 0, "flags");
    if (driver().init_result != 0) throw static_cast<CUresult>(driver().init_result);
    driver().initialised = true;
  });
}

CUresult cuDriverGetVersion(int* version) {
  return call(__func__, kNothing, [&] { *version = driver().version; });
}

CUresult cuGetErrorName(CUresult error, const char** name) {
  if (error == CUDA_ERROR_STUB_LIBRARY) return error;
  *name = "CUDA_ERROR_OF_THE_STAND_IN";
  return CUDA_SUCCESS;
}

CUresult cuDeviceGetCount(int* count) {
  return call(__func__, kInit, [&] { *count = static_cast<int>(driver().gpus.size()); });
}

CUresult cuDeviceGet(CUdevice* device, int ordinal) {
  return call(__func__, kInit, [&] { gpu_at(*device = 100 + ordinal); });
}

CUresult cuDeviceGetName(char* name, int size, CUdevice device) {
  return call(__func__, kInit, [&] { std::strncpy(name, gpu_at(device).model.c_str(), size); });
}

CUresult cuDeviceGetAttribute(int* value, CUdevice_attribute attribute, CUdevice device) {
  return call(__func__, kInit, [&] {
    const Gpu& gpu = gpu_at(device);
    *value = std::map<int, int>{{CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT, gpu.sm_count},
                                {CU_DEVICE_ATTRIBUTE_L2_CACHE_SIZE, gpu.l2_bytes},
                                {CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, gpu.capability / 10},
                                {CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, gpu.capability % 10},
                                {CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN, gpu.shared_bytes}}
                 .at(attribute);
  });
}

CUresult cuDevicePrimaryCtxRetain(CUcontext* context, CUdevice device) {
  return call(__func__, kInit, [&] {
    ++gpu_at(device).references;
    *context = reinterpret_cast<CUcontext>(&gpu_at(device));
  });
}

CUresult cuDevicePrimaryCtxRelease(CUdevice device) {
  return call(__func__, kInit | kReleases, [&] { require(gpu_at(device).references-- > 0, "released too often"); });
}

CUresult cuCtxGetCurrent(CUcontext* context) {
  return call(__func__, kInit, [&] { *context = reinterpret_cast<CUcontext>(current()); });
}

CUresult cuCtxGetDevice(CUdevice* device) {
  return call(__func__, kContext, [&] {
    const Gpu* gpu = current()->parent != nullptr ? current()->parent : current();
    *device = 100 + static_cast<int>(gpu - driver().gpus.data());
  });
}

CUresult cuCtxSynchronize() {
  return call(__func__, kContext | kReleases, [&] {
    require(!driver().other_thread_captures, "ends every capture in the context");
    for (auto& [name, queue] : driver().queues) {
      if (std::get<Gpu*>(name) == current()) wait_for(queue);
    }
  });
}

CUresult cuCtxPushCurrent(CUcontext context) {
  return call(__func__, kInit, [&] { context_stack().push_back(reinterpret_cast<Gpu*>(context)); });
}

CUresult cuCtxPopCurrent(CUcontext* context) {
  return call(__func__, kContext | kReleases, [&] {
    *context = reinterpret_cast<CUcontext>(current());
    context_stack().pop_back();
  });
}

CUresult cuThreadExchangeStreamCaptureMode(CUstreamCaptureMode* mode) {
  return call(__func__, kInit | (*mode == CU_STREAM_CAPTURE_MODE_RELAXED ? 0 : kReleases),
              [&] { *mode = static_cast<CUstreamCaptureMode>(std::exchange(capture_mode(), *mode)); });
}

CUresult cuModuleLoadData(CUmodule* module, const void* image) {
  return call(__func__, kContext | kNoCapture, [&] {
    require(reinterpret_cast<uintptr_t>(image) % 8 == 0, "a misaligned image");
    const auto* words = static_cast<const uint64_t*>(image);
    require(static_cast<uint32_t>(words[0]) == 0xBA55ED50, "not a fatbin");
    const auto* bytes = static_cast<const char*>(image);
    *module = reinterpret_cast<CUmodule>(
        &driver().modules.emplace_back(Module{current(), bytes, std::string(bytes, (words[0] >> 48) + words[1])}));
  });
}

CUresult cuModuleUnload(CUmodule handle) {
  return call(__func__, kContext | kNoCapture | kReleases, [&] {
    const Module& module = module_at(handle);
    require(std::memcmp(module.image, module.bytes.data(), module.bytes.size()) == 0, "the image did not last");
    const bool may_be_in_use = module.launched || !module.variables.empty();
    for (const auto& [name, queue] : driver().queues) {
      require(!may_be_in_use || std::get<Gpu*>(name) != current() || queue.pending.empty(), "under running work");
    }
    driver().modules.remove_if([&](const Module& it) { return &it == &module; });
  });
}

CUresult cuModuleGetFunction(CUfunction* function, CUmodule handle, const char* name) {
  return call(__func__, kContext | kNoCapture, [&] {
    Module& module = module_at(handle);
    if (!driver().kernels.contains(name)) throw CUDA_ERROR_NOT_FOUND;
    const Function fresh{&module, name, 48 * 1024 - driver().kernels[name].static_shared};
    *function = reinterpret_cast<CUfunction>(&module.functions.emplace(name, fresh).first->second);
  });
}

CUresult cuModuleGetGlobal(CUdeviceptr* address, size_t* bytes, CUmodule handle, const char* name) {
  return call(__func__, kContext | kNoCapture, [&] {
    if (!driver().variable_sizes.contains(name)) throw CUDA_ERROR_NOT_FOUND;
    std::string& variable = module_at(handle).variables[name];
    variable.resize(*bytes = driver().variable_sizes[name]);
    *address = reinterpret_cast<CUdeviceptr>(variable.data());
  });
}

CUresult cuFuncGetAttribute(int* value, CUfunction_attribute attribute, CUfunction function) {
  return call(__func__, kContext, [&] {
    const Kernel& kernel = driver().kernels.at(function_at(function).symbol);
    *value = std::map<int, int>{{CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK, kernel.max_threads},
                                {CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES, kernel.static_shared},
                                {CU_FUNC_ATTRIBUTE_PTX_VERSION, kernel.ptx_version}}
                 .at(attribute);
  });
}

CUresult cuFuncSetAttribute(CUfunction handle, CUfunction_attribute attribute, int value) {
  return call(__func__, kContext, [&] {
    Function& function = function_at(handle);
    require(attribute == CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, "an unknown attribute");
    require(value + driver().kernels.at(function.symbol).static_shared <= current()->shared_bytes, "too much");
    function.max_dynamic_shared = value;
  });
}

CUresult cuOccupancyMaxActiveBlocksPerMultiprocessor(int* blocks, CUfunction function, int threads, size_t shared) {
  return call(__func__, kContext, [&] {
    function_at(function);
    *blocks = std::min<int>(2048 / threads, current()->shared_bytes / std::max<size_t>(shared, 1));
  });
}

CUresult cuLaunchKernel(CUfunction function, unsigned grid_x, unsigned grid_y, unsigned grid_z, unsigned block_x,
                        unsigned block_y, unsigned block_z, unsigned shared, CUstream stream, void** parameters,
                        void** extra) {
  return call(__func__, kContext, [&] {
    launch({grid_x, grid_y, grid_z, block_x, block_y, block_z, shared, stream, nullptr, 0}, function, parameters,
           extra);
  });
}

CUresult cuLaunchKernelEx(const CUlaunchConfig* config, CUfunction function, void** parameters, void** extra) {
  return call(__func__, kContext, [&] { launch(*config, function, parameters, extra); });
}

CUresult cuMemAlloc(CUdeviceptr* address, size_t bytes) {
  return call(__func__, kContext | kNoCapture, [&] {
    require(bytes != 0, "no bytes");
    if (bytes > size_t{1} << 30) throw CUDA_ERROR_OUT_OF_MEMORY;
    *address = reinterpret_cast<CUdeviceptr>(operator new (bytes, std::align_val_t{256}));
    driver().allocations[*address] = current();
  });
}

CUresult cuMemFree(CUdeviceptr address) {
  return call(__func__, kContext | kNoCapture | kReleases, [&] {
    require(driver().allocations.erase(address) == 1, "not an allocation");
    driver().finish();
    operator delete (pointer(address), std::align_val_t{256});
  });
}

CUresult cuMemcpyHtoDAsync(CUdeviceptr to, const void* from, size_t bytes, CUstream stream) {
  return copy(__func__, pointer(to), from, bytes, stream, true);
}
CUresult cuMemcpyDtoHAsync(void* to, CUdeviceptr from, size_t bytes, CUstream stream) {
  return copy(__func__, to, pointer(from), bytes, stream, true);
}
CUresult cuMemcpyDtoDAsync(CUdeviceptr to, CUdeviceptr from, size_t bytes, CUstream stream) {
  return copy(__func__, pointer(to), pointer(from), bytes, stream, false);
}

CUresult cuMemsetD8Async(CUdeviceptr to, unsigned char word, size_t count, CUstream stream) {
  return set(__func__, to, count, word, count, 1, stream);
}
CUresult cuMemsetD16Async(CUdeviceptr to, unsigned short word, size_t count, CUstream stream) {
  return set(__func__, to, 2 * count, word, count, 1, stream);
}
CUresult cuMemsetD32Async(CUdeviceptr to, unsigned word, size_t count, CUstream stream) {
  return set(__func__, to, 4 * count, word, count, 1, stream);
}
CUresult cuMemsetD2D8Async(CUdeviceptr to, size_t pitch, unsigned char word, size_t width, size_t rows,
                           CUstream stream) {
  return set(__func__, to, pitch, word, width, rows, stream);
}
CUresult cuMemsetD2D32Async(CUdeviceptr to, size_t pitch, unsigned word, size_t width, size_t rows, CUstream stream) {
  return set(__func__, to, pitch, word, width, rows, stream);
}

CUresult cuStreamIsCapturing(CUstream stream, CUstreamCaptureStatus* status) {
  return call(__func__, kContext, [&] {
    *status = is_capturing(stream) ? CU_STREAM_CAPTURE_STATUS_ACTIVE : CU_STREAM_CAPTURE_STATUS_NONE;
  });
}

CUresult cuStreamSynchronize(CUstream stream) {
  return call(__func__, kContext | kNoCapture | kReleases, [&] {
    require(!is_capturing(stream), "ends the stream's capture");
    wait_for(queue_at(stream));
  });
}

CUresult cuStreamWaitEvent(CUstream stream, CUevent handle, unsigned) {
  return call(__func__, kContext, [&] {
    require(!is_capturing(stream), "a capture waits for work outside it");
    const Event event = member(driver().events, handle);
    require(event.queue != nullptr, "never recorded");
    append(queue_at(stream), 0, [event] { run_until(*event.queue, event.position); });
  });
}

CUresult cuEventCreate(CUevent* event, unsigned flags) {
  return call(__func__, kContext, [&] {
    *event = reinterpret_cast<CUevent>(&driver().events.emplace_back(Event{(flags & CU_EVENT_DISABLE_TIMING) == 0}));
  });
}

CUresult cuEventRecord(CUevent handle, CUstream stream) {
  return call(__func__, kContext, [&] {
    require(!is_capturing(stream), "a captured event cannot be waited for");
    Queue& queue = queue_at(stream);
    Event& event = member(driver().events, handle);
    event = {event.timed, &queue, queue.queued, std::max(queue.busy_until, driver().now)};
  });
}

CUresult cuEventSynchronize(CUevent handle) {
  return call(__func__, kContext | kNoCapture, [&] {
    const Event& event = member(driver().events, handle);
    require(event.queue != nullptr, "never recorded");
    run_until(*event.queue, event.position);
    driver().now = std::max(driver().now, event.time);
  });
}

// Drivers before 12.8 have only this first version, which cuda.h no longer declares.
#undef cuEventElapsedTime
extern "C" CUresult cuEventElapsedTime(float* milliseconds, CUevent start, CUevent stop) {
  return call(__func__, kContext, [&] {
    const Event &first = member(driver().events, start), &last = member(driver().events, stop);
    require(first.timed && last.timed, "cannot time");
    if (std::max(first.time, last.time) > driver().now) throw CUDA_ERROR_NOT_READY;
    *milliseconds = static_cast<float>(last.time - first.time);
  });
}

CUresult cuEventDestroy(CUevent event) {
  return call(__func__, kContext | kReleases, [&] {
    const Event* dead = &member(driver().events, event);
    driver().events.remove_if([&](const Event& it) { return &it == dead; });
  });
}
