// What the generated C++ headers build on.
#pragma once

#include <accy/accy.hpp>

namespace accy {

// An integer argument. It takes any integer type, such as a container's size, but no float, and never truncates.
template <typename T>
class Integer {
 public:
  template <typename Given, typename = std::enable_if_t<std::is_integral_v<Given> && !std::is_same_v<Given, bool>>>
  Integer(Given given) : value_(static_cast<T>(given)) {
    if (static_cast<Given>(value_) != given || (value_ > 0) != (given > 0)) {
      throw Error(ACCY_ERROR_OUT_OF_RANGE, (std::to_string(given) + " does not fit the argument's type").c_str());
    }
  }

  friend accy_arg to_arg(Integer integer) { return accy::to_arg(integer.value_); }

 private:
  T value_;
};

// A Kernel whose arguments the compiler checks. Its functions are Kernel's.
template <typename... Parameters>
class TypedKernel {
 public:
  void operator()(Parameters... arguments) const { kernel_(arguments...); }
  void launch_on(void* stream, Parameters... arguments) const { kernel_.launch_on(stream, arguments...); }
  void reserve(Parameters... arguments) const { kernel_.reserve(arguments...); }
  void launch(const Launch& where, Parameters... arguments) const { kernel_.launch(where, arguments...); }
  size_t workspace_size(Parameters... arguments) const { return kernel_.workspace_size(arguments...); }
  Entry choose(std::string* explanation, Parameters... arguments) const {
    return kernel_.choose(explanation, arguments...);
  }
  const Kernel& kernel() const noexcept { return kernel_; }

 protected:
  explicit TypedKernel(Kernel kernel) : kernel_(std::move(kernel)) {}

 private:
  Kernel kernel_;
};

}  // namespace accy
