#include "library.hpp"

#include <nanobind/stl/array.h>

#include <unordered_map>

namespace accy::python {
namespace {

const Library& library_of_type(nb::handle type) {
  // Never destroyed: the interpreter is gone by then.
  static auto& known = *new std::unordered_map<PyObject*, Library>;
  if (const auto found = known.find(type.ptr()); found != known.end()) return found->second;
  // Describing it runs Python, so another thread may add it meanwhile.
  Library library(type);
  return known.emplace(type.ptr(), std::move(library)).first->second;
}

const dlpack::ExchangeApi* exchange_api_in(nb::handle capsule) {
  constexpr const char* kName = "dlpack_exchange_api";
  if (PyCapsule_IsValid(capsule.ptr(), kName) == 0) return nullptr;
  const auto* api = static_cast<const dlpack::ExchangeApi*>(PyCapsule_GetPointer(capsule.ptr(), kName));
  while (api != nullptr && api->version.major != dlpack::kMajorVersion) api = api->older;
  return api;
}

nb::object allocate_by_exchange(const dlpack::ExchangeApi& api, dlpack::Tensor prototype) {
  std::string failure;
  const auto set_error = [](void* text, const char*, const char* message) {
    *static_cast<std::string*>(text) = message;
  };
  dlpack::ManagedTensor* tensor = nullptr;
  if (api.allocate(&prototype, &tensor, &failure, set_error) != 0) {
    throw Error(ACCY_ERROR_OUT_OF_MEMORY, ("cannot allocate an output: " + failure).c_str());
  }
  void* object = nullptr;
  if (api.to_object(tensor, &object) != 0) throw nb::python_error();
  return nb::steal(static_cast<PyObject*>(object));
}

}  // namespace

const Library& Library::of(PyObject* array) {
  static const Library* latest = nullptr;
  const nb::handle type = Py_TYPE(array);
  if (latest == nullptr || !latest->type.is(type)) latest = &library_of_type(type);
  return *latest;
}

const Library& Library::numpy() { return library_of_type(helper("numpy", "ndarray")); }

Library::Library(nb::handle array_type) : type(nb::borrow(array_type)) {
  const nb::object about = helper("accy._libraries", "library_of")(type);
  const auto member = [&](const char* name) {
    const nb::object value = about.attr(name);
    return value.is_none() ? nb::object() : value;
  };
  refusal = nb::str(member("refusal")).c_str();
  exchange = exchange_api_in(member("exchange_api"));
  export_capsule = member("export_capsule");
  empty = member("empty");
  current_stream = member("current_stream");
  gpu_of = member("gpu_of");
  if (const nb::object writable = member("is_writable")) is_writable = nb::cast<bool>(writable);
  requires_grad = member("requires_grad");
  forward_ad_globals = member("forward_ad_globals");
  storage_of = member("storage_of");
  is_numpy = nb::cast<bool>(member("is_numpy"));
  if (const nb::object layout = member("tensor_layout")) {
    tensor_layout =
        std::bit_cast<TensorLayout>(nb::cast<std::array<uint64_t, sizeof(TensorLayout) / sizeof(uint64_t)>>(layout));
  }
  objection = member("objection");
  mark_written = member("mark_written");
}

nb::object Library::allocate(nb::handle like, int place, accy_type element, std::span<int64_t> shape,
                             size_t alignment) const {
  if (!empty) {
    const nb::dlpack::device device{place == kHost ? dlpack::kCpu : dlpack::kCuda, std::max(place, 0)};
    return allocate_by_exchange(
        *exchange, {nullptr, device, static_cast<int32_t>(shape.size()), dlpack_type(element), shape.data()});
  }
  const nb::object sizes = owned(PyTuple_New(shape.size()));
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    PyTuple_SET_ITEM(sizes.ptr(), axis, nb::int_(shape[axis]).release().ptr());
  }
  return empty(like, sizes, kElementNames.at(element - ACCY_BOOL), alignment);
}

std::optional<void*> Library::stream_on(int gpu) const {
  void* stream = nullptr;
  if (exchange != nullptr) {
    if (exchange->current_stream(dlpack::kCuda, gpu, &stream) != 0) throw nb::python_error();
  } else if (current_stream) {
    stream = reinterpret_cast<void*>(nb::cast<uintptr_t>(current_stream(gpu)));
  } else {
    return {};
  }
  // Null and 1 both mean the legacy default stream.
  return reinterpret_cast<uintptr_t>(stream) == 1 ? nullptr : stream;
}

}  // namespace accy::python
