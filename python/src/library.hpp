// What is known of one type of array. accy/_libraries.py decides it, the first time that the type is seen.
#pragma once

#include <optional>
#include <span>

#include "errors.hpp"
#include "types.hpp"

namespace accy::python {

// Where an array lies: a GPU's number, or this.
constexpr int kHost = -1;

// As accy/_tensor_layout.py finds it.
struct TensorLayout {
  uint64_t impl_offset, autograd_offset, keys_offset, lazy_mask, versioned_mask;
  uint64_t start_offset, storage_offset, storage_object_offset, storage_bytes_offset;
  // These may be null.
  void (*describe)(const void* tensor, dlpack::Tensor* out, bool read_only);
  void (*bump_version)(const void* tensor);
};

// The objects are those of the Python class of this name, which describes them. Each is null where that has None.
struct Library {
  // Lasts as long as the process.
  static const Library& of(PyObject* array);
  // It allocates the outputs of a call that has no other library to.
  static const Library& numpy();

  explicit Library(nb::handle array_type);

  bool can_allocate() const { return empty.is_valid() || exchange != nullptr; }
  // An uninitialised array of `element`, beside `like`. Only NumPy can do without one.
  nb::object allocate(nb::handle like, int place, accy_type element, std::span<int64_t> shape, size_t alignment) const;
  // Empty if the library does not tell.
  std::optional<void*> stream_on(int gpu) const;

  nb::object type;
  std::string refusal;
  const dlpack::ExchangeApi* exchange = nullptr;
  nb::object export_capsule, empty, current_stream, gpu_of;
  std::optional<bool> is_writable;
  bool is_numpy;
  nb::object requires_grad, forward_ad_globals, storage_of, objection, mark_written;
  std::optional<TensorLayout> tensor_layout;
};

}  // namespace accy::python
