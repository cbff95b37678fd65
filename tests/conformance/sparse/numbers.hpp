// Arrays in whichever dtype a kernel has, so that one test body serves all.
#pragma once

#include <variant>

#include "conformance.hpp"

namespace accy::conformance {

using Doubles = std::vector<double>;
using Indices = std::vector<std::int32_t>;

class Numbers {
 public:
  Numbers(const Kernel& kernel, const Doubles& values) {
    const std::string dtype = kernel.parameter("dtype");
    if (dtype == "f16") {
      items_ = converted<f16>(values);
    } else if (dtype == "bf16") {
      items_ = converted<bf16>(values);
    } else if (dtype == "f32") {
      items_ = converted<float>(values);
    } else {
      items_ = values;
    }
  }

  Argument input() const {
    return std::visit([](const auto& items) { return in(items); }, items_);
  }
  Argument output() {
    return std::visit([](auto& items) { return out(items); }, items_);
  }
  Argument updated() {
    return std::visit([](auto& items) { return inout(items); }, items_);
  }

  Doubles doubles() const {
    return std::visit([](const auto& items) { return converted<double>(items); }, items_);
  }

  void check_near(const std::vector<Sum>& expected, bool may_flush) const {
    std::visit([&](const auto& items) { check_sums(items, expected, may_flush); }, items_);
  }

 private:
  std::variant<std::vector<f16>, std::vector<bf16>, std::vector<float>, Doubles> items_;
};

}  // namespace accy::conformance
