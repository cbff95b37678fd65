#include "lower/statement.hpp"

#include <algorithm>
#include <bit>

#include "support/error.hpp"

namespace accy::generator::lower {
namespace {

// In a user's words, by how the instruction starts.
std::string feature_of(std::string_view text) {
  static const std::vector<std::pair<std::string_view, const char*>> kFeatures{
      {"tex", "textures"},
      {"tld4", "textures"},
      {"txq", "textures"},
      {"su", "surfaces"},
      {"wgmma", "warpgroup matrix products"},
      {"tcgen05", "tensor memory"},
      {"tensormap", "tensor maps"},
      {"cp.async.bulk.tensor", "tensor maps"},
      {"cp.async.bulk", "this form of bulk copy"},
      {"cp.reduce", "bulk reductions"},
      {"multimem", "memory on several GPUs"},
      {"mma", "this form of matrix product"},
      {"wmma", "this form of matrix product"}};
  for (const auto& [start, feature] : kFeatures) {
    if (text.starts_with(start) && !text.starts_with("sub")) return concat(feature, " (`", text, "`)");
  }
  return concat("the instruction `", text, '`');
}

void (*find_handler(std::initializer_list<const Handlers*> groups, std::string_view opcode))(Statement&) {
  for (const Handlers* group : groups) {
    if (const auto found = group->find(opcode); found != group->end()) return found->second;
  }
  return nullptr;
}

void run_handler(Statement& statement) {
  Builder& builder = statement.builder;
  const std::optional<ptx::Operand>& guard_operand = statement.source.guard;
  const std::optional<Value> guard =
      guard_operand ? std::optional(statement.read(*guard_operand, {ptx::Type::Predicate})) : std::nullopt;
  auto* handler = statement.has_float_type() ? find_handler({&kFloatHandlers, &kDataHandlers}, statement.opcode)
                                             : find_handler({&kIntegerHandlers, &kDataHandlers}, statement.opcode);
  if (handler != nullptr) {
    handler(statement);
    statement.finish();
    return statement.commit_writes(guard);
  }
  handler =
      find_handler({&kMemoryHandlers, &kCollectiveHandlers, &kMatrixHandlers, &kControlHandlers}, statement.opcode);
  statement.require(handler != nullptr);
  builder.when(guard.value_or(builder.predicate(true)), [&] {
    handler(statement);
    statement.finish();
    statement.commit_writes({});
  });
}

}  // namespace

void lower_instruction(Scope& scope, const ptx::Instruction& instruction) {
  Statement statement(scope, instruction);
  const uint16_t place = scope.builder().place;
  try {
    run_handler(statement);
  } catch (Unsupported& unsupported) {
    // An inlined call has named its own line.
    if (!std::exchange(unsupported.has_place, true))
      unsupported.text = concat(scope.state().program.places[place], ": the kernel ", unsupported.text);
    throw;
  }
}

Statement::Statement(Scope& own_scope, const ptx::Instruction& instruction)
    : scope(own_scope), builder(scope.builder()), source(instruction), opcode(source.opcode()) {
  for (std::string_view rest = source.text.substr(opcode.size()); !rest.empty();) {
    const std::string_view modifier = rest.substr(1, rest.find('.', 1) - 1);
    modifiers_.push_back(modifier.substr(0, modifier.find_first_of(" \t\r\n")));
    rest.remove_prefix(modifier.size() + 1);
  }
}

bool Statement::take(std::string_view modifier) { return !take_any({modifier}).empty(); }

std::string_view Statement::take_any(Names names) {
  const auto found = std::ranges::find_first_of(modifiers_, names);
  if (found == modifiers_.end()) return {};
  const std::string_view name = *found;
  modifiers_.erase(found);
  return name;
}

std::string_view Statement::take_one(Names names) {
  const std::string_view name = take_any(names);
  require(!name.empty());
  return name;
}

ptx::Type Statement::take_type() {
  const auto found =
      std::ranges::find_if(modifiers_, [](std::string_view name) { return ptx::Type::named(name).has_value(); });
  require(found != modifiers_.end());
  return take_type({*found});
}

ptx::Type Statement::take_type(Names names) { return *ptx::Type::named(take_one(names)); }

bool Statement::has_float_type() const {
  const ptx::Type type = modifiers_.empty() ? ptx::Type{} : ptx::Type::named(modifiers_.back()).value_or(ptx::Type{});
  const auto is_float = [](std::string_view name) {
    const std::optional<ptx::Type> named = ptx::Type::named(name);
    return named && !named->is_integer() && named->kind != ptx::Type::Predicate;
  };
  return opcode == "set" ? !type.is_integer() : std::ranges::any_of(modifiers_, is_float);
}

void Statement::refuse() const { throw Unsupported{concat("uses ", feature_of(source.text))}; }

const ptx::Operand& Statement::operand(size_t index) const {
  require(index < source.operands.size());
  return source.operands[index];
}

std::span<const ptx::Operand> Statement::items(size_t index) const {
  const ptx::Operand& whole = operand(index);
  return whole.kind == ptx::Operand::List ? std::span(whole.items) : std::span(&whole, 1);
}

Value Statement::read_symbol(const ptx::Operand& operand) {
  Program& program = scope.state().program;
  if (operand.kind == ptx::Operand::Symbol) {
    if (const std::optional<Value> special = special_register(scope, operand.name)) return *special;
    const auto function = program.module.functions.find(operand.name);
    if (function != program.module.functions.end()) return builder.wide(program.number_of(function->second));
  }
  const Address address = scope.address_of(operand);
  return (address.space == Space::Parameter ? scope.special(Special::Parameters) : address.base) + address.offset;
}

Value Statement::read(const ptx::Operand& operand, ptx::Type type) {
  const bool is_wide = type.bits == 64, is_float = type.kind == ptx::Type::Float && type.bits >= 32;
  Value value;
  switch (operand.kind) {
    case ptx::Operand::Register:
      require(scope.body.registers[operand.index].type.bits <= 64);
      value = scope.read_register(operand.index);
      if (operand.bits != 0) value = value + operand.bits;
      break;
    case ptx::Operand::Variable:
    case ptx::Operand::Symbol: value = read_symbol(operand); break;
    case ptx::Operand::Integer:
      require(!is_float || operand.bits == 0 || opcode == "mov");
      value = type.kind == ptx::Type::Predicate ? builder.predicate(operand.bits != 0)
                                                : builder.constant(is_wide ? Type::U64 : Type::U32, operand.bits);
      break;
    case ptx::Operand::Single:
      value = builder.constant(Type::F32, operand.bits);
      if (is_wide) value = compute(Operation::F64FromF32, {value});
      break;
    case ptx::Operand::Double:
      value = builder.constant(Type::F64, operand.bits);
      if (!is_wide) value = compute(Operation::F32FromF64, {value});
      break;
    case ptx::Operand::List: require(operand.items.size() == 1); return read(operand.items[0], type);
    case ptx::Operand::Sink: return builder.constant(is_wide ? Type::U64 : Type::U32, 0);
    default: refuse();
  }
  if (operand.is_negated) value = ~value;
  return is_wide ? widen(value) : narrow(value);
}

Address Statement::read_address(size_t index, Space space) {
  require(operand(index).kind == ptx::Operand::Address && operand(index).items.size() == 1);
  ptx::Operand base = operand(index).items[0];
  if (base.kind == ptx::Operand::Variable || base.kind == ptx::Operand::Symbol) return scope.address_of(base);
  const int64_t offset = base.kind == ptx::Operand::Register ? static_cast<int64_t>(std::exchange(base.bits, 0)) : 0;
  // Addresses of local, constant and parameter memory are the host's, and so do not fit in 32 bits.
  require(space == Space::Shared || base.kind != ptx::Operand::Register || scope.read_register(base.index).is_wide());
  const Value value = read(base, {ptx::Type::Unsigned, space == Space::Shared ? 32U : 64U});
  if (offset != static_cast<int32_t>(offset)) return {space, value + offset};
  return {space == Space::Parameter ? Space::Generic : space, value, offset};
}

void Statement::write(const ptx::Operand& operand, Value value, std::optional<ptx::Type> type) {
  if (operand.kind == ptx::Operand::Sink) return;
  if (operand.kind == ptx::Operand::List && operand.items.size() == 1) return write(operand.items[0], value, type);
  require(operand.kind == ptx::Operand::Register);
  const uint32_t bits = scope.body.registers[operand.index].type.total_bits();
  require(bits <= 64);
  if (type && type->total_bits() < bits) value = extend(value, type->total_bits(), type->is_signed());
  writes_.emplace_back(operand.index, bits == 64 ? widen(value, type && type->is_signed()) : narrow(value));
}

void Statement::commit_writes(std::optional<Value> guard) {
  if (new_carry) builder.assign(scope.carry, guard ? select(*guard, *new_carry, scope.carry) : *new_carry);
  for (const auto& [index, value] : writes_) scope.write_register(index, value, guard);
}

}  // namespace accy::generator::lower
