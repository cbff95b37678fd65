// Built on yaml-cpp's events, since its own tree keeps repeated keys, merges nothing and lets aliases form cycles.
#include "document/document.hpp"

#include <yaml-cpp/eventhandler.h>
#include <yaml-cpp/exceptions.h>
#include <yaml-cpp/parser.h>

#include <algorithm>
#include <map>
#include <nlohmann/json.hpp>

#include "document/encoding.hpp"
#include "support/text.hpp"

namespace accy::generator {
namespace {

using limits::Size;

constexpr const char* kQuotedTag = "!";  // as yaml-cpp marks a scalar in quotes

class TreeBuilder final : public YAML::EventHandler {
 public:
  TreeBuilder(const std::string& file_name, Size limit)
      : file_(std::make_shared<const std::string>(file_name)), limit_(limit) {}

  SourceLocation place_of(const YAML::Mark& mark) const {
    return {file_, std::max(mark.line, 0) + 1, std::max(mark.column, 0) + 1};
  }
  const NodePtr& root() const { return root_; }

  void OnDocumentStart(const YAML::Mark&) override {}
  void OnDocumentEnd() override {}

  void OnNull(const YAML::Mark& mark, YAML::anchor_t anchor) override {
    open(Node::Kind::Null, mark, "", anchor);
    close();
  }

  void OnScalar(const YAML::Mark& mark, const std::string& tag, YAML::anchor_t anchor,
                const std::string& text) override {
    open(Node::Kind::Scalar, mark, tag, anchor);
    if (text.find('\0') != std::string::npos || !is_utf8(text)) {
      fail_at(place_of(mark), "this value is not Unicode text; save the file as UTF-8");
    }
    open_.back().node.text = text;
    open_.back().node.is_quoted = tag == kQuotedTag;
    count({0, text.size()}, place_of(mark));
    close();
  }

  void OnAlias(const YAML::Mark& mark, YAML::anchor_t anchor) override {
    const auto found = anchors_.find(anchor);
    if (found == anchors_.end()) fail_at(place_of(mark), "this alias is inside the value that it stands for");
    const auto& [node, size, depth] = found->second;
    check_depth(depth, place_of(mark));
    count(size, place_of(mark));
    add(node, depth);
  }

  void OnSequenceStart(const YAML::Mark& mark, const std::string& tag, YAML::anchor_t anchor,
                       YAML::EmitterStyle::value) override {
    open(Node::Kind::List, mark, tag, anchor);
  }
  void OnSequenceEnd() override { close(); }

  void OnMapStart(const YAML::Mark& mark, const std::string& tag, YAML::anchor_t anchor,
                  YAML::EmitterStyle::value) override {
    open(Node::Kind::Map, mark, tag, anchor);
  }
  void OnMapEnd() override { close(); }

 private:
  struct Open {
    Node node;
    YAML::anchor_t anchor;
    Size total_before;
    size_t depth = 1;
  };
  struct Anchored {
    NodePtr node;
    Size size;
    size_t depth;
  };

  void open(Node::Kind kind, const YAML::Mark& mark, const std::string& tag, YAML::anchor_t anchor) {
    const SourceLocation place = place_of(mark);
    if (tag.size() > 1 && !tag.starts_with("tag:yaml.org,2002:")) {
      fail_at(place, "unknown tag '", tag, "'; put a value that starts with ! in quotes");
    }
    check_depth(1, place);
    open_.push_back({{kind, place}, anchor, total_});
    count({1, 0}, place);
  }

  void close() {
    Open closed = std::move(open_.back());
    open_.pop_back();
    if (closed.node.kind == Node::Kind::Map) pair_up(closed.node);
    const NodePtr node = std::make_shared<const Node>(std::move(closed.node));
    const Size size{total_.values - closed.total_before.values, total_.bytes - closed.total_before.bytes};
    if (closed.anchor != YAML::NullAnchor) anchors_[closed.anchor] = {node, size, closed.depth};
    add(node, closed.depth);
  }

  void add(const NodePtr& node, size_t depth) {
    if (open_.empty()) {
      root_ = node;
      return;
    }
    open_.back().node.items.push_back(node);
    open_.back().depth = std::max(open_.back().depth, depth + 1);
  }

  void check_depth(size_t more, const SourceLocation& place) const {
    if (open_.size() + more > limits::kNesting) fail_at(place, "nested deeper than the limit of ", limits::kNesting);
  }

  void count(Size more, const SourceLocation& place) {
    total_.values += more.values;
    total_.bytes += more.bytes;
    if (total_.values > limit_.values || total_.bytes > limit_.bytes) {
      fail_at(place, "with aliases expanded, the file passes the limit of ", limit_.values, " values or ", limit_.bytes,
              " bytes");
    }
  }

  // A map's events alternate keys and values. Its own keys win over merged ones, and earlier merges over later.
  static void pair_up(Node& map) {
    std::map<std::string_view, const Node*> keys;
    std::vector<NodePtr> merged;
    const std::vector<NodePtr> events = std::exchange(map.items, {});
    for (size_t i = 0; i + 1 < events.size(); i += 2) {
      const NodePtr &key = events[i], &value = events[i + 1];
      if (key->kind != Node::Kind::Scalar) {
        fail_at(key->place, "a key must be a word; put a value that starts with { or holds ': ' in quotes");
      }
      if (const auto [earlier, is_new] = keys.emplace(key->text, key.get()); !is_new) {
        fail_at(key->place, "repeated key '", key->text, "', first given on line ", earlier->second->place.line);
      }
      if (key->text == "<<") {
        merged = value->kind == Node::Kind::List ? value->items : std::vector{value};
      } else {
        map.members.emplace_back(key, value);
      }
    }
    for (const NodePtr& source : merged) {
      if (source->kind != Node::Kind::Map) fail_at(source->place, "'<<' merges a map or a list of maps");
      for (const auto& member : source->members) {
        if (keys.emplace(member.first->text, member.first.get()).second) map.members.push_back(member);
      }
    }
  }

  std::shared_ptr<const std::string> file_;
  Size limit_;
  std::vector<Open> open_;
  std::map<YAML::anchor_t, Anchored> anchors_;
  Size total_;
  NodePtr root_;
};

// YAML parsers refuse some valid JSON, such as a line break before a colon. This gives the builder the same events.
class JsonEvents final : public nlohmann::json_sax<nlohmann::json> {
 public:
  JsonEvents(const std::string& text, TreeBuilder& builder) : text_(text), stream_(text), builder_(builder) {}

  void parse() { nlohmann::json::sax_parse(stream_, this); }

  bool null() override {
    builder_.OnNull(next_mark(), YAML::NullAnchor);
    return true;
  }
  bool boolean(bool value) override { return scalar(value ? "true" : "false"); }
  bool number_integer(int64_t value) override { return scalar(std::to_string(value)); }
  bool number_unsigned(uint64_t value) override { return scalar(std::to_string(value)); }
  bool number_float(double, const std::string& text) override { return scalar(text); }
  bool string(std::string& text) override { return scalar(text, kQuotedTag); }
  bool key(std::string& text) override { return scalar(text); }
  bool start_object(size_t) override {
    builder_.OnMapStart(next_mark(), "", YAML::NullAnchor, {});
    return true;
  }
  bool end_object() override {
    builder_.OnMapEnd();
    return true;
  }
  bool start_array(size_t) override {
    builder_.OnSequenceStart(next_mark(), "", YAML::NullAnchor, {});
    return true;
  }
  bool end_array() override {
    builder_.OnSequenceEnd();
    return true;
  }
  bool binary(binary_t&) override { return false; }
  bool parse_error(size_t, const std::string&, const nlohmann::json::exception& error) override {
    constexpr size_t kLongest = 300;  // it quotes the token
    const std::string_view text = error.what();
    fail_at(builder_.place_of(next_mark()), "not valid JSON: ", text.substr(text.find(' ') + 1, kLongest));
  }

 private:
  bool scalar(const std::string& text, const char* tag = "") {
    builder_.OnScalar(next_mark(), tag, YAML::NullAnchor, text);
    return true;
  }

  // The parser tells no places, but a value starts at the first token after what it had read before.
  YAML::Mark next_mark() {
    const size_t start = std::min(text_.find_first_not_of(" \t\n,:]}", read_), text_.size());
    for (; static_cast<size_t>(mark_.pos) < start; ++mark_.pos) {
      const bool ends_line = text_[mark_.pos] == '\n';
      mark_.line += ends_line;
      mark_.column = ends_line ? 0 : mark_.column + 1;
    }
    read_ = stream_.rdbuf()->pubseekoff(0, std::ios::cur, std::ios::in);
    return mark_;
  }

  const std::string& text_;
  std::istringstream stream_;
  TreeBuilder& builder_;
  YAML::Mark mark_;
  size_t read_ = 0;
};

// yaml-cpp scans to the end of an open bracket before its first event, at over 100 bytes a token.
void refuse_runaway_brackets(std::string_view bytes, const std::string& file_name) {
  constexpr size_t kMostValues = limits::kManifest.values;
  constexpr int kWithRoomForComments = 1000;
  int depth = 0;
  size_t commas = 0;
  for (const char c : bytes) {
    depth = std::max(0, depth + (c == '[' || c == '{') - (c == ']' || c == '}'));
    if (depth > kWithRoomForComments) fail(file_name, ": nested deeper than the limit of ", limits::kNesting);
    commas += depth > 0 && c == ',';
  }
  if (commas > kMostValues) fail(file_name, ": the file passes the limit of ", kMostValues, " values");
}

std::string_view advice_on(const YAML::Exception& error, std::string_view text) {
  const size_t line_start = text.substr(0, std::max(error.mark.pos, 0)).rfind('\n') + 1;
  if (text.substr(line_start).starts_with('\t')) return "; YAML is indented with spaces, not tabs";
  if (error.msg != YAML::ErrorMsg::MAP_VALUE) return {};
  return "; check the indentation, and put a value that holds ': ' in quotes";
}

}  // namespace

NodePtr parse_document(std::string bytes, const std::string& file_name) {
  std::string text = as_plain_text(std::move(bytes), file_name);
  TreeBuilder builder(file_name, limits::kManifest);
  if (nlohmann::json::accept(text) && text.find_first_of("{[") != std::string::npos) {
    JsonEvents(text, builder).parse();
    return builder.root();
  }
  refuse_runaway_brackets(text, file_name);
  // yaml-cpp lets a final newline close a quote.
  text.erase(text.find_last_not_of(" \t\n") + 1);
  std::istringstream stream(std::move(text));
  NodePtr root;
  try {
    YAML::Parser parser(stream);
    // A stray `---` gives an empty document. A stray comma gives them without end.
    constexpr int kMostDocuments = 8;
    for (int documents = 1; parser.HandleNextDocument(builder); ++documents) {
      const Node& document = *builder.root();
      if (documents > kMostDocuments) fail_at(document.place, "unexpected text");
      if (document.kind == Node::Kind::Null) continue;
      if (root) fail_at(document.place, "a second document, or text after the first; a file holds one");
      root = builder.root();
    }
  } catch (const YAML::Exception& error) {
    fail_at(builder.place_of(error.mark), "not valid YAML or JSON: ", error.msg, advice_on(error, stream.view()));
  }
  if (!root) fail_at(builder.place_of({}), "the file is empty");
  return root;
}

NodePtr parse_json(std::string bytes, const std::string& file_name, Size limit) {
  const std::string text = as_plain_text(std::move(bytes), file_name);
  TreeBuilder builder(file_name, limit);
  JsonEvents(text, builder).parse();
  return builder.root();
}

NodePtr read_document(const fs::path& path) { return parse_document(read_file(path, limits::kFileBytes), path); }

std::string yaml_scalar(const std::string& text) {
  const auto is_plain = [](unsigned char c) { return std::isalnum(c) != 0 || c == '_' || c == '.' || c == '/'; };
  const bool is_null = text.empty() || text == "null" || text == "Null" || text == "NULL";
  if (!is_null && std::ranges::all_of(text, is_plain)) return text;
  return nlohmann::json(text).dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
}

std::string yaml_list(const std::vector<std::string>& items) {
  return concat('[', join(items, ", ", yaml_scalar), ']');
}

}  // namespace accy::generator
