// The words and signs of PTX text.
#pragma once

#include <cstdint>
#include <string_view>

namespace accy::generator::ptx {

// A word keeps its dots, as "ld.shared::cta.f32" or "%tid.x". A directive does not: ".reg.b32" is two tokens.
class Tokens {
 public:
  explicit Tokens(std::string_view text) : rest_(text) { advance(); }

  // Empty at the end.
  std::string_view peek() const { return current_; }
  std::string_view next();
  bool take(std::string_view token);
  void expect(std::string_view token);

  bool at_number() const { return !current_.empty() && current_[0] >= '0' && current_[0] <= '9'; }
  bool at_directive() const { return current_.starts_with('.'); }
  // An integer, or a constant expression of integers.
  uint64_t integer() { return expression(0); }

  void skip_through(std::string_view token);
  // Skips what is left of the current token's line.
  void skip_line();
  // From the current "{" to its partner, with both.
  std::string_view braces();

 private:
  void advance();
  uint64_t expression(int least_precedence);
  uint64_t factor();

  std::string_view current_, rest_;
};

}  // namespace accy::generator::ptx
