// Every refusal is an accy::Error here, and an accy.Error in Python.
#pragma once

#include <nanobind/nanobind.h>

#include <accy/accy.hpp>
#include <string>

namespace accy::python {

namespace nb = nanobind;

// Names an argument in messages, as the loader does.
struct Label {
  [[noreturn]] void refuse(accy_status status, const std::string& why) const;
  // For what the argument's own library raised.
  [[noreturn]] void refuse_unreadable(nb::python_error& error) const;

  const char* kernel;
  const char* argument;
};

void set_python_error(const Error& error);

// Takes over the result of a call of Python's C API.
inline nb::object owned(PyObject* result) {
  if (result == nullptr) throw nb::python_error();
  return nb::steal(result);
}

// A function of the package's Python half.
inline nb::object helper(const char* module, const char* name) { return nb::module_::import_(module).attr(name); }

}  // namespace accy::python
