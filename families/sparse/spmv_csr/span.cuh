// A warp walks one span of the merge path.
#pragma once

#include "../balance.cuh"
#include "../merge_path.hpp"
#include "../tiles.cuh"

namespace accy::sparse {

// Sets each warp's `ended_rows`. The whole block makes the call. Some thread returns false unless the rows that end in
// the block start inside the entries and are nested.
template <typename I, typename Storage>
ACCY_INLINE bool find_ended_rows(Offsets<I> offsets, u32 span_begin, u32 block_end, Storage* storage) {
  const auto key = [&](u32 row) { return end_on_path(offsets, row); };
  bool is_nested = true;
  if (warp_id() == 0) {
    const auto found = search_by_warp<2>(offsets.segments, {span_begin, block_end}, key);
    const Range rows = {found[0], found[1]};
    if (lane_id() == 0) {
      storage[0].ended_rows.begin = rows.begin;
      storage[blockDim.x / kWarpSize - 1].ended_rows.end = rows.end;
    }
    is_nested = offsets.is_nested_at(rows, lane_id()) && to_u32(offsets.starts[rows.begin]) <= offsets.stored;
  } else {
    const u32 row = search_by_warp<1>(offsets.segments, {span_begin}, key)[0];
    if (lane_id() == 0) storage[warp_id()].ended_rows.begin = storage[warp_id() - 1].ended_rows.end = row;
  }
  __syncthreads();
  return is_nested;
}

// The rows that one step may end. Item i of a lane is the row `first_row + i * kWarpSize + lane`.
template <u32 Strips>
struct RowWindow {
  static constexpr u32 kPerLane = 2 * Strips;
  static constexpr u32 kNever = 0x80000000;

  template <typename I>
  ACCY_INLINE RowWindow(Offsets<I> offsets, u32 row) : first_row(row) {
    ACCY_UNROLL
    for (u32 i = 0; i < kPerLane; ++i) ends[i] = to_u32(offsets.starts[smaller(row_of(i) + 1, offsets.segments)]);
  }

  ACCY_INLINE u32 row_of(u32 i) const { return first_row + i * kWarpSize + lane_id(); }
  ACCY_INLINE bool has_ended(u32 i) const { return i * kWarpSize + lane_id() < ended; }

  // Counts the rows before `last_row` that end in the tile. Returns the entry where the step stops.
  ACCY_INLINE u32 count_ended(u32 last_row, u32 tile_end) {
    ACCY_UNROLL
    for (u32 i = 0; i < kPerLane; ++i) {
      if (row_of(i) >= last_row) ends[i] = kNever;
      ended += __popc(__ballot_sync(kFullWarp, ends[i] <= tile_end));
    }
    // The window stops a step only if all its rows end.
    const u32 last_end = __shfl_sync(kFullWarp, ends[kPerLane - 1], kWarpSize - 1);
    return ended == kPerLane * kWarpSize ? last_end : tile_end;
  }

  // Sets `last_entries`. Returns whether the rows that end are well formed.
  ACCY_INLINE bool find_last_entries(Range tile, Range taken) {
    const u32 lane = lane_id();
    // A step that takes nothing has come to a row that ends out of reach.
    bool is_in_order = ended != 0 || taken.begin < taken.end;
    ACCY_UNROLL
    for (u32& last_entry : last_entries) last_entry = kNever;
    ACCY_UNROLL
    for (u32 i = 0; i < kPerLane; ++i) {
      if (i * kWarpSize >= ended) break;
      const u32 offered = lane < kWarpSize - 1 ? ends[i] : i == 0 ? taken.begin : ends[i - 1];
      const u32 start = __shfl_sync(kFullWarp, offered, (lane + kWarpSize - 1) % kWarpSize);
      is_in_order &= !has_ended(i) || (start <= ends[i] && ends[i] <= tile.end);
      last_entries[i] = has_ended(i) && start < ends[i] ? ends[i] - 1 - tile.begin : kNever;
    }
    return __all_sync(kFullWarp, is_in_order);
  }

  u32 first_row;
  u32 ended = 0;
  u32 ends[kPerLane];
  u32 last_entries[kPerLane];  // in the tile, of each row that ends here and has an entry in this step
};

// The entries that one step may take.
template <typename T, typename I, u32 Strips>
struct EntryTile {
  ACCY_INLINE EntryTile(Entries<T, I> entries, Range tile, u32 stored) {
    load_tile(cols, entries.cols, tile.begin, tile.end, stored);
    load_tile(values, entries.values, tile.begin, tile.end, stored);
  }

  // Sets `terms`, to zero where an entry is not taken.
  ACCY_INLINE void multiply(Entries<T, I> entries, Range tile, Range taken) {
    ACCY_UNROLL
    for (u32 strip = 0; strip < Strips; ++strip) {
      ACCY_UNROLL
      for (u32 i = 0; i < kQuad; ++i) {
        const bool is_taken = taken.holds(tile.begin + quad_in_tile(strip) + i);
        terms[strip][i] = entries.term_or_zero(is_taken, cols[strip][i], values[strip][i]);
      }
    }
  }

  Quad<I> cols[Strips];
  Quad<T> values[Strips];
  Quad<Accumulator<T>> terms[Strips];
};

// The four flags of this lane's quad.
template <typename Storage>
ACCY_INLINE u32& closing_flags(Storage& storage, u32 strip) {
  return reinterpret_cast<u32*>(storage.closes_row)[strip * kWarpSize + lane_id()];
}

// Sets `running_sums`, which start anew after each row's last entry. The flags are clear before and after.
template <typename A, u32 Strips>
ACCY_INLINE void scan_rows(Quad<A> (&terms)[Strips], const RowWindow<Strips>& rows, A& carry,
                           SpanStorage<A, Strips>& storage) {
  ACCY_UNROLL
  for (const u32 last_entry : rows.last_entries) {
    if (last_entry != rows.kNever) storage.closes_row[last_entry] = 1;
  }
  __syncwarp();
  ACCY_UNROLL
  for (u32 strip = 0; strip < Strips; ++strip) {
    const u32 flags = closing_flags(storage, strip);
    bool closes[kQuad];
    ACCY_UNROLL
    for (u32 i = 0; i < kQuad; ++i) closes[i] = (flags & 0xffu << 8 * i) != 0;
    scan_runs(terms[strip], closes, carry);
    closing_flags(storage, strip) = 0;
    ACCY_UNROLL
    for (u32 i = 0; i < kQuad; ++i) storage.running_sums[quad_in_tile(strip) + i] = terms[strip][i];
  }
  __syncwarp();
}

template <typename T, typename A, u32 Strips>
ACCY_INLINE void write_ended_rows(T* y, const RowWindow<Strips>& rows, SpanStorage<A, Strips>& storage) {
  ACCY_UNROLL
  for (u32 i = 0; i < rows.kPerLane; ++i) {
    if (!rows.has_ended(i)) break;
    const A sum = rows.last_entries[i] == rows.kNever ? A{0} : storage.running_sums[rows.last_entries[i]];
    if (i == 0 && rows.row_of(i) == storage.ended_rows.begin) {
      storage.head = sum;
    } else {
      y[rows.row_of(i)] = narrow<T>(sum);
    }
  }
}

// Writes each row that ends in the span, but for the first, which may have begun earlier. A step takes a tile of
// entries and a window of row ends, and stops where either runs out. All its loads but x's are issued at once.
//
// Gives up and returns false at a row that is not well formed. It writes no row outside `ended_rows` in any case.
template <typename T, typename I, u32 Strips>
ACCY_INLINE bool walk_span(T* y, Offsets<I> offsets, Entries<T, I> entries, Range span,
                           SpanStorage<Accumulator<T>, Strips>& storage) {
  ACCY_UNROLL
  for (u32 strip = 0; strip < Strips; ++strip) closing_flags(storage, strip) = 0;
  __syncwarp();

  u32 row = storage.ended_rows.begin;
  const u32 last_row = storage.ended_rows.end;
  u32 entry = row == 0 ? larger(span.begin, offsets[0]) : span.begin - row;
  const u32 entries_end = smaller(span.end - last_row, offsets.stored);
  Accumulator<T> carry = 0;
  while (row < last_row || (entry < entries_end && row < offsets.segments)) {
    const u32 base = entry - entry % kWarpSize;
    const Range tile = {base, smaller(base + Strips * kStrip, entries_end)};
    RowWindow<Strips> rows(offsets, row);
    EntryTile<T, I, Strips> loaded(entries, tile, offsets.stored);
    const Range taken = {entry, rows.count_ended(last_row, tile.end)};
    loaded.multiply(entries, tile, taken);
    if (!rows.find_last_entries(tile, taken)) return false;
    scan_rows(loaded.terms, rows, carry, storage);
    write_ended_rows(y, rows, storage);
    row += rows.ended;
    entry = taken.end;
  }
  if (lane_id() == 0) storage.tail = carry;
  return true;
}

}  // namespace accy::sparse
