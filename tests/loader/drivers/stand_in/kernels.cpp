// Modules, their functions and variables, and launches.
#include <cstring>

#include "model.hpp"

using namespace stand_in;

namespace {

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

}  // namespace

CUresult cuModuleLoadData(CUmodule* module, const void* image) {
  return checked(__func__, kContext | kNoCapture, [&] {
    require(reinterpret_cast<uintptr_t>(image) % 8 == 0, "a misaligned image");
    const auto* words = static_cast<const uint64_t*>(image);
    require(static_cast<uint32_t>(words[0]) == 0xBA55ED50, "not a fatbin");
    const auto* bytes = static_cast<const char*>(image);
    *module = reinterpret_cast<CUmodule>(
        &driver().modules.emplace_back(Module{current(), bytes, std::string(bytes, (words[0] >> 48) + words[1])}));
  });
}

CUresult cuModuleUnload(CUmodule handle) {
  return checked(__func__, kContext | kNoCapture | kReleases, [&] {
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
  return checked(__func__, kContext | kNoCapture, [&] {
    Module& module = module_at(handle);
    if (!driver().kernels.contains(name)) throw CUDA_ERROR_NOT_FOUND;
    const Function fresh{&module, name, 48 * 1024 - driver().kernels[name].static_shared};
    *function = reinterpret_cast<CUfunction>(&module.functions.emplace(name, fresh).first->second);
  });
}

CUresult cuModuleGetGlobal(CUdeviceptr* address, size_t* bytes, CUmodule handle, const char* name) {
  return checked(__func__, kContext | kNoCapture, [&] {
    if (!driver().variable_sizes.contains(name)) throw CUDA_ERROR_NOT_FOUND;
    std::string& variable = module_at(handle).variables[name];
    variable.resize(*bytes = driver().variable_sizes[name]);
    *address = reinterpret_cast<CUdeviceptr>(variable.data());
  });
}

CUresult cuFuncGetAttribute(int* value, CUfunction_attribute attribute, CUfunction function) {
  return checked(__func__, kContext, [&] {
    const Kernel& kernel = driver().kernels.at(function_at(function).symbol);
    *value = std::map<int, int>{{CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK, kernel.max_threads},
                                {CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES, kernel.static_shared},
                                {CU_FUNC_ATTRIBUTE_PTX_VERSION, kernel.ptx_version}}
                 .at(attribute);
  });
}

CUresult cuFuncSetAttribute(CUfunction handle, CUfunction_attribute attribute, int value) {
  return checked(__func__, kContext, [&] {
    Function& function = function_at(handle);
    require(attribute == CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, "an unknown attribute");
    require(value + driver().kernels.at(function.symbol).static_shared <= current()->shared_bytes, "too much");
    function.max_dynamic_shared = value;
  });
}

CUresult cuOccupancyMaxActiveBlocksPerMultiprocessor(int* blocks, CUfunction function, int threads, size_t shared) {
  return checked(__func__, kContext, [&] {
    function_at(function);
    ++driver().occupancy_questions;
    *blocks = std::min<int>(2048 / threads, current()->shared_bytes / std::max<size_t>(shared, 1));
  });
}

CUresult cuLaunchKernel(CUfunction function, unsigned grid_x, unsigned grid_y, unsigned grid_z, unsigned block_x,
                        unsigned block_y, unsigned block_z, unsigned shared, CUstream stream, void** parameters,
                        void** extra) {
  return checked(__func__, kContext, [&] {
    launch({grid_x, grid_y, grid_z, block_x, block_y, block_z, shared, stream, nullptr, 0}, function, parameters,
           extra);
  });
}

CUresult cuLaunchKernelEx(const CUlaunchConfig* config, CUfunction function, void** parameters, void** extra) {
  return checked(__func__, kContext, [&] { launch(*config, function, parameters, extra); });
}
