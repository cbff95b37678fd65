#include "scalars.hpp"

#include <cstring>

#include "types.hpp"

namespace accy::python {
namespace {

[[noreturn]] void refuse_range(PyObject* value, accy_type type, const Label& label) {
  // Python will not print an integer of thousands of digits.
  const bool is_huge = PyLong_Check(value) && nb::cast<size_t>(nb::handle(value).attr("bit_length")()) > 128;
  label.refuse(ACCY_ERROR_OUT_OF_RANGE, std::string("is ") + (is_huge ? "a huge number" : nb::repr(value).c_str()) +
                                            ", which is out of range for " + type_name(type));
}

uint64_t integer_bits(PyObject* value, accy_type type, const Label& label) {
  int overflow = 0;
  const int64_t number = PyLong_AsLongLongAndOverflow(value, &overflow);
  if (overflow > 0 && type == ACCY_U64) {
    const uint64_t large = PyLong_AsUnsignedLongLong(value);
    if (PyErr_Occurred() == nullptr) return large;
    PyErr_Clear();
  }
  const size_t bits = type == ACCY_BOOL ? 1 : 8 * accy_type_size(type) - is_signed(type);
  const int64_t beyond = number >> std::min<size_t>(bits, 63);
  if (overflow != 0 || beyond != (number < 0 && is_signed(type) ? -1 : 0)) refuse_range(value, type, label);
  return number;
}

uint64_t float_bits(PyObject* value, accy_type type, const Label& label) {
  const double real = PyFloat_AsDouble(value);
  if (real == -1 && PyErr_Occurred() != nullptr) {
    PyErr_Clear();
    refuse_range(value, type, label);
  }
  const auto rounded = [&](double number) { return scalar_bits(std::bit_cast<int64_t>(number), type); };
  const uint64_t bits = rounded(real);
  if (std::isfinite(real) && bits == rounded(std::copysign(HUGE_VAL, real))) refuse_range(value, type, label);
  return bits;
}

}  // namespace

uint64_t number_bits(PyObject* value, accy_type type, const Label& label) {
  nb::object plain;
  if (!PyLong_Check(value) && !PyFloat_Check(value)) plain = helper("accy._values", "as_number")(nb::handle(value));
  PyObject* number = plain ? plain.ptr() : value;
  if (is_integral(type) && PyLong_Check(number)) return integer_bits(number, type, label);
  if (is_float(type) && number != Py_None) return float_bits(number, type, label);
  const bool is_array = number == Py_None && nb::hasattr(value, "item") && nb::hasattr(value, "__dlpack__");
  label.refuse(ACCY_ERROR_ARGUMENT_TYPE, "must be a scalar of " + type_name(type) + ", but is of the type " +
                                             Py_TYPE(value)->tp_name +
                                             (is_array ? "; for an array's one element, pass its .item()" : ""));
}

nb::object number_of(const accy_arg& scalar) {
  if (scalar.kind == ACCY_ARG_MISSING) return nb::none();
  if (scalar.type == ACCY_BOOL) return nb::bool_(scalar.value != 0);
  if (scalar.type == ACCY_F64) return nb::float_(std::bit_cast<double>(scalar.value));
  if (scalar.type == ACCY_F32) return nb::float_(std::bit_cast<float>(static_cast<uint32_t>(scalar.value)));
  return is_signed(scalar.type) ? nb::int_(static_cast<int64_t>(scalar.value)) : nb::int_(scalar.value);
}

uint64_t ScalarStore::add_bytes(uint64_t address, size_t bytes) {
  Block* copy = values_.emplace_front(bytes / sizeof(Block) + 1).data();
  std::memcpy(copy, reinterpret_cast<const void*>(address), bytes);
  return reinterpret_cast<uintptr_t>(copy);
}

uint64_t ScalarStore::add_vector(PyObject* lanes, accy_type type, const Label& label) {
  // Python would give each byte as a number, where the caller means the vector's memory.
  const bool is_bytes = PyBytes_Check(lanes) || PyByteArray_Check(lanes) || PyMemoryView_Check(lanes);
  if (is_bytes || PySequence_Size(lanes) != lanes_of(type)) {
    PyErr_Clear();
    label.refuse(ACCY_ERROR_ARGUMENT_TYPE, "must be a scalar of " + type_name(type) + ": a sequence of " +
                                               std::to_string(lanes_of(type)) + " numbers");
  }
  std::string bytes;
  for (uint32_t lane = 0; lane < lanes_of(type); ++lane) {
    const uint64_t bits = number_bits(owned(PySequence_GetItem(lanes, lane)).ptr(), element_of(type), label);
    bytes.append(reinterpret_cast<const char*>(&bits), accy_type_size(element_of(type)));
  }
  return add_bytes(reinterpret_cast<uintptr_t>(bytes.data()), bytes.size());
}

}  // namespace accy::python
