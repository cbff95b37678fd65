#include "run/bind.hpp"

#include <algorithm>

#include "bundle/describe.hpp"
#include "npy/elements.hpp"
#include "run/struct_fields.hpp"
#include "support/error.hpp"
#include "support/outputs.hpp"
#include "support/text.hpp"
#include "support/types.hpp"

namespace accy::generator {
namespace {

using schema::Access;
using schema::ArgumentT;

std::string file_text(const NpyFile& file) {
  return concat(file.name(), " has the dtype ", type_name(file.type()), " and the shape ", shape_text(file.shape()));
}

void check_names(const schema::EntryT& entry, const GivenArguments& given) {
  std::vector<std::string> all, written;
  for (const auto& argument : entry.arguments) {
    all.push_back(argument->name);
    if (argument->access >= Access::Out) written.push_back(argument->name);
  }
  const auto check = [&](const auto& named, const std::vector<std::string>& allowed, const char* kind) {
    for (const auto& [name, value] : named) {
      if (std::ranges::count(allowed, name) == 0)
        throw UsageError(concat(entry.target, ": ", unknown(kind, name, allowed)));
    }
  };
  check(given.values, all, "argument");
  check(given.outputs, written, "output");
}

// Other types and sizes are refused elsewhere.
void check_fields(const schema::EntryT& entry, const ArgumentT& argument, const NpyFile& file) {
  if (!is_struct(argument.type) || file.type() != argument.type) return;
  const std::string mismatch = field_mismatch(*entry.structs.at(argument.struct_index), file.fields());
  if (mismatch.empty()) return;
  fail(entry.target, ": ", file.name(), " does not fit ", argument.name, ": ", mismatch,
       " ('accy inspect' lists the fields)");
}

// From its text, or from a file that holds one value.
std::string read_scalar(const schema::EntryT& entry, const ArgumentT& scalar, GivenArguments& given) {
  const std::string& text = given.values.at(scalar.name);
  if (!text.ends_with(".npy")) return parse_scalar(scalar.type, text, scalar.name);
  NpyFile& file = given.file(scalar.name);
  const accy_type element = element_of(scalar.type);
  const bool has_its_type = is_struct(scalar.type) ? file.type() == scalar.type || file.type() == ACCY_U8
                                                   : file.type() == (element == ACCY_BF16 ? ACCY_STRUCT(2) : element);
  if (!has_its_type || file.bytes() != accy_type_size(scalar.type)) {
    fail(entry.target, ": ", file_text(file), ", but ", scalar.name, " is one value of ", type_text(entry, scalar));
  }
  return std::string(file.read().bytes());
}

// The call as accy_signature_infer takes it.
class Inference {
 public:
  explicit Inference(BoundCall& call) : call_(call) {}

  // No array is read yet, so an address only says that the buffer is present.
  void add(size_t index, bool is_absent) {
    const ArgumentT& argument = *call_.entry->arguments[index];
    const Binding& binding = call_.arguments[index];
    accy_arg arg{is_absent ? ACCY_ARG_BUFFER : ACCY_ARG_MISSING};
    std::vector<int64_t> sizes(argument.shape.size());
    if (!binding.scalar.empty()) arg = accy_scalar(argument.type, binding.scalar.data());
    if (binding.file != nullptr) {
      arg = {argument.access == Access::In ? ACCY_ARG_CONST_BUFFER : ACCY_ARG_BUFFER, binding.file->type(), 1};
      sizes.assign(binding.file->shape().begin(), binding.file->shape().end());
    }
    indices_.push_back(index);
    args_.push_back(arg);
    shapes_.push_back({sizes.data(), static_cast<uint32_t>(sizes.size())});
    sizes_.push_back(std::move(sizes));
  }

  // Returns the target that admits the call.
  std::string run(const Signature& signature, const GivenArguments& given) {
    const accy_entry* entry = nullptr;
    const accy_status status =
        accy_signature_infer(signature.get(), args_.data(), shapes_.data(), args_.size(), &entry);
    if (entry == nullptr) fail(accy_last_error(), given_text(given, call_.entry));
    if (status != ACCY_OK) call_.missing = accy_last_error();
    for (size_t position = 0; position < args_.size(); ++position) {
      call_.entry->arguments[indices_[position]]->access == Access::Scalar ? take_scalar(position)
                                                                           : take_buffer(position);
    }
    return accy_entry_target(entry);
  }

 private:
  void take_scalar(size_t position) {
    const size_t index = indices_[position];
    const accy_arg& arg = args_[position];
    std::string& bytes = call_.arguments[index].scalar;
    if (!bytes.empty() || arg.kind == ACCY_ARG_MISSING) return;
    bytes.assign(reinterpret_cast<const char*>(&arg.value), accy_type_size(arg.type));
    call_.known[index] = slot_bits(arg.type, bytes);
    if (const int source = shapes_[position].source; source >= 0) {
      call_.inferred.push_back(concat(call_.entry->arguments[index]->name, " = ", call_.known[index].value_or(0),
                                      " from ", describe(indices_[source])));
    }
  }

  void take_buffer(size_t position) {
    const size_t index = indices_[position];
    const ArgumentT& buffer = *call_.entry->arguments[index];
    Binding& binding = call_.arguments[index];
    if (const NpyFile* file = binding.file) {
      const uint64_t element_bytes = accy_type_size(buffer.type), used = args_[position].length;
      const size_t lane_axes = element_bytes != accy_type_size(file->type()) ? 1 : 0;
      if (buffer.shape.size() <= 1 && file->shape().size() > 1 + lane_axes) {
        call_.notes.push_back(concat("taking ", describe(index), " as flat, in C order"));
      }
      if (used * element_bytes < file->bytes()) {
        call_.notes.push_back(concat("using the first ", used, " elements of ", describe(index)));
      }
      binding.shape = file->shape();
    } else if (args_[position].kind == ACCY_ARG_MISSING && std::ranges::count(sizes_[position], -1) == 0) {
      Shape& shape = binding.shape.emplace(sizes_[position].begin(), sizes_[position].end());
      if (!is_struct(buffer.type) && lanes_of(buffer.type) != 0) shape.push_back(lanes_of(buffer.type));
    }
  }

  std::string describe(size_t index) const {
    const NpyFile& file = *call_.arguments[index].file;
    return concat(call_.entry->arguments[index]->name, " (", file.name(), ", shape ", shape_text(file.shape()), ')');
  }

  BoundCall& call_;
  // By position in the signature.
  std::vector<size_t> indices_;  // among all of the entry's arguments
  std::vector<accy_arg> args_;
  std::vector<accy_shape> shapes_;
  std::vector<std::vector<int64_t>> sizes_;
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

BoundCall bind_call(const Contents& contents, const Signature& signature, GivenArguments& given) {
  const schema::EntryT& entry = contents.entries.at(signature.entries()[0].target()).metadata;
  check_names(entry, given);
  const bool passes_statics = signature.size() == entry.arguments.size();
  BoundCall call{&entry, std::vector<Binding>(entry.arguments.size()), KnownScalars(entry.arguments.size())};
  Inference inference(call);
  for (size_t i = 0; i < entry.arguments.size(); ++i) {
    const ArgumentT& argument = *entry.arguments[i];
    const bool is_given = given.values.contains(argument.name), is_passed = passes_statics || !argument.is_static;
    Binding& binding = call.arguments[i];
    if (argument.access != Access::Scalar) {
      call.known[i] = is_given || given.outputs.contains(argument.name) || !argument.optional;
      if (is_given) binding.file = &given.file(argument.name);
    } else if (is_given || !is_passed) {
      binding.scalar = is_given ? read_scalar(entry, argument, given) : scalar_bytes(argument.type, argument.min);
      call.known[i] = slot_bits(argument.type, binding.scalar);
    }
    if (given.files.contains(argument.name)) check_fields(entry, argument, given.file(argument.name));
    if (is_passed) inference.add(i, argument.optional && call.known[i] == 0);
  }
  if (const std::string mismatch = static_mismatch(entry, call.known); !passes_statics && !mismatch.empty()) {
    fail(entry.target, ": ", mismatch);
  }
  call.entry = &contents.entries.at(inference.run(signature, given)).metadata;
  return call;
}

void require_all_arguments(const BoundCall& call) {
  if (!call.missing.empty()) throw UsageError(call.missing);
}

std::string static_mismatch(const schema::EntryT& entry, const KnownScalars& known) {
  for (size_t i = 0; i < known.size(); ++i) {
    const ArgumentT& scalar = *entry.arguments[i];
    if (!scalar.is_static || known[i] == scalar.min) continue;
    const std::string value = known[i] ? slot_text(scalar.type, known[i].value_or(0)) : "a larger number";
    return concat(scalar.name, " = ", value, ", but it is fixed at ", slot_text(scalar.type, scalar.min));
  }
  return {};
}

std::string given_text(const GivenArguments& given, const schema::EntryT* entry) {
  std::string text;
  for (const auto& [name, value] : given.values) {
    const auto file = given.files.find(name);
    text += concat("\n  ", name, file == given.files.end() ? " = " + value : ": " + file_text(file->second));
    if (entry == nullptr || file == given.files.end()) continue;
    const ArgumentT& argument = **std::ranges::find(entry->arguments, name, &ArgumentT::name);
    text += ", for " + type_text(*entry, argument);
  }
  return text;
}

}  // namespace accy::generator
