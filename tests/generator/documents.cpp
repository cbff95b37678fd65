#include "document/fields.hpp"
#include "document/limits.hpp"
#include "failure.hpp"
#include "toolchain/depfile.hpp"

namespace accy::generator {
namespace {

TEST_SUITE_BEGIN("reading");

std::string flattened(const Node& node) {
  Words parts;
  for (const NodePtr& item : node.items) parts.push_back(flattened(*item));
  for (const auto& [key, value] : node.members) parts.push_back(key->text + '=' + flattened(*value));
  return node.kind == Node::Kind::Scalar ? node.text : '(' + join(parts, " ") + ')';
}

std::string parsed(const std::string& text) { return flattened(*parse_document(text, "m.yaml")); }

void check_unreadable(const std::string& text, const Words& parts) {
  check_fails([&] { parse_document(text, "m.yaml"); }, parts);
}

std::string as_utf16(const std::u16string& text, bool big_endian) {
  std::string bytes;
  for (const char16_t unit : u"\ufeff" + text) {
    for (const int shift : {0, 8}) bytes += static_cast<char>(unit >> (big_endian ? 8 - shift : shift));
  }
  return bytes;
}

TEST_CASE("a file means the same however it was saved") {
  const std::string clean = "name: größe\nlist:\n  - {a: 1, b: 2}\n  - {a: 1, b: 3}\n";
  const std::u16string wide = u"name: größe\r\nlist:\r\n  - {a: 1, b: 2}\r\n  - {a: 1, b: 3}\r\n";
  for (const std::string& text : {
           clean,
           replace_all(clean, "\n", "\r\n"),
           replace_all("# old Mac\n" + clean, "\n", "\r"),
           "\xef\xbb\xbf" + clean,
           as_utf16(wide, false),
           as_utf16(wide, true),
           "%YAML 1.2\n---\n" + clean + "...\n",
           "---\n" + clean + "---\n",
           "# caf\xe9\n" + clean + "\n\n# end",
           std::string("name: 'größe'\nlist:\n  - &first {a: 1, b: 2}\n  - {a: 1, <<: [{b: 3}, *first]}\n"),
           std::string(
               "{\n\t\"name\":\"gr\\u00f6\\u00dfe\",\n\t\"list\":[{\"a\":1,\"b\":2},\n\t\t{\"a\":1,\"b\":3},]\n}"),
       }) {
    CAPTURE(text);
    CHECK(parsed(text) == "(name=größe list=((a=1 b=2) (a=1 b=3)))");
  }
}

TEST_CASE("JSON's escapes give the characters that they stand for") {
  CHECK(parsed(R"({"a": "\ud83d\uDE00 \u00e9\/", "b": "\\ud83d\\ude00"})") == "(a=😀 é/ b=\\ud83d\\ude00)");
  CHECK(parsed(as_utf16(uR"({"a": "\ud83d\ude00😀"})", false)) == "(a=😀😀)");
  check_unreadable(R"({"a": "\ud83d"})", {"m.yaml:1:", "not valid"});
}

TEST_CASE("all valid JSON is read, with its places") {
  const std::string long_key(2000, 'k'), brackets(2000, '[');
  CHECK(parsed("{\"a\"\n:\t1e2,\r\n\"" + long_key + "\"\n\n:[true,null,-0.5,\"" + brackets + "\x7f\"]}") ==
        "(a=1e2 " + long_key + "=(true () -0.5 " + brackets + "\x7f))");
  const NodePtr root = parse_document("{\"a\":[10,{}] ,\n  \"b\"\n: 2}", "m.json");
  CHECK(concat(root->members[0].second->items[1]->place) == "m.json:1:10");
  CHECK(concat(root->members[1].first->place) == "m.json:2:3");
  CHECK(concat(root->members[1].second->place) == "m.json:3:3");
}

TEST_CASE("scalars follow YAML 1.2") {
  CHECK(parse_integer("0128") == 128);
  CHECK(parse_integer("010") == 10);
  CHECK(parse_integer("0o10") == 8);
  CHECK(parse_integer("0x1F") == 31);
  CHECK(parse_integer("+7") == 7);
  CHECK(parse_integer("-9223372036854775808") == INT64_MIN);
  for (const char* text : {"", "1.0", "1e3", "1_000", "+-1", "0x-1", "9223372036854775808", "12 "})
    CHECK_FALSE(parse_integer(text));
  for (const char* text : {"y", "n", "no", "yes", "on", "1", "tRue"}) CHECK_FALSE(parse_boolean(text).has_value());
  for (const char* text : {"inf", "nan", "1e999", "1,5"}) CHECK_FALSE(parse_float(text));
}

TEST_CASE("what yaml-cpp would let through is an error with its place") {
  check_unreadable("a: 1\nb: 2\na: 3\n", {"m.yaml:3:1", "repeated key 'a'", "line 1"});
  check_unreadable("{\"a\": 1,\n \"a\": 2}", {"m.yaml:2:2", "repeated key"});
  check_unreadable("a: 1\n---\nb: 2\n", {"m.yaml:3:1", "second document"});
  check_unreadable("{a: 1} junk", {"m.yaml:1:8"});
  check_unreadable("a: \"open\n", {"m.yaml:1:", "not valid"});
  check_unreadable(as_utf16(u"a: \"open\n", false), {"m.yaml:1:", "not valid"});
  check_unreadable(as_utf16(u"a: 1", false) + 'x', {"damaged UTF-16"});
  check_unreadable(as_utf16(u"a: 1", false).substr(2), {"save it as UTF-8"});
  check_unreadable(std::string("a: 1\n\0b: 2", 10), {"NUL"});
  check_unreadable(",", {"m.yaml:1:1", "unexpected"});
  check_unreadable("# nothing\n", {"empty"});
  check_unreadable("a: &a [*a]", {"alias"});
  check_unreadable("a: !flag", {"m.yaml:1:4", "quotes"});
  check_unreadable("a: caf\xe9", {"m.yaml:1:4", "UTF-8"});
  check_unreadable("a: \"x\\0y\"", {"m.yaml:1:4"});
  check_unreadable("a:\n\t- b", {"m.yaml:2:", "not tabs"});
  check_unreadable("<<: 3", {"merges a map"});
  check_unreadable("[a]: 3", {"a key must be a word"});
}

TEST_CASE("input past a limit is refused") {
  CHECK_NOTHROW(parsed(std::string(limits::kNesting, '[') + std::string(limits::kNesting, ']')));
  check_unreadable(std::string(limits::kNesting + 1, '[') + std::string(limits::kNesting + 1, ']'), {"nested deeper"});
  check_unreadable(std::string(limits::kFileBytes, '['), {"nested deeper"});

  check_unreadable('[' + std::string(limits::kFileBytes - 1, ','), {"m.yaml: the file passes the limit"});

  std::string doubling = "a0: &a0 [x, x]\n", deepening = "a0: &a0 [x]\n";
  for (int i = 1; i < 40; ++i) {
    doubling += concat("a", i, ": &a", i, " [*a", i - 1, ", *a", i - 1, "]\n");
    deepening += concat("a", i, ": &a", i, " [*a", i - 1, "]\n");
  }
  check_unreadable(doubling, {"aliases expanded", "limit"});
  check_unreadable(deepening, {"nested deeper"});
  check_fails([] { read_document("/dev/zero"); }, {"/dev/zero", "limit"});
}

TEST_CASE("names in a depfile stay text") {
  const Words names{"/a b/c.h", "/cost$/#1.h", "/größe/$(shell x).h"};
  const std::string text = format_depfile("out put", names);
  CHECK(text == "out\\ put: \\\n  /a\\ b/c.h \\\n  /cost$$/\\#1.h \\\n  /größe/$$(shell\\ x).h\n");
  CHECK(parse_depfile(text) == names);
  check_fails([] { format_depfile("out", {"a\n\techo"}); }, {"line break"});
}

TEST_SUITE_END();

}  // namespace
}  // namespace accy::generator
