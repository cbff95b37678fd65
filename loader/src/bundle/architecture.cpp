#include "bundle/architecture.hpp"

#include <algorithm>
#include <charconv>
#include <string_view>

namespace accy::loader {
namespace {

bool runs_on_gpu(Architecture code, uint32_t gpu) {
  constexpr uint32_t kOrin = 87;  // shares no cubins with the discrete GPUs of its major version
  if (code.suffix == 'a') return gpu == code.capability;
  if (code.ptx && code.suffix != 'f') return gpu >= code.capability;
  if (gpu == kOrin || code.capability == kOrin) return gpu == code.capability;
  return gpu / 10 == code.capability / 10 && gpu >= code.capability;
}

}  // namespace

Architecture parse_architecture(const char* name) {
  std::string_view rest = name;
  Architecture parsed{.ptx = rest.starts_with("compute_")};
  if (!parsed.ptx && !rest.starts_with("sm_")) return {};
  rest.remove_prefix(rest.find('_') + 1);
  const char* suffix = std::from_chars(rest.data(), rest.data() + rest.size(), parsed.capability).ptr;
  parsed.suffix = *suffix;
  return same(suffix, "") || same(suffix, "a") || same(suffix, "f") ? parsed : Architecture{};
}

Architecture code_for_gpu(const schema::Image& fatbin, uint32_t gpu) {
  // Any cubin comes before PTX, and newer code before older.
  const auto preference = [](Architecture code) { return std::pair(!code.ptx, code.capability); };
  Architecture best{.ptx = true};
  for (const auto* name : items(fatbin.architectures())) {
    const Architecture code = parse_architecture(name->c_str());
    if (runs_on_gpu(code, gpu) && preference(code) > preference(best)) best = code;
  }
  return best;
}

int oldest_driver(const schema::Image& fatbin, uint32_t gpu) {
  const uint32_t for_ptx = code_for_gpu(fatbin, gpu).ptx ? fatbin.min_ptx_driver() : 0;
  return static_cast<int>(std::min<uint32_t>(std::max(fatbin.min_driver(), for_ptx), INT32_MAX));
}

}  // namespace accy::loader
