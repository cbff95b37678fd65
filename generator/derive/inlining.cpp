#include "derive/inlining.hpp"

#include "derive/arguments.hpp"
#include "support/text.hpp"
#include "support/types.hpp"

namespace accy::generator {
namespace {

using schema::Access;
using schema::Op;
using Kind = Value::Kind;
using Id = Graph::Id;

std::string described(bool is_buffer, const Type& type) {
  if (type.id == 0) return "a buffer";
  return concat(is_buffer ? "a buffer of " : "a scalar of ", is_struct(type.id) ? type.cpp_name : type_name(type.id));
}

class Binder {
 public:
  Binder(FamilyScope& inner, const Family& outermost, const NamedValues& given, Id when, const SourceLocation& place,
         schema::EntryT& entry)
      : inner_(inner),
        outermost_(outermost),
        given_(given),
        when_(when),
        place_(place),
        entry_(entry),
        graph_(inner.scope.graph()),
        family_(inner.family->name),
        wanted_(present_arguments(inner)) {}

  void bind() {
    if (wanted_.size() != given_.size())
      fail_at(place_, family_, " takes ", wanted_.size(), " arguments, not ", given_.size());
    for (size_t i = 0; i < wanted_.size(); ++i) inner_.arguments.emplace_back(wanted_[i]->name, typed_value(i));
    define_arguments(wanted_, inner_);
    for (size_t i = 0; i < wanted_.size(); ++i) {
      if (wanted_[i]->access == Access::Scalar) {
        require_bounds(i);
        continue;
      }
      require_length(i);
      require_alignment(i);
      require_same_layout(i);
      for (size_t earlier = 0; earlier < i; ++earlier) {
        if (wanted_[earlier]->access != Access::Scalar) require_apart(earlier, i);
      }
    }
  }

 private:
  const std::string& text(size_t index) const { return given_[index].first; }
  const Value& bound(size_t index) const { return inner_.arguments[index].second; }

  // The value with the type that the inlined family declares, so that its kernels are checked as in a direct call.
  Value typed_value(size_t index) {
    const Argument& argument = *wanted_[index];
    Value value = given_[index].second;
    Type type = inner_.scope.type(argument.type);
    const bool is_buffer = argument.access != Access::Scalar;
    const bool is_same = value.type.id == type.id && value.type.layout_hash == type.layout_hash;
    if (is_buffer != (value.kind == Kind::Buffer) || (value.type.id != 0 && !is_same)) {
      fail_at(place_, family_, " takes ", argument.name, " as ", described(is_buffer, type), ", but `", text(index),
              "` is ", described(value.kind == Kind::Buffer, value.type),
              value.type.id == type.id && !is_same ? " with other fields" : "");
    }
    if (argument.access >= Access::Out && !value.is_writable)
      fail_at(place_, family_, " writes ", argument.name, ", but ", text(index), " is an `in` buffer");
    if (is_buffer) type.alignment = buffer_alignment(argument, type, inner_.scope);
    value.type = type;
    value.skipped.reset();
    return value;
  }

  void require(Id when, Id condition, const std::string& text) {
    if (graph_.known(when) == 0) return;
    if (graph_.known(condition) == 0) fail_at(place_, "this step can never meet ", text);
    add_requirement(graph_, when, condition, {text}, entry_);
  }

  void require_bounds(size_t index) {
    const Argument& argument = *wanted_[index];
    const Value& value = bound(index);
    const bool has_reals = value.kind == Kind::Float;
    if ((!has_reals && value.kind != Kind::Integer) || (!argument.min && !argument.max && argument.axis.empty()))
      return;
    const auto [min, max] = family_bounds(argument, value.type, inner_.scope);
    const Op at_most = has_reals ? Op::FloatLessEqual : Op::LessEqual;
    require(when_,
            graph_.apply(Op::And, graph_.apply(at_most, graph_.constant(min), value.id),
                         graph_.apply(at_most, value.id, graph_.constant(max))),
            concat(slot_text(value.type.id, min), " <= ", text(index), " <= ", slot_text(value.type.id, max),
                   " (the limits of ", argument.name, " in ", family_, ')'));
  }

  void require_length(size_t index) {
    const Argument& argument = *wanted_[index];
    const Value& outer = given_[index].second;
    const Id zero = graph_.constant(0), needed = bound(index).length;
    Id length = inner_.scope.length_as(outer, bound(index).type.id);
    if (!argument.optional) length = graph_.apply(Op::Select, outer.present, length, zero);
    if (length == needed) return;

    Id fits = graph_.apply(Op::LessEqual, needed, length);
    for (const Expression& dimension : argument.shape)
      fits = graph_.apply(Op::And, fits, graph_.apply(Op::LessEqual, zero, inner_.scope.integer(dimension)));
    require(argument.optional ? graph_.apply(Op::And, when_, outer.present) : when_, fits,
            concat("the length of `", text(index), "` >= that of ", argument.name, '[',
                   join(argument.shape, ", ", &Expression::text), "] in ", family_));
  }

  // The entry's arguments that a buffer may turn out to be. Scratch is aligned for anything, and overlaps nothing.
  std::vector<size_t> arguments_behind(size_t index) const {
    std::vector<size_t> numbers;
    for (const int64_t number : graph_.choices(bound(index).id)) {
      if (number >= 0 && static_cast<size_t>(number) < entry_.arguments.size()) numbers.push_back(number);
    }
    return numbers;
  }

  void require_alignment(size_t index) {
    for (const size_t number : arguments_behind(index)) {
      uint32_t& alignment = entry_.arguments[number]->alignment;
      alignment = std::max(alignment, bound(index).type.alignment);
    }
    const uint32_t alignment = bound(index).type.alignment;
    if (graph_.known_factor(start(index)) >= alignment) return;
    const Id rest = graph_.apply(Op::Remainder, start(index), graph_.constant(alignment));
    require(
        when_, graph_.apply(Op::Equal, rest, graph_.constant(0)),
        concat('`', text(index), "` is aligned to ", alignment, " bytes, as ", wanted_[index]->name, " in ", family_));
  }

  // Otherwise the application would pass what the inlined family's native code makes or expects.
  void require_same_layout(size_t index) const {
    if (!wanted_[index]->opaque || !outermost_.cpu_is_emulated) return;
    for (const size_t number : arguments_behind(index)) {
      const std::string& name = entry_.arguments[number]->name;
      if (std::ranges::find(outermost_.arguments, name, &Argument::name)->opaque) continue;
      fail_at(place_, wanted_[index]->name, " is opaque in ", family_, ": on cpu, this step's emulated kernels lay ",
              name, " out otherwise than a direct call does. Pass scratch, or remove `cpu: emulated`, or mark ", name,
              " `opaque: true` and use it only with families that inline");
    }
  }

  // The bytes of its buffer that an argument covers.
  Id start(size_t index) const { return bound(index).offset.value_or(graph_.constant(0)); }
  Id end(size_t index) const {
    const Id size = graph_.constant(accy_type_size(bound(index).type.id));
    return graph_.apply(Op::Add, start(index), graph_.apply(Op::Multiply, bound(index).length, size));
  }

  void require_apart(size_t first, size_t second) {
    const Value &a = bound(first), &b = bound(second);
    const bool may_coincide = may_alias(*wanted_[first], *wanted_[second]);
    if ((!a.is_writable && !b.is_writable) || (may_coincide && start(first) == start(second))) return;
    if (graph_.may_equal(a.id, b.id)) {
      Id differ = a.id == b.id ? graph_.constant(0) : graph_.apply(Op::Not, graph_.apply(Op::Equal, a.id, b.id));
      const auto allow = [&](Op op, Id left, Id right) {
        differ = graph_.apply(Op::Or, differ, graph_.apply(op, left, right));
      };
      if (a.offset || b.offset) {
        allow(Op::LessEqual, end(first), start(second));
        allow(Op::LessEqual, end(second), start(first));
        if (may_coincide) allow(Op::Equal, start(first), start(second));
      }
      require(graph_.apply(Op::And, when_, a.present), differ,
              concat('`', text(first), "` != `", text(second), "` (", wanted_[first]->name, " and ",
                     wanted_[second]->name, " may not overlap in ", family_, ')'));
    }
    for (const size_t one : arguments_behind(first)) {
      for (const size_t other : arguments_behind(second)) {
        entry_.arguments[one]->may_alias &= ~(uint64_t{1} << other);
        entry_.arguments[other]->may_alias &= ~(uint64_t{1} << one);
      }
    }
  }

  FamilyScope& inner_;
  const Family& outermost_;
  const NamedValues& given_;
  Id when_;
  const SourceLocation& place_;
  schema::EntryT& entry_;
  Graph& graph_;
  const std::string& family_;
  std::vector<const Argument*> wanted_;
};

void add_inlined(const std::vector<Step>& steps, Catalog& catalog, std::map<std::string, uint32_t>& versions) {
  for (const Step& step : steps) {
    if (const auto* group = std::get_if<Step::Group>(&step.action)) add_inlined(group->steps, catalog, versions);
    if (const auto* loop = std::get_if<Step::Repeat>(&step.action)) add_inlined(loop->body.steps, catalog, versions);
    if (const auto* cases = std::get_if<Step::Cases>(&step.action)) add_inlined(cases->steps, catalog, versions);
    const auto* current = std::get_if<Step::Inline>(&step.action);
    // One that is missing is an error only where its step applies.
    const Family* family = current != nullptr ? catalog.try_find(current->family) : nullptr;
    if (family != nullptr && versions.emplace(family->name, family->version).second)
      add_inlined(family->steps, catalog, versions);
  }
}

}  // namespace

std::vector<std::string> inlined_versions(const Family& family, Catalog& catalog) {
  std::map<std::string, uint32_t> versions;
  add_inlined(family.steps, catalog, versions);
  std::vector<std::string> list;
  for (const auto& [name, version] : versions) {
    if (version > 1) list.push_back(concat(name, ' ', version));
  }
  return list;
}

void bind_arguments(FamilyScope& inner, const Family& outermost, const NamedValues& given, Id when,
                    const SourceLocation& place, schema::EntryT& entry) {
  Binder(inner, outermost, given, when, place, entry).bind();
}

}  // namespace accy::generator
