// A family or a target of a bundle, for whatever element types and devices its calls bring.
#pragma once

#include <map>
#include <set>
#include <span>
#include <tuple>
#include <vector>

#include "array.hpp"
#include "inference.hpp"

namespace accy::python {

using Parameters = std::map<std::string, std::string>;

// What one combination of element types and place calls.
struct Variant {
  // Of the arrays, by position, and 0 where there is none.
  std::vector<accy_type> array_types;
  int place;
  std::string parameters;
  const Device* device;
  Signature signature;
  std::vector<accy_argument_info> arguments;
  Inference inference;
  accy::Kernel loaded;  // null until the first launch
  // The records that were found to have an argument's fields: its position, their Python type and their format. The
  // format alone will not do, since ctypes leaves bit-fields and unions out of it.
  std::set<std::tuple<size_t, const Library*, std::string>> good_records;
};

// Python's lock guards all of this. A variant never moves, so a call can use one while other threads add theirs.
class Kernel {
 public:
  // `device` is empty if the arrays choose it.
  Kernel(Bundle bundle, std::string name, Parameters parameters, std::string device);

  const char* name() const { return name_.c_str(); }
  const std::string& device() const { return device_; }
  // Every variant has these names, in this order and with this access. The types may differ.
  const std::vector<accy_argument_info>& arguments() const { return arguments_; }
  Label label(size_t position) const { return {name(), arguments_[position].name}; }
  size_t position_of(PyObject* keyword) const;

  // Where a call with no arrays runs.
  int default_place() const { return place_.value_or(kHost); }
  bool takes(int place) const { return place_.value_or(place) == place || (device_ == "cuda" && place != kHost); }

  // `call` has the type of each array, and 0 for every other argument.
  Variant& variant_for(std::span<const accy_arg> call, int place);
  const accy::Kernel& load(Variant& variant) const;
  // Refuses records whose fields are not the argument's.
  void check_fields(Variant& variant, size_t position, const Array& array) const;

  // Python calls a Kernel through this.
  vectorcallfunc entry_point = nullptr;

 private:
  Entry most_general_entry() const;
  std::string parameters_with(Entry entry) const;
  Signature signature_for(const accy_device_info& device, const std::string& parameters) const;
  std::unique_ptr<Variant> make_variant(std::span<const accy_arg> call, int place) const;

  Bundle bundle_;
  std::string name_;
  Parameters parameters_;
  std::string device_;
  std::optional<int> place_;     // that the device demands
  std::optional<Entry> target_;  // unless the name is a family's
  Signature signature_;
  std::vector<accy_argument_info> arguments_;
  std::vector<nb::object> keywords_;  // interned, so that most compare by address
  std::vector<std::unique_ptr<Variant>> variants_;
};

// "cpu" or "cuda:N".
std::string place_name(int place);

}  // namespace accy::python
