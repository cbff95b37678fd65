// A YAML or JSON file as a tree of text, with aliases and merges resolved and the place of each value.
#pragma once

#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "document/limits.hpp"
#include "support/error.hpp"
#include "support/files.hpp"

namespace accy::generator {

struct SourceLocation {
  std::shared_ptr<const std::string> file;
  int line = 1;
  int column = 1;
};

inline std::ostream& operator<<(std::ostream& out, const SourceLocation& place) {
  return place.file ? out << *place.file << ':' << place.line << ':' << place.column : out << "command line";
}

template <typename... Parts>
[[noreturn]] void fail_at(const SourceLocation& place, const Parts&... parts) {
  fail(place, ": ", parts...);
}

struct Node;
using NodePtr = std::shared_ptr<const Node>;  // an alias shares its anchor's node

struct Node {
  enum class Kind { Null, Scalar, List, Map };

  Kind kind = Kind::Null;
  SourceLocation place;
  std::string text;
  std::vector<NodePtr> items;
  std::vector<std::pair<NodePtr, NodePtr>> members;  // keys are scalars, and distinct
  bool is_quoted = false;
};

NodePtr parse_document(std::string bytes, const std::string& file_name);
// Takes nothing but JSON.
NodePtr parse_json(std::string bytes, const std::string& file_name, limits::Size limit);
NodePtr read_document(const fs::path& path);

// Text is quoted unless YAML reads it back as it is, inside brackets too.
std::string yaml_scalar(const std::string& text);
std::string yaml_list(const std::vector<std::string>& items);

}  // namespace accy::generator
