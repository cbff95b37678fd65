#include "model/family.hpp"

#include "document/fields.hpp"
#include "support/text.hpp"
#include "support/types.hpp"

namespace accy::generator {

std::string Parameter::accept(const Node& value) const {
  std::string text;
  switch (kind) {
    case Kind::Integer: {
      const int64_t number = integer_of(value, name);
      if (number < min.value_or(number) || number > max.value_or(number)) {
        fail_at(value.place, name, " is ", number, ", out of range (allowed: ", allowed(), ")");
      }
      text = std::to_string(number);
      break;
    }
    case Kind::Float: text = float_text(float_of(value, name)); break;
    case Kind::Boolean: text = boolean_of(value, name) ? "true" : "false"; break;
    case Kind::Word: text = values.empty() ? identifier_of(value, name) : text_of(value, name); break;
  }
  if (values.empty() || std::ranges::count(values, text) != 0) return text;
  // A real type is no typing mistake, so the nearest name would be no help.
  if (find_type(text)) fail_at(value.place, "this family has no ", name, " '", text, "' (allowed: ", allowed(), ")");
  fail_at(value.place, unknown(name, text, values));
}

std::string Parameter::allowed() const {
  if (!values.empty()) return join(values, ", ");
  if (min && max) return concat(*min, " to ", *max);
  if (min) return concat("at least ", *min);
  if (max) return concat("at most ", *max);
  constexpr std::array kAny{"an integer", "a number", "false, true", "a word"};
  return kAny.at(static_cast<size_t>(kind));
}

const Parameter& Family::parameter(const Node& key) const {
  const auto found = std::ranges::find(parameters, key.text, &Parameter::name);
  if (found == parameters.end())
    fail_at(key.place, "for ", name, ", ", unknown("parameter", key.text, names_of(parameters)));
  return *found;
}

const Argument& Family::scalar(const Node& key) const {
  std::vector<std::string> names;
  for (const Argument& argument : arguments) {
    if (argument.access != schema::Access::Scalar) continue;
    if (argument.name == key.text) return argument;
    names.push_back(argument.name);
  }
  fail_at(key.place, "for ", name, ", ", unknown("scalar", key.text, names));
}

fs::path existing(const Family& family, const std::string& path, fs::file_type type, const SourceLocation& place) {
  const bool is_folder = type == fs::file_type::directory;
  std::error_code error;
  if (fs::status(family.folder() / path, error).type() != type)
    fail_at(place, "there is no ", is_folder ? "folder " : "file ", (family.folder() / path).string());
  if (!is_folder && fs::path(path).filename().string().find_first_of("\"\n\r") != std::string::npos)
    fail_at(place, "C++ cannot include a file whose name has a double quote or a line break");
  return path;
}

}  // namespace accy::generator
