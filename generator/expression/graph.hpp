// The computations of one entry. Equal ones are shared, and those on constants are folded as they are added.
#pragma once

#include <accy/format/opcodes.hpp>
#include <array>
#include <map>
#include <optional>
#include <set>
#include <vector>

namespace accy::generator {

class Graph {
 public:
  // Stands in an entry's slot fields until finish() numbers the slots.
  using Id = uint16_t;

  Graph();

  static Id fact(schema::Fact fact);
  static Id argument(size_t index) { return static_cast<Id>(program::kFactCount + index); }
  Id constant(int64_t bits);
  // A constant whose value the loader decides.
  Id placeholder() { return add({}); }
  // The placeholder for whether the code that runs is for one of these.
  Id has_code_for(const std::vector<std::string>& architectures);
  Id apply(schema::Op op, Id a) { return apply(op, a, a, a); }
  Id apply(schema::Op op, Id a, Id b) { return apply(op, a, b, a); }
  Id apply(schema::Op op, Id a, Id b, Id c);

  // Its bits, if it is a valid constant.
  std::optional<int64_t> known(Id id) const;
  // It overflows or divides by zero in every call.
  bool never_valid(Id id) const { return nodes_[id].is_folded && !nodes_[id].value.valid; }
  // Bit i is set if it reads argument i.
  uint64_t arguments_of(Id id) const { return nodes_[id].arguments; }
  // A power of two that divides it in every call.
  uint64_t known_factor(Id id) const { return uint64_t{1} << nodes_[id].zero_bits; }
  // The constants that a choice among constants can give, as the number of a buffer is.
  std::set<int64_t> choices(Id id) const;
  // Whether two such choices can give the same constant in one call, as far as their conditions tell.
  bool may_equal(Id first, Id second) const;
  // Whether `condition` being true gives `other` that value, as far as `&&` and `!` tell.
  bool implies(Id condition, Id other, bool value) const;

  // Gives the entry a program of just what it uses, and turns its ids into slots.
  void finish(schema::EntryT& entry) const;

 private:
  struct Node {
    bool is_instruction = false;
    schema::Op op{};
    std::array<Id, 3> operands{};
    bool is_folded = false;
    program::Slot value{};
    uint64_t arguments = 0;
    int zero_bits = 0;  // at the low end
  };

  Id add(const Node& node);
  // The values that a tree of one operation joins: without the conditions, for Select.
  std::set<Id> leaves(Id id, schema::Op op) const;
  int zero_bits_of(schema::Op op, Id a, Id b, Id c) const;
  std::optional<Id> simplified(schema::Op op, Id a, Id b, Id c) const;

  std::vector<Node> nodes_;
  std::map<int64_t, Id> constants_;
  std::map<std::vector<std::string>, Id> architectures_;
  std::map<std::pair<schema::Op, std::array<Id, 3>>, Id> instructions_;
};

}  // namespace accy::generator
