// One PTX instruction while it is lowered. Its handler takes each modifier that it gives a meaning. One that is left
// over fails the build, so an unknown form never passes for a known one.
#pragma once

#include "lower/scope.hpp"

namespace accy::generator::lower {

using Names = std::initializer_list<std::string_view>;

class Statement {
 public:
  Statement(Scope& own_scope, const ptx::Instruction& instruction);

  bool take(std::string_view modifier);
  // The first modifier that is one of these, or else an empty one.
  std::string_view take_any(Names names);
  // As take_any(), but one must be there.
  std::string_view take_one(Names names);
  // The first type that is left.
  ptx::Type take_type();
  // The same, and it must be one of these.
  ptx::Type take_type(Names names);
  bool has_float_type() const;
  // For a form that has no meaning here.
  [[noreturn]] void refuse() const;
  void require(bool holds) const {
    if (!holds) refuse();
  }
  void finish() const { require(modifiers_.empty()); }

  size_t operand_count() const { return source.operands.size(); }
  const ptx::Operand& operand(size_t index) const;
  // Those in its braces, or else itself.
  std::span<const ptx::Operand> items(size_t index) const;

  // The result is as wide as the type, or 32 bits. It has garbage above the type's bits.
  Value read(const ptx::Operand& operand, ptx::Type type);
  Value read(size_t index, ptx::Type type = {}) { return read(operand(index), type); }
  Value read_extended(size_t index, ptx::Type type) {
    return extend(read(index, type), type.total_bits(), type.is_signed());
  }
  Value read_predicate(size_t index) { return read(index, {ptx::Type::Predicate}); }
  Address read_address(size_t index, Space space);

  // A register that is wider than `type` gets the value extended. Nothing changes until the handler has returned.
  void write(const ptx::Operand& operand, Value value, std::optional<ptx::Type> type = {});
  void write(Value value, std::optional<ptx::Type> type = {}) { write(operand(0), value, type); }
  void commit_writes(std::optional<Value> guard);

  Scope& scope;
  Builder& builder;
  const ptx::Instruction& source;
  const std::string_view opcode;
  std::optional<Value> new_carry;

 private:
  Value read_symbol(const ptx::Operand& operand);

  std::vector<std::string_view> modifiers_;
  std::vector<std::pair<uint32_t, Value>> writes_;
};

using Handlers = std::map<std::string_view, void (*)(Statement&)>;
// These only compute, so a guard can be a choice between the old value and the new.
extern const Handlers kIntegerHandlers, kFloatHandlers, kDataHandlers;
extern const Handlers kMemoryHandlers, kCollectiveHandlers, kMatrixHandlers, kControlHandlers;

void lower_instruction(Scope& scope, const ptx::Instruction& instruction);

// What several groups of handlers share.
std::optional<Value> special_register(Scope& scope, std::string_view name);
Value lane_of(Scope& scope);
Value shuffle(Value members, Value value, Value source_lane);
// The 32-bit update for a modifier such as "add" or "min".
Update integer_update(std::string_view name, bool is_signed);
Space take_space(Statement& statement);
Value load(Builder& builder, Address address, uint32_t bytes);
void store(Builder& builder, Address address, uint32_t bytes, Value value);
void lower_conversion(Statement& statement);

}  // namespace accy::generator::lower
