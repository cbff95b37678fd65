// The C++ for a kernel's values and instructions, in the terms of emulator/include.
#pragma once

#include <map>

#include "vectorize/shapes.hpp"

namespace accy::generator::vectorize {

// A stretch of generated code, with what it does to the variables of a gang.
struct Stretch {
  std::string text;
  std::set<uint32_t> reads, writes;  // a variable counts as read only before it is written
};

class Expressions {
 public:
  struct Variable {
    std::string name, type;
  };

  // The `saved` variables live in the gang's own struct, since other gangs run while they are live.
  Expressions(const Shapes& shapes, std::set<std::string> saved);

  // By name. Both note the use in `stretch`.
  std::string read(const std::string& name, const std::string& type);
  std::string write(const std::string& name, const std::string& type);

  // `active` is an expression for the lanes that run it. It is not a barrier.
  void add_instruction(const Instruction& it, const std::string& active);
  // Phis have a second set of variables, which an edge sets and the block's start copies.
  void pass_to_phi(Register phi, Register input, const std::string& blend_mask);
  void clear_phi(Register phi);
  void take_phi(Register phi);
  void define(Register result, const std::string& expression);

  std::string number(Register value);
  std::string mask(Register predicate);
  // All the lanes that the active ones name in a collective.
  std::string members(Register named, const std::string& active);
  std::string fail(const char* function, const Instruction& it, const std::string& active,
                   const std::string& more = "");

  Stretch* stretch = nullptr;
  std::vector<Variable> variables;
  // What is the same for the whole launch, and for a whole block, is computed ahead of the loops.
  std::string per_launch, per_block;

 private:
  enum Level { Launch, Block, Gang };

  const Shape& shape(Register value) const { return shapes_.of[value]; }
  Type type(Register value) const { return shapes_.ssa.function.registers[value].type; }
  std::string use(const std::string& name, const std::string& type, bool writes);
  std::string lanes_type(const std::string& element) const;
  // The variables that hold a value, by the suffix of their names, with their types.
  std::vector<std::pair<std::string, std::string>> parts(Register value) const;
  std::string part(Register value, size_t index);
  std::string lanes(Register value);
  std::string bits(Register value);
  std::string address(const Instruction& it);
  std::string special(const Instruction& it);
  std::string lane_mask(const Instruction& it);
  void add_operation(const Instruction& it);
  void add_load(const Instruction& it, const std::string& active);
  void add_store(const Instruction& it, const std::string& active);
  void add_atomic(const Instruction& it, const std::string& active);
  void add_collective(const Instruction& it, const std::string& active);

  const Shapes& shapes_;
  const std::set<std::string> saved_;
  std::map<std::string, uint32_t> indices_;   // of the variables
  std::map<Register, Level> levels_;          // of values that are not a gang's own
  std::map<Register, Register> index_owner_;  // the value whose variable holds another's index
  Level level_ = Gang;                        // of the instruction at hand
};

}  // namespace accy::generator::vectorize
