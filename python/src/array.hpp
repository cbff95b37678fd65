// A Python object's memory, seen in place by the buffer protocol or DLPack, and held until this is destroyed.
#pragma once

#include "library.hpp"

namespace accy::python {

class Array {
 public:
  // What a call does with an array. No other thread can reach one that it has allocated.
  enum class Use { kRead, kWritten, kAllocated };

  // Refuses an array whose elements are not simply its bytes in C order.
  Array(PyObject* given, Use use, const Label& label);
  Array(const Array&) = delete;

  size_t bytes() const;
  // The buffer protocol's description of its elements if they are records, and not raw bytes; else null.
  const char* record_format() const;
  // Tells its library, if that keeps track.
  void mark_written() const;

  PyObject* const object;
  const Library& library;
  uint64_t address;
  accy_type type;
  accy_shape shape;
  int place = kHost;
  bool is_writable = false;

 private:
  // Of these at most one is in use.
  struct Hold {
    Hold() { view.obj = nullptr; }
    Hold(const Hold&) = delete;
    ~Hold() {
      if (view.obj != nullptr) PyBuffer_Release(&view);
      if (managed != nullptr && managed->deleter != nullptr) managed->deleter(managed);
    }

    Py_buffer view;
    nb::object capsule;
    dlpack::ManagedTensor* managed = nullptr;
  };

  void read_numpy(const Label& label);
  void read_buffer(const Label& label);
  void hold_storage();
  void read_exchange(Use use, const Label& label);
  void read_capsule(const Label& label);
  void read_managed(const dlpack::ManagedTensor& managed, const Label& label);
  void read_tensor(const dlpack::Tensor& tensor, const Label& label);
  void require_c_order(const int64_t* strides, int64_t element_stride, const Label& label) const;
  void require_plain_values(const Label& label) const;
  bool is_empty() const;

  Hold hold_;
  nb::object storage_;  // a PyTorch tensor's
};

}  // namespace accy::python
