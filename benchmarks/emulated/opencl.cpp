#include "job.hpp"

#ifdef ACCY_HAVE_OPENCL
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>

#include <cstdlib>
#include <fstream>
#include <memory>
#include <sstream>
#include <stdexcept>

namespace accy::bench {
namespace {

constexpr const char* kCudaWords = R"(
#define __global__ kernel
#define __shared__ local
#define SHARED local
#define ARGUMENTS global float* y, global const float* x, global const float* w, global const int* index, int n
#define threadIdx ((uint2)(get_local_id(0), get_local_id(1)))
#define blockIdx ((uint2)(get_group_id(0), get_group_id(1)))
#define blockDim ((uint2)(get_local_size(0), get_local_size(1)))
#define gridDim ((uint2)(get_num_groups(0), get_num_groups(1)))
#define __syncthreads() barrier(CLK_LOCAL_MEM_FENCE)
#define atomicAdd atomic_add
#define fmaxf fmax
#define expf exp
#define rsqrtf rsqrt
)";

void check(cl_int status) {
  if (status != CL_SUCCESS) throw std::runtime_error("OpenCL's error " + std::to_string(status));
}

// It lasts as long as the program.
struct Platform {
  explicit Platform(unsigned threads) {
    // The first is for PoCL 3, and the second for later ones.
    for (const char* name : {"POCL_MAX_PTHREAD_COUNT", "POCL_CPU_MAX_CU_COUNT"})
      setenv(name, std::to_string(threads).c_str(), 1);
    cl_platform_id platform = nullptr;
    cl_device_id device = nullptr;
    check(clGetPlatformIDs(1, &platform, nullptr));
    check(clGetDeviceIDs(platform, CL_DEVICE_TYPE_CPU, 1, &device, nullptr));
    context = clCreateContext(nullptr, 1, &device, nullptr, nullptr, nullptr);
    queue = clCreateCommandQueue(context, device, 0, nullptr);
    std::ostringstream text;
    text << kCudaWords << std::ifstream(ACCY_KERNELS_FILE).rdbuf();
    const std::string source = text.str();
    const char* start = source.c_str();
    program = clCreateProgramWithSource(context, 1, &start, nullptr, nullptr);
    check(clBuildProgram(program, 1, &device, "", nullptr, nullptr));
  }

  cl_context context;
  cl_command_queue queue;
  cl_program program;
};

}  // namespace

std::function<void()> opencl_launch(const Job& job, const Arrays& arrays, unsigned threads) {
  static const Platform platform(threads);
  const std::shared_ptr<_cl_kernel> kernel(clCreateKernel(platform.program, job.kernel.c_str(), nullptr),
                                           clReleaseKernel);
  std::vector<std::shared_ptr<_cl_mem>> buffers;
  for (const auto& [data, size] : {std::pair<const void*, size_t>(arrays.y, job.y_size),
                                   {arrays.x, job.x_size},
                                   {arrays.w, job.w_size},
                                   {arrays.index, job.index.size()}}) {
    cl_mem buffer =
        size == 0 ? nullptr
                  : clCreateBuffer(platform.context, CL_MEM_USE_HOST_PTR, 4 * size, const_cast<void*>(data), nullptr);
    check(clSetKernelArg(kernel.get(), buffers.size(), sizeof(cl_mem), &buffer));
    buffers.emplace_back(buffer, clReleaseMemObject);
  }
  check(clSetKernelArg(kernel.get(), buffers.size(), sizeof arrays.n, &arrays.n));
  return [kernel, buffers, grid = job.grid, block = job.block] {
    const size_t all[] = {grid[0] * block[0], grid[1] * block[1]}, group[] = {block[0], block[1]};
    check(clEnqueueNDRangeKernel(platform.queue, kernel.get(), 2, nullptr, all, group, 0, nullptr, nullptr));
    check(clFinish(platform.queue));
  };
}

}  // namespace accy::bench
#else
std::function<void()> accy::bench::opencl_launch(const Job&, const Arrays&, unsigned) { return {}; }
#endif
