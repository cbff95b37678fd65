// One call of a kernel, from Python's arguments to the launch.
#pragma once

#include "kernel.hpp"

namespace accy::python {

// Takes its arguments as vectorcall gives them. Returns the outputs that it allocated.
nb::object call(Kernel& kernel, PyObject* const* values, size_t positional_count, PyObject* keywords);

// For tracing, where arrays have no memory. `values` has an item for each argument: None, a scalar, or an array's
// (element type, shape). Returns the same pair for each output that the call would allocate.
nb::list infer_outputs(Kernel& kernel, const nb::list& values, int place);

}  // namespace accy::python
