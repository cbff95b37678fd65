// One use of a function's body: as the kernel, inlined at a call, or on its own for calls that cannot be inlined.
#pragma once

#include "lower/builder.hpp"
#include "lower/program.hpp"

namespace accy::generator::lower {

inline uint32_t round_up(uint32_t value, uint32_t multiple) { return (value + multiple - 1) / multiple * multiple; }

Type type_of(ptx::Type type);

// One after another, each aligned to at least `alignment`.
std::vector<Extent> lay_out(const std::vector<ptx::Variable>& variables, uint32_t alignment);

struct KernelState {
  Program& program;
  const std::vector<BufferPlace>& buffers;
  Kernel kernel;
  std::map<const ptx::Variable*, uint16_t> shared_arrays;  // their indices in the kernel
  std::vector<const ptx::Function*> called;                // without inlining
  uint32_t frame_alignment = 16;
};

Function lower_function(KernelState& state, const ptx::Function& source);

struct Address {
  Space space;
  Value base;
  int64_t offset = 0;
};

class Scope {
 public:
  // What a function shares with those that it inlines.
  struct Shared {
    KernelState& state;
    Builder& builder;
    std::map<std::pair<Special, int32_t>, Value> specials;
    std::map<uint16_t, Value> shared_arrays;
  };

  // `passed` has the places of its results and parameters, unless it is the kernel. A return jumps to `end`.
  Scope(Shared& shared, const ptx::Function& source, const Scope* caller, const std::vector<Address>& passed,
        BlockIndex end);
  void lower_body();

  // Of a variable in any state space.
  Address address_of(const ptx::Operand& name);
  // Read once, at the function's entry.
  Value special(Special special, int32_t index = 0);
  Value read_register(uint32_t index);
  // It stays as it is where `guard` does not hold.
  void write_register(uint32_t index, Value value, std::optional<Value> guard);
  void exit();
  BlockIndex block_at(const ptx::Operand& label);
  // `passed` has the caller's variables for the results and parameters.
  void call(const ptx::Function& callee, const std::vector<ptx::Operand>& passed);
  void call_by_pointer(Value function, const std::vector<ptx::Operand>& passed, size_t results);

  KernelState& state() const { return shared_.state; }
  Builder& builder() const { return shared_.builder; }

  const ptx::Body& body;
  const BlockIndex end_block;
  const Value carry;

 private:
  uint32_t reserve_frame(uint64_t bytes, uint32_t alignment);
  Value at_entry(const auto& compute);

  Shared& shared_;
  const ptx::Function& source_;
  const Scope* caller_;
  uint32_t frame_end_;
  std::map<uint32_t, Address> variables_;
  std::vector<Value> registers_;
  std::vector<uint32_t> writes_;           // how many instructions write each register
  std::map<uint32_t, Value> constants_;    // the registers that only ever hold one
  std::map<uint32_t, BlockIndex> labels_;  // by instruction
};

}  // namespace accy::generator::lower
