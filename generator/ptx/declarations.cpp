#include "ptx/declarations.hpp"

#include <bit>
#include <map>

#include "support/error.hpp"

namespace accy::generator::ptx {
namespace {

bool is_float_literal(std::string_view word) {
  if (word.empty() || std::isdigit(static_cast<unsigned char>(word[0])) == 0) return false;
  const char prefix = word.size() > 1 ? static_cast<char>(word[1] | 0x20) : '\0';
  return prefix != 'x' && (prefix == 'f' || prefix == 'd' || word.find_first_of(".eE") != std::string_view::npos);
}

Operand read_float(std::string_view word, bool is_negative) {
  const std::string text(word);
  const char prefix = static_cast<char>(text[1] | 0x20);
  Operand number{prefix == 'f' ? Operand::Single : Operand::Double};
  number.bits = prefix == 'f' || prefix == 'd' ? std::strtoull(&text[2], nullptr, 16)
                                               : std::bit_cast<uint64_t>(std::strtod(text.c_str(), nullptr));
  if (is_negative) number.bits ^= uint64_t{1} << (prefix == 'f' ? 31 : 63);
  return number;
}

Operand read_items(Tokens& tokens, Operand::Kind kind, std::string_view end) {
  Operand list{kind};
  for (; !tokens.take(end); tokens.take(",")) list.items.push_back(read_operand(tokens));
  return list;
}

bool is_name(std::string_view word) {
  return !word.empty() && word != "WARP_SZ" &&
         (std::isalpha(static_cast<unsigned char>(word[0])) != 0 || word.find_first_of("_$%") == 0);
}

void flatten(Operand value, std::vector<Operand>& values) {
  if (value.kind != Operand::List) return values.push_back(std::move(value));
  for (Operand& item : value.items) flatten(std::move(item), values);
}

}  // namespace

std::optional<Type> Type::named(std::string_view name) {
  static const auto kTypes = [] {
    std::map<std::string, Type, std::less<>> types{{"pred", {Predicate, 32}},      {"tf32", {Tf32, 32}},
                                                   {"bf16", {Bfloat, 16}},         {"bf16x2", {Bfloat, 16, true}},
                                                   {"f16x2", {Float, 16, true}},   {"s16x2", {Signed, 16, true}},
                                                   {"u16x2", {Unsigned, 16, true}}};
    for (const uint32_t bits : {8, 16, 32, 64}) {
      for (const auto& [letter, kind] : {std::pair('b', Bits), {'u', Unsigned}, {'s', Signed}, {'f', Float}}) {
        if (kind != Float || bits != 8) types[concat(letter, bits)] = {kind, bits};
      }
    }
    return types;
  }();
  const auto found = kTypes.find(name);
  return found == kTypes.end() ? std::nullopt : std::optional(found->second);
}

Operand read_operand(Tokens& tokens) {
  if (tokens.take("[")) return read_items(tokens, Operand::Address, "]");
  if (tokens.take("{")) return read_items(tokens, Operand::List, "}");
  Tokens ahead = tokens;
  const std::string_view first = ahead.next();
  if (first == "(" && (is_name(ahead.peek()) || ahead.peek() == ")"))
    return read_items(tokens = ahead, Operand::List, ")");
  if (is_float_literal(first)) return read_float(tokens.next(), false);
  if (first == "-" && is_float_literal(ahead.peek())) return read_float((tokens = ahead).next(), true);
  if (first != "!" && !is_name(first)) return {.kind = Operand::Integer, .bits = tokens.integer()};

  Operand named{.kind = Operand::Symbol, .is_negated = tokens.take("!")};
  named.name = tokens.next();
  if (named.name == "_") named.kind = Operand::Sink;
  // All addresses of global memory are generic already.
  if (named.name == "generic" && tokens.take("(")) {
    named.name = tokens.next();
    tokens.expect(")");
  }
  if (tokens.peek() == "+" || tokens.peek() == "-") named.bits = tokens.integer();
  if (tokens.take("|")) return {.kind = Operand::List, .items = {named, read_operand(tokens)}};
  return named;
}

Variable read_attributes(Tokens& tokens) {
  Variable variable{.space = tokens.next().substr(1)};
  while (tokens.at_directive()) {
    const std::string_view word = tokens.next().substr(1);
    if (const std::optional<Type> type = Type::named(word)) variable.type = *type;
    if (word == "b128") variable.type = {Type::Bits, 128};
    if (word == "v2" || word == "v4") variable.count = word[1] - '0';
    if (word == "attribute") tokens.skip_through(")");
    // What follows .ptr describes its target.
    if (word == "ptr") variable.pointee_alignment = 1;
    if (word == "align")
      (variable.pointee_alignment != 0 ? variable.pointee_alignment : variable.alignment) = tokens.integer();
  }
  variable.alignment = std::max<uint32_t>(variable.alignment, variable.bytes());
  return variable;
}

Variable read_declarator(Tokens& tokens, Variable variable) {
  variable.name = tokens.next();
  bool is_open = false;
  for (; tokens.take("["); tokens.expect("]")) {
    is_open |= tokens.peek() == "]";
    variable.count *= tokens.peek() == "]" ? 1 : tokens.integer();
  }
  if (tokens.take("=")) flatten(read_operand(tokens), variable.initial);
  if (is_open) variable.count = variable.initial.size();
  return variable;
}

}  // namespace accy::generator::ptx
