#include "derive/plan.hpp"

#include "derive/filled_struct.hpp"
#include "derive/inlining.hpp"
#include "derive/operands.hpp"
#include "derive/predecessors.hpp"
#include "document/limits.hpp"
#include "support/text.hpp"
#include "support/types.hpp"

namespace accy::generator {
namespace {

using schema::Op;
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
    has_code_ = available_ = graph_.constant(1);
    coverage_ = {graph_.constant(0), graph_.constant(0)};
    restrict_to(entry_.architectures);
    const Restriction of_entry = restricted(restriction_, current.family->architectures);
    add_family(current, graph_.constant(1));
    if (graph_.known(has_code_) != 1) plan_.has_code = has_code_;
    for (const Code& code : codes_) derived.code.families.push_back(code.recipe.family);
    // A source that no step uses is not compiled, unless the entry would then have no image to tell its devices by.
    const auto is_unused = [](const Code& code) { return code.uses.empty(); };
    if (std::ranges::all_of(codes_, is_unused)) {
      codes_.resize(1);
    } else {
      std::erase_if(codes_, is_unused);
    }
    // The loader tells by the first set which code runs, and only source can be compiled for every device.
    std::ranges::stable_sort(codes_, {}, [](const Code& code) { return code.recipe.family->is_ready_code; });
    // A fill or a copy for every device does not make the entry one for every device.
    std::set<Restriction> restrictions = std::move(transfer_restrictions_);
    restrictions.erase(of_entry);
    for (size_t set = 0; set < codes_.size(); ++set) {
      for (const Use& use : codes_[set].uses) {
        plan_.steps[use.step]->image_set = set;
        if (use.kind == StepKind::Kernel) restrictions.insert(use.restriction);
      }
    }
    if (graph_.known(coverage_.runs_kernel) == 0) restrictions.insert(of_entry);
    for (Code& code : codes_) code.recipe.restrictions = restrictions;
    derived.entry.more_images.resize(codes_.size() - 1);
    derived.code.kernels = std::move(codes_);
  }

  Code native(FamilyScope current, const NativeFunction& function) && {
    is_native_ = true;
    const Id always = graph_.constant(1);
    available_ = always;
    open_code(current, function.options);
    add_scratch(current, function.scratch, always);
    schema::StepT& step = add_step(StepKind::Native, always, function.name.place);
    Use& use = add_use(current, step, function.name);
    pass(current, arguments_for(current, function.args, &use), step, use);
    if (function.workspace) use.workspace = add_workspace(current, step, *function.workspace);
    if (!entry_.architectures.empty()) restriction_.lists.insert(entry_.architectures);
    codes_[0].recipe.restrictions = {restricted(restriction_, current.family->architectures)};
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
    if (is_native_) recipe.sources = {current.family->native->source};
    for (const Source& source : is_native_ ? std::span<const Source>() : current.family->sources) {
      recipe.sources.push_back(
          existing(*current.family, current.scope.expand(source.path), fs::file_type::regular, source.path.place));
    }
    current_code_ = std::ranges::find(codes_, recipe, &Code::recipe) - codes_.begin();
    if (current_code_ == codes_.size()) codes_.push_back({std::move(recipe)});
    std::ranges::copy(current.constants, std::back_inserter(codes_[current_code_].constants));
  }

  // A family keeps its contract only if it runs a kernel, or else had none to leave out.
  void add_family(FamilyScope& current, Id when) {
    const size_t callers_code = current_code_;
    const Id never = graph_.constant(0);
    const Coverage callers = std::exchange(coverage_, {never, never});
    open_code(current, current.family->options);
    add_scratch(current, current.family->scratch, when);
    note_lack(
        add_restricted(current.family->architectures, when, [&] { add_steps(current, current.family->steps, when); }));
    refuse_if(graph_.apply(Op::And, coverage_.lacks_step, graph_.apply(Op::Not, coverage_.runs_kernel)));
    coverage_ = {callers.lacks_step, graph_.apply(Op::Or, callers.runs_kernel, coverage_.runs_kernel)};
    current_code_ = callers_code;
  }

  static Restriction restricted(Restriction outer, const Architectures& architectures) {
    if (!architectures.empty()) outer.lists.insert(names_of(architectures));
    return outer;
  }

  void restrict_to(const std::vector<std::string>& architectures) {
    if (architectures.empty()) return;
    restriction_.lists.insert(architectures);
    available_ = graph_.apply(Op::And, available_, graph_.has_code_for(architectures));
  }

  // Calls `body` for steps that are compiled and run only on these architectures, if any are listed.
  // Returns whether a call leaves them out for lack of code.
  Id add_restricted(const Architectures& architectures, Id when, const std::function<void()>& body) {
    const Restriction outer = restriction_;
    const Id outer_available = available_;
    restrict_to(names_of(architectures));
    const Id lacks = graph_.apply(Op::And, where_available(outer_available, when), graph_.apply(Op::Not, available_));
    body();
    restriction_ = outer;
    available_ = outer_available;
    return architectures.empty() ? graph_.constant(0) : lacks;
  }

  void note_lack(Id lacks) { coverage_.lacks_step = graph_.apply(Op::Or, coverage_.lacks_step, lacks); }
  void refuse_if(Id lacks) { has_code_ = graph_.apply(Op::And, has_code_, graph_.apply(Op::Not, lacks)); }

  // In this order the loader sees that a step with no code never runs.
  Id where_available(Id available, Id when) { return graph_.apply(Op::And, available, when); }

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
    for (const Step& step : steps) note_lack(add_when(current, step, narrowed(current, outer, step.when)));
  }

  Id add_when(FamilyScope& current, const Step& step, Id when) {
    if (++visits_ > kMostVisits) fail_at(step.place, "the steps pass the limit of ", program::kMaxSteps);
    if (graph_.known(when) == 0) return when;
    return add_restricted(step.architectures, when, [&] {
      std::visit([&](const auto& action) { add(current, action, when, step.place); }, step.action);
    });
  }

  schema::StepT& add_step(StepKind kind, Id when, const SourceLocation& place) {
    if (plan_.steps.size() == program::kMaxSteps) fail_at(place, "the steps pass the limit of ", program::kMaxSteps);
    schema::StepT& step = *plan_.steps.emplace_back(std::make_unique<schema::StepT>());
    step.kind = kind;
    step.when = where_available(available_, when);
    if (kind != StepKind::Kernel) transfer_restrictions_.insert(restriction_);
    step.shared_bytes = graph_.constant(0);
    return step;
  }

  Value passable(FamilyScope& current, const Expression& expression) {
    const Value value = current.scope.evaluate(expression);
    if (value.kind == Kind::Word)
      fail_at(expression.place, '`', expression.text, "` is a word, which a step cannot pass");
    return value.kind == Kind::Buffer ? value : current.scope.converted(expression, value.type);
  }

  // The struct is one of the family's `types`, or else one that the source of `use` defines.
  Value filled(FamilyScope& current, const FilledStruct& argument, const Use* use) {
    const Family& family = *current.family;
    const std::string name = current.scope.expand(argument.type);
    if (family.types.contains(name)) {
      return fill_struct(current.scope, argument, current.scope.type_named(name).value(),
                         context_.layout_of(family, family.types.at(name)));
    }
    if (use == nullptr || (family.is_ready_code && !is_native_))
      fail_at(argument.type.place, "no source here defines ", name, ", so declare it in `types`, with its header");
    Code& code = codes_[current_code_];
    const StructType type{cpp_name(current, argument.type), {}, argument.type.place};
    const Layout layout = context_.layout_in_source(code.recipe, *use, type);
    code.structs.try_emplace(type.cpp_name, PassedStruct{type, layout});
    return fill_struct(current.scope, argument, struct_type(type.cpp_name, type.cpp_name, layout), layout);
  }

  // `use` is null for an inlined family.
  NamedValues arguments_for(FamilyScope& current, const CallArguments& args, const Use* use) {
    if (!args) return current.arguments;
    NamedValues values;
    for (const CallArgument& argument : *args) {
      const auto* expression = std::get_if<Expression>(&argument);
      if (&argument - args->data() == program::kMaxArguments) {
        fail_at(expression != nullptr ? expression->place : std::get<FilledStruct>(argument).type.place,
                "args pass the limit of ", program::kMaxArguments);
      }
      if (expression == nullptr) {
        const Value value = filled(current, std::get<FilledStruct>(argument), use);
        values.emplace_back(value.type.struct_name, value);
        continue;
      }
      const bool instance_lacks_it =
          std::ranges::count(current.family->arguments, expression->text, &Argument::name) != 0 &&
          std::ranges::count(current.arguments, expression->text, &NamedValues::value_type::first) == 0;
      if (!instance_lacks_it) values.emplace_back(expression->text, passable(current, *expression));
    }
    return values;
  }

  std::string cpp_name(FamilyScope& current, const Pattern& pattern) const {
    std::string name = cpp_text(current, pattern, is_native_);
    const auto belongs = [](unsigned char c) {
      return std::isalnum(c) != 0 || std::string_view("_$:<>,.()+- ").find(c) != std::string::npos;
    };
    if (name.empty() || !std::ranges::all_of(name, belongs)) fail_at(pattern.place, '`', name, "` is not a C++ name");
    return name;
  }

  Use& add_use(FamilyScope& current, schema::StepT& step, const Pattern& name) {
    step.name = cpp_name(current, name);
    return codes_[current_code_].uses.emplace_back(Use{.step = plan_.steps.size() - 1,
                                                       .kind = step.kind,
                                                       .name = step.name,
                                                       .place = name.place,
                                                       .restriction = restriction_});
  }

  // As far as a requirement can tell: it cannot read the resident blocks.
  Id launches(const schema::StepT& step) {
    Id runs = step.when;
    for (const Id size : step.resident_blocks == 0 ? step.grid : std::vector<Id>())
      runs = graph_.apply(Op::And, runs, graph_.apply(Op::Less, graph_.constant(0), size));
    return runs;
  }

  // The loader compares an offset with the entry's own shape, which may be longer than an inlined family's.
  void require_inside(const FamilyScope& current, Id when, const Value& value, const std::string& text) {
    if (inlining_depth_ == 0) return;
    for (const MemberValue& member : value.members.value_or(std::vector<MemberValue>()))
      require_inside(current, when, member.value, member.text);
    if (!value.skipped) return;
    const Id least = graph_.apply(Op::Min, *value.skipped, value.length);
    add_requirement(graph_, when, graph_.apply(Op::LessEqual, graph_.constant(0), least),
                    {concat('`', text, "` inside its buffer's shape in ", current.family->name)}, entry_);
  }

  void pass(FamilyScope& current, const NamedValues& values, schema::StepT& step, Use& use) {
    const auto note_struct = [&](const Type& type) {
      if (!is_struct(type.id) || !current.family->types.contains(type.struct_name)) return;
      const StructType& declared = current.family->types.at(type.struct_name);
      codes_[current_code_].structs.try_emplace(declared.cpp_name,
                                                PassedStruct{declared, context_.layout_of(*current.family, declared)});
    };
    for (const auto& [text, value] : values) {
      add_operand(graph_, value, text, use.place, step);
      require_inside(current, launches(step), value, text);
      use.passed.push_back(
          {value.kind == Kind::Buffer, value.type, text, value.members.value_or(std::vector<MemberValue>())});
      note_struct(value.type);
      for (const MemberValue& member : use.passed.back().members) note_struct(member.value.type);
    }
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
      step.operands.emplace_back(schema::Source::Value, value.id, value.type.id);
      passed.push_back({false, value.type, input.text});
    }
    return passed;
  }

  std::vector<Id> dimensions(FamilyScope& current, const std::vector<Expression>& list) {
    std::vector<Id> ids(list.empty() ? 0 : 3, graph_.constant(1));
    for (size_t i = 0; i < list.size(); ++i) ids[i] = current.scope.integer(list[i]);
    return ids;
  }

  void add_grid(FamilyScope& current, const Step::Kernel& kernel, schema::StepT& step) {
    const std::string name = "resident_blocks";
    const auto reads_it = [&](const Expression& size) {
      return current.scope.vocabulary().names_in(size).contains(name);
    };
    // A family's own name comes first.
    if (current.scope.knows(name) || std::ranges::none_of(kernel.grid, reads_it)) {
      step.grid = dimensions(current, kernel.grid);
      return;
    }
    FamilyScope inner = current;
    step.resident_blocks = graph_.placeholder();
    inner.scope.define(name, {Kind::Integer, step.resident_blocks, {}, {ACCY_I32}});
    step.grid = dimensions(inner, kernel.grid);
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
    coverage_.runs_kernel = graph_.apply(Op::Or, coverage_.runs_kernel, step.when);
    add_grid(current, kernel, step);
    step.block = dimensions(current, kernel.block);
    step.cluster = dimensions(current, kernel.cluster);
    check_block(current, kernel, step.block);
    if (kernel.shared_bytes) step.shared_bytes = current.scope.integer(*kernel.shared_bytes);
    step.cooperative = kernel.cooperative;
    step.overlap = kernel.overlap != Overlap::None;
    step.overlaps_any = kernel.overlap == Overlap::Any;
    Use& use = add_use(current, step, kernel.name);
    pass(current, arguments_for(current, kernel.args, &use), step, use);
    use.overlap = kernel.overlap;
    use.has_shared_bytes = kernel.shared_bytes.has_value();
    if (std::ranges::all_of(step.block, [&](Id size) { return graph_.known(size).has_value(); })) {
      use.block.fill(1);
      std::ranges::transform(step.block, use.block.begin(), [&](Id size) { return *graph_.known(size); });
    }
    if (kernel.overlap == Overlap::OwnCall) use.predecessors = find_predecessors(graph_, entry_, plan_);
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
      add_requirement(graph_, where_available(available_, when), graph_.apply(Op::LessEqual, count, target.length),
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
    schema::StepT& step = add_step(StepKind::Fill, when, place);
    add_operand(graph_, target, fill.buffer.text, place, step);
    require_inside(current, step.when, target, fill.buffer.text);
    add_operand(graph_, value, "value", place, step);
    step.operands.emplace_back(schema::Source::Value, count, ACCY_U64);
  }

  void add(FamilyScope& current, const Step::Copy& copy, Id when, const SourceLocation& place) {
    const Value source = passable(current, copy.source);
    const bool is_buffer = source.kind == Kind::Buffer;
    if (is_buffer) when = graph_.apply(Op::And, when, source.present);
    if (graph_.known(when) == 0) return;
    schema::StepT& step = add_step(StepKind::Copy, when, place);
    pass(current, {{copy.source.text, source}}, step, add_use(current, step, copy.symbol));
    step.operands.emplace_back(schema::Source::Value,
                               bytes_of(is_buffer ? source.length : graph_.constant(1), element_type(source)),
                               ACCY_U64);
  }

  void add(FamilyScope current, const Step::Group& group, Id when, const SourceLocation& /*place*/) {
    current.scope.add_lets(group.lets);
    add_steps(current, group.steps, when);
  }

  void add(FamilyScope& current, const Step::Cases& cases, Id when, const SourceLocation& /*place*/) {
    Id none_yet = when, lacks = graph_.constant(0);
    for (const Step& step : cases.steps) {
      // A case that the build rules out may read names that this instance lacks.
      if (graph_.known(none_yet) == 0) break;
      Id holds = step.when ? current.scope.condition(*step.when) : graph_.constant(1);
      lacks = graph_.apply(Op::Or, lacks, add_when(current, step, graph_.apply(Op::And, none_yet, holds)));
      if (!step.architectures.empty())
        holds = where_available(graph_.has_code_for(names_of(step.architectures)), holds);
      none_yet = graph_.apply(Op::And, none_yet, graph_.apply(Op::Not, holds));
    }
    // The cases are versions of one piece of work, so some version must do it.
    refuse_if(graph_.apply(Op::And, lacks, none_yet));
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
    when = where_available(available_, when);
    const NamedValues values = arguments_for(outer, step.args, nullptr);
    for (const auto& [text, value] : values) require_inside(outer, when, value, text);
    bind_arguments(inner, *codes_.front().recipe.family, values, when, place, entry_);
    define_constants(inner, context_);
    add_requirements(inner, when, entry_);
    add_family(inner, when);
    --inlining_depth_;
  }

  // Whether a call leaves out one of a family's steps for lack of code, and whether it runs one of its kernels.
  struct Coverage {
    Id lacks_step = 0, runs_kernel = 0;
  };

  Graph& graph_;
  const DeriveContext& context_;
  schema::EntryT& entry_;
  schema::PlanT& plan_;
  bool is_native_ = false;
  std::vector<Code> codes_;
  size_t current_code_ = 0;
  std::set<Restriction> transfer_restrictions_;
  Restriction restriction_;
  Id available_ = 0;  // whether the code that runs meets it
  Coverage coverage_;
  Id has_code_ = 0;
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
