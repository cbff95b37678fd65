// Which devices run which code. The generator compiles a step by these rules, and the loader decides by them to run it.
#pragma once

#include <algorithm>
#include <array>
#include <charconv>
#include <cstdint>
#include <string_view>
#include <tuple>

namespace accy {

// In the order of schema::CpuLevel.
inline constexpr std::array kCpuLevelNames{"baseline", "avx2", "avx512"};

// A cubin such as sm_90a, or PTX such as compute_75.
struct GpuCode {
  static GpuCode named(std::string_view name) {
    GpuCode code{.is_ptx = name.starts_with("compute_")};
    if (!code.is_ptx && !name.starts_with("sm_")) return {};
    const char* end = name.data() + name.size();
    const std::string_view suffix(std::from_chars(name.data() + name.find('_') + 1, end, code.capability).ptr, end);
    if (suffix.empty()) return code;
    code.suffix = suffix[0];
    return suffix == "a" || suffix == "f" ? code : GpuCode{};
  }

  bool runs_on(uint32_t gpu) const {
    constexpr uint32_t kOrin = 87;  // shares no cubins with the discrete GPUs of its major version
    if (capability == 0) return false;
    if (suffix == 'a') return gpu == capability;
    if (is_ptx && suffix != 'f') return gpu >= capability;
    if (gpu == kOrin || capability == kOrin) return gpu == capability;
    return gpu / 10 == capability / 10 && gpu >= capability;
  }

  // Whether this has all the instructions of `other`, and runs on no GPU that `other` does not.
  bool is_within(GpuCode other) const {
    return other.runs_on(capability) && breadth() <= other.breadth() && features() >= other.features();
  }

  // The driver takes any cubin before PTX, newer code before older, and code for one GPU before that for many.
  bool is_preferred_to(GpuCode other) const {
    const auto key = [](GpuCode it) {
      return std::tuple(it.capability != 0, !it.is_ptx, it.capability, it.features());
    };
    return key(*this) > key(other);
  }

  bool operator==(const GpuCode&) const = default;

  uint32_t capability = 0;  // 0 if the name is not a GPU's
  bool is_ptx = false;
  char suffix = '\0';

 private:
  int features() const { return suffix == 'a' ? 2 : suffix == 'f'; }
  // One GPU, one major version, or all later GPUs.
  int breadth() const { return suffix == 'a' ? 0 : 1 + (is_ptx && suffix != 'f'); }
};

// Of a fatbin's architectures, the one that a GPU runs. It is empty if none does. `text` gives a name as a string.
std::string_view code_for_gpu(const auto& names, uint32_t gpu, auto text) {
  std::string_view best;
  for (const auto& each : names) {
    const std::string_view name = text(each);
    const GpuCode code = GpuCode::named(name);
    if (code.runs_on(gpu) && code.is_preferred_to(GpuCode::named(best))) best = name;
  }
  return best;
}

// Whether `code`, which may also be "cpu" or "emulator", holds the steps that are for `architecture`.
inline bool is_code_for(std::string_view code, std::string_view architecture) {
  return code == architecture || GpuCode::named(code).is_within(GpuCode::named(architecture));
}

}  // namespace accy
