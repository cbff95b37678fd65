// Each line of the input is an expression, and can name those of the first lines as a, b and c.
#include <cstdint>

#include "document/fields.hpp"
#include "expression/scope.hpp"
#include "support/text.hpp"

using namespace accy::generator;

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  Problems().attempt([&] {
    Vocabulary vocabulary;
    char name = 'a';
    for (const std::string& line : split({reinterpret_cast<const char*>(data), size}, '\n')) {
      if (name <= 'c') vocabulary.lets[{name++}] = parse_expression(line, {});
    }
    Graph graph;
    Scope scope(graph, vocabulary, [](const std::string&) { return std::nullopt; });
    scope.define("n", {Value::Kind::Integer, Graph::argument(0), {}, {ACCY_U32}, 0});
    scope.define("x", {Value::Kind::Float, Graph::argument(1), {}, {ACCY_F32}, 1});
    scope.define("y", {Value::Kind::Buffer, graph.constant(2), {}, {ACCY_F32}, 2});
    scope.define("t", scope.literal("f64"));
    scope.expand(parse_pattern("{a}", {}));
  });
  return 0;
}
