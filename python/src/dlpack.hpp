// The parts of DLPack 1.3's binary interface that nanobind does not declare. Most systems' dlpack.h is older.
#pragma once

#include <nanobind/ndarray.h>

namespace accy::python::dlpack {

using Tensor = nanobind::dlpack::dltensor;
using Code = nanobind::dlpack::dtype_code;

enum DeviceType : int32_t { kCpu = 1, kCuda = 2, kPinned = 3, kManaged = 13 };
enum Flag : uint64_t { kReadOnly = 1, kCopied = 2 };

constexpr uint32_t kMajorVersion = 1;

struct Version {
  uint32_t major, minor;
};

// In a capsule named "dltensor_versioned". One named "dltensor" starts with a Tensor, and has no flags.
struct ManagedTensor {
  Version version;
  void* context;
  void (*deleter)(ManagedTensor* self);
  uint64_t flags;
  Tensor tensor;
};

// In the capsule `type.__dlpack_c_exchange_api__`. A function that fails returns -1, and sets a Python exception unless
// it is given a SetError.
struct ExchangeApi {
  using SetError = void (*)(void* context, const char* kind, const char* message);

  Version version;
  const ExchangeApi* older;
  int (*allocate)(Tensor* prototype, ManagedTensor** out, void* error_context, SetError set_error);
  int (*manage)(void* object, ManagedTensor** out);
  int (*to_object)(ManagedTensor* stolen, void** out);
  int (*borrow)(void* object, Tensor* out);  // unused: it does not tell whether an array is read-only
  int (*current_stream)(int32_t device_type, int32_t device_id, void** out);
};

}  // namespace accy::python::dlpack
