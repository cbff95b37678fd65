#include "document/fields.hpp"

#include <algorithm>
#include <charconv>
#include <cmath>

#include "document/limits.hpp"
#include "support/text.hpp"

namespace accy::generator {
namespace {

constexpr size_t kMostProblems = 100;
constexpr size_t kMostWithRepeats = 10'000;

std::string shown(const Node& node) {
  constexpr size_t kMostShown = 80;
  switch (node.kind) {
    case Node::Kind::Null: return "nothing";
    case Node::Kind::List: return "a list";
    case Node::Kind::Map: return "a map";
    default: return concat('\'', node.text.substr(0, kMostShown), node.text.size() > kMostShown ? "...'" : "'");
  }
}

template <typename Number, typename... Base>
std::optional<Number> parse_whole(std::string_view text, Base... base) {
  Number number{};
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number, base...);
  return error == std::errc{} && end == text.data() + text.size() ? std::optional(number) : std::nullopt;
}

std::string_view without_plus(std::string_view text) {
  return text.starts_with('+') && !text.starts_with("+-") ? text.substr(1) : text;
}

}  // namespace

void Problems::add(const std::string& message) {
  if (!too_many() && std::ranges::find(messages_, message) == messages_.end()) messages_.push_back(message);
  ++count_;
}

bool Problems::too_many() const { return messages_.size() >= kMostProblems || count_ >= kMostWithRepeats; }

void Problems::fail_if_any() const {
  if (messages_.size() == 1) fail(messages_[0]);
  if (messages_.empty()) return;
  throw Several(concat(too_many() ? "the first " : "", messages_.size(), " errors:\n", join(messages_, "\n")),
                messages_);
}

std::optional<int64_t> parse_integer(std::string_view text) {
  if (text.size() > 2 && text[0] == '0' && (text[1] == 'x' || text[1] == 'o') && text[2] != '-') {
    return parse_whole<int64_t>(text.substr(2), text[1] == 'x' ? 16 : 8);
  }
  return parse_whole<int64_t>(without_plus(text), 10);
}

std::optional<double> parse_float(std::string_view text) {
  if (const auto integer = parse_integer(text)) return static_cast<double>(*integer);
  const auto number = parse_whole<double>(without_plus(text));
  return number && std::isfinite(*number) ? number : std::nullopt;
}

std::optional<bool> parse_boolean(std::string_view text) {
  if (text == "true" || text == "True" || text == "TRUE") return true;
  if (text == "false" || text == "False" || text == "FALSE") return false;
  return std::nullopt;
}

const std::string& text_of(const Node& node, std::string_view what) {
  if (node.kind != Node::Kind::Scalar) fail_at(node.place, what, " must be a single value, not ", shown(node));
  return node.text;
}

const std::string& identifier_of(const Node& node, std::string_view what) {
  if (!is_identifier(text_of(node, what)) || node.text.size() > limits::kNameBytes) {
    fail_at(node.place, what, " must be up to ", limits::kNameBytes,
            " letters, digits and '_', with no digit first, not ", shown(node));
  }
  return node.text;
}

int64_t integer_of(const Node& node, std::string_view what) {
  const std::optional<int64_t> integer = parse_integer(text_of(node, what));
  if (integer) return *integer;
  const bool overflows = std::abs(parse_float(node.text).value_or(0)) >= 0x1p63;
  fail_at(node.place, what, " must be an integer, not ", shown(node), overflows ? ", which overflows 64 bits" : "");
}

double float_of(const Node& node, std::string_view what) {
  const std::optional<double> number = parse_float(text_of(node, what));
  if (!number) fail_at(node.place, what, " must be a finite number, not ", shown(node));
  return *number;
}

bool boolean_of(const Node& node, std::string_view what) {
  const std::optional<bool> boolean = parse_boolean(text_of(node, what));
  if (!boolean) fail_at(node.place, what, " must be true or false, not ", shown(node));
  return *boolean;
}

std::vector<NodePtr> items_of(const NodePtr& node) {
  if (!node || node->kind == Node::Kind::Null) return {};
  return node->kind == Node::Kind::List ? node->items : std::vector{node};
}

std::span<const std::pair<NodePtr, NodePtr>> members_of(const NodePtr& node, std::string_view what) {
  if (!node || node->kind == Node::Kind::Null) return {};
  if (node->kind != Node::Kind::Map) fail_at(node->place, what, " must be a map of `key: value`, not ", shown(*node));
  return node->members;
}

Fields::Fields(NodePtr map, const MapSchema& form, Problems& problems)
    : map_(std::move(map)), what_(form.what), hint_(form.hint()) {
  if (map_->kind != Node::Kind::Map && map_->kind != Node::Kind::Null) {
    fail_at(place(), what_, " must be a map of `key: value`, not ", shown(*map_), hint_);
  }
  for (const auto& [key, value] : map_->members) {
    if (problems.too_many() || std::ranges::find(form.keys, key->text) != form.keys.end()) continue;
    // `{when: min(a, b)}` is read as two keys, the second with no value.
    const bool cut_at_comma = value->kind == Node::Kind::Null && !is_identifier(key->text);
    problems.add(concat(key->place, ": in ", what_, ", ", unknown("key", key->text, form.keys),
                        cut_at_comma ? "; put a space after a colon, and quotes around text with a comma" : hint_));
  }
}

NodePtr Fields::find(std::string_view key) const { return find_member(*map_, key); }

NodePtr Fields::get(std::string_view key) const {
  NodePtr value = find(key);
  if (!value) fail_at(place(), what_, " needs the key '", key, "'", hint_);
  return value;
}

std::string Fields::text(std::string_view key, const std::string& otherwise) const {
  const NodePtr value = find(key);
  return value ? text_of(*value, key) : otherwise;
}

bool Fields::flag(std::string_view key) const {
  const NodePtr value = find(key);
  return value && boolean_of(*value, key);
}

NodePtr find_member(const Node& map, std::string_view key) {
  for (const auto& [name, value] : map.members) {
    if (name->text == key) return value;
  }
  return nullptr;
}

NodePtr without_extensions(const NodePtr& root) {
  Node kept = *root;
  std::erase_if(kept.members, [](const auto& member) {
    return member.first->text == "$schema" || member.first->text.starts_with("x-");
  });
  return std::make_shared<const Node>(std::move(kept));
}

}  // namespace accy::generator
