#include "vectorize/translate.hpp"

#include <cmath>

#include "lower/slots.hpp"
#include "vectorize/cost.hpp"
#include "vectorize/emit.hpp"
#include "vectorize/obstacles.hpp"

namespace accy::generator::vectorize {
namespace {

// The C++ compiler's time grows faster than these counts, in which an instruction counts once for each vector of a
// gang. Up to the first, any gang width will do. Up to the second, only the narrowest ones that the kernel allows.
constexpr size_t kSmallKernel = 4000, kLargestKernel = 16000;
// A gang's live values lie on the host thread's stack.
constexpr size_t kMostLiveBytes = 24 * 1024;
// With more sizes of block than this, the translations for any size serve them all.
constexpr size_t kMostBlockSizes = 4;

// Code that uses volatile shared memory may count on a warp's lockstep.
bool needs_whole_warps(const Instruction& it) {
  return it.is_collective() || it.is(Effect::ActiveMask) ||
         (it.is_strong() && !it.is(Effect::Atomic) && it.space != Space::Global);
}

std::vector<uint32_t> gang_widths(const Function& function, uint32_t vector_lanes) {
  size_t size = 0;
  for (const Block& block : function.blocks) size += block.code.size();
  if (any_instruction(function, needs_whole_warps)) {
    return size * (emulator::kWarpSize / vector_lanes) <= kLargestKernel ? std::vector{emulator::kWarpSize}
                                                                         : std::vector<uint32_t>{};
  }
  std::vector<uint32_t> widths;
  for (uint32_t lanes = emulator::kWarpSize; lanes >= vector_lanes; lanes /= 2) {
    if (size * (lanes / vector_lanes) <= (lanes == vector_lanes ? kLargestKernel / 2 : kSmallKernel))
      widths.push_back(lanes);
  }
  if (size <= kLargestKernel) widths.push_back(1);
  return widths;
}

// Adds the translation with the gang width that looks fastest, and returns that width, or 0.
uint32_t add_best(const Function& function, BlockSize block, bool has_whole_rows, uint32_t vector_lanes,
                  std::span<const std::string> line_directives, Translations& translations) {
  const Slots slots(function);
  std::optional<Ssa> best;
  double least = INFINITY;
  std::string reason = "it is too large";
  for (const uint32_t lanes : gang_widths(function, vector_lanes)) {
    if (sizeof(uint32_t) * (slots.narrow_count + 2 * slots.wide_count) * lanes > kMostLiveBytes) continue;
    Ssa ssa = to_ssa(function, {lanes, block, lanes == 1 || (block[0] != 0 ? block[0] % lanes == 0 : has_whole_rows)});
    const Shapes shapes(ssa);
    const double cycles = cycles_per_thread(shapes, vector_lanes);
    if (cycles >= least || !(reason = obstacle(shapes)).empty()) continue;
    least = cycles;
    best = std::move(ssa);
  }
  if (!best) {
    translations.obstacle = reason;
    return 0;
  }
  translations.texts.push_back(emit(Shapes(*best), function.loops.empty() ? least : 0, line_directives));
  return best->geometry.lanes;
}

}  // namespace

Translations translate(const Kernel& kernel, const std::set<BlockSize>& block_sizes, uint32_t vector_lanes,
                       std::span<const std::string> line_directives) {
  Translations translations{{}, obstacle(kernel)};
  if (!translations.obstacle.empty()) return translations;
  const auto add = [&](BlockSize block, bool has_whole_rows) {
    return add_best(kernel.functions[0], block, has_whole_rows, vector_lanes, line_directives, translations);
  };
  const bool are_many = block_sizes.size() > kMostBlockSizes;
  for (const BlockSize& block : block_sizes) {
    if (block[0] != 0 && !are_many) add(block, true);
  }
  // A gang of one thread suits rows of any width.
  if ((are_many || block_sizes.contains({})) && add({}, true) != 1) add({}, false);
  return translations;
}

}  // namespace accy::generator::vectorize
