#include "derive/operands.hpp"

namespace accy::generator {
namespace {

schema::Operand plain_operand(const Graph& graph, const Value& value, const std::string& text,
                              const SourceLocation& place, schema::StepT& step) {
  using schema::Source;
  if (value.kind != Value::Kind::Buffer) {
    return {value.argument ? Source::Argument : Source::Value, value.argument.value_or(value.id), value.type.id};
  }
  if (!value.offset) return {Source::Buffer, value.id, value.type.id};
  if (graph.never_valid(*value.offset) || graph.known(*value.offset).value_or(0) < 0 ||
      graph.known(value.length).value_or(0) < 0)
    fail_at(place, '`', text, "` lies outside the buffer's shape");
  step.parts.emplace_back(value.id, *value.offset);
  return {Source::Part, static_cast<uint16_t>(step.parts.size() - 1), value.type.id};
}

// A member may be a dim3, whose sizes are members in turn.
void add_members(const Graph& graph, const std::vector<MemberValue>& members, const std::string& prefix,
                 uint32_t byte_offset, schema::StepT& step) {
  for (const MemberValue& member : members) {
    if (member.value.members) {
      add_members(graph, *member.value.members, concat(prefix, member.name, '.'), byte_offset + member.byte_offset,
                  step);
      continue;
    }
    schema::MemberT& added = *step.members.emplace_back(std::make_unique<schema::MemberT>());
    added.name = prefix + member.name;
    added.operand = step.operands.size();
    added.byte_offset = byte_offset + member.byte_offset;
    added.value =
        std::make_unique<schema::Operand>(plain_operand(graph, member.value, member.text, member.place, step));
  }
}

}  // namespace

void add_operand(const Graph& graph, const Value& value, const std::string& text, const SourceLocation& place,
                 schema::StepT& step) {
  if (!value.members) return step.operands.push_back(plain_operand(graph, value, text, place, step));
  if (step.kind != schema::StepKind::Kernel && step.kind != schema::StepKind::Native)
    fail_at(place, '`', text, "` is filled in from several values, so it can only be passed in `args`");
  add_members(graph, *value.members, "", 0, step);
  step.operands.emplace_back(schema::Source::Members, 0, value.type.id);

  uint64_t bytes = 0;
  for (const schema::Operand& each : step.operands)
    bytes += each.source() == schema::Source::Members ? accy_type_size(each.type()) : 0;
  if (bytes > program::kMaxMemberBytes || step.members.size() > program::kMaxMembers) {
    fail_at(place, "the structs of this step pass the limit of ", program::kMaxMemberBytes, " bytes or ",
            program::kMaxMembers, " values");
  }
}

std::vector<Graph::Id> buffers_in(const schema::StepT& step, size_t operand) {
  std::vector<Graph::Id> buffers;
  const auto add = [&](const schema::Operand& it) {
    if (it.source() == schema::Source::Buffer) buffers.push_back(it.index());
    if (it.source() == schema::Source::Part) buffers.push_back(step.parts[it.index()].buffer());
  };
  add(step.operands[operand]);
  for (const auto& member : step.members) {
    if (member->operand == operand) add(*member->value);
  }
  return buffers;
}

}  // namespace accy::generator
