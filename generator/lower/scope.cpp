#include "lower/scope.hpp"

#include <algorithm>

#include "lower/statement.hpp"
#include "support/error.hpp"

namespace accy::generator::lower {
namespace {

// Past this, further calls are not inlined.
constexpr size_t kMostRegistersForInlining = 200'000;
constexpr uint32_t kMostLocalBytes = 512 * 1024;  // as on a GPU
// Of the results and parameters of a call that is not inlined, so that they can be copied in whole words.
constexpr uint32_t kPassedAlignment = 16;

void copy_words(Builder& builder, Address to, Address from, uint32_t bytes) {
  for (uint32_t done = 0; done < bytes; done += 8) {
    store(builder, {to.space, to.base, to.offset + done}, 8,
          load(builder, {from.space, from.base, from.offset + done}, 8));
  }
}

}  // namespace

Type type_of(ptx::Type type) {
  if (type.kind == ptx::Type::Predicate) return Type::Predicate;
  if (type.kind == ptx::Type::Float && type.bits >= 32) return type.bits == 64 ? Type::F64 : Type::F32;
  return type.bits >= 64 ? Type::U64 : Type::U32;
}

std::vector<Extent> lay_out(const std::vector<ptx::Variable>& variables, uint32_t alignment) {
  std::vector<Extent> extents;
  uint32_t end = 0;
  for (const ptx::Variable& variable : variables) {
    extents.push_back(
        {"", round_up(end, std::max(alignment, variable.alignment)), static_cast<uint32_t>(variable.bytes())});
    end = extents.back().offset + extents.back().bytes;
  }
  return extents;
}

Function lower_function(KernelState& state, const ptx::Function& source) {
  Function function;
  Builder builder(function);
  Scope::Shared shared{state, builder};
  const BlockIndex entry = builder.new_block(), start = builder.new_block(), end = builder.new_block();
  std::vector<Address> passed;
  if (!source.is_kernel) {
    std::vector<ptx::Variable> variables = source.results;
    variables.insert(variables.end(), source.parameters.begin(), source.parameters.end());
    const Value arguments = builder.special(Special::Arguments);
    for (const Extent& extent : lay_out(variables, kPassedAlignment))
      passed.push_back({Space::Local, arguments, extent.offset});
  }
  function.blocks[entry].successors = {start};
  builder.block = start;
  Scope(shared, source, nullptr, passed, end).lower_body();
  builder.block = end;
  builder.end_with(source.is_kernel ? Effect::Exit : Effect::Return);
  return function;
}

Scope::Scope(Shared& shared, const ptx::Function& source, const Scope* caller, const std::vector<Address>& passed,
             BlockIndex end)
    : body(shared.state.program.module.body(source)),
      end_block(end),
      carry(shared.builder.variable(Type::Predicate)),
      shared_(shared),
      source_(source),
      caller_(caller),
      frame_end_(caller != nullptr ? caller->frame_end_ : 0),
      writes_(body.registers.size()) {
  for (const ptx::Register& each : body.registers) registers_.push_back(builder().variable(type_of(each.type)));
  for (uint32_t i = 0; i < body.variables.size(); ++i) {
    const ptx::Variable& variable = body.variables[i];
    if (i < passed.size()) {
      variables_[i] = passed[i];
    } else if (source.is_kernel && i < source.parameters.size()) {
      variables_[i] = {Space::Parameter, builder().word(0), state().kernel.parameters[i].offset};
    } else if (variable.space == "local" || variable.space == "param") {
      variables_[i] = {Space::Local, special(Special::Frame), reserve_frame(variable.bytes(), variable.alignment)};
    }
  }
  for (const ptx::Instruction& it : body.instructions) {
    for (const ptx::Operand& operand : it.operands) {
      for_each_part(operand, [&](const ptx::Operand& part) {
        if (part.kind == ptx::Operand::Label && !labels_.contains(part.index))
          labels_[part.index] = builder().new_block();
        if (part.kind == ptx::Operand::Register && &operand == it.operands.data() &&
            operand.kind != ptx::Operand::Address)
          ++writes_[part.index];
      });
    }
  }
}

uint32_t Scope::reserve_frame(uint64_t bytes, uint32_t alignment) {
  if (frame_end_ + bytes > kMostLocalBytes)
    fail(ptx::source_name(source_.name), " needs more local memory than the ", kMostLocalBytes,
         " bytes that a thread can have");
  const uint32_t offset = round_up(frame_end_, std::max(alignment, kPassedAlignment));
  frame_end_ = offset + round_up(bytes, kPassedAlignment);
  builder().function.frame_bytes = std::max(builder().function.frame_bytes, frame_end_);
  state().frame_alignment = std::max(state().frame_alignment, alignment);
  return offset;
}

void Scope::lower_body() {
  std::map<uint32_t, uint16_t> places;  // by location
  for (uint32_t i = 0; i <= body.instructions.size(); ++i) {
    if (const auto label = labels_.find(i); label != labels_.end()) {
      builder().jump(label->second);
      builder().block = label->second;
    }
    if (i == body.instructions.size()) break;
    const ptx::Instruction& it = body.instructions[i];
    // The toolkit's own functions have no lines, so they take that of their call.
    if (it.location != 0 || caller_ == nullptr) {
      if (!places.contains(it.location)) places[it.location] = state().program.place_of(body, it.location, source_);
      builder().place = places[it.location];
    }
    lower_instruction(*this, it);
  }
  builder().jump(end_block);
}

Value Scope::at_entry(const auto& compute) {
  const BlockIndex current = std::exchange(builder().block, 0);
  const Value value = compute();
  builder().block = current;
  return value;
}

Value Scope::special(Special special, int32_t index) {
  const auto [known, is_new] = shared_.specials.try_emplace({special, index});
  if (is_new) known->second = at_entry([&] { return builder().special(special, index); });
  Object& object = builder().function.registers[known->second.id].points_into;
  if (special == Special::Frame) object = {Origin::Stack};
  if (special == Special::Variable) object = {Origin::Variable, static_cast<uint16_t>(index)};
  return known->second;
}

Address Scope::address_of(const ptx::Operand& name) {
  const auto offset = static_cast<int64_t>(name.bits);
  if (name.kind == ptx::Operand::Variable && variables_.contains(name.index)) {
    const Address& start = variables_.at(name.index);
    return {start.space, start.base, start.offset + offset};
  }
  Program& program = state().program;
  if (name.kind == ptx::Operand::Symbol && !program.module.variables.contains(name.name))
    throw Unsupported{concat("uses ", name.name, ", which is not known here")};
  const ptx::Variable& variable =
      name.kind == ptx::Operand::Variable ? body.variables[name.index] : program.module.variables.at(name.name);
  if (variable.space != "shared") {
    if (variable.is_extern)
      throw Unsupported{concat("uses ", ptx::source_name(name.name), ", which has no definition")};
    return {Space::Global, special(Special::Variable, program.index_of(variable)), offset};
  }
  const uint16_t index = state().shared_arrays.at(&variable);
  if (!shared_.shared_arrays.contains(index)) {
    const Value start = at_entry([&] { return special(Special::Window) + state().kernel.shared_arrays[index].offset; });
    builder().function.registers[start.id].points_into = {Origin::SharedArray, index};
    shared_.shared_arrays[index] = start;
  }
  return {Space::Shared, shared_.shared_arrays.at(index), offset};
}

Value Scope::read_register(uint32_t index) {
  const auto known = constants_.find(index);
  return known != constants_.end() ? known->second : registers_[index];
}

void Scope::write_register(uint32_t index, Value value, std::optional<Value> guard) {
  const Value target = registers_[index];
  if (guard) value = select(*guard, value, target);
  if (value.constant() && writes_[index] == 1) constants_[index] = builder().constant(target.type(), *value.constant());
  builder().assign(target, value);
}

void Scope::exit() {
  const Scope* outermost = this;
  while (outermost->caller_ != nullptr) outermost = outermost->caller_;
  outermost->source_.is_kernel ? builder().jump(outermost->end_block) : builder().end_with(Effect::Exit);
}

BlockIndex Scope::block_at(const ptx::Operand& label) {
  if (label.kind != ptx::Operand::Label) throw Unsupported{concat("jumps to ", label.name, ", which is no label")};
  return labels_.at(label.index);
}

void Scope::call(const ptx::Function& callee, const std::vector<ptx::Operand>& passed) {
  if (passed.size() != callee.results.size() + callee.parameters.size())
    throw Unsupported{concat("calls ", ptx::source_name(callee.name), " with its values in registers")};
  bool is_recursive = false;
  for (const Scope* scope = this; scope != nullptr; scope = scope->caller_) is_recursive |= &scope->source_ == &callee;
  if (is_recursive || builder().function.registers.size() > kMostRegistersForInlining) {
    if (std::ranges::count(state().called, &callee) == 0) state().called.push_back(&callee);
    return call_by_pointer(builder().wide(state().program.number_of(callee)), passed, callee.results.size());
  }
  std::vector<Address> addresses(passed.size());
  std::ranges::transform(passed, addresses.begin(), [&](const ptx::Operand& name) { return address_of(name); });
  const BlockIndex after = builder().new_block();
  Scope(shared_, callee, this, addresses, after).lower_body();
  builder().block = after;
}

void Scope::call_by_pointer(Value function, const std::vector<ptx::Operand>& passed, size_t results) {
  std::vector<ptx::Variable> variables(passed.size());
  std::ranges::transform(passed, variables.begin(),
                         [&](const ptx::Operand& name) { return body.variables.at(name.index); });
  const std::vector<Extent> extents = lay_out(variables, kPassedAlignment);
  const uint32_t saved_end = frame_end_;
  const uint32_t start = reserve_frame(extents.empty() ? 0 : extents.back().offset + extents.back().bytes, 1);
  const auto slot = [&](size_t i) { return Address{Space::Local, special(Special::Frame), start + extents[i].offset}; };
  for (size_t i = results; i < passed.size(); ++i)
    copy_words(builder(), slot(i), address_of(passed[i]), extents[i].bytes);
  builder().add(Effect::Call, {}, {function, special(Special::Frame) + start});
  for (size_t i = 0; i < results; ++i) copy_words(builder(), address_of(passed[i]), slot(i), extents[i].bytes);
  frame_end_ = saved_end;
}

}  // namespace accy::generator::lower
