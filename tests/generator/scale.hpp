#pragma once

#include <accy/accy.hpp>

#include "project.hpp"

namespace accy::generator {

// What a bundle of the project makes of 2 * {1, 10}.
inline std::vector<float> run_scale(const fs::path& bundle, const char* device = "emulator") {
  std::vector<float> y(2), x{1, 10};
  Kernel(Bundle(bundle.string()), Device(device), "demo.scale")(Span(y), Span(x), 2u, 2.f);
  return y;
}

}  // namespace accy::generator
