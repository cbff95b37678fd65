#include "kernel.hpp"

#include <charconv>
#include <cstring>
#include <sstream>

namespace accy::python {
namespace {

// All bundles share a device, and so its threads. It stays open, since a thread may still be in a call at exit.
const Device& shared_device(const std::string& name) {
  static auto& devices = *new std::map<std::string, Device>;
  return devices.try_emplace(name, name).first->second;
}

std::optional<int> place_of_device(const std::string& name) {
  if (name.empty()) return {};
  if (name == "cpu" || name == "emulator") return kHost;
  if (name == "cuda") return 0;
  int gpu = kHost;
  if (name.starts_with("cuda:")) std::from_chars(name.data() + 5, name.data() + name.size(), gpu);
  if (gpu >= 0 && name == place_name(gpu)) return gpu;
  throw Error(ACCY_ERROR_USAGE, ("unknown device '" + name + "'; use cuda, cuda:N, cpu or emulator").c_str());
}

std::string parameter_text(const Parameters& parameters) {
  std::string text;
  for (const auto& [name, value] : parameters) text.append(text.empty() ? "" : ",").append(name + '=').append(value);
  return text;
}

std::vector<accy_argument_info> arguments_of(const Signature& signature) {
  std::vector<accy_argument_info> arguments(signature.size());
  for (size_t position = 0; position < arguments.size(); ++position) arguments[position] = signature.argument(position);
  return arguments;
}

bool is_same_argument(const accy_argument_info& a, const accy_argument_info& b) {
  return std::strcmp(a.name, b.name) == 0 && a.access == b.access && a.optional == b.optional;
}

bool has_family(const Bundle& bundle, const std::string& name) {
  for (size_t i = 0; i < bundle.size(); ++i) {
    if (name == accy_bundle_entry_names(bundle.get(), i).family) return true;
  }
  return false;
}

}  // namespace

std::string place_name(int place) { return place == kHost ? "cpu" : "cuda:" + std::to_string(place); }

Kernel::Kernel(Bundle bundle, std::string name, Parameters parameters, std::string device)
    : bundle_(std::move(bundle)),
      name_(std::move(name)),
      parameters_(std::move(parameters)),
      device_(std::move(device)),
      place_(place_of_device(device_)) {
  if (!has_family(bundle_, name_)) target_ = bundle_.find(name_);
  if (target_ && !parameters_.empty()) {
    throw Error(ACCY_ERROR_USAGE,
                (name_ + " is a target, so its parameters are fixed; its family is " + target_->family()).c_str());
  }
  // The list of arguments is the same on every device.
  const accy_device_info any_device{ACCY_DEVICE_CPU, ACCY_CPU_BASELINE};
  signature_ = signature_for(any_device, target_ ? "" : parameters_with(most_general_entry()));
  arguments_ = arguments_of(signature_);
  const nb::object python_name = helper("accy._values", "python_name");
  for (const accy_argument_info& argument : arguments_) keywords_.push_back(python_name(argument.name));
}

size_t Kernel::position_of(PyObject* keyword) const {
  for (size_t position = 0; position < keywords_.size(); ++position) {
    if (keywords_[position].is(keyword)) return position;
  }
  Py_ssize_t length = 0;
  const char* text = PyUnicode_AsUTF8AndSize(keyword, &length);
  if (text == nullptr) throw nb::python_error();
  const std::string given(text, length);
  for (size_t position = 0; position < keywords_.size(); ++position) {
    if (given == arguments_[position].name || keywords_[position].equal(nb::handle(keyword))) return position;
  }
  std::string message = name_ + " has no argument '" + given + "'; it has ";
  for (const accy_argument_info& it : arguments_) message.append(&it == arguments_.data() ? "" : ", ").append(it.name);
  if (!target_) message += ". Parameters, which may add arguments, go to Bundle.kernel";
  throw Error(ACCY_ERROR_USAGE, message.c_str());
}

Variant& Kernel::variant_for(std::span<const accy_arg> call, int place) {
  for (const auto& it : variants_) {
    if (it->place == place && std::ranges::equal(call, it->array_types, {}, &accy_arg::type)) return *it;
  }
  return *variants_.emplace_back(make_variant(call, place));
}

const accy::Kernel& Kernel::load(Variant& variant) const {
  if (!variant.loaded) {
    variant.loaded = target_ ? accy::Kernel(*target_, *variant.device)
                             : accy::Kernel(bundle_, *variant.device, name_, variant.parameters);
  }
  return variant.loaded;
}

void Kernel::check_fields(Variant& variant, size_t position, const Array& array) const {
  const char* format = array.record_format();
  if (format == nullptr || variant.good_records.contains({position, &array.library, format})) return;
  const accy_argument_info& argument = variant.arguments[position];
  const accy_entry* entry = accy_signature_entry(variant.signature.get(), 0);
  nb::list fields;
  for (accy_field_info it; (it = accy_entry_field(entry, argument.name, fields.size())).name != nullptr;) {
    fields.append(nb::make_tuple(it.name, it.type, it.bit_offset));
  }
  // Records may also stand for a vector.
  if (!is_struct(argument.type)) fields.append(nb::make_tuple("", type_name(argument.type).c_str(), 0));
  const std::string why = nb::str(helper("accy._records", "mismatch")(nb::handle(array.object), fields)).c_str();
  if (!why.empty()) label(position).refuse(ACCY_ERROR_ARGUMENT_TYPE, why);
  // A view's type does not tell whose records it shows.
  if (!PyMemoryView_Check(array.object)) variant.good_records.emplace(position, &array.library, format);
}

// A bundle that lacks the default may still have an entry that the arrays' types choose.
Entry Kernel::most_general_entry() const try {
  return bundle_.match(name_, parameter_text(parameters_), {});
} catch (const Error&) {
  for (size_t i = 0; i < bundle_.size(); ++i) {
    if (name_ != accy_bundle_entry_names(bundle_.get(), i).family) continue;
    const Entry entry = bundle_.entry(i);
    const auto has = [&](const auto& given) { return entry.parameter(given.first) == given.second; };
    if (std::ranges::all_of(parameters_, has)) return entry;
  }
  throw;
}

std::string Kernel::parameters_with(Entry entry) const {
  Parameters all = parameters_;
  std::istringstream operation(entry.operation());
  for (std::string name; std::getline(operation, name, '=');) std::getline(operation, all[name], ',');
  return parameter_text(all);
}

Signature Kernel::signature_for(const accy_device_info& device, const std::string& parameters) const {
  return target_ ? Signature(*target_, device) : Signature(bundle_, device, name_, parameters);
}

std::unique_ptr<Variant> Kernel::make_variant(std::span<const accy_arg> call, int place) const {
  auto variant = std::make_unique<Variant>();
  std::vector<accy_named_type> named_types;
  for (size_t position = 0; position < call.size(); ++position) {
    variant->array_types.push_back(call[position].type);
    if (call[position].type != 0) named_types.push_back({arguments_[position].name, call[position].type});
  }
  variant->place = place;
  if (!target_) variant->parameters = parameters_with(bundle_.match(name_, parameter_text(parameters_), named_types));
  variant->device = &shared_device(device_ == "emulator" ? device_ : place_name(place));
  variant->signature = signature_for(variant->device->info(), variant->parameters);
  variant->arguments = arguments_of(variant->signature);
  if (!std::ranges::equal(variant->arguments, arguments_, is_same_argument)) {
    throw Error(ACCY_ERROR_ARGUMENT_TYPE, (name_ + ": the arrays' types choose '" + variant->parameters +
                                           "', which takes other arguments; give those parameters to Bundle.kernel")
                                              .c_str());
  }
  return variant;
}

}  // namespace accy::python
