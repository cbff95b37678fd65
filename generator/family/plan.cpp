#include "family/plan.hpp"

#include "family/arguments.hpp"
#include "read/limits.hpp"
#include "support/text.hpp"
#include "support/types.hpp"

namespace accy::generator {
namespace {

using schema::Op;
using schema::Source;
using schema::StepKind;
using Kind = Value::Kind;
using Id = Graph::Id;
using NamedValues = std::vector<std::pair<std::string, Value>>;

// The same on every GPU.
constexpr std::array<int64_t, 3> kLargestBlock{1024, 1024, 64};
constexpr int64_t kMostThreads = 1024;
constexpr uint32_t kScratchAlignment = 256;
// Bounds the work on repeats that add no step.
constexpr size_t kMostVisits = 100 * program::kMaxSteps;

std::string spell_cuda(const std::string& word) {
  const std::optional<accy_type> type = find_type(word);
  return type ? cuda_type_name(*type) : word;
}

std::string spell_native(const std::string& word) {
  return word == "f16" || word == "bf16" ? "accy::" + word : spell_cuda(word);
}

class PlanBuilder {
 public:
  PlanBuilder(Graph& graph, const DeriveContext& context, schema::EntryT& entry, schema::PlanT& plan)
      : graph_(graph), context_(context), entry_(entry), plan_(plan) {
    for (const auto& argument : entry.arguments) {
      Id count = graph.constant(1);
      for (const Id dimension : argument->shape) count = graph.apply(Op::Multiply, count, dimension);
      buffers_.push_back({argument->type, count, argument->access != schema::Access::In});
    }
  }

  Code kernels(FamilyCall call) && {
    add_family(call, graph_.constant(1));
    return std::move(code_);
  }

  Code native(FamilyCall call, const NativeFunction& function) && {
    spell_ = spell_native;
    const Id always = graph_.constant(1);
    add_recipe(call, function.options);
    add_scratch(call, function.scratch, always);
    schema::StepT& step = add_step(StepKind::Call, always, function.name.place);
    add_use(call, step, function.name, arguments_for(call, function.args));
    return std::move(code_);
  }

 private:
  struct Buffer {
    accy_type type;
    Id count;
    bool writable;
  };

  std::string expand(FamilyCall& call, const Pattern& pattern) const {
    return call.scope.expand(pattern, [&](const std::string& word) {
      return call.family->types.contains(word) ? call.family->types.at(word).cpp_name : spell_(word);
    });
  }

  void add_recipe(FamilyCall& call, const std::vector<Pattern>& options) {
    const auto add_once = [](auto& list, const auto& item) {
      if (std::ranges::find(list, item) == list.end()) list.push_back(item);
    };
    Recipe& recipe = code_.recipe;
    for (const auto& [name, pattern] : call.family->defines) {
      const std::pair define(name, expand(call, pattern));
      if (define.second.find_first_of("\r\n") != std::string::npos || define.second.ends_with('\\')) {
        fail_at(pattern.place, "the macro ", name, " must fit on one line");
      }
      const auto conflicts = [&](const auto& other) { return other.first == define.first && other != define; };
      if (std::ranges::any_of(recipe.defines, conflicts))
        fail_at(pattern.place, "inlined families give the macro ", name, " two values");
      add_once(recipe.defines, define);
    }
    if (std::ranges::find(recipe.families, call.family) != recipe.families.end()) return;
    recipe.families.push_back(call.family);
    for (const Pattern& pattern : options) {
      const std::string option = expand(call, pattern);
      if (option == "-I" || option == "-D") fail_at(pattern.place, "join ", option, " to its value");
      recipe.options.push_back(option.starts_with("-I") ? "-I" + (call.family->folder() / option.substr(2)).string()
                                                        : option);
    }
  }

  void add_family(FamilyCall& call, Id when) {
    add_recipe(call, call.family->options);
    add_scratch(call, call.family->scratch, when);
    add_steps(call, call.family->steps, when);
  }

  Id narrowed(FamilyCall& call, Id when, const Condition& condition) {
    return condition ? graph_.apply(Op::And, when, call.scope.condition(*condition)) : when;
  }

  void add_scratch(FamilyCall& call, const std::vector<Scratch>& list, Id outer) {
    for (const Scratch& scratch : list) {
      const Id when = narrowed(call, outer, scratch.when);
      if (graph_.known(when) == 0) {
        call.scope.define(scratch.name, call.scope.null_buffer());
        continue;
      }
      if (plan_.scratch.size() == program::kMaxArguments) {
        fail_at(scratch.type.place, "the scratch buffers pass the limit of ", program::kMaxArguments);
      }
      Type type = call.scope.type(scratch.type);
      type.alignment = kScratchAlignment;
      type.is_scratch = true;
      const Id count = graph_.apply(Op::Select, when, element_count(call.scope, scratch.shape), graph_.constant(0));
      // Plain bytes fit any pointer.
      call.scope.define(scratch.name,
                        {Kind::Buffer, graph_.constant(buffers_.size()), {}, type.id == ACCY_U8 ? Type{} : type});
      buffers_.push_back({type.id, count, true});
      schema::ScratchT& out = *plan_.scratch.emplace_back(std::make_unique<schema::ScratchT>());
      out.name = scratch.name;
      out.bytes = bytes_of(buffers_.back());
    }
  }

  Id bytes_of(const Buffer& buffer) {
    return graph_.apply(Op::Multiply, buffer.count, graph_.constant(accy_type_size(buffer.type)));
  }

  void add_steps(FamilyCall& call, const std::vector<Step>& steps, Id outer) {
    for (const Step& step : steps) {
      if (++visits_ > kMostVisits) fail_at(step.place, "the steps pass the limit of ", program::kMaxSteps);
      const Id when = narrowed(call, outer, step.when);
      if (graph_.known(when) != 0)
        std::visit([&](const auto& action) { add(call, action, when, step.place); }, step.action);
    }
  }

  schema::StepT& add_step(StepKind kind, Id when, const Place& place) {
    if (plan_.steps.size() == program::kMaxSteps) fail_at(place, "the steps pass the limit of ", program::kMaxSteps);
    schema::StepT& step = *plan_.steps.emplace_back(std::make_unique<schema::StepT>());
    step.kind = kind;
    step.when = when;
    step.shared_bytes = graph_.constant(0);
    return step;
  }

  Value passable(FamilyCall& call, const Expression& expression) {
    const Value value = call.scope.evaluate(expression);
    if (value.kind == Kind::Word)
      fail_at(expression.place, '`', expression.text, "` is a word, which a step cannot pass");
    return value.kind == Kind::Buffer ? value : call.scope.converted(expression, value.type);
  }

  NamedValues arguments_for(FamilyCall& call, const CallArguments& args) {
    if (!args) return call.arguments;
    if (args->size() > program::kMaxArguments)
      fail_at(args->back().place, "args pass the limit of ", program::kMaxArguments);
    NamedValues values;
    for (const Expression& expression : *args) {
      const bool instance_lacks_it =
          std::ranges::count(call.family->arguments, expression.text, &Argument::name) != 0 &&
          std::ranges::count(call.arguments, expression.text, &NamedValues::value_type::first) == 0;
      if (!instance_lacks_it) values.emplace_back(expression.text, passable(call, expression));
    }
    return values;
  }

  static schema::Operand operand(const Value& value) {
    if (value.kind == Kind::Buffer) return {Source::Buffer, value.id, value.type.id};
    return value.argument ? schema::Operand(Source::Argument, *value.argument, value.type.id)
                          : schema::Operand(Source::Value, value.id, value.type.id);
  }

  void add_use(FamilyCall& call, schema::StepT& step, const Pattern& name, const NamedValues& values) {
    step.name = expand(call, name);
    const auto belongs = [](unsigned char c) {
      return std::isalnum(c) != 0 || std::string_view("_:<>,.()+- ").find(c) != std::string::npos;
    };
    if (step.name.empty() || !std::ranges::all_of(step.name, belongs))
      fail_at(name.place, '`', step.name, "` is not a C++ name");
    Use& use = code_.uses.emplace_back(Use{&step, {}, call.family, name.place.line});
    for (const auto& [text, value] : values) {
      step.operands.push_back(operand(value));
      use.passed.push_back({value.kind == Kind::Buffer, value.type, text});
    }
  }

  std::vector<Id> dimensions(FamilyCall& call, const std::vector<Expression>& list) {
    std::vector<Id> ids(list.empty() ? 0 : 3, graph_.constant(1));
    for (size_t i = 0; i < list.size(); ++i) ids[i] = call.scope.integer(list[i]);
    return ids;
  }

  void check_block(const FamilyCall& call, const Step::Kernel& kernel, const std::vector<Id>& block) const {
    int64_t threads = 1;
    std::set<std::string> names;
    for (size_t i = 0; i < kernel.block.size(); ++i) {
      const int64_t size = graph_.known(block[i]).value_or(1);
      names.merge(call.family->vocabulary.names_in(kernel.block[i]));
      if (size < 1 || size > kLargestBlock.at(i) || (threads *= size) > kMostThreads) {
        throw Unmet{concat("a block of 1 to ", kMostThreads, " threads, at most ", kLargestBlock[2], " of them in z"),
                    names};
      }
    }
  }

  void add(FamilyCall& call, const Step::Kernel& kernel, Id when, const Place& place) {
    schema::StepT& step = add_step(StepKind::Kernel, when, place);
    step.grid = dimensions(call, kernel.grid);
    step.block = dimensions(call, kernel.block);
    step.cluster = dimensions(call, kernel.cluster);
    check_block(call, kernel, step.block);
    if (kernel.shared_bytes) step.shared_bytes = call.scope.integer(*kernel.shared_bytes);
    step.cooperative = kernel.cooperative;
    step.overlap = kernel.overlap;
    add_use(call, step, kernel.name, arguments_for(call, kernel.args));
  }

  Buffer definite(const Value& value, const Expression& source) const {
    const int64_t number = graph_.known(value.id).value_or(-1);
    if (number < 0) fail_at(source.place, '`', source.text, "` must be one buffer, known at build time");
    return buffers_.at(number);
  }

  // A fill or a copy skips an optional buffer that is absent.
  Id when_present(Id when, const Value& value) {
    const bool optional = value.kind == Kind::Buffer && value.argument && entry_.arguments[*value.argument]->optional;
    return optional ? graph_.apply(Op::And, when, Graph::argument(*value.argument)) : when;
  }

  void add(FamilyCall& call, const Step::Fill& fill, Id when, const Place& place) {
    const Value target = call.scope.expect(Kind::Buffer, fill.buffer);
    const Buffer buffer = definite(target, fill.buffer);
    if (!buffer.writable) fail_at(fill.buffer.place, fill.buffer.text, " is an `in` buffer, so it cannot be filled");
    Id count = fill.count ? call.scope.integer(*fill.count) : buffer.count;
    Value value{Kind::Integer, graph_.constant(0), {}, {buffer.type}};
    if (fill.value && fill.value->text != "0") {
      if (lanes_of(buffer.type) != 0)
        fail_at(place, "a buffer of ", type_name(buffer.type), " can be filled only with 0");
      value = call.scope.converted(*fill.value, value.type);
    } else if (lanes_of(buffer.type) != 0 || buffer.type == ACCY_F16 || buffer.type == ACCY_BF16) {
      // No expression has these types, but their zero is all zero bytes.
      count = bytes_of({buffer.type, count});
      value.type = {ACCY_U8};
    }
    add_step(StepKind::Fill, when_present(when, target), place).operands = {
        operand(target), operand(value), {Source::Value, count, ACCY_U64}};
  }

  void add(FamilyCall& call, const Step::Copy& copy, Id when, const Place& place) {
    const Value source = passable(call, copy.source);
    const Id bytes = source.kind == Kind::Buffer ? bytes_of(definite(source, copy.source))
                                                 : graph_.constant(accy_type_size(source.type.id));
    schema::StepT& step = add_step(StepKind::Copy, when_present(when, source), place);
    add_use(call, step, copy.symbol, {{copy.source.text, source}});
    step.operands.emplace_back(Source::Value, bytes, ACCY_U64);
  }

  void add(FamilyCall& call, const Step::Repeat& repeat, Id when, const Place& place) {
    if (repeat.values.size() > program::kMaxSteps) fail_at(place, "the steps pass the limit of ", program::kMaxSteps);
    for (const Expression& value : repeat.values) {
      FamilyCall round = call;
      round.scope.define(repeat.name, call.scope.evaluate(value));
      add_steps(round, repeat.steps, when);
    }
  }

  void add(FamilyCall& outer, const Step::Inline& step, Id when, const Place& place) {
    if (++inlining_depth_ > limits::kInliningDepth)
      fail_at(place, "families inline each other deeper than the limit of ", limits::kInliningDepth);
    const Family& family = context_.catalog.find(step.family, place);
    std::map<std::string, Setting> given;
    for (const auto& [key, pattern] : step.parameters) {
      given[key->text].value =
          family.parameter(*key).accept({Node::Kind::Scalar, pattern.place, outer.scope.expand(pattern)});
    }
    FamilyCall inner = open_call(family, settle_parameters(family, given, place), graph_, context_);
    bind_arguments(inner, arguments_for(outer, step.args), when, place);
    add_requirements(inner, when, entry_);
    add_family(inner, when);
    --inlining_depth_;
  }

  void bind_arguments(FamilyCall& inner, const NamedValues& values, Id when, const Place& place) {
    const std::vector<const Argument*> wanted = present_arguments(inner);
    if (wanted.size() != values.size())
      fail_at(place, inner.family->name, " takes ", wanted.size(), " arguments, not ", values.size());
    for (size_t i = 0; i < wanted.size(); ++i) {
      const Argument& argument = *wanted[i];
      const Value& value = values[i].second;
      const Type type = inner.scope.type(argument.type);
      const bool is_buffer = argument.access != schema::Access::Scalar;
      // Kernels check what a buffer holds.
      if (is_buffer != (value.kind == Kind::Buffer) || (!is_buffer && value.type.id != type.id)) {
        fail_at(place, inner.family->name, " takes ", argument.name, " as a ", is_buffer ? "buffer of " : "",
                type_name(type.id), ", which `", values[i].first, "` is not");
      }
      if (const int64_t number = graph_.known(value.id).value_or(-1);
          argument.access >= schema::Access::Out && number >= 0 && !buffers_.at(number).writable) {
        fail_at(place, inner.family->name, " writes ", argument.name, ", but ", values[i].first, " is an `in` buffer");
      }
      if (value.kind == Kind::Integer && (argument.min || argument.max || !argument.axis.empty())) {
        const auto [min, max] = family_bounds(argument, type, inner.scope);
        const Id within = graph_.apply(Op::And, graph_.apply(Op::LessEqual, graph_.constant(min), value.id),
                                       graph_.apply(Op::LessEqual, value.id, graph_.constant(max)));
        add_requirement(graph_, when, within, {concat(min, " <= ", values[i].first, " <= ", max)}, entry_);
      }
      inner.arguments.emplace_back(argument.name, value);
    }
    for (const auto& [name, value] : inner.arguments) inner.scope.define(name, value);
  }

  Graph& graph_;
  const DeriveContext& context_;
  schema::EntryT& entry_;
  schema::PlanT& plan_;
  std::string (*spell_)(const std::string&) = spell_cuda;
  std::vector<Buffer> buffers_;  // by number
  Code code_;
  size_t inlining_depth_ = 0;
  size_t visits_ = 0;
};

}  // namespace

Code derive_kernel_plan(const FamilyCall& call, const DeriveContext& context, schema::EntryT& entry) {
  entry.kernels = std::make_unique<schema::PlanT>();
  return PlanBuilder(call.scope.graph(), context, entry, *entry.kernels).kernels(call);
}

Code derive_native_plan(const FamilyCall& call, const NativeFunction& function, const DeriveContext& context,
                        schema::EntryT& entry) {
  entry.native = std::make_unique<schema::PlanT>();
  return PlanBuilder(call.scope.graph(), context, entry, *entry.native).native(call, function);
}

}  // namespace accy::generator
