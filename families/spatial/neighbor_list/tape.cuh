// The hit masks of a warp's first kTapedSteps steps, which the count leaves for the second search. They move four steps
// at a time, and are read that far ahead.
#pragma once

#include <accy/memory.cuh>
#include <accy/warp.cuh>

#include "sizes.hpp"

namespace accy::spatial {

// One lane's part. It is either recorded or played, one step after another.
template <u32 Dims>
class LaneTape {
 public:
  using Masks = Packet<u32>;

  ACCY_INLINE LaneTape(u32* tape, u32 thread)
      : next_(as_vectors(tape) + u64{thread - lane_id()} * (kTapedSteps<Dims> / Masks::kSize) + lane_id()) {}

  ACCY_INLINE bool has_room() const { return step_ < kTapedSteps<Dims>; }

  ACCY_INLINE void record(u32 hits) {
    if (!has_room()) return;
    shift_in(hits);
    if (++step_ % Masks::kSize != 0) return;
    *next_ = current_;
    next_ += kWarpSize;
  }

  // Also fills what play() will read ahead.
  ACCY_INLINE void stop_recording() {
#pragma unroll 1
    for (u32 left = Masks::kSize + (0 - step_) % Masks::kSize; left > 0; --left) record(0);
  }

  ACCY_INLINE void start_playing() { ahead_ = *next_; }

  // While there is room.
  ACCY_INLINE u32 play() {
    if (step_++ % Masks::kSize == 0) {
      current_ = ahead_;
      if (step_ + Masks::kSize <= kTapedSteps<Dims>) ahead_ = *(next_ += kWarpSize);
    }
    return shift_in(0);
  }

 private:
  // Returns the mask that falls out.
  ACCY_INLINE u32 shift_in(u32 hits) {
    const u32 oldest = current_[0];
    current_ = {current_[1], current_[2], current_[3], hits};
    return oldest;
  }

  Masks* next_;
  u32 step_ = 0;
  Masks current_{};
  Masks ahead_{};
};

}  // namespace accy::spatial
