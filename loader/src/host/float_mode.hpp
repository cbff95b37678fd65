#pragma once

#include <cfenv>

namespace accy::loader {

// Gives this thread IEEE arithmetic, rounded to nearest and with subnormals, and then its own mode back.
class DefaultFloatMode {
 public:
  DefaultFloatMode() {
    fegetmode(&previous_);
    fesetmode(FE_DFL_MODE);
  }
  DefaultFloatMode(const DefaultFloatMode&) = delete;
  ~DefaultFloatMode() { fesetmode(&previous_); }

 private:
  femode_t previous_{};
};

}  // namespace accy::loader
