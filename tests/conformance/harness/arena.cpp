#include "arena.hpp"

#include <algorithm>
#include <bit>
#include <cstring>

#ifdef __SANITIZE_ADDRESS__
#include <sanitizer/asan_interface.h>
#endif

#include "conformance.hpp"
#include "run.hpp"

namespace accy::conformance {
namespace {

constexpr std::size_t kAlignment = 256;
constexpr std::byte kGuard{0xFD};  // huge or NaN as a float, negative as an index
constexpr std::size_t kScrambledBytes = 4096;
constexpr std::size_t kLargestReused = 1 << 26;

std::size_t guard_bytes() { return current_run().bare ? 0 : 4 * kAlignment; }

// Where the guard zone after a region ends, and the one before the next region begins.
std::size_t end_of(const Arena::Region& region) {
  const std::size_t end = region.start + region.bytes + guard_bytes();
  return current_run().bare ? end : (end + kAlignment - 1) / kAlignment * kAlignment;
}

// A GPU's driver is slow to allocate and free, so launches reuse its memory. Sanitizers need exact allocations.
std::shared_ptr<std::byte> borrow(std::size_t bytes) {
  Run& run = current_run();
  if (!on_cuda() || run.bare || bytes > kLargestReused) return allocate(bytes);
  const std::size_t size = std::bit_ceil(bytes);
  for (auto [block, end] = run.reused_memory.equal_range(size); block != end; ++block) {
    if (block->second.use_count() == 1) return block->second;
  }
  return run.reused_memory.emplace(size, allocate(size))->second;
}

}  // namespace

Arena::Region Arena::add(std::string name, std::size_t bytes, std::size_t shift_bytes, bool is_written) {
  const std::size_t begin = regions_.empty() ? 0 : end_of(regions_.back());
  regions_.push_back({std::move(name), begin + guard_bytes() + shift_bytes, bytes, is_written});
  return regions_.back();
}

void Arena::allocate() {
  initial_.assign(end_of(regions_.back()), kGuard);
  memory_ = borrow(initial_.size());
}

void Arena::upload() const { conformance::upload(memory_.get(), initial_.data(), initial_.size()); }

void Arena::upload_scrambled() const {
  std::vector<std::byte> scrambled = initial_;
  for (const Region& region : regions_) {
    std::memset(scrambled.data() + region.start, 0, std::min(kScrambledBytes, region.bytes));
  }
  conformance::upload(memory_.get(), scrambled.data(), scrambled.size());
}

void Arena::verify(bool is_refused) {
  result_.resize(initial_.size());
  download(result_.data(), memory_.get(), result_.size());
  std::size_t begin = 0;
  for (const Region& region : regions_) {
    const auto require_unchanged = [&](std::size_t from, std::size_t to) {
      if (std::memcmp(result_.data() + from, initial_.data() + from, to - from) == 0) return;
      const auto changed = std::mismatch(result_.begin() + from, result_.end(), initial_.begin() + from).first;
      const std::ptrdiff_t byte = changed - (result_.begin() + region.start);
      FAIL("a forbidden write at byte ", byte, " of ", region.name, ", which has ", region.bytes, " bytes");
    };
    require_unchanged(begin, region.start);
    require_unchanged(region.start + (region.is_written && !is_refused ? region.bytes : 0), end_of(region));
    begin = end_of(region);
  }
}

void Arena::set_guards_poisoned([[maybe_unused]] bool poisoned) const {
#ifdef __SANITIZE_ADDRESS__
  if (on_cuda()) return;
  const auto mark = poisoned ? __asan_poison_memory_region : __asan_unpoison_memory_region;
  std::size_t begin = 0;
  for (const Region& region : regions_) {
    mark(memory_.get() + begin, region.start - begin);
    begin = region.start + region.bytes;
  }
  mark(memory_.get() + begin, initial_.size() - begin);
#endif
}

}  // namespace accy::conformance
