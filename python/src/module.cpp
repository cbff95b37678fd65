// accy._core: the loader's C API, as the package's Python half uses it. _core.pyi states its types.
#include <nanobind/stl/map.h>
#include <nanobind/stl/string.h>

#include "call.hpp"
#include "scalars.hpp"

namespace accy::python {
namespace {

PyObject* call_from_python(PyObject* self, PyObject* const* values, size_t count, PyObject* keywords) try {
  return call(*nb::inst_ptr<Kernel>(self), values, PyVectorcall_NARGS(count), keywords).release().ptr();
} catch (const Error& error) {
  set_python_error(error);
  return nullptr;
} catch (nb::python_error& error) {
  error.restore();
  return nullptr;
} catch (const std::bad_alloc&) {
  return PyErr_NoMemory();
} catch (const std::exception& error) {
  return PyErr_Format(PyExc_RuntimeError, "%s", error.what());
}

// A bound __call__ would put the arguments into a tuple and a dict, which takes as long as the rest of a call.
void use_vectorcall(nb::handle kernel_type) {
  const nb::object probe = nb::inst_alloc(kernel_type);
  auto* type = reinterpret_cast<PyTypeObject*>(kernel_type.ptr());
  type->tp_vectorcall_offset =
      reinterpret_cast<char*>(&nb::inst_ptr<Kernel>(probe)->entry_point) - reinterpret_cast<char*>(probe.ptr());
  type->tp_flags |= Py_TPFLAGS_HAVE_VECTORCALL;
}

nb::list describe_arguments(const Kernel& kernel) {
  constexpr const char* kAccess[] = {"scalar", "in", "out", "inout"};
  const nb::object argument_type = helper("accy._values", "Argument");
  nb::list arguments;
  for (const accy_argument_info& it : kernel.arguments()) {
    arguments.append(argument_type(it.name, kAccess[it.access], type_name(it.type), it.rank, it.optional != 0,
                                   number_of(it.default_value)));
  }
  return arguments;
}

nb::list describe_entries(const Bundle& bundle) {
  nb::list entries;
  for (size_t i = 0; i < bundle.size(); ++i) {
    const accy_entry_names names = accy_bundle_entry_names(bundle.get(), i);
    entries.append(nb::make_tuple(names.target, names.family, names.operation));
  }
  return entries;
}

void define_module(nb::module_& module) {
  // PyTorch's registry and the known libraries keep objects until the process ends.
  nb::set_leak_warnings(false);
  nb::register_exception_translator([](const std::exception_ptr& thrown, void*) {
    try {
      std::rethrow_exception(thrown);
    } catch (const Error& error) {
      set_python_error(error);
    }
  });
  module.attr("version") = accy_version();

  nb::class_<Bundle>(module, "Bundle")
      .def("__init__", [](Bundle* self, const nb::bytes& path) { new (self) Bundle(path.c_str()); })
      .def("attach_tuning", &Bundle::attach_tuning)
      .def("entries", describe_entries);

  static PyType_Slot slots[] = {{Py_tp_call, reinterpret_cast<void*>(PyVectorcall_Call)}, {}};
  use_vectorcall(
      nb::class_<Kernel>(module, "Kernel", "A family or a target of a bundle. Call it with arrays and scalars.",
                         nb::type_slots(slots), nb::dynamic_attr(), nb::is_final())
          .def("__init__",
               [](Kernel* self, const Bundle& bundle, const std::string& name, const Parameters& parameters,
                  const std::string& device) {
                 (new (self) Kernel(bundle, name, parameters, device))->entry_point = call_from_python;
               })
          .def("__repr__", [](const Kernel& self) { return nb::str("<accy.Kernel {}>").format(self.name()); })
          .def("__deepcopy__", [](nb::handle self, nb::handle) { return nb::borrow(self); })
          .def_prop_ro("name", &Kernel::name)
          .def_prop_ro("arguments", describe_arguments)
          .def("_infer_outputs", infer_outputs));
}

}  // namespace
}  // namespace accy::python

NB_MODULE(_core, module) { accy::python::define_module(module); }
