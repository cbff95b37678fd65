// The merge path lists a matrix's entries in order, with one more item where each row ends. Equal spans of it are equal
// work, whether the rows are giant or empty. A warp walks one span.
#pragma once

#include "../balance.cuh"
#include "../tiles.cuh"

namespace accy::sparse {

// A warp's shared memory. family.yaml repeats its size.
template <typename A, u32 Strips>
struct alignas(16) SpanStorage {
  A running_sums[Strips * kStrip];
  u8 closes_row[Strips * kStrip];
  Range ended_rows;
  A head;   // the span's part of the first row that ends in it
  A tail;   // its part of the row that goes on after it
  A spare;  // for sums over the block
};

// Writes each row that ends in the span, but for the first, which may have begun earlier. A step takes a tile of
// entries and a window of row ends, and stops where either runs out. All its loads but x's are issued at once.
template <typename T, u32 Strips>
ACCY_INLINE void walk_span(T* y, Offsets offsets, Entries<T> entries, Range span,
                           SpanStorage<Accumulator<T>, Strips>& storage) {
  using A = Accumulator<T>;
  constexpr u32 kTile = Strips * kStrip;
  constexpr u32 kRowsPerLane = 2 * Strips;
  constexpr u32 kNever = 0x80000000;
  const u32 lane = lane_id();
  u32* const closes_row = reinterpret_cast<u32*>(storage.closes_row);  // a quad's flags in each word
  ACCY_UNROLL
  for (u32 strip = 0; strip < Strips; ++strip) closes_row[strip * kWarpSize + lane] = {};
  __syncwarp();

  u32 row = count_before(offsets.segments, [&](u32 row) { return offsets[row + 1] + row < span.begin; });
  if (lane == 0) storage.ended_rows.begin = row;
  u32 entry = smaller(span.begin - row, offsets.stored);
  if (row == 0) entry = larger(entry, offsets[0]);
  A carry = 0;

  while (row < offsets.segments && entry + row < span.end) {
    const u32 base = entry - entry % kWarpSize;
    const u32 tile_end = smaller(base + kTile, offsets.stored);
    const u32 needed = smaller(tile_end, span.end - row);

    u32 ends[kRowsPerLane];
    ACCY_UNROLL
    for (u32 i = 0; i < kRowsPerLane; ++i) {
      ends[i] = offsets.starts[smaller(row + i * kWarpSize + lane + 1, offsets.segments)];
    }
    Quad<i32> cols[Strips];
    Quad<T> values[Strips];
    load_tile(cols, entries.cols, base, needed, offsets.stored);
    load_tile(values, entries.values, base, needed, offsets.stored);

    u32 ended = 0;
    ACCY_UNROLL
    for (u32 i = 0; i < kRowsPerLane; ++i) {
      const u32 own_row = row + i * kWarpSize + lane;
      ends[i] = own_row < offsets.segments ? clamp_index(ends[i], offsets.stored) : kNever;
      ended += __popc(__ballot_sync(kFullWarp, ends[i] <= tile_end && ends[i] + own_row < span.end));
    }
    // The window stops a step only if all its rows end. So each step takes a row or an entry, whatever row_ptr holds.
    const u32 last_end = __shfl_sync(kFullWarp, ends[kRowsPerLane - 1], kWarpSize - 1);
    const u32 window_end = ended == kRowsPerLane * kWarpSize ? last_end : kNever;
    const Range taken = {entry, larger(entry, smaller(smaller(tile_end, window_end), span.end - row - ended))};

    Quad<A> terms[Strips];
    ACCY_UNROLL
    for (u32 strip = 0; strip < Strips; ++strip) {
      ACCY_UNROLL
      for (u32 i = 0; i < kQuad; ++i) {
        const bool is_taken = taken.holds(base + quad_in_tile(strip) + i);
        const T x = is_taken ? entries.x[entries.clamp(cols[strip][i])] : T{};
        terms[strip][i] = is_taken ? widen(values[strip][i]) * widen(x) : A{0};
      }
    }

    // Each row that ends here flags its last entry, if it has one in this step.
    u32 last_entries[kRowsPerLane];
    ACCY_UNROLL
    for (u32 i = 0; i < kRowsPerLane; ++i) {
      if (i * kWarpSize >= ended) break;
      const u32 offered = lane < kWarpSize - 1 ? ends[i] : i == 0 ? entry : ends[i - 1];
      const u32 start = __shfl_sync(kFullWarp, offered, (lane + kWarpSize - 1) % kWarpSize);
      const bool has_entry = i * kWarpSize + lane < ended && start < ends[i] && taken.holds(ends[i] - 1);
      last_entries[i] = has_entry ? ends[i] - 1 - base : kNever;
      if (has_entry) storage.closes_row[last_entries[i]] = 1;
    }
    __syncwarp();

    ACCY_UNROLL
    for (u32 strip = 0; strip < Strips; ++strip) {
      const u32 flags = closes_row[strip * kWarpSize + lane];
      bool closes[kQuad];
      ACCY_UNROLL
      for (u32 i = 0; i < kQuad; ++i) closes[i] = (flags & 0xffu << 8 * i) != 0;
      scan_runs(terms[strip], closes, carry);
      closes_row[strip * kWarpSize + lane] = {};
      ACCY_UNROLL
      for (u32 i = 0; i < kQuad; ++i) storage.running_sums[quad_in_tile(strip) + i] = terms[strip][i];
    }
    __syncwarp();

    ACCY_UNROLL
    for (u32 i = 0; i < kRowsPerLane; ++i) {
      if (i * kWarpSize + lane >= ended) break;
      const u32 own_row = row + i * kWarpSize + lane;
      const A sum = last_entries[i] == kNever ? A{0} : storage.running_sums[last_entries[i]];
      if (i == 0 && own_row == storage.ended_rows.begin) {
        storage.head = sum;
      } else {
        y[own_row] = static_cast<T>(sum);
      }
    }
    row += ended;
    entry = taken.end;
  }

  if (lane == 0) {
    storage.ended_rows.end = row;
    storage.tail = carry;
  }
}

}  // namespace accy::sparse
