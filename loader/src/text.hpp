// Text that is built by printf. With std::string, the loader's messages would take several kilobytes more.
#pragma once

#include <cinttypes>
#include <cstdarg>
#include <cstdlib>
#include <memory>

namespace accy::loader {

class Text {
 public:
  [[gnu::format(printf, 2, 3)]] void add(const char* pattern, ...);
  // Adds to a list with commas.
  [[gnu::format(printf, 2, 3)]] void add_item(const char* pattern, ...);
  void add_values(const char* pattern, va_list values);

  const char* c_str() const;
  size_t size() const { return size_; }
  bool empty() const { return size_ == 0; }

 private:
  struct Free {
    void operator()(char* data) const { std::free(data); }
  };
  std::unique_ptr<char, Free> data_;
  size_t size_ = 0;
};

[[gnu::format(printf, 1, 2)]] Text format(const char* pattern, ...);

}  // namespace accy::loader
