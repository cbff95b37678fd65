// An outline of what C++ text declares outside classes and functions. It goes by brackets alone and knows no types, so
// it only tells a compiler where to look.
#pragma once

#include "cpp/tokens.hpp"

namespace accy::generator::cpp {

struct Declaration {
  // "outer::inner::name"
  std::string qualified_name() const;
  // Whether it has the word `__NAME__`, or the attribute that the preprocessor makes of it.
  bool has_attribute(std::string_view name) const;

  std::vector<std::string> namespaces;  // an empty name is an anonymous one
  std::string_view name;
  Tokens head;  // up to a body or an initialiser
  Tokens body;  // with its braces, or its equals sign
  bool is_function = false;
  bool is_specialization = false;  // or an explicit instantiation
  std::vector<Tokens> template_parameters, parameters;
};

std::vector<Declaration> declarations_in(Tokens tokens);

// What lies between the bracket that `tokens` starts with and its partner, cut at the commas.
std::vector<Tokens> items_in_brackets(Tokens tokens);

}  // namespace accy::generator::cpp
