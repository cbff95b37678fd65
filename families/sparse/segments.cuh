// The tuned path of the families in which a segment of the entries yields many sums side by side: a SELL slice one per
// row, an SpMM row one per column, and a whole ELL matrix one per row.
//
// A lane holds a pack of those sums. `lanes` lanes lie side by side, and make a tile of the packs. `parts` such sets
// share out one segment's entries, and make a team. A warp's teams take a bundle of adjacent segments.
//
// Skew is met in two ways. The whole warp takes over a segment that is too long for its team. And a bundle of `chunk`
// entries or more is left to extra warps, one per chunk of the entries, which search for it. Where they cut a single
// segment, they leave partial sums, and join_chunks adds those in order. Only a bundle that is well formed and nested
// is left to them, since their search might miss any other.
//
// A Problem has:
//   Value, kPack                             the dtype, and the sums per lane
//   kPitch                                   the entries that add one term to each of a segment's sums
//   offsets                                  as Offsets
//   sum(segment, piece, pack, part, parts)   one part of the sums over a piece of the range `segment`
//   store(segment, pack, sums)
#pragma once

#include "balance.cuh"

namespace accy::sparse {

struct Layout {
  u32 packs;  // per segment
  u32 lanes;
  u32 parts;
  u32 chunk;
  u32 chunks;  // 0 if no bundle is to be split
};

// The share of the chunk that starts at `position`, in a range that holds it. The range's first chunk also takes what
// lies before it, so that a chunk never cuts two segments.
ACCY_INLINE Range share_of_chunk(Range range, u32 position, u32 chunk) {
  return {position - range.begin < chunk ? range.begin : position, position + smaller(chunk, range.end - position)};
}

template <typename Problem>
using SumsOf = Sums<typename Problem::Value, Problem::kPack>;

// `partials` has the shape [packs, chunks].
template <typename Problem>
ACCY_INLINE void sum_segments(const Problem& problem, Layout layout, CutSegment* cuts, SumsOf<Problem>* partials) {
  constexpr u32 kTeamSteps = 32;
  let_next_kernel_start();
  const u32 lane = lane_id();
  const u32 segments = problem.offsets.segments;
  // These powers of two are known only at launch, so shifts stand in for division.
  const u32 lanes_shift = __ffs(layout.lanes) - 1;
  u32 team_shift = __ffs(layout.lanes * layout.parts) - 1;
  const u32 bundle_shift = 5 - team_shift;
  const u32 bundles = ((segments - 1) >> bundle_shift) + 1;
  const u32 tiles = ((layout.packs - 1) >> lanes_shift) + 1;

  // The chunks come first, since they may take longest.
  const u64 task = tiles == 1 ? warp_in_grid() : warp_in_grid() / tiles;
  const u32 pack = ((warp_in_grid() - task * tiles) << lanes_shift) + (lane & (layout.lanes - 1));
  const bool is_chunk = task < layout.chunks;
  const u32 chunk_index = task;
  const u32 position = chunk_index * layout.chunk;
  const bool keeps_record = is_chunk && pack == 0 && lane == 0;
  if (keeps_record) cuts[chunk_index] = {0, 0};
  const auto segments_of = [&](u32 bundle) {
    return Range{bundle << bundle_shift, smaller((bundle + 1) << bundle_shift, segments)};
  };
  const auto end_of = [&](u32 bundle) { return problem.offsets[(bundle + 1) << bundle_shift]; };
  const u32 bundle = is_chunk ? search_by_warp<1>(bundles - 1, {position + 1}, end_of)[0] : task - layout.chunks;
  if (bundle >= bundles) return;

  u32 segment = segments_of(bundle).begin + (lane >> team_shift);
  const Range own = problem.offsets.range(smaller(segment, segments - 1));
  const Range all = {__shfl_sync(kFullWarp, own.begin, 0), __shfl_sync(kFullWarp, own.end, kWarpSize - 1)};
  const bool is_large = layout.chunks != 0 && all.size() >= layout.chunk;
  bool is_in_order = __all_sync(kFullWarp, problem.offsets.is_well_formed(own));
  if (is_in_order && (is_large || Offsets::is_long(all, Problem::kPitch))) {
    is_in_order = __all_sync(kFullWarp, problem.offsets.is_nested_at(segments_of(bundle), lane));
  }
  const bool is_split = is_large && is_in_order;
  if (is_chunk ? !is_split || !all.holds(position) : is_split) return;

  const auto is_cut = [&](Range range) { return is_chunk && range.size() >= layout.chunk; };
  bool is_active = segment < segments;
  if (is_chunk) {
    // A segment that is not cut goes with its first entry, and an empty one at the very end with the last entry.
    const Range share = share_of_chunk(all, position, layout.chunk);
    is_active &= is_cut(own) ? own.holds(position) : share.holds(smaller(own.begin, all.end - 1));
  }
  const u32 lane_in_team = lane & ((1u << team_shift) - 1);
  if (!is_in_order && is_active && !problem.offsets.has_sums(segment, Problem::kPitch)) {
    SumsOf<Problem> nans;
    ACCY_UNROLL
    for (u32 i = 0; i < Problem::kPack; ++i) nans[i] = not_a_number<Accumulator<typename Problem::Value>>();
    if (lane_in_team < layout.lanes && pack < layout.packs) problem.store(segment, pack, nans);
    is_active = false;
  }
  const bool needs_warp = is_cut(own) || own.size() / Problem::kPitch > kTeamSteps * layout.parts;
  u32 waiting = __ballot_sync(kFullWarp, is_active && needs_warp && lane_in_team == 0);
  is_active &= !needs_warp;

  // In the first round each team sums its own segment. In each later one the warp is a single team.
  for (Range range = own;;) {
    const u32 part = (lane & ((1u << team_shift) - 1)) >> lanes_shift;
    const Range piece = is_cut(range) ? share_of_chunk(range, position, layout.chunk) : range;
    is_active &= pack < layout.packs;
    SumsOf<Problem> sums = {};
    if (is_active) sums = problem.sum(range, piece, pack, part, 1u << (team_shift - lanes_shift));
    add_across_lanes(sums, layout.lanes, 1u << team_shift);
    if (is_active && part == 0) {
      if (!is_cut(range)) {
        problem.store(segment, pack, sums);
      } else {
        partials[u64{pack} * layout.chunks + chunk_index] = sums;
        if (keeps_record && piece.begin == range.begin) {
          cuts[chunk_index] = {segment, ceil_div(range.end - position, layout.chunk)};
        }
      }
    }
    if (waiting == 0) break;
    const u32 leader = pop_lane(waiting);
    range = range_of_lane(own, leader);
    segment = segments_of(bundle).begin + (leader >> (5 - bundle_shift));
    team_shift = 5;
    is_active = true;
  }
}

// Takes a warp for each pack and each 32 chunks. `store` is as the Problem's.
template <typename A, u32 Pack, typename Store>
ACCY_INLINE void join_chunks(u32 packs, u32 chunks, const CutSegment* cuts, const Packet<A, Pack>* partials,
                             Store store) {
  wait_for_previous_kernel();
  const u32 warps_per_pack = ceil_div(chunks, kWarpSize);
  const u32 pack = warp_in_grid() / warps_per_pack;
  if (pack >= packs) return;
  const u32 chunk = warp_in_grid() % warps_per_pack * kWarpSize + lane_id();
  const CutSegment cut = chunk < chunks ? cuts[chunk] : CutSegment{0, 0};
  const Packet<A, Pack> sums = add_partials(partials + u64{pack} * chunks, {chunk, chunk + cut.chunks});
  if (cut.chunks != 0) store(cut.segment, pack, sums);
}

}  // namespace accy::sparse
