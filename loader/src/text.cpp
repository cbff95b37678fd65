#include "text.hpp"

#include <algorithm>
#include <bit>
#include <cstdio>
#include <new>

namespace accy::loader {

const char* Text::c_str() const { return data_ ? data_.get() : ""; }

void Text::add_values(const char* pattern, va_list values) {
  va_list again;
  va_copy(again, values);
  const size_t more = std::max(std::vsnprintf(nullptr, 0, pattern, again), 0);
  va_end(again);
  auto* grown = static_cast<char*>(std::realloc(data_.get(), std::bit_ceil(size_ + more + 1)));
  if (grown == nullptr) throw std::bad_alloc();
  static_cast<void>(data_.release());
  data_.reset(grown);
  std::vsnprintf(grown + size_, more + 1, pattern, values);
  size_ += more;
}

void Text::add(const char* pattern, ...) {
  va_list values;
  va_start(values, pattern);
  add_values(pattern, values);
  va_end(values);
}

void Text::add_item(const char* pattern, ...) {
  if (!empty()) add(", ");
  va_list values;
  va_start(values, pattern);
  add_values(pattern, values);
  va_end(values);
}

Text format(const char* pattern, ...) {
  Text text;
  va_list values;
  va_start(values, pattern);
  text.add_values(pattern, values);
  va_end(values);
  return text;
}

}  // namespace accy::loader
