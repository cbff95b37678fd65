// From Python's values to a kernel's scalars. A float is rounded; any other change of value is refused.
#pragma once

#include <forward_list>
#include <vector>

#include "errors.hpp"

namespace accy::python {

// The low bytes of an accy_arg, for a type that is no vector or struct.
uint64_t number_bits(PyObject* value, accy_type type, const Label& label);

// The inverse, for the types that can have a default.
nb::object number_of(const accy_arg& scalar);

// Holds the values of one call's vectors and structs, which are passed by address.
class ScalarStore {
 public:
  uint64_t add_bytes(uint64_t address, size_t bytes);
  uint64_t add_vector(PyObject* lanes, accy_type type, const Label& label);

 private:
  struct alignas(64) Block {
    char bytes[64];
  };

  std::forward_list<std::vector<Block>> values_;
};

}  // namespace accy::python
