#pragma once

#include <cfenv>
#include <cstdint>
#include <optional>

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

// Reads one register, where switching the mode takes three library calls.
inline bool is_default_float_mode() {
#if defined(__x86_64__)
  constexpr uint32_t kDefaultMxcsr = 0x1f80, kRaisedFlags = 0x3f;
  return (__builtin_ia32_stmxcsr() & ~kRaisedFlags) == kDefaultMxcsr;
#elif defined(__aarch64__)
  uint64_t fpcr = 0;
  asm volatile("mrs %0, fpcr" : "=r"(fpcr));
  return fpcr == 0;
#else
  return false;
#endif
}

// As DefaultFloatMode, for the loader's own arithmetic, which never changes the mode.
class ExactFloats {
 public:
  ExactFloats() {
    if (!is_default_float_mode()) [[unlikely]] {
      switched_.emplace();
    }
  }

 private:
  std::optional<DefaultFloatMode> switched_;
};

}  // namespace accy::loader
