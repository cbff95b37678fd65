// Finds the diagonals and windows of a block's slices.
#pragma once

#include "block.hpp"

namespace accy::sparse::plan {

// With fewer entries than this, a step of windows is slower than gathering them.
template <typename T>
inline constexpr u32 kFewestEntries = clamped(simd::kLanes<T> * 3 / 4, 2u, 8u);

inline constexpr u32 kMostSliceSteps = 1024;

template <typename T>
struct WindowStep {
  static_assert(simd::kLanes<T> * sizeof(T) + sizeof(Windows<T>) <= kFewestEntries<T> * kBytesPerEntry<T>);

  T values[simd::kLanes<T>];
  Windows<T> windows;
  bool is_diagonal;
};

// Goes through the rows of a slice together, from left to right. A row's *head* is its first column that is still
// ahead. The first window starts at the least head, and the second at the least head beyond the first.
template <typename T>
class Sweep {
  static constexpr u32 kLanes = simd::kLanes<T>;
  static constexpr i32 kNoHead = 0x7fffffff;  // beyond every window
  using D = hn::CappedTag<i32, kLanes>;

 public:
  // x must have at least kLanes elements.
  Sweep(const Unplaced<T>& block, u32 first_row, u32 x_extent)
      : entries_(block.entries),
        ranges_(block.ranges + first_row),
        rows_(smaller(kLanes, block.rows - first_row)),
        last_window_(x_extent - kLanes) {
    i32 heads[kLanes];
    for (u32 lane = 0; lane < kLanes; ++lane) {
      ahead_[lane] = lane < rows_ ? ranges_[lane] : Range{0, 0};
      skipped_ends_[lane] = ahead_[lane].begin;
      heads[lane] = column_ahead(lane, 0);
      next_heads_[lane] = column_ahead(lane, 1);
    }
    heads_ = hn::LoadU(D{}, heads);
  }

  // False if no step is left.
  ACCY_INLINE bool next_step(WindowStep<T>& step) {
    constexpr D d;
    const auto none = hn::Set(d, kNoHead);
    const auto width = hn::Set(d, kLanes);
    const auto window_at = [&](auto heads) { return hn::Min(hn::MinOfLanes(d, heads), hn::Set(d, last_window_)); };
    while (true) {
      const auto heads = heads_;
      if (hn::CountTrue(d, hn::Lt(heads, none)) < kFewestEntries<T>) return false;
      const auto first = window_at(heads);
      const auto in_first = hn::Lt(heads, hn::Add(first, width));
      const auto second = window_at(hn::IfThenElse(in_first, none, heads));
      const auto in_either = hn::Lt(heads, hn::Add(second, width));
      const auto own_lanes = hn::Iota(d, 0);
      const auto offsets = hn::Sub(heads, hn::IfThenElse(in_first, first, hn::Sub(second, width)));
      const auto picks = hn::IfThenElse(in_either, offsets, own_lanes);
      step.is_diagonal = hn::AllTrue(d, hn::Eq(picks, own_lanes));
      if (hn::CountTrue(d, in_either) < kFewestEntries<T> || !(step.is_diagonal || kUsesWindows<T>)) {
        advance(in_first, [&](u32 lane, Entry<T> entry) { entries_[skipped_ends_[lane]++] = entry; });
        continue;
      }

      constexpr hn::Rebind<u8, D> bytes;
      hn::StoreU(hn::DemoteTo(bytes, picks), bytes, step.windows.picks);
      step.windows.first_columns[0] = hn::GetLane(first);
      step.windows.first_columns[1] = hn::GetLane(second);
      std::fill_n(step.values, kLanes, gap<T>());
      advance(in_either, [&](u32 lane, Entry<T> entry) { step.values[lane] = entry.value; });
      return true;
    }
  }

  // Leaves each row the entries that were skipped, and those that are still ahead.
  void finish() {
    for (u32 lane = 0; lane < rows_; ++lane) {
      Entry<T>* const begin = std::copy_backward(entries_ + ranges_[lane].begin, entries_ + skipped_ends_[lane],
                                                 entries_ + ahead_[lane].begin);
      ranges_[lane].begin = begin - entries_;
    }
  }

 private:
  ACCY_INLINE i32 column_ahead(u32 lane, u32 distance) const {
    return distance < ahead_[lane].size() ? entries_[ahead_[lane].begin + distance].column : kNoHead;
  }

  template <typename Take>
  ACCY_INLINE void advance(hn::Mask<D> lanes, Take take) {
    heads_ = hn::IfThenElse(lanes, hn::LoadU(D{}, next_heads_), heads_);
    for (u32 left = bits_of(D{}, lanes); left != 0; left &= left - 1) {
      const u32 lane = std::countr_zero(left);
      take(lane, entries_[ahead_[lane].begin++]);
      next_heads_[lane] = column_ahead(lane, 1);
    }
  }

  Entry<T>* entries_;
  Range* ranges_;
  u32 rows_;
  u32 last_window_;
  hn::Vec<D> heads_;
  i32 next_heads_[kLanes];  // Found a step early, so that the next step need not wait for them.
  Range ahead_[kLanes];
  u32 skipped_ends_[kLanes];  // Skipped entries collect at the start of their row.
};

template <typename T>
void write_slice(BlockWriter<T>& writer, std::span<const WindowStep<T>> steps) {
  const size_t diagonals = std::ranges::count_if(steps, &WindowStep<T>::is_diagonal);
  writer.add(Slice{static_cast<u16>(diagonals), static_cast<u16>(steps.size() - diagonals)});
  for (const WindowStep<T>& step : steps) {
    if (step.is_diagonal) writer.add_step(step.values, Diagonal{step.windows.first_columns[0]});
  }
  for (const WindowStep<T>& step : steps) {
    if (!step.is_diagonal) writer.add_step(step.values, step.windows);
  }
}

// `steps` has room for kMostSliceSteps.
template <typename T>
void write_slices(BlockWriter<T>& writer, const Unplaced<T>& block, u32 x_extent, WindowStep<T>* steps) {
  u32 slices_with_no_step = 0;  // running
  for (u32 first_row = 0; first_row < block.rows; first_row += simd::kLanes<T>) {
    // Scattered columns make a sweep slow and give it nothing. So where it keeps failing, it is seldom tried.
    const bool is_worth_trying = slices_with_no_step < 8 || slices_with_no_step % 16 == 0;
    u32 count = 0;
    if (is_worth_trying && x_extent >= simd::kLanes<T>) {
      Sweep<T> sweep(block, first_row, x_extent);
      while (count < kMostSliceSteps && sweep.next_step(steps[count])) ++count;
      sweep.finish();
    }
    slices_with_no_step = count == 0 ? slices_with_no_step + 1 : 0;
    write_slice<T>(writer, {steps, count});
  }
}

}  // namespace accy::sparse::plan
