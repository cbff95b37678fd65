// Starting the driver, and its devices and contexts.
#include <cstring>
#include <utility>

#include "model.hpp"

using namespace stand_in;

namespace {

Gpu& gpu_at(CUdevice device) {
  constexpr int kFirstHandle = 100;  // so that an ordinal is not a handle
  require(device >= kFirstHandle && device - kFirstHandle < static_cast<int>(driver().gpus.size()), "no such device");
  return driver().gpus[device - kFirstHandle];
}

}  // namespace

CUresult cuInit(unsigned flags) {
  return checked(__func__, kNothing, [&] {
    require(flags == 0, "flags");
    if (driver().init_result != 0) throw static_cast<CUresult>(driver().init_result);
    driver().initialised = true;
  });
}

CUresult cuDriverGetVersion(int* version) {
  return checked(__func__, kNothing, [&] { *version = driver().version; });
}

CUresult cuGetErrorName(CUresult error, const char** name) {
  if (error == CUDA_ERROR_STUB_LIBRARY) return error;
  *name = "CUDA_ERROR_OF_THE_STAND_IN";
  return CUDA_SUCCESS;
}

CUresult cuDeviceGetCount(int* count) {
  return checked(__func__, kInit, [&] { *count = static_cast<int>(driver().gpus.size()); });
}

CUresult cuDeviceGet(CUdevice* device, int ordinal) {
  return checked(__func__, kInit, [&] { gpu_at(*device = 100 + ordinal); });
}

CUresult cuDeviceGetName(char* name, int size, CUdevice device) {
  return checked(__func__, kInit, [&] { std::strncpy(name, gpu_at(device).model.c_str(), size); });
}

CUresult cuDeviceGetAttribute(int* value, CUdevice_attribute attribute, CUdevice device) {
  return checked(__func__, kInit, [&] {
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
  return checked(__func__, kInit, [&] {
    ++gpu_at(device).references;
    *context = reinterpret_cast<CUcontext>(&gpu_at(device));
  });
}

CUresult cuDevicePrimaryCtxRelease(CUdevice device) {
  return checked(__func__, kInit | kReleases, [&] { require(gpu_at(device).references-- > 0, "released too often"); });
}

CUresult cuCtxGetCurrent(CUcontext* context) {
  return checked(__func__, kInit, [&] { *context = reinterpret_cast<CUcontext>(current()); });
}

CUresult cuCtxGetDevice(CUdevice* device) {
  return checked(__func__, kContext, [&] {
    const Gpu* gpu = current()->parent != nullptr ? current()->parent : current();
    *device = 100 + static_cast<int>(gpu - driver().gpus.data());
  });
}

CUresult cuCtxSynchronize() {
  return checked(__func__, kContext | kReleases, [&] {
    require(!driver().other_thread_captures, "ends every capture in the context");
    for (auto& [name, queue] : driver().queues) {
      if (std::get<Gpu*>(name) == current()) wait_for(queue);
    }
  });
}

CUresult cuCtxPushCurrent(CUcontext context) {
  return checked(__func__, kInit, [&] { context_stack().push_back(reinterpret_cast<Gpu*>(context)); });
}

CUresult cuCtxPopCurrent(CUcontext* context) {
  return checked(__func__, kContext | kReleases, [&] {
    *context = reinterpret_cast<CUcontext>(current());
    context_stack().pop_back();
  });
}

CUresult cuThreadExchangeStreamCaptureMode(CUstreamCaptureMode* mode) {
  return checked(__func__, kInit | (*mode == CU_STREAM_CAPTURE_MODE_RELAXED ? 0 : kReleases),
                 [&] { *mode = static_cast<CUstreamCaptureMode>(std::exchange(capture_mode(), *mode)); });
}
