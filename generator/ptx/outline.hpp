// PTX as a list of its outermost statements, for rewriting it. Instructions are only scanned, so any will do.
#pragma once

#include <functional>
#include <string>
#include <vector>

namespace accy::generator::ptx {

struct Item {
  enum Kind { Kernel, Function, Variable, File, Section, Other };

  bool is_definition() const { return kind == Variable ? linkage != ".extern" : !body.empty(); }

  Kind kind = Other;
  std::string_view linkage;             // such as ".visible"; empty for a name that only its own file sees
  std::vector<std::string_view> names;  // of a section, its own and its labels; of a file, its number and its path
  std::string_view head;                // after the linkage, and up to the body or the semicolon
  std::string_view body;                // of a function or a section, with its braces
};

// It refers to `text`.
struct Outline {
  explicit Outline(std::string_view text);

  std::string_view target;  // "sm_90a"
  std::string_view header;  // the text up to the first item
  std::vector<Item> items;
};

// Replaces the name in each .file directive with what `rename` makes of it, and drops the file's time and size.
std::string with_files_renamed(std::string_view text, const std::function<std::string(const std::string&)>& rename);

// What is left describes the same types, and assembles at once and for any GPU.
std::string without_instructions(std::string_view text);

}  // namespace accy::generator::ptx
