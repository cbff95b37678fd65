// Gives expressions their meaning: resolves names, checks types, and adds the computation to a graph.
#pragma once

#include <accy/accy.h>

#include <functional>
#include <map>
#include <memory>
#include <set>

#include "expression/graph.hpp"
#include "expression/syntax.hpp"

namespace accy::generator {

// What an argument holds. A struct has the name that its family gives it.
struct Type {
  accy_type id = 0;
  uint32_t alignment = 1;
  std::string struct_name;
  std::string cpp_name;      // structs only
  uint64_t layout_hash = 0;  // structs only
  bool is_scratch = false;   // of a buffer
};

struct MemberValue;

struct Value {
  enum class Kind { Integer, Float, Bool, Word, Buffer, Opaque };

  Kind kind = Kind::Integer;
  Graph::Id id = 0;  // of a buffer: its number
  std::string word;
  // How a step passes it. For a buffer, the element with the address's alignment, or no type if any pointer will do.
  Type type;
  std::optional<uint16_t> argument;  // set if it is one of the call's arguments, untouched

  // Buffers only, as the family at hand sees them: an inlined one has its own shapes and access.
  Graph::Id length = 0;   // the elements that its shape covers, or the bytes if it has no type
  Graph::Id present = 0;  // whether it is there, and not null
  bool is_writable = true;
  // Of a part: its bytes from the buffer's start, and its elements from that of the shape. `length` is what is left.
  std::optional<Graph::Id> offset, skipped;

  // Of a struct or a vector that the loader fills in.
  std::optional<std::vector<MemberValue>> members;
};

struct MemberValue {
  std::string name;
  uint32_t byte_offset = 0;
  Value value;
  std::string text;  // as the family file gives it
  SourceLocation place;
};

using Lets = std::map<std::string, Expression>;

// An integer that C++ computes.
struct Constant {
  fs::path header;  // relative to the family's folder
  Pattern cpp;
};

// What a family's file says, whatever the instance.
struct Vocabulary {
  Lets lets;
  std::map<std::string, Constant> constants;
  std::set<std::string> words;  // beside the types

  // The names that an expression reads, through any `let` or constant.
  std::set<std::string> names_in(const Expression& expression) const;
};

bool is_reserved_name(const std::string& name);

class Scope {
 public:
  // Gives a struct type by its name, or nothing.
  using StructFinder = std::function<std::optional<Type>(const std::string&)>;

  Scope(Graph& graph, const Vocabulary& vocabulary, StructFinder find_struct);

  Graph& graph() const { return *graph_; }
  const Vocabulary& vocabulary() const { return *vocabulary_; }
  void define(const std::string& name, const Value& value);
  bool knows(const std::string& name) const;
  // Those of a group of steps. None may hide another name.
  void add_lets(const Lets& lets);
  // A parameter's value: an integer, a float, true, false or a word.
  Value literal(const std::string& text) const;
  Value null_buffer() const;
  // A buffer's length in elements of `type`, which must be its own if it has one.
  Graph::Id length_as(const Value& buffer, accy_type type) const;

  Value evaluate(const Expression& expression);
  Graph::Id integer(const Expression& expression) { return expect(Value::Kind::Integer, expression).id; }
  Graph::Id condition(const Expression& expression) { return expect(Value::Kind::Bool, expression).id; }
  Value expect(Value::Kind kind, const Expression& expression);
  // As a scalar of that type, with its range checked.
  Value converted(const Expression& expression, const Type& type);

  // These fail unless the value is known at build time.
  int64_t fixed(const Value& value, const Expression& source) const;
  bool holds(const std::optional<Expression>& condition);
  Type type(const Expression& expression);
  // `spell` gives the text of each hole, from the text of its value.
  std::string expand(const Pattern& pattern, const std::function<std::string(const std::string&)>& spell = {});

  std::optional<Type> type_named(const std::string& word) const;

 private:
  Value evaluate(const AstNode& term);
  Value lookup(const std::string& name);
  Value operate(const AstNode& term);
  Value choose(const AstNode& term);
  Value choose_buffer(Graph::Id condition, const Value& first, const Value& second);
  Value part_of(Value buffer, const Value& elements);
  Value make_dim3(const std::vector<Value>& sizes);
  Value call(const AstNode& term);
  Value arithmetic(const std::string& name, Value left, Value right);
  Value compare(const std::string& name, Value left, Value right);
  Value cast(const Value& value, const Type& type);
  // Makes both floats if one is. Returns whether they are.
  bool promote(Value& left, Value& right, const std::string& operation);

  Graph* graph_;
  const Vocabulary* vocabulary_;
  std::shared_ptr<const Vocabulary> extended_vocabulary_;  // owns it after add_lets()
  StructFinder find_struct_;
  std::map<std::string, Value> values_;
  std::map<std::string, Value> let_values_;
  std::set<std::string> lets_in_progress_;
  size_t depth_ = 0;
};

}  // namespace accy::generator
