#include "errors.hpp"

#include <cstring>

namespace accy::python {

void Label::refuse(accy_status status, const std::string& why) const {
  throw Error(status, (std::string(kernel) + ": '" + argument + "' " + why).c_str());
}

void Label::refuse_unreadable(nb::python_error& error) const {
  if (!error.matches(PyExc_Exception)) {
    error.restore();
    throw nb::python_error();
  }
  const std::string text = nb::str(error.value()).c_str();
  refuse(ACCY_ERROR_ARGUMENT_TYPE, "cannot be read in place: " + text.substr(0, text.find('\n')));
}

void set_python_error(const Error& error) try {
  // A message may quote a path or a damaged name.
  const nb::object message = owned(PyUnicode_DecodeUTF8(error.what(), std::strlen(error.what()), "replace"));
  const nb::object type = helper("accy._error", "Error");
  PyErr_SetObject(type.ptr(), type(static_cast<int>(error.status()), message).ptr());
} catch (nb::python_error& failure) {
  failure.restore();
}

}  // namespace accy::python
