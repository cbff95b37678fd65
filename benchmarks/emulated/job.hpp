// One launch of a kernel of kernels.cu, with the plain loop that does the same.
#pragma once

#include <array>
#include <functional>
#include <string>
#include <vector>

namespace accy::bench {

struct Arrays {
  float* y;
  const float *x, *w;
  const int* index;
  int n;
};

struct Job {
  std::string kernel, input;
  int n;
  std::array<unsigned, 2> grid, block;
  std::size_t y_size, x_size, w_size;
  std::vector<int> index;
  void (*plain)(Arrays);
  bool is_coalesced = false;  // it streams through memory, and no thread waits
  bool waits = false;
};

// Each kernel on a small, a middle and a large input.
void for_each_job(const std::function<void(const Job&)>& visit);

// Runs the job under PoCL, on the caller's memory. Empty where OpenCL was not found.
std::function<void()> opencl_launch(const Job& job, const Arrays& arrays, unsigned threads);

}  // namespace accy::bench
