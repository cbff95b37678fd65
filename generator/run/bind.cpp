#include "run/bind.hpp"

#include <algorithm>

#include "bundle/admission.hpp"
#include "npy/elements.hpp"
#include "support/error.hpp"
#include "support/outputs.hpp"
#include "support/text.hpp"
#include "support/types.hpp"

namespace accy::generator {
namespace {

using schema::Access;
using schema::ArgumentT;

// An array's shape in the argument's elements: without the axis, or the factor, that makes up each one.
Shape shape_in_elements(const ArgumentT& argument, const NpyFile& file) {
  Shape shape = file.shape();
  const uint64_t parts = accy_type_size(argument.type) / accy_type_size(file.type());
  if (parts == 1) return shape;
  if (shape.size() > 1 && shape.back() == parts) {
    shape.pop_back();
  } else if (shape.size() == 1 && shape[0] % parts == 0) {
    shape[0] /= parts;
  } else {
    fail(file.name(), " has the shape ", shape_text(shape), ", but each element of ", argument.name, " (",
         type_name(argument.type), ") takes a last axis of ", parts);
  }
  return shape;
}

// An array is taken axis by axis if it has as many as the buffer. Else one of the two must be flat.
struct GivenArray {
  size_t argument;
  Shape shape;
};

class Binder {
 public:
  Binder(const schema::EntryT& entry, GivenArguments& given, const accy_device_info& device)
      : entry_(entry), given_(given), device_(device), call_{&entry, {}, always_known(entry)} {}

  BoundCall bind() {
    check_names();
    call_.arguments.resize(entry_.arguments.size());
    for (size_t i = 0; i < entry_.arguments.size(); ++i) {
      argument(i).access == Access::Scalar ? take_scalar(i) : take_buffer(i);
    }
    // An output's file may be longer than it need be, so inputs come first.
    std::ranges::stable_sort(arrays_, {}, [&](const GivenArray& array) {
      const Access access = argument(array.argument).access;
      return (access != Access::In) + (access == Access::Out);
    });
    while (std::ranges::any_of(arrays_, [&](const GivenArray& array) { return infer_from(array); })) {
    }
    if (const std::string reason = why_refused(entry_, call_.known, device_); !reason.empty()) fail(reason);
    for (size_t i = 0; i < entry_.arguments.size(); ++i) {
      if (argument(i).access != Access::Scalar && call_.known[i] == 1) settle_shape(i);
    }
    return std::move(call_);
  }

 private:
  const ArgumentT& argument(size_t index) const { return *entry_.arguments[index]; }

  void check_names() const {
    std::vector<std::string> all, written;
    for (const auto& argument : entry_.arguments) {
      all.push_back(argument->name);
      if (argument->access >= Access::Out) written.push_back(argument->name);
    }
    const auto check = [&](const auto& named, const std::vector<std::string>& allowed, const char* kind) {
      for (const auto& [name, value] : named) {
        if (std::ranges::count(allowed, name) == 0) {
          throw UsageError(concat(entry_.target, ": ", unknown(kind, name, allowed)));
        }
      }
    };
    check(given_.values, all, "argument");
    check(given_.outputs, written, "output");
  }

  NpyFile& typed_file(const ArgumentT& argument) {
    NpyFile& file = given_.file(argument.name);
    if (!array_fits(argument, file.type())) {
      fail(file.name(), " has the dtype ", type_name(file.type()), ", but ", argument.name, " is ",
           type_text(entry_, argument));
    }
    return file;
  }

  void take_scalar(size_t index) {
    const ArgumentT& scalar = argument(index);
    std::string& bytes = call_.arguments[index].scalar;
    const auto text = given_.values.find(scalar.name);
    if (text == given_.values.end()) {
      if (scalar.is_static) bytes = scalar_bytes(scalar.type, scalar.min);
      return;
    }
    if (text->second.ends_with(".npy")) {
      NpyFile& file = typed_file(scalar);
      if (file.bytes() != accy_type_size(scalar.type)) {
        fail(file.name(), " has the shape ", shape_text(file.shape()), ", but ", scalar.name, " is one value");
      }
      bytes = file.read().bytes();
    } else {
      bytes = parse_scalar(scalar.type, text->second, scalar.name);
    }
    call_.known[index] = slot_bits(scalar.type, bytes);
    if (scalar.bounded && !call_.known[index]) fail(out_of_bounds(scalar, text->second));
  }

  void take_buffer(size_t index) {
    const ArgumentT& buffer = argument(index);
    const bool has_file = given_.values.contains(buffer.name);
    call_.known[index] = has_file || given_.outputs.contains(buffer.name) || !buffer.optional;
    if (!has_file) return;
    NpyFile& file = typed_file(buffer);
    call_.arguments[index].file = &file;
    call_.arguments[index].shape = file.shape();
    Shape shape = shape_in_elements(buffer, file);
    if (shape.size() != buffer.shape.size()) {
      if (shape.size() > 1 && buffer.shape.size() > 1) {
        fail(file.name(), " has the shape ", shape_text(shape), ", but ", buffer.name, " is ",
             type_text(entry_, buffer));
      }
      if (shape.size() > 1) call_.notes.push_back(concat("taking ", describe(index), " as flat, in C order"));
      shape = {size_of(shape)};
    }
    arrays_.push_back({index, shape});
  }

  // What the array says of the scalars that `known` lacks.
  std::optional<PartialProgram::Solution> solve(const GivenArray& array, const KnownScalars& known) const {
    const PartialProgram slots(entry_, known, &device_);
    const std::vector<uint16_t>& dimensions = argument(array.argument).shape;
    for (size_t axis = 0; axis < dimensions.size(); ++axis) {
      uint64_t wanted = array.shape[array.shape.size() == 1 ? 0 : axis];
      bool is_settled = true;
      for (size_t other = 0; array.shape.size() == 1 && other < dimensions.size(); ++other) {
        const int64_t factor = other == axis ? 1 : slots.value(dimensions[other]).value_or(0);
        is_settled = is_settled && factor > 0 && wanted % factor == 0;
        if (is_settled) wanted /= factor;
      }
      const auto solution = is_settled ? slots.solve(dimensions[axis], wanted) : std::nullopt;
      if (solution && argument(solution->argument).access == Access::Scalar) return solution;
    }
    return std::nullopt;
  }

  bool infer_from(const GivenArray& array) {
    const std::optional<PartialProgram::Solution> solution = solve(array, call_.known);
    if (!solution) return false;
    const auto [index, value] = *solution;
    const ArgumentT& scalar = argument(index);
    call_.arguments[index].scalar = scalar_bytes(scalar.type, value);
    call_.known[index] = value;
    if (slot_bits(scalar.type, call_.arguments[index].scalar) != value) {
      fail(describe(array.argument), " gives ", scalar.name, " = ", value, ", which is out of range for ",
           type_name(scalar.type));
    }
    inferred_from_[index] = array.argument;
    call_.inferred.push_back(concat(scalar.name, " = ", value, " from ", describe(array.argument)));
    return true;
  }

  void settle_shape(size_t index) {
    const ArgumentT& buffer = argument(index);
    const PartialProgram slots(entry_, call_.known, &device_);
    Shape needed;
    for (const uint16_t slot : buffer.shape) {
      if (slots.is_open(slot)) return;
      const int64_t dimension = slots.value(slot).value_or(-1);
      if (dimension < 0) fail("the shape of ", buffer.name, " is out of range: ", slots.text(slot));
      needed.push_back(dimension);
    }
    if (const auto array = std::ranges::find(arrays_, index, &GivenArray::argument); array != arrays_.end()) {
      return check_shape(*array, needed);
    }
    if (!is_struct(buffer.type) && lanes_of(buffer.type) != 0) needed.push_back(lanes_of(buffer.type));
    call_.arguments[index].shape = needed;
  }

  // An array may be longer on its first axis, unless that leaves an inferred scalar in doubt.
  void check_shape(const GivenArray& array, const Shape& needed) {
    const ArgumentT& buffer = argument(array.argument);
    const uint64_t held = size_of(array.shape), used = size_of(needed);
    const bool rows_match = array.shape.size() <= 1 || std::equal(needed.begin() + 1, needed.end(), &array.shape[1]);
    if (held == used && rows_match) return;

    std::string doubts;
    for (const auto& [scalar, source] : inferred_from_) {
      KnownScalars others = call_.known;
      others[scalar].reset();
      const std::optional<PartialProgram::Solution> solution = solve(array, others);
      if (!solution || solution->value == call_.known[scalar]) continue;
      doubts +=
          concat("; ", describe(source), " gives ", argument(scalar).name, " = ", call_.known[scalar].value_or(0));
    }
    if (held < used || !rows_match || (!doubts.empty() && buffer.access != Access::Out)) {
      fail(describe(array.argument), " is ",
           !rows_match   ? "misshapen"
           : held < used ? "too small"
                         : "too large",
           ": the call takes ", type_text(entry_, buffer), " = ", shape_text(needed), doubts);
    }
    call_.notes.push_back(concat("using the first ", used, " elements of ", describe(array.argument)));
  }

  std::string describe(size_t index) const {
    const NpyFile& file = *call_.arguments[index].file;
    return concat(argument(index).name, " (", file.name(), ", shape ", shape_text(file.shape()), ')');
  }

  const schema::EntryT& entry_;
  GivenArguments& given_;
  const accy_device_info& device_;
  BoundCall call_;
  std::vector<GivenArray> arrays_;
  std::map<size_t, size_t> inferred_from_;  // a scalar's index, to its buffer's
};

std::map<std::string, std::string> by_name(const std::vector<std::string>& words) {
  std::map<std::string, std::string> values;
  for (const std::string& word : words) {
    const size_t sign = word.find('=');
    if (sign == 0 || sign >= word.size() - 1) throw UsageError(concat("expected name=value, not '", word, "'"));
    if (!values.emplace(word.substr(0, sign), word.substr(sign + 1)).second) {
      throw UsageError(concat(word.substr(0, sign), " is given twice"));
    }
  }
  return values;
}

}  // namespace

GivenArguments given_by(const std::vector<std::string>& values, const std::vector<std::string>& outputs) {
  return {by_name(values), by_name(outputs)};
}

void check_call_outputs(const GivenArguments& given, const std::vector<fs::path>& other_inputs,
                        const std::vector<fs::path>& other_outputs) {
  std::vector<fs::path> arrays, all = other_outputs;
  for (const auto& [name, file] : given.files) arrays.push_back(given.folder / given.values.at(name));
  for (const auto& [name, path] : given.outputs) all.emplace_back(path);
  check_outputs(all, other_inputs);
  check_outputs(other_outputs, arrays);
}

NpyFile& GivenArguments::file(const std::string& name) {
  return files.try_emplace(name, folder / values.at(name)).first->second;
}

bool array_fits(const ArgumentT& argument, accy_type array_type) {
  if (is_struct(argument.type)) return array_type == argument.type || array_type == ACCY_U8;
  const accy_type element = element_of(argument.type);
  return array_type == (element == ACCY_BF16 ? ACCY_STRUCT(2) : element);
}

BoundCall bind_call(const schema::EntryT& entry, GivenArguments& given, const accy_device_info& device) try {
  return Binder(entry, given, device).bind();
} catch (const UsageError&) {
  throw;
} catch (const Failure& error) {
  fail(entry.target, ": ", error.what());
}

void require_all_arguments(const BoundCall& call) {
  const schema::EntryT& entry = *call.entry;
  std::vector<std::string> missing, too_large;
  for (size_t i = 0; i < call.arguments.size(); ++i) {
    const ArgumentT& argument = *entry.arguments[i];
    const Binding& binding = call.arguments[i];
    const bool is_needed = argument.access == Access::In && !argument.optional;
    if (argument.access == Access::Scalar ? binding.scalar.empty() : is_needed && binding.file == nullptr) {
      missing.push_back(concat(argument.name, " (", type_text(entry, argument), ')'));
    }
    if (argument.access != Access::Scalar && call.known[i] == 1 && !binding.shape) too_large.push_back(argument.name);
  }
  if (!missing.empty()) throw UsageError(concat(entry.target, ": missing ", join(missing, ", ")));
  if (!too_large.empty()) fail(entry.target, ": the shape of ", too_large[0], " is out of range");
}

std::string type_text(const schema::EntryT& entry, const ArgumentT& argument) {
  std::string text = type_name(argument.type);
  if (is_struct(argument.type)) text = concat(entry.structs.at(argument.struct_index)->name, " (", text, ')');
  if (argument.access == Access::Scalar) return text;
  const PartialProgram slots(entry, always_known(entry), nullptr);
  std::vector<std::string> dimensions;
  dimensions.reserve(argument.shape.size());
  for (const uint16_t slot : argument.shape) dimensions.push_back(slots.text(slot));
  return concat(text, '[', join(dimensions, ", "), ']');
}

}  // namespace accy::generator
