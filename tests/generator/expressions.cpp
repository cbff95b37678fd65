#include <random>

#include "expression/scope.hpp"
#include "failure.hpp"

namespace accy::generator {
namespace {

TEST_SUITE_BEGIN("reading");

// Has the runtime integers a and b, and a parameter dtype.
struct Evaluator {
  Evaluator() {
    scope.define("a", {Value::Kind::Integer, Graph::argument(0)});
    scope.define("b", {Value::Kind::Integer, Graph::argument(1)});
    scope.define("dtype", scope.literal("f64"));
  }

  std::string fixed(const std::string& text) { return scope.expand(parse_pattern('{' + text + '}', {})); }

  // Through the program that a bundle would hold.
  std::optional<int64_t> run(const std::string& text, int64_t a, int64_t b) {
    schema::EntryT entry;
    for (int i = 0; i < 2; ++i) entry.arguments.push_back(std::make_unique<schema::ArgumentT>());
    entry.arguments[0]->shape = {scope.evaluate(parse_expression(text, {})).id};
    graph.finish(entry);
    std::vector<program::Slot> slots(program::kFactCount);
    for (const int64_t bits : {a, b}) slots.push_back({bits, true});
    for (const int64_t bits : entry.program->constants) slots.push_back({bits, true});
    for (const schema::FactSlot& later : entry.program->facts) {
      REQUIRE(later.fact() == schema::Fact::L2Bytes);
      slots.at(later.slot()).bits = 4096;
    }
    for (const schema::Instruction& step : entry.program->code) {
      slots.push_back(program::apply(step.op(), slots.at(step.a()), slots.at(step.b()), slots.at(step.c())));
    }
    const program::Slot result = slots.at(entry.arguments[0]->shape[0]);
    return result.valid ? std::optional(result.bits) : std::nullopt;
  }

  Graph graph;
  Vocabulary vocabulary;
  Scope scope{graph, vocabulary, [](const std::string&) { return std::nullopt; }};
};

TEST_CASE("operators and functions have their usual values") {
  const std::vector<std::pair<std::string, std::string>> cases{
      {"1 + 2 * 3 - 4 / 3 % 2", "6"},
      {"10 - 3 - 2", "5"},
      {"1 << 2 + 1", "8"},
      {"6 & 3 | 8 ^ 1", "11"},
      {"-7 / 2", "-3"},
      {"ceil_div(7, 2)", "4"},
      {"ceil_div(-7, 2)", "-3"},
      {"min(4, 2, 3) + max(1, 5)", "7"},
      {"next_pow2(0) + next_pow2(64) + next_pow2(65)", "193"},
      {"bit_width(0) + bit_width(255) + bit_width(256)", "17"},
      {"floor_pow2(0) + floor_pow2(64) + floor_pow2(127)", "129"},
      {"isqrt(0) + isqrt(1) + isqrt(99) + isqrt(100)", "20"},
      {"isqrt(9223372036854775807)", "3037000499"},
      {"round_up(64, 32) + round_up(65, 32)", "160"},
      {"clamp(0, 2, 5) + clamp(3, 2, 5) + clamp(9, 2, 5)", "10"},
      {"clamp(0, 5, 2)", "2"},
      {"clamp(a, 7, 7)", "7"},
      {"clamp(0.25, 0, 1)", "0.25"},
      {"sizeof(dtype) * sizeof(f16x2)", "32"},
      {"0x10 + 0128", "144"},
      {"1 < 2 == 3 >= 4", "false"},
      {"false ? 1 : true ? 2 : 3", "2"},
      {"dtype == f64 ? 'wide' : missing", "wide"},
      {"true || 1 / 0 > 0", "true"},
      {"1.5e+1 / 2", "7.5"},
      {"f32(16777217)", "16777216.0"},
      {"finite(f32(1e39))", "false"},
      {"u8(255.9)", "255"},
      {"dtype(3) / 2", "1.5"},
      {"-0.0", "-0.0"},
      {"!bool(2) != true", "true"}};
  for (const auto& each : cases) CHECK_MESSAGE(Evaluator().fixed(each.first) == each.second, each.first);
}

TEST_CASE("a later fact has a slot of its own, and gives way to a family's name") {
  CHECK(Evaluator().run("l2_bytes / a + min(b, 0) + l2_bytes", 4, 5) == 1024 + 4096);
  Evaluator with_argument, with_word;
  with_argument.scope.define("l2_bytes", {Value::Kind::Integer, Graph::argument(1)});
  CHECK(with_argument.run("l2_bytes", 4, 5) == 5);
  with_word.vocabulary.words.insert("l2_bytes");
  CHECK(with_word.fixed("l2_bytes") == "l2_bytes");
  CHECK_FALSE(is_reserved_name("l2_bytes"));
  CHECK(is_reserved_name("cpu_threads"));
}

TEST_CASE("a faulty expression is named with its cause") {
  const std::vector<std::pair<std::string, std::string>> cases{
      {"1 +", "ends where a value"},
      {"ceil_div(a", "quotes"},
      {"a b", "expected an operator at `b`"},
      {"ceildiv(a, 2)", "did you mean 'ceil_div'"},
      {"dtpye", "did you mean 'dtype'"},
      {"1 / 0", "divides by zero"},
      {"9223372036854775807 + 1", "overflows"},
      {"9223372036854775808", "64 bits"},
      {"u8(256)", "overflows"},
      {"a", "build time"},
      {"1 && true", "needs true or false"},
      {"1.5 % 2", "needs integers"},
      {"a > 0 ? f32 : f64", "build time"},
      {"min(1)", "two values"},
      {"clamp(1, 2)", "its lowest and its highest"},
      {"round_up(1.5, 2)", "round_up needs an integer"},
      {"round_up(9223372036854775807, 2)", "overflows"},
      {"isqrt(-1)", "overflows"},
      {std::string(200, '(') + '1' + std::string(200, ')'), "limit"},
      {std::string(200, '-') + '1', "limit"},
      {join(Words(200, "1"), "+"), "limit"}};
  for (const auto& each : cases) check_fails([&] { Evaluator().fixed(each.first); }, {each.second});

  Evaluator circular;
  circular.vocabulary.lets = {{"x", parse_expression("y + 1", {})}, {"y", parse_expression("x", {})}};
  check_fails([&] { circular.fixed("x"); }, {"defined by itself"});
}

TEST_CASE("a call's square root is exact on both sides of each square") {
  for (int64_t root = 1; root <= 3037000499; root += root / 3 + 1) {
    CHECK(Evaluator().run("isqrt(a)", root * root, 0) == root);
    CHECK(Evaluator().run("isqrt(a)", root * root - 1, 0) == root - 1);
  }
}

// A random expression with its value, worked out in 128 bits.
struct Sample {
  std::string text;
  std::optional<int64_t> value;
};

Sample sample(std::mt19937_64& random, int depth, int64_t a, int64_t b) {
  if (depth == 0) {
    const int64_t constant = std::array<int64_t, 5>{0, 1, 2, 1000, INT64_MAX}.at(random() % 5);
    return std::array<Sample, 3>{{{"a", a}, {"b", b}, {std::to_string(constant), constant}}}.at(random() % 3);
  }
  const Sample left = sample(random, depth - 1, a, b), right = sample(random, static_cast<int>(random() % depth), a, b);
  const char op = "+-*/%?"[random() % 6];
  if (op == '?') return {concat("(a < b ? ", left.text, " : ", right.text, ')'), a < b ? left.value : right.value};
  Sample result{concat('(', left.text, op, right.text, ')')};
  if (!left.value || !right.value) return result;
  const __int128_t x = *left.value, y = *right.value;
  if ((op == '/' || op == '%') && (y == 0 || x / y > INT64_MAX)) return result;
  const __int128_t exact = op == '+' ? x + y : op == '-' ? x - y : op == '*' ? x * y : op == '/' ? x / y : x % y;
  if (exact >= INT64_MIN && exact <= INT64_MAX) result.value = static_cast<int64_t>(exact);
  return result;
}

TEST_CASE("programs agree with wide arithmetic, overflow included") {
  std::mt19937_64 random(1);
  for (int round = 0; round < 3000; ++round) {
    const int64_t a = static_cast<int64_t>(random()) >> random() % 64,
                  b = static_cast<int64_t>(random()) >> random() % 64;
    const Sample expected = sample(random, 1 + round % 4, a, b);
    CHECK_MESSAGE(Evaluator().run(expected.text, a, b) == expected.value, expected.text, " with ", a, " and ", b);
  }
}

TEST_SUITE_END();

}  // namespace
}  // namespace accy::generator
