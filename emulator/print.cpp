// A kernel's printf. Its arguments lie in memory, each aligned to its size.
#include <cstdio>
#include <cstring>
#include <string_view>

#include "grid.hpp"

namespace accy::emulator {
namespace {

class Printer {
 public:
  explicit Printer(u64 arguments) : next_(arguments) {}

  // `flags` is all that stands between the % and the letter.
  void convert(std::string_view flags, char letter) {
    std::string specifier = "%";
    bool is_wide = false;
    for (const char c : flags) {
      if (c == '*') {
        specifier += std::to_string(take<s32>());
      } else if (std::strchr("lzjtL", c) != nullptr) {
        is_wide = true;
      } else {
        specifier += c;
      }
    }
    if (std::strchr("aAeEfFgG", letter) != nullptr) {
      append(specifier + letter, take<f64>());
    } else if (letter == 's' || letter == 'p') {
      const char* pointer = take<const char*>();
      const bool is_wild = letter == 's' && pointer != nullptr && !is_mapped(reinterpret_cast<u64>(pointer));
      append(specifier + letter, is_wild ? "(bad address)" : pointer);
    } else if (std::strchr("cdiouxX", letter) == nullptr) {
      text += letter == '%' ? specifier : specifier + letter;
    } else if (is_wide && letter != 'c') {
      append(specifier + "ll" + letter, take<long long>());
    } else {
      append(specifier + letter, take<int>());
    }
  }

  std::string text;

 private:
  template <typename T>
  T take() {
    if (next_ == 0) return T{};  // the call passed none
    next_ += -next_ % sizeof(T) + sizeof(T);
    return *reinterpret_cast<const T*>(next_ - sizeof(T));
  }

  void append(const std::string& specifier, auto value) {
    char* piece = nullptr;
    if (asprintf(&piece, specifier.c_str(), value) < 0) return;
    text += piece;
    std::free(piece);
  }

  u64 next_;
};

}  // namespace

void print(u64 format, u64 arguments) {
  Printer printer(arguments);
  for (const char* at = reinterpret_cast<const char*>(format); at != nullptr && *at != '\0'; ++at) {
    const size_t flags = *at == '%' ? std::strspn(at + 1, "0123456789+- #.*hlzjtL") : 0;
    if (*at != '%' || at[flags + 1] == '\0') {
      printer.text += *at;
      continue;
    }
    printer.convert({at + 1, flags}, at[flags + 1]);
    at += flags + 1;
  }
  std::fwrite(printer.text.data(), 1, printer.text.size(), stdout);
}

}  // namespace accy::emulator
