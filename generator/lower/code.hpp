// What PTX is lowered to: a few simple instructions on 32-bit and 64-bit registers, with no modifiers and no guards.
// The interpreter runs this code, and vectorize/ translates it.
#pragma once

#include <accy/emulator/operations.hpp>
#include <accy/emulator/program.hpp>
#include <accy/emulator/updates.hpp>
#include <array>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

namespace accy::generator::lower {

using emulator::Effect, emulator::Origin, emulator::Space, emulator::Special, emulator::Update;

// Where an operation has two widths, the wide one comes next.
#define ACCY_LIST_OPERATION(name, ...) name,
enum class Operation : uint8_t { ACCY_OPERATIONS(ACCY_LIST_OPERATION) };
#undef ACCY_LIST_OPERATION

// Beyond its width, a type is only a hint: any instruction may read a register's bits. One that holds 8 or 16 bits has
// garbage above them.
enum class Type : uint8_t { Predicate, U32, F32, U64, F64 };
inline bool is_wide(Type type) { return type >= Type::U64; }

struct OperationInfo {
  const char* name;
  Type result;
  bool runs_on_vectors;
  uint64_t (*evaluate)(const uint64_t* operands);  // on bits
};
const OperationInfo& info(Operation operation);
const char* name_of(Update update);

using Register = uint32_t;
using BlockIndex = uint32_t;

struct Object {
  bool operator==(const Object&) const = default;

  Origin origin = Origin::Unknown;
  uint16_t index = 0;
};

struct RegisterInfo {
  Type type;
  std::optional<uint64_t> constant;
  Object points_into;  // if it holds the address of a buffer or a variable
};

struct Instruction {
  bool is(Effect wanted) const { return effect == wanted; }
  bool is(Operation wanted) const { return !effect && operation == wanted; }
  bool is_access() const { return is(Effect::Load) || is(Effect::Store) || is(Effect::Atomic); }
  bool is_collective() const { return effect >= Effect::WarpSync && effect <= Effect::Reduce; }
  bool is_strong() const { return (flags & emulator::kStrong) != 0; }
  // It may be dropped if nothing reads its results.
  bool is_pure() const { return !effect || is(Effect::Special) || (is(Effect::Load) && space == Space::Parameter); }

  std::optional<Effect> effect;  // else it is an operation
  Operation operation{};
  std::vector<Register> results, operands;
  uint8_t detail = 0;
  uint8_t flags = 0;
  int32_t offset = 0;
  Space space{};
  uint8_t width = 0;
  Object object;
  uint16_t place = 0;
};

struct Block {
  std::vector<Instruction> code;
  // With two, the first is taken where `condition` holds. With none, the last instruction ends the thread or returns.
  std::vector<BlockIndex> successors;
  Register condition = 0;
  uint16_t place = 0;  // of the branch
};

// Its blocks are contiguous. The last is the latch, which only jumps back, and is the only block that does.
struct Loop {
  bool holds(BlockIndex block) const { return header <= block && block <= latch; }

  BlockIndex header, latch;
  bool polls = false;  // it may be waiting for another thread
};

struct Function {
  Register add_register(Type type, std::optional<uint64_t> constant = {}) {
    registers.push_back({type, constant});
    return registers.size() - 1;
  }

  uint32_t number = 0;  // what a pointer to it holds; 0 for the kernel
  std::vector<RegisterInfo> registers;
  std::vector<Block> blocks;
  uint32_t frame_bytes = 0;
  // Once the blocks are in order.
  std::vector<Loop> loops;  // inner ones first
  bool is_reducible = true;
};

struct Extent {
  std::string name;
  uint32_t offset, bytes;
};

struct Kernel {
  std::vector<Function> functions;  // its own body, then those that it calls and could not inline
  std::vector<Extent> parameters, shared_arrays;
  uint32_t stack_bytes = 0;
  uint32_t max_threads = 0;
  std::array<uint32_t, 3> required_block{}, required_cluster{};
};

}  // namespace accy::generator::lower
