// PTX as it is written, with each name resolved to what it stands for.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace accy::generator::ptx {

// Such as u32, f16x2 or pred.
struct Type {
  enum Kind { Bits, Unsigned, Signed, Float, Bfloat, Tf32, Predicate };

  static std::optional<Type> named(std::string_view name);

  bool is_signed() const { return kind == Signed; }
  bool is_integer() const { return kind <= Signed; }
  bool is_half() const { return (kind == Float || kind == Bfloat) && bits == 16; }
  uint32_t total_bits() const { return is_pair ? 2 * bits : bits; }
  Type element() const { return {kind, bits}; }

  Kind kind = Bits;
  uint32_t bits = 32;  // of each element
  bool is_pair = false;
};

struct Operand {
  enum Kind {
    Register,  // `index` is into the function's registers,
    Variable,  // its variables
    Label,     // or its instructions
    Symbol,    // of the module, or a special register
    Integer,
    Single,  // floating-point numbers, by their bits
    Double,
    Address,  // in brackets: the first item is the base
    List,     // in braces or parentheses, or two with a | between them
    Sink,     // _
  };

  Kind kind = Sink;
  std::string_view name;
  uint32_t index = 0;
  uint64_t bits = 0;  // of a number, or the offset from a name
  bool is_negated = false;
  std::vector<Operand> items;
};

// A line of the CUDA source. Line 0 is none.
struct Location {
  uint32_t file = 0, line = 0;
  std::optional<uint32_t> inlined_at;  // an index of the function's locations
};

struct Instruction {
  std::string_view text;  // such as "ld.global.f32"
  std::optional<Operand> guard;
  std::vector<Operand> operands;
  uint32_t location = 0;

  std::string_view opcode() const { return text.substr(0, text.find('.')); }
};

struct Variable {
  uint64_t bytes() const { return count * type.total_bits() / 8; }

  std::string_view name;
  std::string_view space;  // such as "shared" or "param"
  Type type;
  uint64_t count = 1;
  uint32_t alignment = 1;
  bool is_extern = false;
  uint32_t pointee_alignment = 0;  // of a kernel's parameter that is marked as a pointer
  std::vector<Operand> initial;    // one for each element, up to the last that is not 0
};

struct Register {
  std::string_view name;
  Type type;
};

struct Body {
  std::vector<Variable> variables;  // the function's results and parameters come first
  std::vector<Register> registers;
  std::vector<Instruction> instructions;
  std::vector<Location> locations;
};

struct Function {
  std::string_view name;
  bool is_kernel = false;
  std::vector<Variable> results, parameters;
  uint32_t max_threads = 0;
  std::array<uint32_t, 3> required_block{}, required_cluster{};
  std::string_view text;  // of its body; empty if it is only declared
};

}  // namespace accy::generator::ptx
