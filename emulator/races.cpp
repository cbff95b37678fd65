#include "races.hpp"

#include <algorithm>

namespace accy::emulator {
namespace {

void raise_to(u32* times, const u32* others, u32 count) {
  for (u32 i = 0; i < count; ++i) times[i] = std::max(times[i], others[i]);
}

}  // namespace

Races::Races(u32 warps, size_t cells)
    : warps_(warps),
      cells_(cells),
      seen_(warps * warps),
      lane_seen_(warps * kWarpSize * kWarpSize),
      published_(warps),
      merged_(warps) {}

void Races::start() {
  if (now_ > UINT32_MAX / 2) *this = Races(warps_, cells_.size());
  start_ = ++now_;
  std::ranges::fill(seen_, start_);
}

void Races::synchronize_lanes(u32 warp, Mask lanes) {
  ++now_;
  if (lanes == kAllLanes) {
    seen_[warp * warps_ + warp] = now_;
    return;
  }
  u32 merged[kWarpSize] = {};
  const auto row = [&](u32 lane) { return &lane_seen_[(warp * kWarpSize + lane) * kWarpSize]; };
  for_each_lane(lanes, [&](u32 lane) {
    raise_to(merged, row(lane), kWarpSize);
    merged[lane] = now_;
  });
  for_each_lane(lanes, [&](u32 lane) { std::ranges::copy(merged, row(lane)); });
}

void Races::synchronize_warps(const std::vector<u32>& warps) {
  ++now_;
  std::ranges::fill(merged_, 0);
  for (const u32 warp : warps) {
    raise_to(merged_.data(), &seen_[warp * warps_], warps_);
    merged_[warp] = now_;
  }
  for (const u32 warp : warps) std::ranges::copy(merged_, &seen_[warp * warps_]);
}

void Races::publish(u32 warp) {
  raise_to(published_.data(), &seen_[warp * warps_], warps_);
  published_[warp] = ++now_;
}

void Races::take_up(u32 warp) { raise_to(&seen_[warp * warps_], published_.data(), warps_); }

}  // namespace accy::emulator
