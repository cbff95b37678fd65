// A vector whose capacity is fixed when it is made. Its items never move, and it has no code for growing, which for
// std::vector's many instantiations would be a tenth of the library.
#pragma once

#include <cassert>
#include <memory>
#include <utility>

namespace accy::loader {

template <typename T>
class List {
 public:
  List() = default;
  explicit List(size_t capacity) : begin_(std::allocator<T>().allocate(capacity)), end_(begin_), capacity_(capacity) {}
  List(List&& other) noexcept
      : begin_(std::exchange(other.begin_, nullptr)),
        end_(std::exchange(other.end_, nullptr)),
        capacity_(other.capacity_) {}
  List& operator=(List&& other) noexcept {
    std::swap(begin_, other.begin_);
    std::swap(end_, other.end_);
    std::swap(capacity_, other.capacity_);
    return *this;
  }
  ~List() {
    std::destroy(begin_, end_);
    if (begin_ != nullptr) std::allocator<T>().deallocate(begin_, capacity_);
  }

  template <typename... Values>
  T& emplace_back(Values&&... values) {
    assert(size() < capacity_);
    new (end_) T(std::forward<Values>(values)...);
    return *end_++;
  }
  T& push_back(T item) { return emplace_back(std::move(item)); }
  void shrink_to(size_t size) { std::destroy(begin_ + size, std::exchange(end_, begin_ + size)); }

  // Like a pointer, a const List leaves its items writable.
  T* begin() const { return begin_; }
  T* end() const { return end_; }
  T& operator[](size_t index) const { return begin_[index]; }
  T& front() const { return *begin_; }
  T& back() const { return end_[-1]; }
  size_t size() const { return end_ - begin_; }
  bool empty() const { return begin_ == end_; }

 private:
  T* begin_ = nullptr;
  T* end_ = nullptr;
  size_t capacity_ = 0;
};

}  // namespace accy::loader
