#include "array.hpp"

#include <string_view>

namespace accy::python {
namespace {

// An empty array may lie anywhere. Null would mean that an optional buffer is absent.
constexpr uint64_t kAddressOfNothing = 4096;

// The start of every ndarray, as NumPy's C interface has fixed it since release 1.7.
struct NumpyArray {
  static constexpr uint32_t kWritable = 0x400, kWarnsOnWrite = 1U << 31;

  PyObject head;
  char* data;
  int rank;
  int64_t* shape;
  int64_t* strides;
  PyObject* base;
  PyObject* dtype;
  uint32_t flags;
};

template <typename T>
T read_at(const void* address, size_t offset) {
  return *reinterpret_cast<const T*>(static_cast<const char*>(address) + offset);
}

// If it gives false, the exchange API reads the tensor, or says why it cannot. Unless `read_only`, PyTorch first gives
// a lazy clone its own memory.
bool describe_tensor(const TensorLayout& layout, PyObject* object, bool read_only, dlpack::Tensor& out) try {
  if (layout.describe == nullptr) return false;
  layout.describe(reinterpret_cast<const char*>(object) + layout.impl_offset, &out, read_only);
  return true;
} catch (const std::exception&) {
  return false;
}

// Whether any tensor can have a tangent now.
bool is_forward_mode_on(const Library& library) {
  static PyObject* const name = PyUnicode_InternFromString("_current_level");
  PyObject* level = PyDict_GetItemWithError(library.forward_ad_globals.ptr(), name);
  return level == nullptr || PyLong_AsLong(level) >= 0;
}

}  // namespace

Array::Array(PyObject* given, Use use, const Label& label) : object(given), library(Library::of(given)) {
  if (!library.refusal.empty()) label.refuse(ACCY_ERROR_ARGUMENT_TYPE, library.refusal);
  try {
    if (library.storage_of && use != Use::kAllocated) hold_storage();
    if (library.is_numpy) {
      read_numpy(label);
    } else if (library.exchange != nullptr) {
      read_exchange(use, label);
    } else if (library.export_capsule) {
      read_capsule(label);
    } else {
      read_buffer(label);
    }
    if (library.objection) require_plain_values(label);
  } catch (nb::python_error& error) {
    label.refuse_unreadable(error);
  }
  is_writable = library.is_writable.value_or(is_writable);
  if (address < kAddressOfNothing) {
    if (!is_empty()) label.refuse(ACCY_ERROR_ARGUMENT_TYPE, "has no memory behind its elements");
    address = kAddressOfNothing;
  }
}

size_t Array::bytes() const {
  size_t total = accy_type_size(type);
  for (const int64_t size : std::span(shape.sizes, shape.rank)) total *= size;
  return total;
}

const char* Array::record_format() const {
  const char* format = is_struct(type) ? hold_.view.format : nullptr;
  return format != nullptr && !std::string_view(format).ends_with('x') ? format : nullptr;
}

void Array::mark_written() const {
  if (const auto& layout = library.tensor_layout; layout && layout->bump_version != nullptr) {
    const auto keys = read_at<uint64_t>(read_at<const void*>(object, layout->impl_offset), layout->keys_offset);
    if ((keys & layout->versioned_mask) != 0)
      return layout->bump_version(reinterpret_cast<const char*>(object) + layout->impl_offset);
  }
  if (library.mark_written)
    owned(PyObject_CallOneArg(library.mark_written.ptr(), nb::make_tuple(nb::handle(object)).ptr()));
}

bool Array::is_empty() const { return std::count(shape.sizes, shape.sizes + shape.rank, 0) != 0; }

// The buffer protocol spells out the dtype each time, so it is used only for one that was not the last of its type.
void Array::read_numpy(const Label& label) {
  static PyObject* dtypes[ACCY_OPAQUE];
  const auto& array = *reinterpret_cast<const NumpyArray*>(object);
  type = std::ranges::find(dtypes, array.dtype) - dtypes;
  if (type == ACCY_OPAQUE) {
    read_buffer(label);
    if (type < ACCY_OPAQUE) Py_XDECREF(std::exchange(dtypes[type], Py_NewRef(array.dtype)));
    return;
  }
  address = reinterpret_cast<uintptr_t>(array.data);
  shape = {array.shape, static_cast<uint32_t>(array.rank)};
  is_writable = (array.flags & (NumpyArray::kWritable | NumpyArray::kWarnsOnWrite)) == NumpyArray::kWritable;
  require_c_order(array.strides, accy_type_size(type), label);
}

void Array::read_buffer(const Label& label) {
  Py_buffer& view = hold_.view;
  if (PyObject_GetBuffer(object, &view, PyBUF_RECORDS_RO) == 0) {
    const char* format = view.format != nullptr ? view.format : "B";
    type = type_of_format(format, view.itemsize);
    if (type == 0) {
      label.refuse(ACCY_ERROR_ARGUMENT_TYPE,
                   *format == '>' || *format == '!'
                       ? "is byte-swapped; convert it to this machine's byte order"
                       : std::string("has elements of the format '") + format + "', which no kernel takes");
    }
  } else if (PyObject_CheckBuffer(object) == 0) {
    PyErr_Clear();
    label.refuse(ACCY_ERROR_ARGUMENT_TYPE,
                 std::string("must be an array, but is of the type ") + Py_TYPE(object)->tp_name);
  } else {
    // The protocol has no format for bfloat16.
    nb::python_error error;
    if (!nb::cast<bool>(helper("accy._values", "is_bfloat16")(nb::handle(object)))) label.refuse_unreadable(error);
    if (PyObject_GetBuffer(object, &view, PyBUF_STRIDES) != 0) throw nb::python_error();
    type = ACCY_BF16;
  }
  address = reinterpret_cast<uintptr_t>(view.buf);
  shape = {view.shape, static_cast<uint32_t>(view.ndim)};
  is_writable = view.readonly == 0;
  require_c_order(view.strides, view.itemsize, label);
}

// To hold a tensor, or DLPack's export of it, is not enough: `tensor.data = other` on another thread frees its memory.
void Array::hold_storage() {
  if (const auto& layout = library.tensor_layout) {
    const auto* storage =
        read_at<const void*>(read_at<const void*>(object, layout->impl_offset), layout->storage_offset);
    if (storage != nullptr) storage_ = nb::borrow(read_at<PyObject*>(storage, layout->storage_object_offset));
  }
  if (!storage_) storage_ = owned(PyObject_CallOneArg(library.storage_of.ptr(), object));
}

void Array::read_exchange(Use use, const Label& label) {
  const auto& layout = library.tensor_layout;
  if (dlpack::Tensor tensor; layout && describe_tensor(*layout, object, use == Use::kRead, tensor)) {
    return read_tensor(tensor, label);
  }
  dlpack::ManagedTensor* managed = nullptr;
  if (library.exchange->manage(object, &managed) != 0) throw nb::python_error();
  read_managed(*(hold_.managed = managed), label);
}

// The capsule is never marked as consumed, so its own destructor releases the tensor.
void Array::read_capsule(const Label& label) {
  hold_.capsule = library.export_capsule(nb::handle(object));
  PyObject* capsule = hold_.capsule.ptr();
  constexpr const char* kVersioned = "dltensor_versioned";
  if (PyCapsule_IsValid(capsule, kVersioned) != 0) {
    return read_managed(*static_cast<dlpack::ManagedTensor*>(PyCapsule_GetPointer(capsule, kVersioned)), label);
  }
  const void* legacy = PyCapsule_GetPointer(capsule, "dltensor");
  if (legacy == nullptr) throw nb::python_error();
  // It has no way to say that it is read-only, so it counts as that.
  read_tensor(*static_cast<const dlpack::Tensor*>(legacy), label);
}

void Array::read_managed(const dlpack::ManagedTensor& managed, const Label& label) {
  if (managed.version.major != dlpack::kMajorVersion) {
    label.refuse(ACCY_ERROR_ARGUMENT_TYPE, "came by DLPack " + std::to_string(managed.version.major) + ", not 1");
  }
  if ((managed.flags & dlpack::kCopied) != 0) label.refuse(ACCY_ERROR_ARGUMENT_TYPE, "was copied by its library");
  is_writable = (managed.flags & dlpack::kReadOnly) == 0;
  read_tensor(managed.tensor, label);
}

void Array::read_tensor(const dlpack::Tensor& tensor, const Label& label) {
  const auto [device_type, device_id] = tensor.device;
  if (device_type == dlpack::kManaged && library.gpu_of) {
    place = nb::cast<int>(library.gpu_of(nb::handle(object)));
  } else if (device_type == dlpack::kCuda || device_type == dlpack::kManaged) {
    place = device_id;
  } else if (device_type != dlpack::kCpu && device_type != dlpack::kPinned) {
    label.refuse(ACCY_ERROR_ARGUMENT_TYPE, "is on DLPack's device type " + std::to_string(device_type) +
                                               ", which is neither the host nor a CUDA GPU");
  }
  type = type_of_dlpack(tensor.dtype);
  if (type == 0) {
    label.refuse(ACCY_ERROR_ARGUMENT_TYPE, "has elements of DLPack's code " + std::to_string(tensor.dtype.code) +
                                               " and " + std::to_string(tensor.dtype.bits) +
                                               " bits, which no kernel takes");
  }
  address = tensor.data == nullptr ? 0 : reinterpret_cast<uintptr_t>(tensor.data) + tensor.byte_offset;
  shape = {tensor.shape, static_cast<uint32_t>(tensor.ndim)};
  require_c_order(tensor.strides, 1, label);
}

void Array::require_c_order(const int64_t* strides, int64_t element_stride, const Label& label) const {
  uint64_t expected = element_stride;
  for (uint32_t axis = shape.rank; strides != nullptr && axis-- > 0; expected *= shape.sizes[axis]) {
    if (static_cast<uint64_t>(strides[axis]) == expected || shape.sizes[axis] == 1 || is_empty()) continue;
    label.refuse(ACCY_ERROR_SHAPE, "is strided, but must be contiguous in C order; pass a contiguous copy");
  }
}

// PyTorch keeps some of a tensor's meaning outside its memory, and lets its storage shrink. Most tensors pass these
// quick tests.
void Array::require_plain_values(const Label& label) const {
  if (library.tensor_layout) {
    const TensorLayout& layout = *library.tensor_layout;
    const auto* impl = read_at<const void*>(object, layout.impl_offset);
    const auto may_have_derivative = [&] {
      PyObject* descriptor = library.requires_grad.ptr();
      return read_at<const void*>(impl, layout.autograd_offset) != nullptr &&
             (is_forward_mode_on(library) ||
              owned(Py_TYPE(descriptor)->tp_descr_get(descriptor, object, nullptr)).is(Py_True));
    };
    const auto* storage = read_at<const void*>(impl, layout.storage_offset);
    const size_t end = read_at<size_t>(impl, layout.start_offset) * accy_type_size(type) + bytes();
    const bool fits = storage != nullptr && end <= read_at<size_t>(storage, layout.storage_bytes_offset);
    const bool is_lazy = (read_at<uint64_t>(impl, layout.keys_offset) & layout.lazy_mask) != 0;
    if (fits && !is_lazy && !may_have_derivative()) return;
  }
  const std::string why = nb::str(library.objection(nb::handle(object))).c_str();
  if (!why.empty()) label.refuse(ACCY_ERROR_ARGUMENT_TYPE, why);
}

}  // namespace accy::python
