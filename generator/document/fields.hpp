// Typed reading of a document's values. Scalars follow YAML 1.2: 0128 is 128, and `no` is a word.
#pragma once

#include <cstdint>
#include <optional>
#include <span>

#include "document/document.hpp"

namespace accy::generator {

// Gathers errors, so that one run reports them all.
class Problems {
 public:
  void add(const std::string& message);

  // Returns whether `action` ran, and ended without a Failure. None runs once there are too many.
  template <typename Action>
  bool attempt(Action action) {
    if (too_many()) return false;
    try {
      action();
      return true;
    } catch (const Several& several) {
      for (const std::string& message : *several.messages) add(message);
      return false;
    } catch (const Failure& failure) {
      add(failure.what());
      return false;
    }
  }

  // Counts repeats too, which an alias or a sweep can make without end.
  bool too_many() const;
  void fail_if_any() const;

 private:
  // Keeps its messages apart, so that an outer list can count them as its own.
  struct Several : Failure {
    Several(const std::string& text, const std::vector<std::string>& all)
        : Failure(text), messages(std::make_shared<const std::vector<std::string>>(all)) {}

    std::shared_ptr<const std::vector<std::string>> messages;
  };

  std::vector<std::string> messages_;
  size_t count_ = 0;
};

std::optional<int64_t> parse_integer(std::string_view text);
std::optional<double> parse_float(std::string_view text);
std::optional<bool> parse_boolean(std::string_view text);

// `what` names the value in errors.
const std::string& text_of(const Node& node, std::string_view what);
const std::string& identifier_of(const Node& node, std::string_view what);
int64_t integer_of(const Node& node, std::string_view what);
double float_of(const Node& node, std::string_view what);
bool boolean_of(const Node& node, std::string_view what);

// A lone value is a list of one. A key that is missing or has no value is an empty list or map.
std::vector<NodePtr> items_of(const NodePtr& node);
std::span<const std::pair<NodePtr, NodePtr>> members_of(const NodePtr& node, std::string_view what);

struct MapSchema {
  std::string what;
  std::vector<std::string> keys;
  std::string example;

  // Ends an error about a map that is far from this form.
  std::string hint() const { return example.empty() ? "" : "; write it like " + example; }
};

// A map with known keys.
class Fields {
 public:
  // Adds a problem for each key that the form lacks.
  Fields(NodePtr map, const MapSchema& form, Problems& problems);

  // Null if it is missing.
  NodePtr find(std::string_view key) const;
  NodePtr get(std::string_view key) const;
  std::string text(std::string_view key, const std::string& otherwise = {}) const;
  bool flag(std::string_view key) const;
  const SourceLocation& place() const { return map_->place; }

 private:
  NodePtr map_;
  std::string what_, hint_;
};

NodePtr find_member(const Node& map, std::string_view key);

// Drops `$schema`, which is for editors, and keys that start with `x-`, which hold anchors.
NodePtr without_extensions(const NodePtr& root);

}  // namespace accy::generator
