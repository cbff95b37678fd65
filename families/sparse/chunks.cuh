// How the tuned kernels meet skew. Each warp or block has a bundle of adjacent segments, unless that has a chunk's size
// or more. Such a bundle is left to extra warps or blocks, one per chunk of the entries, which search for it. Where
// they cut a single segment, they leave partial sums, and join_chunks adds those in order. Only a bundle that is well
// formed and nested is left to them, since their search might miss any other.
#pragma once

#include "balance.cuh"

namespace accy::sparse {

struct Chunk {
  u32 position;  // of its first entry
  u32 size;

  // Of a range that holds its position. The range's first chunk also takes what lies before it, so that a chunk never
  // cuts two segments.
  ACCY_INLINE Range share_of(Range range) const {
    return {position - range.begin < size ? range.begin : position, position + smaller(size, range.end - position)};
  }

  ACCY_INLINE bool is_cut(Range segment) const { return segment.size() >= size; }

  // A segment that is not cut goes with its first entry, and an empty one at the very end with the last entry.
  ACCY_INLINE bool takes_whole(Range segment, Range bundle) const {
    return share_of(bundle).holds(smaller(segment.begin, bundle.end - 1));
  }

  // For the first chunk of a cut segment.
  ACCY_INLINE CutSegment record(u32 segment, Range range) const {
    return {segment, ceil_div(range.end - position, size)};
  }
};

// Takes a warp for each pack and each 32 chunks. `store` is as the Problem's.
template <typename A, u32 Pack, typename Store>
ACCY_INLINE void join_chunks(u32 packs, u32 chunks, const CutSegment* cuts, const Packet<A, Pack>* partials,
                             Store store) {
  const u32 warps_per_pack = ceil_div(chunks, kWarpSize);
  const u32 pack = warp_in_grid() / warps_per_pack;
  if (pack >= packs) return;
  const u32 chunk = warp_in_grid() % warps_per_pack * kWarpSize + lane_id();
  const CutSegment cut = chunk < chunks ? cuts[chunk] : CutSegment{0, 0};
  const Packet<A, Pack> sums = add_partials(partials + u64{pack} * chunks, {chunk, chunk + cut.chunks});
  if (cut.chunks != 0) store(cut.segment, pack, sums);
}

// Stores a pack of rows, of which the last ones may lie past the matrix.
template <typename T, u32 Pack>
ACCY_INLINE void store_rows(T* y, u32 rows, u32 first_row, const Sums<T, Pack>& sums) {
  if (first_row < rows) store_pack<T, Pack>(y + first_row, sums, rows - first_row);
}

// `slice_size` is the number of rows for ELL, and 1 for CSR.
template <typename T, u32 Pack>
__global__ void __launch_bounds__(kJoinThreads, 4) join_slices(T* y, u32 rows, u32 slice_size, u32 packs, u32 chunks,
                                                               const CutSegment* cuts, const Sums<T, Pack>* partials) {
  follow_previous_kernel();
  join_chunks(packs, chunks, cuts, partials, [&](u32 slice, u32 pack, const Sums<T, Pack>& sums) {
    store_rows<T, Pack>(y, rows, slice * slice_size + pack * Pack, sums);
  });
}

}  // namespace accy::sparse
