#include "derive/plan.hpp"

#include "derive/inlining.hpp"
#include "derive/predecessors.hpp"
#include "document/limits.hpp"
#include "support/text.hpp"
#include "support/types.hpp"

namespace accy::generator {
namespace {

using schema::Op;
using schema::Source;
using schema::StepKind;
using Kind = Value::Kind;
using Id = Graph::Id;

// The same on every GPU.
constexpr std::array<int64_t, 3> kLargestBlock{1024, 1024, 64};
constexpr int64_t kMostThreads = 1024;
constexpr uint32_t kScratchAlignment = 256;
// Bounds the work on repeats that add no step.
constexpr size_t kMostVisits = 100 * program::kMaxSteps;

class PlanBuilder {
 public:
  PlanBuilder(Graph& graph, const DeriveContext& context, schema::EntryT& entry, schema::PlanT& plan)
      : graph_(graph), context_(context), entry_(entry), plan_(plan) {}

  void kernels(FamilyScope current, DerivedEntry& derived) && {
    add_family(current, graph_.constant(1));
    for (const Code& code : codes_) derived.code.families.push_back(code.recipe.family);
    // A source that no step uses is not compiled, unless the entry would then have no image to tell its devices by.
    const auto is_unused = [](const Code& code) { return code.uses.empty(); };
    if (std::ranges::all_of(codes_, is_unused)) {
      codes_.resize(1);
    } else {
      std::erase_if(codes_, is_unused);
    }
    for (size_t set = 0; set < codes_.size(); ++set) {
      for (const Use& use : codes_[set].uses) plan_.steps[use.step]->image_set = set;
    }
    derived.entry.more_images.resize(codes_.size() - 1);
    derived.code.kernels = std::move(codes_);
  }

  Code native(FamilyScope current, const NativeFunction& function) && {
    is_native_ = true;
    const Id always = graph_.constant(1);
    open_code(current, function.options);
    add_scratch(current, function.scratch, always);
    schema::StepT& step = add_step(StepKind::Call, always, function.name.place);
    Use& use = add_use(current, step, function.name, arguments_for(current, function.args));
    if (function.workspace) use.workspace = add_workspace(current, step, *function.workspace);
    return std::move(codes_[0]);
  }

 private:
  // Each family is compiled with its own source, macros and options alone, so a caller cannot change what it does.
  void open_code(FamilyScope& current, const std::vector<Pattern>& options) {
    Recipe recipe{current.family};
    for (const auto& [name, pattern] : current.family->defines) {
      const std::string& value = recipe.defines.emplace_back(name, cpp_text(current, pattern, is_native_)).second;
      if (value.find_first_of("\r\n") != std::string::npos || value.ends_with('\\'))
        fail_at(pattern.place, "the macro ", name, " must fit on one line");
    }
    for (const Pattern& pattern : options) {
      const std::string option = cpp_text(current, pattern, is_native_);
      if (option == "-I" || option == "-D") fail_at(pattern.place, "join ", option, " to its value");
      recipe.options.push_back(option);
    }
    current_code_ = std::ranges::find(codes_, recipe, &Code::recipe) - codes_.begin();
    if (current_code_ == codes_.size()) codes_.push_back({std::move(recipe)});
    std::ranges::copy(current.constants, std::back_inserter(codes_[current_code_].constants));
  }

  void add_family(FamilyScope& current, Id when) {
    const size_t callers_code = current_code_;
    open_code(current, current.family->options);
    add_scratch(current, current.family->scratch, when);
    add_steps(current, current.family->steps, when);
    current_code_ = callers_code;
  }

  Id narrowed(FamilyScope& current, Id when, const Condition& condition) {
    return condition ? graph_.apply(Op::And, when, current.scope.condition(*condition)) : when;
  }

  void add_scratch(FamilyScope& current, const std::vector<Scratch>& list, Id outer) {
    for (const Scratch& scratch : list) {
      const Id when = narrowed(current, outer, scratch.when);
      if (graph_.known(when) == 0) {
        current.scope.define(scratch.name, current.scope.null_buffer());
        continue;
      }
      if (plan_.scratch.size() == program::kMaxArguments) {
        fail_at(scratch.type.place, "the scratch buffers pass the limit of ", program::kMaxArguments);
      }
      Type type = current.scope.type(scratch.type);
      type.alignment = kScratchAlignment;
      type.is_scratch = true;
      // Plain bytes fit any pointer.
      Value buffer{Kind::Buffer,
                   graph_.constant(entry_.arguments.size() + plan_.scratch.size()),
                   {},
                   type.id == ACCY_U8 ? Type{} : type};
      buffer.length = graph_.apply(Op::Select, when, element_count(current.scope, scratch.shape), graph_.constant(0));
      buffer.present = graph_.constant(1);
      current.scope.define(scratch.name, buffer);
      schema::ScratchT& out = *plan_.scratch.emplace_back(std::make_unique<schema::ScratchT>());
      out.name = scratch.name;
      out.bytes = bytes_of(buffer.length, type.id);
    }
  }

  static accy_type element_type(const Value& buffer) {
    return buffer.type.id != 0 ? buffer.type.id : accy_type{ACCY_U8};
  }
  Id bytes_of(Id count, accy_type type) {
    return graph_.apply(Op::Multiply, count, graph_.constant(accy_type_size(type)));
  }

  void add_steps(FamilyScope& current, const std::vector<Step>& steps, Id outer) {
    for (const Step& step : steps) add_when(current, step, narrowed(current, outer, step.when));
  }

  void add_when(FamilyScope& current, const Step& step, Id when) {
    if (++visits_ > kMostVisits) fail_at(step.place, "the steps pass the limit of ", program::kMaxSteps);
    if (graph_.known(when) != 0)
      std::visit([&](const auto& action) { add(current, action, when, step.place); }, step.action);
  }

  schema::StepT& add_step(StepKind kind, Id when, const SourceLocation& place) {
    if (plan_.steps.size() == program::kMaxSteps) fail_at(place, "the steps pass the limit of ", program::kMaxSteps);
    schema::StepT& step = *plan_.steps.emplace_back(std::make_unique<schema::StepT>());
    step.kind = kind;
    step.when = when;
    step.shared_bytes = graph_.constant(0);
    return step;
  }

  Value passable(FamilyScope& current, const Expression& expression) {
    const Value value = current.scope.evaluate(expression);
    if (value.kind == Kind::Word)
      fail_at(expression.place, '`', expression.text, "` is a word, which a step cannot pass");
    return value.kind == Kind::Buffer ? value : current.scope.converted(expression, value.type);
  }

  NamedValues arguments_for(FamilyScope& current, const CallArguments& args) {
    if (!args) return current.arguments;
    if (args->size() > program::kMaxArguments)
      fail_at(args->back().place, "args pass the limit of ", program::kMaxArguments);
    NamedValues values;
    for (const Expression& expression : *args) {
      const bool instance_lacks_it =
          std::ranges::count(current.family->arguments, expression.text, &Argument::name) != 0 &&
          std::ranges::count(current.arguments, expression.text, &NamedValues::value_type::first) == 0;
      if (!instance_lacks_it) values.emplace_back(expression.text, passable(current, expression));
    }
    return values;
  }

  static schema::Operand operand(const Value& value) {
    if (value.kind == Kind::Buffer) return {Source::Buffer, value.id, value.type.id};
    return value.argument ? schema::Operand(Source::Argument, *value.argument, value.type.id)
                          : schema::Operand(Source::Value, value.id, value.type.id);
  }

  Use& add_use(FamilyScope& current, schema::StepT& step, const Pattern& name, const NamedValues& values) {
    step.name = cpp_text(current, name, is_native_);
    const auto belongs = [](unsigned char c) {
      return std::isalnum(c) != 0 || std::string_view("_:<>,.()+- ").find(c) != std::string::npos;
    };
    if (step.name.empty() || !std::ranges::all_of(step.name, belongs))
      fail_at(name.place, '`', step.name, "` is not a C++ name");
    Code& code = codes_[current_code_];
    Use& use = code.uses.emplace_back(Use{plan_.steps.size() - 1, step.kind, step.name, {}, name.place});
    for (const auto& [text, value] : values) {
      step.operands.push_back(operand(value));
      use.passed.push_back({value.kind == Kind::Buffer, value.type, text});
      if (!is_struct(value.type.id)) continue;
      const std::string& type = value.type.struct_name;
      code.structs.try_emplace(type, context_.layout_of(*current.family, current.family->types.at(type)));
    }
    return use;
  }

  // The workspace's inputs follow the function's own operands. They are read from slots, which a question about a call
  // sets even when it has no buffers.
  std::vector<Passed> add_workspace(FamilyScope& current, schema::StepT& step, const std::vector<Expression>& inputs) {
    step.sizes_workspace = true;
    std::vector<Passed> passed;
    for (const Expression& input : inputs) {
      const Value value = passable(current, input);
      if (value.kind == Kind::Buffer || value.kind == Kind::Opaque)
        fail_at(input.place, "a workspace is sized by numbers, but `", input.text, "` is not one");
      if (step.operands.size() == program::kMaxArguments)
        fail_at(input.place, "args and workspace together pass the limit of ", program::kMaxArguments);
      step.operands.emplace_back(Source::Value, value.id, value.type.id);
      passed.push_back({false, value.type, input.text});
    }
    return passed;
  }

  std::vector<Id> dimensions(FamilyScope& current, const std::vector<Expression>& list) {
    std::vector<Id> ids(list.empty() ? 0 : 3, graph_.constant(1));
    for (size_t i = 0; i < list.size(); ++i) ids[i] = current.scope.integer(list[i]);
    return ids;
  }

  void check_block(const FamilyScope& current, const Step::Kernel& kernel, const std::vector<Id>& block) const {
    int64_t threads = 1;
    std::set<std::string> names;
    for (size_t i = 0; i < kernel.block.size(); ++i) {
      const int64_t size = graph_.known(block[i]).value_or(1);
      names.merge(current.scope.vocabulary().names_in(kernel.block[i]));
      if (size < 1 || size > kLargestBlock.at(i) || (threads *= size) > kMostThreads) {
        throw UnmetRequirement{
            concat("a block of 1 to ", kMostThreads, " threads, at most ", kLargestBlock[2], " of them in z"), names};
      }
    }
  }

  void add(FamilyScope& current, const Step::Kernel& kernel, Id when, const SourceLocation& place) {
    schema::StepT& step = add_step(StepKind::Kernel, when, place);
    step.grid = dimensions(current, kernel.grid);
    step.block = dimensions(current, kernel.block);
    step.cluster = dimensions(current, kernel.cluster);
    check_block(current, kernel, step.block);
    if (kernel.shared_bytes) step.shared_bytes = current.scope.integer(*kernel.shared_bytes);
    step.cooperative = kernel.cooperative;
    step.overlap = kernel.overlap;
    Use& use = add_use(current, step, kernel.name, arguments_for(current, kernel.args));
    use.overlap = step.overlap;
    if (std::ranges::all_of(step.block, [&](Id size) { return graph_.known(size).has_value(); })) {
      use.block.fill(1);
      std::ranges::transform(step.block, use.block.begin(), [&](Id size) { return *graph_.known(size); });
    }
    if (step.overlap) use.predecessors = find_predecessors(graph_, entry_, plan_);
  }

  static bool is_zero(Scope& scope, const std::optional<Expression>& expression) {
    if (!expression) return true;
    const Value value = scope.evaluate(*expression);
    return (value.kind == Kind::Integer || value.kind == Kind::Float) && scope.graph().known(value.id) == 0;
  }

  // A fill or a copy skips a buffer that is absent.
  void add(FamilyScope& current, const Step::Fill& fill, Id when, const SourceLocation& place) {
    const Value target = current.scope.expect(Kind::Buffer, fill.buffer);
    if (!target.is_writable) fail_at(fill.buffer.place, fill.buffer.text, " is an `in` buffer, so it cannot be filled");
    when = graph_.apply(Op::And, when, target.present);
    if (graph_.known(when) == 0) return;
    const accy_type type = element_type(target);
    Id count = fill.count ? current.scope.integer(*fill.count) : target.length;
    // The loader compares the count with the entry's own shape, which may be longer.
    if (inlining_depth_ > 0 && count != target.length) {
      add_requirement(graph_, when, graph_.apply(Op::LessEqual, count, target.length),
                      {concat("a fill within the shape of ", fill.buffer.text, " in ", current.family->name)}, entry_);
    }
    Value value{Kind::Integer, graph_.constant(0), {}, {type}};
    if (!is_zero(current.scope, fill.value)) {
      if (lanes_of(type) != 0) fail_at(place, "a buffer of ", type_name(type), " can be filled only with 0");
      if (fill.value) value = current.scope.converted(*fill.value, value.type);
    } else if (lanes_of(type) != 0 || type == ACCY_F16 || type == ACCY_BF16) {
      // No expression has these types, but their zero is all zero bytes.
      count = bytes_of(count, type);
      value.type = {ACCY_U8};
    }
    add_step(StepKind::Fill, when, place).operands = {
        operand(target), operand(value), {Source::Value, count, ACCY_U64}};
  }

  void add(FamilyScope& current, const Step::Copy& copy, Id when, const SourceLocation& place) {
    const Value source = passable(current, copy.source);
    const bool is_buffer = source.kind == Kind::Buffer;
    if (is_buffer) when = graph_.apply(Op::And, when, source.present);
    if (graph_.known(when) == 0) return;
    schema::StepT& step = add_step(StepKind::Copy, when, place);
    add_use(current, step, copy.symbol, {{copy.source.text, source}});
    step.operands.emplace_back(
        Source::Value, bytes_of(is_buffer ? source.length : graph_.constant(1), element_type(source)), ACCY_U64);
  }

  void add(FamilyScope current, const Step::Group& group, Id when, const SourceLocation& /*place*/) {
    current.scope.add_lets(group.lets);
    add_steps(current, group.steps, when);
  }

  void add(FamilyScope& current, const Step::Cases& cases, Id when, const SourceLocation& /*place*/) {
    Id none_yet = when;
    for (const Step& step : cases.steps) {
      // A case that the build rules out may read names that this instance lacks.
      if (graph_.known(none_yet) == 0) break;
      const Id holds = step.when ? current.scope.condition(*step.when) : graph_.constant(1);
      add_when(current, step, graph_.apply(Op::And, none_yet, holds));
      none_yet = graph_.apply(Op::And, none_yet, graph_.apply(Op::Not, holds));
    }
  }

  void add(FamilyScope& current, const Step::Repeat& repeat, Id when, const SourceLocation& place) {
    if (repeat.values.size() > program::kMaxSteps) fail_at(place, "the steps pass the limit of ", program::kMaxSteps);
    for (const Expression& expression : repeat.values) {
      const Value value = current.scope.evaluate(expression);
      if (value.kind != Kind::Word && value.kind != Kind::Buffer && !graph_.known(value.id)) {
        fail_at(expression.place, "`for` repeats its steps once for each listed value, at build time, but `",
                expression.text,
                "` is known only at run time. List the values, and guard the steps with `when: ", repeat.name, " < ",
                expression.text, '`');
      }
      FamilyScope round = current;
      round.scope.define(repeat.name, value);
      add(std::move(round), repeat.body, when, place);
    }
  }

  void add(FamilyScope& outer, const Step::Inline& step, Id when, const SourceLocation& place) {
    if (++inlining_depth_ > limits::kInliningDepth)
      fail_at(place, "families inline each other deeper than the limit of ", limits::kInliningDepth);
    const Family& family = context_.catalog.find(step.family, place);
    std::map<std::string, Setting> given;
    for (const auto& [key, pattern] : step.parameters) {
      given[key->text].value =
          family.parameter(*key).accept({Node::Kind::Scalar, pattern.place, outer.scope.expand(pattern)});
    }
    FamilyScope inner = open_family(family, settle_parameters(family, given, place), graph_, context_);
    bind_arguments(inner, arguments_for(outer, step.args), when, place, entry_);
    define_constants(inner, context_);
    add_requirements(inner, when, entry_);
    add_family(inner, when);
    --inlining_depth_;
  }

  Graph& graph_;
  const DeriveContext& context_;
  schema::EntryT& entry_;
  schema::PlanT& plan_;
  bool is_native_ = false;
  std::vector<Code> codes_;
  size_t current_code_ = 0;
  size_t inlining_depth_ = 0;
  size_t visits_ = 0;
};

}  // namespace

void derive_kernel_plan(const FamilyScope& current, const DeriveContext& context, DerivedEntry& derived) {
  schema::EntryT& entry = derived.entry.metadata;
  entry.kernels = std::make_unique<schema::PlanT>();
  PlanBuilder(current.scope.graph(), context, entry, *entry.kernels).kernels(current, derived);
}

Code derive_native_plan(const FamilyScope& current, const NativeFunction& function, const DeriveContext& context,
                        schema::EntryT& entry) {
  entry.native = std::make_unique<schema::PlanT>();
  return PlanBuilder(current.scope.graph(), context, entry, *entry.native).native(current, function);
}

}  // namespace accy::generator
