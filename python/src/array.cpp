#include "array.hpp"

#include <cstring>

namespace accy::python {
namespace {

// An empty array may lie anywhere. Null would mean that an optional buffer is absent.
constexpr uint64_t kAddressOfNothing = 4096;

bool is_true(PyObject* result) { return owned(result).is(Py_True); }

}  // namespace

Array::Hold::~Hold() {
  if (view.obj != nullptr) PyBuffer_Release(&view);
  if (managed != nullptr && managed->deleter != nullptr) managed->deleter(managed);
}

Array::Array(PyObject* given, const Label& label) : object(given), library(Library::of(given)) {
  if (!library.refusal.empty()) label.refuse(ACCY_ERROR_ARGUMENT_TYPE, library.refusal);
  try {
    library.exchange != nullptr ? read_exchange(label)
    : library.export_capsule    ? read_capsule(label)
                                : read_buffer(label);
    if (library.objection) require_plain_values(label);
  } catch (const nb::python_error& error) {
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
  if (!is_struct(type) || std::strchr(hold_.view.format, '{') == nullptr) return nullptr;
  return hold_.view.format;
}

bool Array::is_empty() const { return std::count(shape.sizes, shape.sizes + shape.rank, 0) != 0; }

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

void Array::read_exchange(const Label& label) {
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
  // It has no way to say that it is read-only.
  is_writable = false;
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
  if (device_type == dlpack::kCuda || device_type == dlpack::kManaged) {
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

// PyTorch keeps some of a tensor's meaning outside its memory. Most tensors pass these quick tests.
void Array::require_plain_values(const Label& label) const {
  const nb::handle tensor = object;
  const bool is_complex = is_by_address(type);
  const auto requires_grad = [&] {
    PyObject* descriptor = library.requires_grad.ptr();
    return is_true(Py_TYPE(descriptor)->tp_descr_get(descriptor, object, nullptr));
  };
  if (!is_complex && !(is_float(type) && requires_grad()) &&
      !is_true(PyObject_Vectorcall(library.is_neg.ptr(), &object, 1, nullptr))) {
    return;
  }
  const std::string why = nb::str(library.objection(tensor)).c_str();
  if (!why.empty()) label.refuse(ACCY_ERROR_ARGUMENT_TYPE, why);
}

}  // namespace accy::python
