// Allocations, copies and memsets.
#include <cstring>

#include "model.hpp"

using namespace stand_in;

namespace {

template <typename Word>
CUresult set(const char* name, CUdeviceptr to, size_t pitch, Word word, size_t width, size_t height, CUstream stream) {
  return checked(name, kContext, [&] {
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
  return checked(name, kContext, [&] {
    require(!on_host || !is_capturing(stream), "captures a host address");
    enqueue(stream, 0, [=] { std::memcpy(to, from, bytes); });
  });
}

void* pointer(CUdeviceptr address) { return reinterpret_cast<void*>(address); }

}  // namespace

CUresult cuMemAlloc(CUdeviceptr* address, size_t bytes) {
  return checked(__func__, kContext | kNoCapture, [&] {
    require(bytes != 0, "no bytes");
    if (bytes > size_t{1} << 30) throw CUDA_ERROR_OUT_OF_MEMORY;
    *address = reinterpret_cast<CUdeviceptr>(operator new (bytes, std::align_val_t{256}));
    driver().allocations[*address] = current();
  });
}

CUresult cuMemFree(CUdeviceptr address) {
  return checked(__func__, kContext | kNoCapture | kReleases, [&] {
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
