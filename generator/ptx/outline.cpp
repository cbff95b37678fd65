#include "ptx/outline.hpp"

#include <algorithm>
#include <iomanip>

#include "ptx/tokens.hpp"
#include "support/error.hpp"

namespace accy::generator::ptx {
namespace {

// The first word that is in no brackets, and is neither a directive nor a number.
std::string_view read_name(Tokens& tokens) {
  for (;;) {
    const bool is_name = !tokens.at_directive() && !tokens.at_number();
    const std::string_view word = tokens.next();
    if (word == "(") {
      for (int depth = 1; depth != 0; tokens.next()) depth += (tokens.peek() == "(") - (tokens.peek() == ")");
    } else if (is_name) {
      return word;
    }
  }
}

void read_section(Tokens& tokens, Item& item) {
  item.names.push_back(tokens.next());
  item.body = tokens.braces();
  for (Tokens inside(item.body); !inside.peek().empty();) {
    if (const std::string_view word = inside.next(); inside.take(":")) item.names.push_back(word);
  }
}

Item read_item(Tokens& tokens) {
  Item item;
  for (const char* linkage : {".visible", ".extern", ".weak", ".common"}) {
    if (tokens.take(linkage)) item.linkage = linkage;
  }
  const std::string_view first = tokens.peek();
  if (tokens.take(".file")) {
    item.names = {tokens.next(), tokens.next()};
    while (tokens.take(",")) tokens.next();
    item.kind = Item::File;
    return item;
  }
  if (tokens.take(".section")) {
    item.kind = Item::Section;
    read_section(tokens, item);
    return item;
  }
  item.kind = first == ".entry"                         ? Item::Kernel
              : first == ".func"                        ? Item::Function
              : first == ".pragma" || first == ".alias" ? Item::Other
                                                        : Item::Variable;
  if (item.kind != Item::Other) item.names.push_back(read_name(tokens));
  while (tokens.peek() != ";" && (tokens.peek() != "{" || item.kind == Item::Variable)) {
    const std::string_view word = tokens.peek() == "{" ? tokens.braces() : tokens.next();
    if (word == ".pragma") tokens.skip_through(";");
    if (word == "," && item.kind == Item::Variable) item.names.push_back(tokens.next());
  }
  item.head = {first.data(), tokens.peek().data()};
  if (!tokens.take(";")) item.body = tokens.braces();
  return item;
}

}  // namespace

Outline::Outline(std::string_view text) {
  Tokens tokens(text);
  if (!tokens.take(".version")) fail("it does not start with .version, so it is not PTX");
  tokens.next();
  tokens.expect(".target");
  target = tokens.next();
  while (tokens.take(",")) tokens.next();
  if (tokens.take(".address_size")) tokens.next();
  header = tokens.peek().empty() ? text : std::string_view(text.data(), tokens.peek().data());
  while (!tokens.peek().empty()) items.push_back(read_item(tokens));
}

std::string with_files_renamed(std::string_view text, const std::function<std::string(const std::string&)>& rename) {
  constexpr std::string_view kDirective = "\n\t.file\t";
  std::string renamed;
  for (size_t found = 0; (found = text.find(kDirective)) != std::string_view::npos;) {
    const size_t quote = text.find('"', found), end = std::min(text.find('\n', quote), text.size());
    std::string name;
    std::istringstream(std::string(text.substr(quote, end - quote))) >> std::quoted(name);
    name = rename(name);
    std::ranges::replace(name, '\n', ' ');
    renamed.append(text.substr(0, quote)).append(concat(std::quoted(name)));
    text.remove_prefix(end);
  }
  return renamed.append(text);
}

std::string without_instructions(std::string_view text) {
  std::string kept;
  const char* copied = text.data();
  for (const Item& item : Outline(text).items) {
    // It may hold the address of a function in another source.
    if (const size_t value = item.head.find('='); item.kind == Item::Variable && value != std::string_view::npos) {
      kept.append(copied, item.head.data() + value);
      copied = item.head.data() + item.head.size();
    }
    for (Tokens tokens(item.kind == Item::Section ? "" : item.body); !tokens.peek().empty();) {
      if (tokens.peek() == ".loc") {
        tokens.skip_line();
        continue;
      }
      const std::string_view first = tokens.next();
      if (first == "{" || first == "}" || first == ";" || tokens.take(":")) continue;
      while (tokens.peek() != ";") tokens.next();
      const std::string_view last = tokens.next();
      if (first.starts_with('.')) continue;
      kept.append(copied, first.data());
      copied = last.data() + 1;
    }
  }
  return kept.append(copied, text.data() + text.size());
}

}  // namespace accy::generator::ptx
