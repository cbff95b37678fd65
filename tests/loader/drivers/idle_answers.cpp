// The idle driver's one GPU, whose context is always current.
#include "cuda/driver.hpp"

using namespace accy::loader::cuda;

namespace {

template <typename T>
Result answer(T* out, T value) {
  *out = value;
  return 0;
}

char context;

}  // namespace

extern "C" {

Result cuDriverGetVersion(int* out) { return answer(out, 99000); }
Result cuDeviceGetCount(int* out) { return answer(out, 1); }
Result cuDevicePrimaryCtxRetain(Handle* out, int) { return answer<Handle>(out, &context); }
Result cuCtxGetCurrent(Handle* out) { return answer<Handle>(out, &context); }
Result cuFuncGetAttribute(int* out, int which, Handle) { return answer(out, which == kStaticShared ? 0 : 1024); }
Result cuModuleGetGlobal_v2(Address*, size_t* bytes, Handle, const char*) { return answer<size_t>(bytes, 64); }

Result cuDeviceGetAttribute(int* out, int which, int) {
  return answer(out, which == kSmCount ? 132 : which == kMajor ? 9 : which == kMinor ? 0 : 227 * 1024);
}
}
