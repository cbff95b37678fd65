#include "expression/graph.hpp"

#include <accy/format/facts.hpp>

#include "support/error.hpp"

namespace accy::generator {
namespace {

using schema::Op;

// The nodes with fixed slots come first. The later facts follow, and take their slots as constants do.
constexpr size_t kInputs = program::kFactCount + program::kMaxArguments;
constexpr size_t kLaterFacts = program::kFactNames.size() - program::kFactCount;

constexpr int kMostZeroBits = 32;

// Replaces each slot field of the entry with what `visit` makes of it.
template <typename Visit>
void map_slots(schema::EntryT& entry, Visit visit) {
  const auto each = [&](std::vector<uint16_t>& slots) { std::ranges::transform(slots, slots.begin(), visit); };
  const auto map_operand = [&](schema::Operand& operand) {
    if (operand.source() == schema::Source::Value || operand.source() == schema::Source::Buffer)
      operand = {operand.source(), visit(operand.index()), operand.type()};
  };
  for (auto& argument : entry.arguments) each(argument->shape);
  for (auto& requirement : entry.requirements) requirement->slot = visit(requirement->slot);
  for (schema::PlanT* plan : {entry.kernels.get(), entry.native.get()}) {
    if (plan == nullptr) continue;
    if (plan->has_code != 0) plan->has_code = visit(plan->has_code);
    for (auto& scratch : plan->scratch) scratch->bytes = visit(scratch->bytes);
    for (auto& step : plan->steps) {
      step->when = visit(step->when);
      step->shared_bytes = visit(step->shared_bytes);
      for (auto* dimensions : {&step->grid, &step->block, &step->cluster}) each(*dimensions);
      if (step->resident_blocks != 0) step->resident_blocks = visit(step->resident_blocks);
      for (schema::Operand& operand : step->operands) map_operand(operand);
      for (auto& member : step->members) map_operand(*member->value);
      for (schema::Part& part : step->parts) part = {visit(part.buffer()), visit(part.offset())};
    }
  }
}

[[noreturn]] void fail_too_large() {
  fail("the entry's expressions pass the limit of ", program::kMaxSlots, " distinct operations and constants");
}

}  // namespace

Graph::Graph() : nodes_(kInputs + kLaterFacts) {
  for (size_t i = 0; i < program::kMaxArguments; ++i) nodes_[argument(i)].arguments = uint64_t{1} << i;
}

Graph::Id Graph::fact(schema::Fact fact) {
  const auto number = static_cast<Id>(fact);
  return number < program::kFactCount ? number : number + program::kMaxArguments;
}

Graph::Id Graph::add(const Node& node) {
  if (nodes_.size() > UINT16_MAX) fail_too_large();
  nodes_.push_back(node);
  return static_cast<Id>(nodes_.size() - 1);
}

Graph::Id Graph::constant(int64_t bits) {
  const auto found = constants_.find(bits);
  if (found != constants_.end()) return found->second;
  return constants_[bits] = add({.is_folded = true,
                                 .value = {bits, true},
                                 .zero_bits = std::min(std::countr_zero(static_cast<uint64_t>(bits)), kMostZeroBits)});
}

Graph::Id Graph::has_code_for(const std::vector<std::string>& architectures) {
  const auto found = architectures_.find(architectures);
  return found != architectures_.end() ? found->second : architectures_[architectures] = placeholder();
}

int Graph::zero_bits_of(Op op, Id a, Id b, Id c) const {
  const int left = nodes_[a].zero_bits, right = nodes_[b].zero_bits;
  switch (op) {
    case Op::Multiply: return std::min(left + right, kMostZeroBits);
    case Op::ShiftLeft: return std::min<int>(left + std::clamp<int64_t>(known(b).value_or(0), 0, 63), kMostZeroBits);
    case Op::BitAnd: return std::max(left, right);
    case Op::Add:
    case Op::Subtract:
    case Op::Min:
    case Op::Max: return std::min(left, right);
    case Op::Select: return std::min(right, nodes_[c].zero_bits);
    case Op::InRange: return left;
    default: return 0;
  }
}

std::optional<int64_t> Graph::known(Id id) const {
  const Node& node = nodes_[id];
  return node.is_folded && node.value.valid ? std::optional(node.value.bits) : std::nullopt;
}

std::optional<Graph::Id> Graph::simplified(Op op, Id a, Id b, Id c) const {
  const std::optional<int64_t> left = known(a), right = known(b);
  switch (op) {
    case Op::Add:
    case Op::Multiply: {
      const int64_t neutral = op == Op::Multiply;
      if (left == neutral) return b;
      if (right == neutral) return a;
      break;
    }
    case Op::Divide:
    case Op::CeilDiv:
      if (right == 1) return a;
      break;
    case Op::And:
    case Op::Or: {
      const int64_t decisive = op == Op::Or;
      if (left) return left == decisive ? a : b;
      if (right) return right == decisive ? b : a;
      break;
    }
    case Op::Select:
      if (left) return left == 0 ? c : b;
      if (b == c) return b;
      break;
    default: break;
  }
  return std::nullopt;
}

Graph::Id Graph::apply(Op op, Id a, Id b, Id c) {
  if (const auto simple = simplified(op, a, b, c)) return *simple;
  Node node{.is_instruction = true, .op = op, .operands = {a, b, c}, .is_folded = true};
  node.zero_bits = zero_bits_of(op, a, b, c);
  for (const Id operand : node.operands) {
    node.is_folded &= nodes_[operand].is_folded;
    node.arguments |= nodes_[operand].arguments;
  }
  if (node.is_folded) {
    node.value = program::apply(op, nodes_[a].value, nodes_[b].value, nodes_[c].value);
    if (node.value.valid) return constant(node.value.bits);
  }
  const auto found = instructions_.find({op, node.operands});
  if (found != instructions_.end()) return found->second;
  return instructions_[{op, node.operands}] = add(node);
}

std::set<Graph::Id> Graph::leaves(Id id, Op op) const {
  std::set<Id> found, seen;
  for (std::vector<Id> unread{id}; !unread.empty();) {
    const Id next = unread.back();
    unread.pop_back();
    if (!seen.insert(next).second) continue;
    const Node& node = nodes_[next];
    if (node.is_instruction && node.op == op) {
      unread.insert(unread.end(), node.operands.begin() + (op == Op::Select), node.operands.end());
    } else {
      found.insert(next);
    }
  }
  return found;
}

std::set<int64_t> Graph::choices(Id id) const {
  std::set<int64_t> constants;
  for (const Id leaf : leaves(id, Op::Select)) constants.insert(nodes_[leaf].value.bits);
  return constants;
}

bool Graph::implies(Id condition, Id other, bool value) const {
  const std::set<Id> given = leaves(condition, Op::And), asked = leaves(other, Op::And);
  if (value) return std::ranges::all_of(asked, [&](Id id) { return given.contains(id) || known(id) == 1; });
  const auto negates_one_of = [&](const std::set<Id>& ids) {
    return [&](Id id) {
      const Node& node = nodes_[id];
      return node.is_instruction && node.op == Op::Not && std::ranges::includes(ids, leaves(node.operands[0], Op::And));
    };
  };
  return std::ranges::any_of(asked, negates_one_of(given)) || std::ranges::any_of(given, negates_one_of(asked));
}

bool Graph::may_equal(Id first, Id second) const {
  const Node &a = nodes_[first], &b = nodes_[second];
  if (a.is_instruction && b.is_instruction && a.operands[0] == b.operands[0]) {
    return may_equal(a.operands[1], b.operands[1]) || may_equal(a.operands[2], b.operands[2]);
  }
  const std::set<int64_t> others = choices(second);
  return std::ranges::any_of(choices(first), [&](int64_t value) { return others.contains(value); });
}

void Graph::finish(schema::EntryT& entry) const {
  std::vector<bool> used(nodes_.size());
  map_slots(entry, [&](Id id) {
    used[id] = true;
    return id;
  });
  for (size_t id = nodes_.size() - 1; id >= kInputs; --id) {
    if (!used[id] || !nodes_[id].is_instruction) continue;
    for (const Id operand : nodes_[id].operands) used[operand] = true;
  }

  entry.program = std::make_unique<schema::ProgramT>();
  std::vector<uint16_t> slots(nodes_.size());
  uint16_t next = 0;
  for (; next < argument(entry.arguments.size()); ++next) slots[next] = next;
  for (size_t id = kInputs; id < nodes_.size(); ++id) {
    if (!used[id] || nodes_[id].is_instruction) continue;
    slots[id] = next++;
    entry.program->constants.push_back(nodes_[id].value.bits);
    if (id < kInputs + kLaterFacts) {
      entry.program->facts.emplace_back(static_cast<schema::Fact>(id - program::kMaxArguments), slots[id]);
    }
  }
  for (size_t id = kInputs; id < nodes_.size(); ++id) {
    if (!used[id] || !nodes_[id].is_instruction) continue;
    slots[id] = next++;
    const auto [a, b, c] = nodes_[id].operands;
    entry.program->code.emplace_back(nodes_[id].op, slots[a], slots[b], slots[c]);
  }
  for (const auto& [names, id] : architectures_) {
    if (!used[id]) continue;
    auto& wanted = *entry.program->architectures.emplace_back(std::make_unique<schema::ArchitectureSlotT>());
    wanted.names = names;
    wanted.slot = slots[id];
  }
  if (next > program::kMaxSlots) fail_too_large();
  map_slots(entry, [&](Id id) { return slots[id]; });
}

}  // namespace accy::generator
