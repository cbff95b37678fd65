#include "ptx/body.hpp"

#include <map>

#include "ptx/declarations.hpp"

namespace accy::generator::ptx {
namespace {

// Inline PTX declares names in braces of its own, and may use a label before it stands.
struct Scope {
  std::optional<size_t> parent;
  std::map<std::string_view, Operand> names;
  std::map<std::string_view, Type> numbered;  // ".reg .b32 %r<9>" declares %r0 to %r8
};

class BodyReader {
 public:
  explicit BodyReader(const Function& function) : tokens_(function.text) {
    for (const Variable& result : function.results) declare(result);
    for (const Variable& parameter : function.parameters) declare(parameter);
  }

  Body read() && {
    while (!tokens_.peek().empty()) read_statement();
    for (size_t i = 0; i < body_.instructions.size(); ++i) {
      Instruction& instruction = body_.instructions[i];
      if (instruction.guard) resolve(*instruction.guard, scope_of_[i]);
      for (Operand& operand : instruction.operands) resolve(operand, scope_of_[i]);
    }
    return std::move(body_);
  }

 private:
  void read_statement() {
    if (tokens_.take(";")) return;
    if (tokens_.take("{")) {
      scopes_.push_back({scope_});
      scope_ = scopes_.size() - 1;
    } else if (tokens_.take("}")) {
      scope_ = scopes_[scope_].parent.value_or(0);
    } else if (tokens_.take(".loc")) {
      read_location();
    } else if (tokens_.take(".pragma") || tokens_.take(".callprototype") || tokens_.take(".calltargets")) {
      tokens_.skip_through(";");
    } else if (tokens_.at_directive()) {
      read_declaration();
    } else {
      read_instruction();
    }
  }

  void read_location() {
    const auto position = [&] { return std::array{tokens_.integer(), tokens_.integer(), tokens_.integer()}; };
    const auto own = position();
    Location location{static_cast<uint32_t>(own[0]), static_cast<uint32_t>(own[1])};
    if (tokens_.take(",")) {
      tokens_.skip_through("inlined_at");
      const auto caller = position();
      const auto [known, is_new] = latest_.try_emplace(caller, body_.locations.size());
      if (is_new) body_.locations.push_back({static_cast<uint32_t>(caller[0]), static_cast<uint32_t>(caller[1])});
      location.inlined_at = known->second;
    }
    latest_[own] = body_.locations.size();
    // Code that comes from no one line is close to the last that did.
    if (location.line != 0) location_ = body_.locations.size();
    body_.locations.push_back(location);
  }

  void read_declaration() {
    const Variable attributes = read_attributes(tokens_);
    do {
      Variable variable = read_declarator(tokens_, attributes);
      if (tokens_.take("<")) {
        scopes_[scope_].numbered[variable.name] = variable.type;
        tokens_.next();
        tokens_.expect(">");
      } else {
        declare(std::move(variable));
      }
    } while (tokens_.take(","));
    tokens_.expect(";");
  }

  void declare(Variable variable) {
    Operand& named = scopes_[scope_].names[variable.name];
    if (variable.space == "reg") {
      named = add_register(variable.name, variable.type);
    } else {
      named = {Operand::Variable, variable.name, static_cast<uint32_t>(body_.variables.size())};
      body_.variables.push_back(std::move(variable));
    }
  }

  Operand add_register(std::string_view name, Type type) {
    body_.registers.push_back({name, type});
    return {Operand::Register, name, static_cast<uint32_t>(body_.registers.size() - 1)};
  }

  void read_instruction() {
    Instruction instruction{.location = location_};
    if (tokens_.take("@")) instruction.guard = read_operand(tokens_);
    instruction.text = tokens_.next();
    if (tokens_.take(":")) {
      Operand& label = scopes_[scope_].names[instruction.text];
      label = {Operand::Label, instruction.text, static_cast<uint32_t>(body_.instructions.size())};
      if (!tokens_.take(".branchtargets")) return;
      for (label.kind = Operand::List; !tokens_.take(";"); tokens_.take(","))
        label.items.push_back(read_operand(tokens_));
      return;
    }
    // The modifiers may stand apart, as in "ld.param .b32".
    while (tokens_.at_directive()) instruction.text = {instruction.text.begin(), tokens_.next().end()};
    for (; !tokens_.take(";"); tokens_.take(",")) instruction.operands.push_back(read_operand(tokens_));
    body_.instructions.push_back(std::move(instruction));
    scope_of_.push_back(scope_);
  }

  void resolve(Operand& operand, size_t innermost) {
    const std::string_view name = operand.name, stem = name.substr(0, name.find_last_not_of("0123456789") + 1);
    for (std::optional at = innermost; at && operand.kind == Operand::Symbol; at = scopes_[*at].parent) {
      Scope& scope = scopes_[*at];
      auto found = scope.names.find(name);
      if (found == scope.names.end() && stem != name && scope.numbered.contains(stem))
        found = scope.names.emplace(name, add_register(name, scope.numbered.at(stem))).first;
      if (found == scope.names.end()) continue;
      operand.kind = found->second.kind;
      operand.index = found->second.index;
      operand.items = found->second.items;
    }
    for (Operand& item : operand.items) resolve(item, innermost);
  }

  Tokens tokens_;
  Body body_{.locations = {{}}};
  std::vector<Scope> scopes_{1};
  size_t scope_ = 0;
  std::vector<size_t> scope_of_;  // by instruction
  uint32_t location_ = 0;
  std::map<std::array<uint64_t, 3>, uint32_t> latest_;  // location, by file, line and column
};

}  // namespace

Body read_body(const Function& function) { return BodyReader(function).read(); }

}  // namespace accy::generator::ptx
