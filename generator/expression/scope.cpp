#include "expression/scope.hpp"

#include <accy/format/facts.hpp>

#include "document/fields.hpp"
#include "document/limits.hpp"
#include "expression/operators.hpp"
#include "support/text.hpp"
#include "support/types.hpp"

namespace accy::generator {
namespace {

using schema::Op;
using Kind = Value::Kind;

// An error whose place the enclosing expression supplies.
struct Misuse {
  std::string message;
};

template <typename... Parts>
[[noreturn]] void misuse(const Parts&... parts) {
  throw Misuse{concat(parts...)};
}

template <typename Action>
Value within(const Expression& expression, Action action) {
  try {
    return action();
  } catch (const Misuse& error) {
    fail_at(expression.place, "in `", expression.text, "`, ", error.message);
  }
}

std::optional<schema::Fact> find_fact(const std::string& name) {
  const auto* found = std::ranges::find(program::kFactNames, name);
  if (found == program::kFactNames.end()) return std::nullopt;
  return static_cast<schema::Fact>(found - program::kFactNames.begin());
}

std::vector<std::string> function_names() {
  std::vector<std::string> names{"clamp", "round_up", "sizeof", "finite", "present", "dim3"};
  for (const Operator& it : kOperators) {
    if (it.is_function()) names.emplace_back(it.spelling);
  }
  return names;
}

std::string_view described(Kind kind) {
  constexpr std::array<std::string_view, 6> kNames{"an integer", "a float",  "true or false",
                                                   "a word",     "a buffer", "a value that can only be passed on"};
  return kNames.at(static_cast<size_t>(kind));
}

const Value& require(Kind kind, const Value& value, std::string_view user) {
  if (value.kind != kind) misuse(user, " needs ", described(kind), ", not ", described(value.kind));
  return value;
}

Value computed(Kind kind, Graph::Id id) {
  return {kind, id, {}, {kind == Kind::Integer ? ACCY_I32 : kind == Kind::Float ? ACCY_F32 : ACCY_BOOL}};
}

Value word(const std::string& text) { return {Kind::Word, 0, text}; }

}  // namespace

std::set<std::string> Vocabulary::names_in(const Expression& expression) const {
  std::set<std::string> names;
  std::vector<const AstNode*> unread{&expression.root};
  while (!unread.empty()) {
    const AstNode& term = *unread.back();
    unread.pop_back();
    for (const AstNode& operand : term.operands) unread.push_back(&operand);
    const bool is_named = term.kind == AstNode::Kind::Name || term.kind == AstNode::Kind::Call;
    if (!is_named || !names.insert(term.text).second) continue;
    if (lets.contains(term.text)) unread.push_back(&lets.at(term.text).root);
    if (!constants.contains(term.text)) continue;
    for (const Expression& hole : constants.at(term.text).cpp.holes) unread.push_back(&hole.root);
  }
  return names;
}

bool is_reserved_name(const std::string& name) {
  // A later fact gives way to a family's own name, so that adding one breaks no family.
  const std::optional<schema::Fact> fact = find_fact(name);
  return (fact && static_cast<unsigned>(*fact) < program::kFactCount) || find_type(name) || parse_boolean(name) ||
         name == "null";
}

Scope::Scope(Graph& graph, const Vocabulary& vocabulary, StructFinder find_struct)
    : graph_(&graph), vocabulary_(&vocabulary), find_struct_(std::move(find_struct)) {}

void Scope::define(const std::string& name, const Value& value) {
  values_[name] = value;
  let_values_.clear();  // they may read the name
}

bool Scope::knows(const std::string& name) const {
  return values_.contains(name) || vocabulary_->lets.contains(name) || vocabulary_->words.contains(name);
}

void Scope::add_lets(const Lets& lets) {
  if (lets.empty()) return;
  auto extended = std::make_shared<Vocabulary>(*vocabulary_);
  for (const auto& [name, expression] : lets) {
    if (is_reserved_name(name) || values_.contains(name) || !extended->lets.emplace(name, expression).second)
      fail_at(expression.place, "the name '", name, "' already has a meaning here");
  }
  extended_vocabulary_ = std::move(extended);
  vocabulary_ = extended_vocabulary_.get();
}

Value Scope::literal(const std::string& text) const {
  if (const auto boolean = parse_boolean(text)) return computed(Kind::Bool, graph_->constant(*boolean));
  if (const auto integer = parse_integer(text)) return computed(Kind::Integer, graph_->constant(*integer));
  if (const auto real = parse_float(text)) return computed(Kind::Float, graph_->constant(program::float_bits(*real)));
  return word(text);
}

Value Scope::null_buffer() const {
  return {
      .kind = Kind::Buffer, .id = graph_->constant(-1), .length = graph_->constant(0), .present = graph_->constant(0)};
}

Graph::Id Scope::length_as(const Value& buffer, accy_type type) const {
  if (buffer.type.id != 0 || type == 0) return buffer.length;
  return graph_->apply(Op::Divide, buffer.length, graph_->constant(accy_type_size(type)));
}

Value Scope::evaluate(const Expression& expression) {
  return within(expression, [&] { return evaluate(expression.root); });
}

Value Scope::expect(Kind kind, const Expression& expression) {
  return within(expression, [&] {
    Value value = require(kind, evaluate(expression.root), "this place");
    if (graph_->never_valid(value.id)) misuse("the value overflows or divides by zero");
    return value;
  });
}

Value Scope::converted(const Expression& expression, const Type& type) {
  return within(expression, [&] {
    Value value = evaluate(expression.root);
    if (value.kind == Kind::Float && is_integer(type.id)) require(Kind::Integer, value, type_name(type.id));
    value = cast(value, type);
    if (graph_->never_valid(value.id)) misuse("the value does not fit ", type_name(type.id), ", or divides by zero");
    return value;
  });
}

int64_t Scope::fixed(const Value& value, const Expression& source) const {
  if (graph_->never_valid(value.id)) fail_at(source.place, '`', source.text, "` overflows or divides by zero");
  const std::optional<int64_t> bits = graph_->known(value.id);
  if (!bits || value.kind == Kind::Buffer) {
    fail_at(source.place, '`', source.text, "` is needed at build time, so it may read only parameters");
  }
  return *bits;
}

bool Scope::holds(const std::optional<Expression>& condition) {
  return !condition || fixed(expect(Kind::Bool, *condition), *condition) != 0;
}

std::optional<Type> Scope::type_named(const std::string& word) const {
  if (const auto plain = find_type(word)) return Type{*plain, type_alignment(*plain)};
  return find_struct_(word);
}

Type Scope::type(const Expression& expression) {
  const std::string name = expect(Kind::Word, expression).word;
  const std::optional<Type> found = type_named(name);
  if (!found) fail_at(expression.place, unknown("type", name, type_names()));
  return *found;
}

std::string Scope::expand(const Pattern& pattern, const std::function<std::string(const std::string&)>& spell) {
  std::string text = pattern.literals[0];
  for (size_t i = 0; i < pattern.holes.size(); ++i) {
    const Value value = evaluate(pattern.holes[i]);
    const std::string hole =
        value.kind == Kind::Word ? value.word : slot_text(value.type.id, fixed(value, pattern.holes[i]));
    text += (spell ? spell(hole) : hole) + pattern.literals[i + 1];
  }
  return text;
}

Value Scope::evaluate(const AstNode& term) {
  if (term.kind == AstNode::Kind::Word) return word(term.text);
  if (term.kind == AstNode::Kind::Integer || term.kind == AstNode::Kind::Float) return literal(term.text);
  // A chain of `let`s is deeper than any one of its expressions.
  if (++depth_ > 2 * limits::kExpressionDepth)
    misuse("`let`s nest deeper than the limit of ", 2 * limits::kExpressionDepth);
  Value value = term.kind == AstNode::Kind::Name   ? lookup(term.text)
                : term.kind == AstNode::Kind::Call ? call(term)
                                                   : operate(term);
  --depth_;
  return value;
}

Value Scope::lookup(const std::string& name) {
  for (const auto* known : {&values_, &let_values_}) {
    if (const auto found = known->find(name); found != known->end()) return found->second;
  }
  if (const auto let = vocabulary_->lets.find(name); let != vocabulary_->lets.end()) {
    if (!lets_in_progress_.insert(name).second) misuse("'", name, "' is defined by itself");
    Value value = evaluate(let->second);
    lets_in_progress_.erase(name);
    return let_values_[name] = value;
  }
  const bool is_own_word = vocabulary_->words.contains(name) && !is_reserved_name(name);
  if (const auto fact = find_fact(name); fact && !is_own_word) return computed(Kind::Integer, Graph::fact(*fact));
  if (name == "null") return null_buffer();
  if (parse_boolean(name)) return literal(name);
  if (find_type(name) || vocabulary_->words.contains(name)) return word(name);

  if (name == "resident_blocks") misuse("resident_blocks can be read only by the `grid` of a kernel's step");
  if (vocabulary_->constants.contains(name))
    misuse("the constant '", name, "' can be read only by requirements, scratch and steps");

  std::vector<std::string> names = type_names();
  names.insert(names.end(), vocabulary_->words.begin(), vocabulary_->words.end());
  for (const auto& [known, value] : values_) names.push_back(known);
  for (const auto& [known, expression] : vocabulary_->lets) names.push_back(known);
  names.insert(names.end(), program::kFactNames.begin(), program::kFactNames.end());
  misuse("the name '", name, "' is not defined here", suggestion(name, names));
}

Value Scope::operate(const AstNode& term) {
  const std::string& name = term.text;
  if (name == "?:") return choose(term);
  const Value left = evaluate(term.operands[0]);
  if (name == "!") return computed(Kind::Bool, graph_->apply(Op::Not, require(Kind::Bool, left, "'!'").id));
  if (name == "negate") return arithmetic("*", left, literal("-1"));
  if (name == "&&" || name == "||") {
    // What is decided at build time may guard names that this instance lacks.
    if (graph_->known(require(Kind::Bool, left, name).id) == (name == "||")) return computed(Kind::Bool, left.id);
    const Graph::Id right = require(Kind::Bool, evaluate(term.operands[1]), name).id;
    return computed(Kind::Bool, graph_->apply(name == "||" ? Op::Or : Op::And, left.id, right));
  }
  const Value right = evaluate(term.operands[1]);
  if (name == "+" && (left.kind == Kind::Buffer || right.kind == Kind::Buffer))
    return left.kind == Kind::Buffer ? part_of(left, right) : part_of(right, left);
  if (name == "-" && left.kind == Kind::Buffer) return part_of(left, arithmetic("*", right, literal("-1")));
  return find_operator(name)->is_comparison() ? compare(name, left, right) : arithmetic(name, left, right);
}

Value Scope::choose(const AstNode& term) {
  const Graph::Id condition = require(Kind::Bool, evaluate(term.operands[0]), "'?'").id;
  if (const auto decided = graph_->known(condition)) return evaluate(term.operands[*decided != 0 ? 1 : 2]);
  Value first = evaluate(term.operands[1]), second = evaluate(term.operands[2]);
  if (first.kind == Kind::Word || first.kind == Kind::Opaque) misuse("this choice must be made at build time");
  if (first.kind != second.kind) promote(first, second, "'?'");

  if (first.kind == Kind::Buffer) return choose_buffer(condition, first, second);

  Value chosen = computed(first.kind, graph_->apply(Op::Select, condition, first.id, second.id));
  if (first.type.id == second.type.id) chosen.type = first.type;
  return chosen;
}

Value Scope::choose_buffer(Graph::Id condition, const Value& first, const Value& second) {
  const auto select = [&](Graph::Id a, Graph::Id b) { return graph_->apply(Op::Select, condition, a, b); };
  Value chosen{Kind::Buffer, select(first.id, second.id), {}, first.type.id != 0 ? first.type : second.type};
  if (second.type.id != 0) {
    if (chosen.type.id != second.type.id || chosen.type.layout_hash != second.type.layout_hash)
      misuse("the two buffers differ in type");
    chosen.type.alignment = std::min(chosen.type.alignment, second.type.alignment);
    chosen.type.is_scratch &= second.type.is_scratch;
  }
  chosen.length = select(length_as(first, chosen.type.id), length_as(second, chosen.type.id));
  chosen.present = select(first.present, second.present);
  chosen.is_writable = first.is_writable && second.is_writable;
  const Graph::Id zero = graph_->constant(0);
  if (first.offset || second.offset) chosen.offset = select(first.offset.value_or(zero), second.offset.value_or(zero));
  if (first.skipped || second.skipped)
    chosen.skipped = select(first.skipped.value_or(zero), second.skipped.value_or(zero));
  return chosen;
}

// A buffer that is absent stays null.
Value Scope::part_of(Value buffer, const Value& elements) {
  if (graph_->known(buffer.present) == 0) return buffer;
  const Graph::Id zero = graph_->constant(0);
  const Graph::Id count =
      graph_->apply(Op::Select, buffer.present, require(Kind::Integer, elements, "a buffer's offset").id, zero);
  const Graph::Id size = graph_->constant(buffer.type.id != 0 ? accy_type_size(buffer.type.id) : 1);
  const Graph::Id bytes = graph_->apply(Op::Multiply, count, size);
  buffer.offset = graph_->apply(Op::Add, buffer.offset.value_or(zero), bytes);
  buffer.skipped = graph_->apply(Op::Add, buffer.skipped.value_or(zero), count);
  buffer.length = graph_->apply(Op::Subtract, buffer.length, count);
  buffer.type.alignment = std::min<uint64_t>(buffer.type.alignment, graph_->known_factor(bytes));
  // Plain bytes fit any pointer, so they must stay aligned for any.
  constexpr uint64_t kWidestAccess = 16;
  if (buffer.type.id == 0 && graph_->known_factor(bytes) < kWidestAccess)
    misuse("an offset into u8 scratch must be a multiple of 16; write round_up(..., 16)");
  return buffer;
}

Value Scope::make_dim3(const std::vector<Value>& sizes) {
  if (sizes.size() > 3) misuse("dim3 takes one to three values");
  Value vector{.kind = Kind::Opaque, .type = *type_named("u32x3"), .members = std::vector<MemberValue>()};
  for (uint32_t i = 0; i < 3; ++i) {
    const Value size = cast(i < sizes.size() ? require(Kind::Integer, sizes[i], "dim3") : literal("1"), {ACCY_U32});
    if (graph_->never_valid(size.id)) misuse("a size does not fit u32, or divides by zero");
    vector.members->push_back({std::string(1, "xyz"[i]), i * uint32_t{sizeof(uint32_t)}, size});
  }
  return vector;
}

Value Scope::call(const AstNode& term) {
  const std::string& name = term.text;
  std::vector<Value> operands = mapped(term.operands, [&](const AstNode& operand) { return evaluate(operand); });
  Value& first = operands[0];
  if (name == "min" || name == "max") {
    if (operands.size() < 2) misuse(name, " takes two values or more");
    for (size_t i = 1; i < operands.size(); ++i) first = arithmetic(name, first, operands[i]);
    return first;
  }
  if (name == "dim3" && !knows(name)) return make_dim3(operands);
  if (name == "clamp") {
    if (operands.size() != 3) misuse("clamp takes a value, its lowest and its highest");
    const Value &lowest = operands[1], &highest = operands[2];
    const Value clamped = arithmetic("min", arithmetic("max", first, lowest), highest);
    // Equal limits settle an integer at build time.
    return clamped.kind == Kind::Integer && lowest.id == highest.id ? computed(Kind::Integer, lowest.id) : clamped;
  }
  if (name == "ceil_div" || name == "round_up") {
    if (operands.size() != 2) misuse(name, " takes two values");
    for (const Value& operand : operands) require(Kind::Integer, operand, name);
    const Value quotient = arithmetic("ceil_div", first, operands[1]);
    return name == "ceil_div" ? quotient : arithmetic("*", quotient, operands[1]);
  }
  if (!find_type(name) && !values_.contains(name) && !vocabulary_->lets.contains(name)) {
    const std::vector<std::string> functions = function_names();
    if (std::ranges::count(functions, name) == 0) misuse(unknown("function", name, functions));
  }
  if (operands.size() != 1) misuse(name, " takes one value");
  if (const Operator* it = find_operator(name); it != nullptr && it->on_integers) {
    return computed(Kind::Integer, graph_->apply(*it->on_integers, require(Kind::Integer, first, name).id));
  }
  if (name == "finite") return computed(Kind::Bool, graph_->apply(Op::Finite, cast(first, {ACCY_F64}).id));
  if (name == "present") return computed(Kind::Bool, require(Kind::Buffer, first, name).present);
  const std::string type_word = require(Kind::Word, name == "sizeof" ? first : lookup(name), "a type").word;
  const std::optional<Type> type = type_named(type_word);
  if (!type) misuse(unknown("type", type_word, type_names()));
  return name == "sizeof" ? literal(std::to_string(accy_type_size(type->id))) : cast(first, *type);
}

bool Scope::promote(Value& left, Value& right, const std::string& operation) {
  for (const Value* value : {&left, &right}) {
    if (value->kind != Kind::Float) require(Kind::Integer, *value, operation);
  }
  if (left.kind == Kind::Integer && right.kind == Kind::Integer) return false;
  for (Value* value : {&left, &right}) {
    if (value->kind == Kind::Integer) *value = computed(Kind::Float, graph_->apply(Op::ToFloat, value->id));
  }
  return true;
}

Value Scope::arithmetic(const std::string& name, Value left, Value right) {
  const Operator& it = *find_operator(name);
  const bool floats = promote(left, right, "'" + name + "'");
  const std::optional<Op> op = floats ? it.on_floats : it.on_integers;
  if (!op) misuse("'", name, "' needs integers");
  return computed(floats ? Kind::Float : Kind::Integer, graph_->apply(*op, left.id, right.id));
}

Value Scope::compare(const std::string& name, Value left, Value right) {
  const bool is_equality = name == "==" || name == "!=";
  Graph::Id result = 0;
  if (is_equality && left.kind == Kind::Word) {
    result = graph_->constant(left.word == require(Kind::Word, right, name).word);
  } else if (is_equality && left.kind == Kind::Bool) {
    result = graph_->apply(Op::Equal, left.id, require(Kind::Bool, right, name).id);
  } else {
    const bool floats = promote(left, right, "'" + name + "'");
    if (name[0] == '>') std::swap(left, right);
    const Operator& it = *find_operator(is_equality ? "==" : replace_all(name, ">", "<"));
    result = graph_->apply(floats ? *it.on_floats : *it.on_integers, left.id, right.id);
  }
  return computed(Kind::Bool, name == "!=" ? graph_->apply(Op::Not, result) : result);
}

Value Scope::cast(const Value& value, const Type& type) {
  if ((value.argument || value.members) && value.kind != Kind::Buffer && value.type.id == type.id) return value;
  if (value.kind == Kind::Word || value.kind == Kind::Buffer || value.kind == Kind::Opaque) {
    misuse(described(value.kind), " cannot become ", type_name(type.id));
  }
  Graph::Id id = value.id;
  if (is_real(type.id)) {
    if (value.kind != Kind::Float) id = graph_->apply(Op::ToFloat, id);
    return {Kind::Float, type.id == ACCY_F32 ? graph_->apply(Op::RoundToF32, id) : id, {}, type};
  }
  if (type.id == ACCY_BOOL) {
    return computed(Kind::Bool, value.kind == Kind::Bool ? id : compare("!=", value, literal("0")).id);
  }
  if (!is_integer(type.id)) misuse("an expression cannot compute a ", type_name(type.id));
  if (value.kind == Kind::Float) id = graph_->apply(Op::ToInteger, id);
  const auto [lowest, highest] = integer_range(type.id);
  if (type.id != ACCY_I64) id = graph_->apply(Op::InRange, id, graph_->constant(lowest), graph_->constant(highest));
  return {Kind::Integer, id, {}, type};
}

}  // namespace accy::generator
