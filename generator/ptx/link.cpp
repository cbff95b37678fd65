#include "ptx/link.hpp"

#include <algorithm>
#include <array>
#include <set>
#include <span>

#include "ptx/declarations.hpp"
#include "ptx/module.hpp"
#include "ptx/outline.hpp"
#include "support/error.hpp"

namespace accy::generator::ptx {
namespace {

// The driver or the assembler defines these, and the launch sizes shared memory.
bool is_provided(const Item& item) {
  const std::string_view name = item.names[0];
  constexpr std::array<std::string_view, 5> kSystemCalls{"vprintf", "vfprintf", "malloc", "free", "__assertfail"};
  if (item.kind == Item::Variable) return item.head.starts_with(".shared") || name.starts_with("__nv_");
  return std::ranges::count(kSystemCalls, name) != 0 || name.starts_with("__nv_") || name.starts_with("__cuda") ||
         name.starts_with("cudaCG") || name.starts_with("cudaLaunch");
}

// Of a variable, or of a function's results and parameters. An array of unknown length has none.
std::vector<uint64_t> sizes_of(const Item& item) {
  std::vector<uint64_t> sizes;
  Tokens tokens(item.head.substr(0, item.head.find('=')));
  while (!tokens.peek().empty()) {
    if (item.kind == Item::Variable || tokens.peek() == ".param" || tokens.peek() == ".reg") {
      sizes.push_back(read_declarator(tokens, read_attributes(tokens)).bytes());
      if (item.kind == Item::Variable) break;
    } else {
      tokens.next();
    }
  }
  return sizes;
}

bool needs_linking(const Object& object) {
  const std::string_view text = object.text;
  for (size_t at = 0; (at = text.find(".entry ", at)) != std::string::npos; ++at) {
    const std::string_view kernel = Tokens(text.substr(at + 7)).peek();
    if (std::ranges::none_of(object.symbols, [&](const auto& it) { return it.second == kernel; })) return true;
  }
  for (size_t at = 0; (at = text.find(".extern", at)) != std::string::npos; ++at) {
    if (Tokens(text.substr(at + 7)).peek() != ".shared") return true;
  }
  return false;
}

// Those of each object that could clash with another's. A kernel keeps its name if it can, since profilers show it.
std::vector<std::set<std::string, std::less<>>> private_names(const std::vector<Object>& objects) {
  std::vector<std::set<std::string, std::less<>>> names;
  std::map<std::string_view, size_t> kernel_counts;
  std::vector<Outline> outlines;
  for (const Object& object : objects) {
    for (const Item& item : outlines.emplace_back(object.text).items)
      kernel_counts[item.kind == Item::Kernel && item.is_definition() ? item.names[0] : ""] += 1;
  }
  for (const Outline& outline : outlines) {
    auto& own = names.emplace_back();
    for (const Item& item : outline.items) {
      if (item.kind > Item::Variable && item.kind != Item::Section) continue;
      if (!item.linkage.empty() || (item.kind == Item::Kernel && kernel_counts[item.names[0]] < 2)) continue;
      for (const std::string_view name : std::span(item.names).subspan(item.kind == Item::Section)) own.emplace(name);
    }
  }
  return names;
}

// Also numbers the files of the line information from `first_file` on, which it moves past them.
void add_suffix(Object& object, const std::set<std::string, std::less<>>& names, const std::string& suffix,
                uint64_t& first_file) {
  std::string text;
  const char* copied = object.text.data();
  const uint64_t shift = first_file;
  std::string_view previous;
  for (Tokens tokens(object.text); !tokens.peek().empty(); previous = tokens.next()) {
    std::string_view word = tokens.peek();
    const bool is_file = previous == ".loc" || previous == ".file" || previous == "inlined_at";
    // A parameter is named after its function.
    if (!names.contains(word)) word = word.substr(0, word.rfind("_param_"));
    if (!is_file && !names.contains(word)) continue;
    text.append(copied, word.data()).append(is_file ? concat(Tokens(word).integer() + shift) : concat(word, suffix));
    copied = word.data() + word.size();
    if (is_file) first_file = std::max(first_file, Tokens(word).integer() + shift);
  }
  object.text = text.append(copied);
  for (auto& [key, symbol] : object.symbols) symbol += names.contains(symbol) ? suffix : "";
}

class Linker {
 public:
  explicit Linker(const std::vector<Object>& objects) {
    for (const Object& object : objects) outlines_.emplace_back(object.text);
    for (size_t i = 0; i < objects.size(); ++i) {
      for (const Item& item : outlines_[i].items) add(item, objects[i].name);
    }
  }

  std::string link(const std::map<std::string, std::string>& roots) && {
    for (const auto& [key, root] : roots) {
      if (const auto found = symbols_.find(root); found != symbols_.end() && found->second.item->is_definition())
        keep(root, root);
    }
    for (const Outline& outline : outlines_) {
      for (const Item& item : outline.items) {
        if (item.kind == Item::Other) keep_all_in(item.head, "a directive");
      }
    }
    std::string functions, rest;
    std::map<std::string_view, std::string> sections;
    for (const Outline& outline : outlines_) {
      for (const Item& item : outline.items) {
        if (item.kind <= Item::Function && kept_.contains(&item) && item.is_definition())
          functions.append(head_of(item)).append(item.body).append("\n");
        if (item.kind == Item::File) rest += concat("\t.file\t", item.names[0], ' ', item.names[1], '\n');
        if (item.kind == Item::Other) rest += concat(item.head, ";\n");
        if (item.kind == Item::Section) sections[item.names[0]] += item.body.substr(1, item.body.size() - 2);
      }
    }
    for (const auto& [name, data] : sections) rest += concat(".section ", name, "\n{", data, "}\n");
    return concat(outlines_[0].header, '\n', prototypes_, variables_, functions, rest);
  }

 private:
  struct Symbol {
    const Item* item;
    std::string_view source;
  };

  void add(const Item& item, std::string_view source) {
    if (item.kind > Item::Variable) return;
    for (const std::string_view name : item.names) {
      const auto [known, is_new] = symbols_.try_emplace(name, Symbol{&item, source});
      if (is_new) continue;
      const Item& other = *known->second.item;
      const auto refuse = [&](const char* verb, const char* how) {
        fail(source_name(name), " is ", verb, " in both ", known->second.source, " and ", source, how);
      };
      const auto strength = [](const Item& it) {
        return !it.is_definition() ? 0 : it.linkage == ".weak" || it.linkage == ".common" ? 1 : 2;
      };
      if (strength(item) == 2 && strength(other) == 2) refuse("defined", "");
      const std::vector<uint64_t> ours = sizes_of(item), theirs = sizes_of(other), open{0};
      if (!is_provided(item) && (item.kind != other.kind || (ours != theirs && ours != open && theirs != open) ||
                                 Tokens(item.head).peek() != Tokens(other.head).peek()))
        refuse("declared", ", with different types");
      if (strength(item) > strength(other)) known->second = {&item, source};
    }
  }

  // Nothing else will be linked, so ptxas may inline any function.
  static std::string head_of(const Item& item) {
    const bool is_hidden = item.kind == Item::Function && item.is_definition();
    return concat(is_hidden ? "" : item.linkage == ".common" ? ".visible" : item.linkage, ' ', item.head);
  }

  void keep_all_in(std::string_view text, std::string_view user) {
    for (Tokens tokens(text); !tokens.peek().empty();) keep(tokens.next(), user);
  }

  // A variable follows those whose addresses it holds. Prototypes let functions stay in any order.
  void keep(std::string_view name, std::string_view user) {
    const auto found = symbols_.find(name);
    if (found == symbols_.end()) return;
    const auto [item, source] = found->second;
    const bool is_launched = item->kind == Item::Kernel && name == user;
    if (item->kind <= Item::Function && !is_launched && declared_.insert(item).second)
      prototypes_ += head_of(*item) + ";\n";
    if (!kept_.insert(item).second) return;
    if (!item->is_definition() && !is_provided(*item)) {
      fail(source_name(user), " uses ", source_name(name), ", which ", source,
           " declares and no source defines. List the file that defines it in `source`.");
    }
    keep_all_in(item->kind == Item::Variable ? item->head : item->body, name);
    if (item->kind == Item::Variable) variables_ += head_of(*item) + ";\n";
  }

  std::vector<Outline> outlines_;
  std::map<std::string_view, Symbol> symbols_;
  std::set<const Item*> kept_, declared_;
  std::string prototypes_, variables_;
};

}  // namespace

Object link(std::vector<Object> objects) {
  // Full debug information names every function, so none can be left out.
  const auto is_whole = [](const Object& object) { return object.text.find(".debug_info") != std::string::npos; };
  if (objects.size() == 1 && (!needs_linking(objects[0]) || is_whole(objects[0]))) return std::move(objects[0]);
  if (std::ranges::any_of(objects, is_whole))
    fail(objects[0].name,
         " cannot be linked to other sources under -G. Use `accy build --debug` for line information.");
  Object linked;
  const auto names = private_names(objects);
  for (uint64_t i = 0, files = 0; i < objects.size(); ++i) {
    if (objects.size() > 1) add_suffix(objects[i], names[i], concat('$', i), files);
    linked.symbols.merge(objects[i].symbols);
  }
  linked.text = Linker(objects).link(linked.symbols);
  return linked;
}

}  // namespace accy::generator::ptx
