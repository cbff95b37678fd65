// A warp walks one span of the merge path.
#pragma once

#include "../balance.cuh"
#include "../merge_path.hpp"
#include "../tiles.cuh"

namespace accy::sparse {

// Sets each warp's `ended_rows`. The whole block makes the call. Some thread returns false unless the rows that end in
// the block start inside the entries and are nested.
template <typename Storage>
ACCY_INLINE bool find_ended_rows(Offsets offsets, u32 span_begin, u32 block_end, Storage* storage) {
  const auto key = [&](u32 row) { return end_on_path(offsets, row); };
  bool is_nested = true;
  if (warp_id() == 0) {
    const auto found = search_by_warp<2>(offsets.segments, {span_begin, block_end}, key);
    const Range rows = {found[0], found[1]};
    if (lane_id() == 0) {
      storage[0].ended_rows.begin = rows.begin;
      storage[blockDim.x / kWarpSize - 1].ended_rows.end = rows.end;
    }
    is_nested = offsets.is_nested_at(rows, lane_id()) && static_cast<u32>(offsets.starts[rows.begin]) <= offsets.stored;
  } else {
    const u32 row = search_by_warp<1>(offsets.segments, {span_begin}, key)[0];
    if (lane_id() == 0) storage[warp_id()].ended_rows.begin = storage[warp_id() - 1].ended_rows.end = row;
  }
  __syncthreads();
  return is_nested;
}

// Writes each row that ends in the span, but for the first, which may have begun earlier. A step takes a tile of
// entries and a window of row ends, and stops where either runs out. All its loads but x's are issued at once.
//
// Gives up and returns false at a row that is not well formed. It writes no row outside `ended_rows` in any case.
template <typename T, u32 Strips>
ACCY_INLINE bool walk_span(T* y, Offsets offsets, Entries<T> entries, Range span,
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

  u32 row = storage.ended_rows.begin;
  const u32 last_row = storage.ended_rows.end;
  u32 entry = row == 0 ? larger(span.begin, offsets[0]) : span.begin - row;
  const u32 entries_end = smaller(span.end - last_row, offsets.stored);
  A carry = 0;

  while (row < last_row || (entry < entries_end && row < offsets.segments)) {
    const u32 base = entry - entry % kWarpSize;
    const u32 tile_end = smaller(base + kTile, entries_end);

    u32 ends[kRowsPerLane];
    ACCY_UNROLL
    for (u32 i = 0; i < kRowsPerLane; ++i) {
      ends[i] = offsets.starts[smaller(row + i * kWarpSize + lane + 1, offsets.segments)];
    }
    Quad<i32> cols[Strips];
    Quad<T> values[Strips];
    load_tile(cols, entries.cols, base, tile_end, offsets.stored);
    load_tile(values, entries.values, base, tile_end, offsets.stored);

    u32 ended = 0;
    ACCY_UNROLL
    for (u32 i = 0; i < kRowsPerLane; ++i) {
      if (row + i * kWarpSize + lane >= last_row) ends[i] = kNever;
      ended += __popc(__ballot_sync(kFullWarp, ends[i] <= tile_end));
    }
    // The window stops a step only if all its rows end.
    const u32 last_end = __shfl_sync(kFullWarp, ends[kRowsPerLane - 1], kWarpSize - 1);
    const Range taken = {entry, ended == kRowsPerLane * kWarpSize ? last_end : tile_end};

    Quad<A> terms[Strips];
    ACCY_UNROLL
    for (u32 strip = 0; strip < Strips; ++strip) {
      ACCY_UNROLL
      for (u32 i = 0; i < kQuad; ++i) {
        const bool is_taken = taken.holds(base + quad_in_tile(strip) + i);
        terms[strip][i] = entries.term_or_zero(is_taken, cols[strip][i], values[strip][i]);
      }
    }

    // A step that takes nothing has come to a row that ends out of reach.
    bool is_in_order = ended != 0 || taken.begin < taken.end;
    u32 last_entries[kRowsPerLane];  // in the tile, of each row that ends here and has an entry in this step
    ACCY_UNROLL
    for (u32& last_entry : last_entries) last_entry = kNever;
    ACCY_UNROLL
    for (u32 i = 0; i < kRowsPerLane; ++i) {
      if (i * kWarpSize >= ended) break;
      const u32 offered = lane < kWarpSize - 1 ? ends[i] : i == 0 ? entry : ends[i - 1];
      const u32 start = __shfl_sync(kFullWarp, offered, (lane + kWarpSize - 1) % kWarpSize);
      const bool has_ended = i * kWarpSize + lane < ended;
      is_in_order &= !has_ended || (start <= ends[i] && ends[i] <= tile_end);
      last_entries[i] = has_ended && start < ends[i] ? ends[i] - 1 - base : kNever;
    }
    if (!__all_sync(kFullWarp, is_in_order)) return false;
    ACCY_UNROLL
    for (u32 i = 0; i < kRowsPerLane; ++i) {
      if (last_entries[i] != kNever) storage.closes_row[last_entries[i]] = 1;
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
        y[own_row] = narrow<T>(sum);
      }
    }
    row += ended;
    entry = taken.end;
  }

  if (lane == 0) storage.tail = carry;
  return true;
}

}  // namespace accy::sparse
