#include "call.hpp"

#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>
#include <unistd.h>

#include <accy/format/opcodes.hpp>

#include "scalars.hpp"
#include "streams.hpp"

namespace accy::python {
namespace {

using program::kMaxArguments;

// Runs `work`, which does not throw, while other Python threads run.
template <typename Work>
accy_status without_gil(Work work) {
  PyThreadState* state = PyEval_SaveThread();
  const accy_status status = work();
  try {
    PyEval_RestoreThread(state);
  } catch (...) {
    // The interpreter is exiting, and unwinds this daemon thread, which would release arrays without the lock.
    for (;;) pause();
  }
  return status;
}

// A call's arrays, on the stack.
class Arrays {
 public:
  Arrays() {}
  Arrays(const Arrays&) = delete;
  ~Arrays() { std::destroy_n(items_, count_); }

  const Array& add(PyObject* object, Array::Use use, const Label& label) {
    const Array* added = new (&items_[count_]) Array(object, use, label);
    ++count_;
    return *added;
  }
  std::span<const Array> all() const { return {items_, count_}; }

 private:
  union {
    Array items_[kMaxArguments];
  };
  size_t count_ = 0;
};

// Its functions are the stages of a call, in order.
class Call {
 public:
  explicit Call(Kernel& kernel) : kernel_(kernel), count_(kernel.arguments().size()), place_(kernel.default_place()) {}

  void bind(PyObject* const* values, size_t positional_count, PyObject* keywords) {
    if (positional_count > count_) {
      throw Error(ACCY_ERROR_ARGUMENT_COUNT, (kernel_.name() + (" takes " + std::to_string(count_)) +
                                              " arguments, but got " + std::to_string(positional_count))
                                                 .c_str());
    }
    for (size_t position = 0; position < count_; ++position) {
      given_[position] = position < positional_count ? values[position] : nullptr;
    }
    for (Py_ssize_t i = 0; keywords != nullptr && i < PyTuple_GET_SIZE(keywords); ++i) {
      const size_t position = kernel_.position_of(PyTuple_GET_ITEM(keywords, i));
      if (given_[position] != nullptr) kernel_.label(position).refuse(ACCY_ERROR_ARGUMENT_COUNT, "is given twice");
      given_[position] = values[positional_count + i];
    }
    for (size_t position = 0; position < count_; ++position) {
      const accy_argument_info& argument = kernel_.arguments()[position];
      if (given_[position] == Py_None) given_[position] = nullptr;
      if (given_[position] == nullptr && argument.access == ACCY_ACCESS_INOUT && argument.optional == 0) {
        kernel_.label(position).refuse(ACCY_ERROR_ARGUMENT_COUNT,
                                       "is missing. The kernel reads it, so it must be given");
      }
      args_[position] = {argument.optional != 0 ? ACCY_ARG_BUFFER : ACCY_ARG_MISSING, 0, 0, 0};
      shapes_[position] = {};
      array_at_[position] = nullptr;
    }
  }

  void read_arrays() {
    size_t first = count_;
    for (size_t position = 0; position < count_; ++position) {
      if (!is_given_array(position)) continue;
      const bool is_input = kernel_.arguments()[position].access == ACCY_ACCESS_IN;
      const Array& array = take_array(position, given_[position], is_input ? Array::Use::kRead : Array::Use::kWritten);
      args_[position].type = array.type;
      shapes_[position] = array.shape;
      if (first == count_) {
        first = position;
        place_ = array.place;
        if (!kernel_.takes(place_)) refuse_place(position, "the kernel is for " + kernel_.device());
      } else if (array.place != place_) {
        refuse_place(position, std::string("'") + kernel_.label(first).argument + "' is on " + place_name(place_));
      }
    }
  }

  // In place of read_arrays.
  void read_descriptions(int place) {
    place_ = place;
    for (size_t position = 0; position < count_; ++position) {
      if (!is_given_array(position)) continue;
      auto [type, shape] = nb::cast<std::pair<std::string, std::vector<int64_t>>>(nb::handle(given_[position]));
      args_[position] = {ACCY_ARG_BUFFER, type_named(type), 1, 0};
      shapes_[position] = keep_shape(std::move(shape));
    }
  }

  void infer() {
    variant_ = &kernel_.variant_for({args_, count_}, place_);
    for (size_t position = 0; position < count_; ++position) {
      const accy_argument_info& argument = variant_->arguments[position];
      if (is_left_out_output(position)) {
        shapes_[position] = keep_shape(std::vector<int64_t>(argument.rank));
      } else if (argument.access == ACCY_ACCESS_SCALAR && given_[position] != nullptr) {
        args_[position] = {ACCY_ARG_SCALAR, argument.type, scalar_value(position, argument.type), 0};
      }
    }
    variant_->inference.complete(variant_->signature, {args_, count_}, shapes_);
    for (size_t position = 0; position < count_; ++position) {
      const Array* array = array_at_[position];
      if (array != nullptr && is_struct(array->type)) kernel_.check_fields(*variant_, position, *array);
    }
  }

  nb::list describe_outputs() const {
    nb::list outputs;
    for (size_t position = 0; position < count_; ++position) {
      if (!is_left_out_output(position)) continue;
      outputs.append(nb::make_tuple(type_name(Storage(args_[position].type).element), stored_shape(position)));
    }
    return outputs;
  }

  // None, one array, or a tuple.
  nb::object allocate_outputs() {
    std::vector<nb::object> outputs;
    for (size_t position = 0; position < count_; ++position) {
      if (!is_left_out_output(position)) continue;
      const Array& array = take_array(position, outputs.emplace_back(allocate(position)).ptr(), Array::Use::kAllocated);
      if (array.place != place_) refuse_place(position, "the call runs on " + place_name(place_));
      args_[position].length = array.bytes() / accy_type_size(args_[position].type);
    }
    if (outputs.size() > 1) return nb::tuple(nb::cast(outputs));
    return outputs.empty() ? nb::none() : outputs[0];
  }

  void launch() {
    const accy::Kernel& loaded = kernel_.load(*variant_);
    const Streams streams = place_ == kHost ? Streams() : Streams(arrays_.all(), place_);
    const accy_status status = without_gil([&] { return streams.launch(loaded, {args_, count_}); });
    if (status == ACCY_OK) return mark_written();
    const Error error(status, accy_last_error());
    // These come in the middle of the work. After any other, the call has done nothing.
    if (status == ACCY_ERROR_KERNEL || status == ACCY_ERROR_DRIVER) mark_written();
    throw Error(error);
  }

 private:
  bool is_given_array(size_t position) const {
    return given_[position] != nullptr && kernel_.arguments()[position].access != ACCY_ACCESS_SCALAR;
  }

  bool is_left_out_output(size_t position) const {
    return args_[position].kind == ACCY_ARG_MISSING && kernel_.arguments()[position].access == ACCY_ACCESS_OUT;
  }

  const Array& take_array(size_t position, PyObject* object, Array::Use use) {
    const Array& array = arrays_.add(object, use, kernel_.label(position));
    args_[position].kind = array.is_writable ? ACCY_ARG_BUFFER : ACCY_ARG_CONST_BUFFER;
    args_[position].value = array.address;
    return *(array_at_[position] = &array);
  }

  accy_shape keep_shape(std::vector<int64_t> shape) {
    std::vector<int64_t>& kept = kept_shapes_.emplace_front(std::move(shape));
    return {kept.data(), static_cast<uint32_t>(kept.size())};
  }

  [[noreturn]] void refuse_place(size_t position, const std::string& but) const {
    kernel_.label(position).refuse(ACCY_ERROR_ARGUMENT_TYPE,
                                   "is on " + place_name(array_at_[position]->place) + ", but " + but);
  }

  uint64_t scalar_value(size_t position, accy_type type) {
    const Label label = kernel_.label(position);
    if (!is_by_address(type)) return number_bits(given_[position], type, label);
    if (!is_struct(type)) return scalars_.add_vector(given_[position], type, label);
    const Array record(given_[position], Array::Use::kRead, label);
    if (record.place != kHost || (record.type != type && record.type != ACCY_U8) ||
        record.bytes() != accy_type_size(type)) {
      label.refuse(ACCY_ERROR_ARGUMENT_TYPE, "must be one " + type_name(type) + " on the host: a record, or its bytes");
    }
    kernel_.check_fields(*variant_, position, record);
    return scalars_.add_bytes(record.address, record.bytes());
  }

  std::vector<int64_t> stored_shape(size_t position) const {
    std::vector<int64_t> shape(shapes_[position].sizes, shapes_[position].sizes + shapes_[position].rank);
    if (const uint32_t last_axis = Storage(args_[position].type).last_axis) shape.push_back(last_axis);
    return shape;
  }

  nb::object allocate(size_t position) const {
    const auto arrays = arrays_.all();
    const auto like = std::ranges::find_if(arrays, [](const Array& it) { return it.library.can_allocate(); });
    const bool has_like = like != arrays.end();
    if (!has_like && place_ != kHost) {
      kernel_.label(position).refuse(ACCY_ERROR_ARGUMENT_COUNT,
                                     "is missing, and no array's library can allocate it on " + place_name(place_));
    }
    std::vector<int64_t> shape = stored_shape(position);
    return (has_like ? like->library : Library::numpy())
        .allocate(has_like ? like->object : Py_None, place_, Storage(args_[position].type).element, shape,
                  variant_->arguments[position].alignment);
  }

  void mark_written() const {
    for (size_t position = 0; position < count_; ++position) {
      if (is_given_array(position) && kernel_.arguments()[position].access != ACCY_ACCESS_IN)
        array_at_[position]->mark_written();
    }
  }

  Kernel& kernel_;
  const size_t count_;
  int place_;
  Variant* variant_ = nullptr;
  // By position. Only the first `count_` are ever set.
  PyObject* given_[kMaxArguments];  // null if it was left out
  const Array* array_at_[kMaxArguments];
  accy_arg args_[kMaxArguments];
  accy_shape shapes_[kMaxArguments];

  Arrays arrays_;
  ScalarStore scalars_;
  std::forward_list<std::vector<int64_t>> kept_shapes_;
};

}  // namespace

nb::object call(Kernel& kernel, PyObject* const* values, size_t positional_count, PyObject* keywords) {
  Call it(kernel);
  it.bind(values, positional_count, keywords);
  it.read_arrays();
  it.infer();
  nb::object outputs = it.allocate_outputs();
  it.launch();
  return outputs;
}

nb::list infer_outputs(Kernel& kernel, const nb::list& values, int place) {
  Call it(kernel);
  it.bind(PySequence_Fast_ITEMS(values.ptr()), values.size(), nullptr);
  it.read_descriptions(place);
  it.infer();
  return it.describe_outputs();
}

}  // namespace accy::python
