// The tuned path of the families in which a segment of the entries yields many sums side by side: a SELL slice one per
// row, an SpMM row one per column, and a whole ELL matrix one per row.
//
// A lane holds a pack of those sums. `lanes` lanes lie side by side, and make a tile of the packs. `parts` such sets
// share out one segment's entries, and make a team. A warp's teams take a bundle of adjacent segments.
//
// The whole warp takes over a segment that is too long for its team, and extra warps take the chunks of chunks.cuh.
//
// A Problem has:
//   Value, kPack                             the dtype, and the sums per lane
//   kPitch                                   the entries that add one term to each of a segment's sums
//   offsets                                  as Offsets
//   sum(segment, piece, pack, part, parts)   one part of the sums over a piece of the range `segment`
//   store(segment, pack, sums)
#pragma once

#include "chunks.cuh"

namespace accy::sparse {

struct Layout {
  u32 packs;  // per segment
  u32 lanes;
  u32 parts;
  u32 chunk;
  u32 chunks;       // 0 if no bundle is to be split
  u32 repeats = 1;  // adjacent bundles that a warp takes in turn
};

template <typename Problem>
using SumsOf = Sums<typename Problem::Value, Problem::kPack>;

// How teams divide a warp. Their sizes are powers of two that are known only at launch, so shifts stand in for
// division.
struct Teams {
  static constexpr u32 kWarpShift = 5;

  ACCY_INLINE Teams(Layout layout, u32 segment_count)
      : lanes_shift(__ffs(layout.lanes) - 1),
        team_shift(__ffs(layout.lanes * layout.parts) - 1),
        bundle_shift(kWarpShift - team_shift),
        segments(segment_count) {}

  ACCY_INLINE u32 bundles() const { return ((segments - 1) >> bundle_shift) + 1; }
  ACCY_INLINE Range segments_of(u32 bundle) const {
    return {bundle << bundle_shift, smaller((bundle + 1) << bundle_shift, segments)};
  }
  ACCY_INLINE u32 segment_of(u32 bundle, u32 lane) const { return (bundle << bundle_shift) + (lane >> team_shift); }

  u32 lanes_shift;
  u32 team_shift;
  u32 bundle_shift;
  u32 segments;
};

// What a warp is to do: one tile of a chunk or of a bundle. The chunks come first, since they may take longest.
struct WarpTask {
  ACCY_INLINE WarpTask(Layout layout, Teams teams) {
    const u32 tiles = ((layout.packs - 1) >> teams.lanes_shift) + 1;
    const u64 number = tiles == 1 ? warp_in_grid() : warp_in_grid() / tiles;
    pack = ((warp_in_grid() - number * tiles) << teams.lanes_shift) + (lane_id() & (layout.lanes - 1));
    is_chunk = number < layout.chunks;
    index = number;
    chunk = {index * layout.chunk, layout.chunk};
    keeps_record = is_chunk && pack == 0 && lane_id() == 0;
  }

  ACCY_INLINE bool cuts(Range segment) const { return is_chunk && chunk.is_cut(segment); }

  u32 pack;  // this lane's
  bool is_chunk;
  u32 index;
  Chunk chunk;
  bool keeps_record;
};

// A chunk searches for the bundle that holds its first entry.
template <typename Problem>
ACCY_INLINE u32 find_bundle(const Problem& problem, Layout layout, Teams teams, WarpTask task) {
  const auto end_of = [&](u32 bundle) { return problem.offsets[(bundle + 1) << teams.bundle_shift]; };
  return task.is_chunk ? search_by_warp<1>(teams.bundles() - 1, {task.chunk.position + 1}, end_of)[0]
                       : (task.index - layout.chunks) * layout.repeats;
}

struct BundleEntries {
  Range own;  // of this lane's segment
  Range all;
  bool is_in_order;
  bool is_split;  // left to the chunks
};

template <typename Problem>
ACCY_INLINE BundleEntries read_bundle(const Problem& problem, Layout layout, Teams teams, u32 bundle) {
  const Range own = problem.offsets.range(smaller(teams.segment_of(bundle, lane_id()), teams.segments - 1));
  const Range all = {__shfl_sync(kFullWarp, own.begin, 0), __shfl_sync(kFullWarp, own.end, kWarpSize - 1)};
  const bool is_large = layout.chunks != 0 && all.size() >= layout.chunk;
  bool is_in_order = __all_sync(kFullWarp, problem.offsets.is_well_formed(own));
  if (is_in_order && (is_large || has_long_sums(all, Problem::kPitch))) {
    is_in_order = __all_sync(kFullWarp, problem.offsets.is_nested_at(teams.segments_of(bundle), lane_id()));
  }
  return {own, all, is_in_order, is_large && is_in_order};
}

template <typename Problem>
ACCY_INLINE void store_nans(const Problem& problem, u32 segment, u32 pack) {
  SumsOf<Problem> nans;
  ACCY_UNROLL
  for (u32 i = 0; i < Problem::kPack; ++i) nans[i] = not_a_number<Accumulator<typename Problem::Value>>();
  problem.store(segment, pack, nans);
}

// A segment that 2^team_shift lanes sum together.
struct Round {
  u32 segment;
  Range range;
  u32 team_shift;
  bool is_active;
};

// Stores the segment's sums, or the chunk's share of them if it cuts the segment. The whole warp makes the call.
template <typename Problem>
ACCY_INLINE void sum_round(const Problem& problem, Layout layout, Teams teams, WarpTask task, Round round,
                           CutSegment* cuts, SumsOf<Problem>* partials) {
  const Range range = round.range;
  const u32 part = (lane_id() & ((1u << round.team_shift) - 1)) >> teams.lanes_shift;
  const Range piece = task.cuts(range) ? task.chunk.share_of(range) : range;
  bool is_active = round.is_active;
  is_active &= task.pack < layout.packs;  // with && the compiler hoists addresses out of the rounds, and spills
  SumsOf<Problem> sums = {};
  if (is_active) sums = problem.sum(range, piece, task.pack, part, 1u << (round.team_shift - teams.lanes_shift));
  add_across_lanes(sums, layout.lanes, 1u << round.team_shift);
  if (!is_active || part != 0) return;
  if (!task.cuts(range)) return problem.store(round.segment, task.pack, sums);
  partials[u64{task.pack} * layout.chunks + task.index] = sums;
  if (task.keeps_record && piece.begin == range.begin) cuts[task.index] = task.chunk.record(round.segment, range);
}

template <typename Problem>
ACCY_INLINE void sum_bundle(const Problem& problem, Layout layout, Teams teams, WarpTask task, u32 bundle,
                            CutSegment* cuts, SumsOf<Problem>* partials) {
  constexpr u32 kTeamSteps = 32;
  const auto [own, all, is_in_order, is_split] = read_bundle(problem, layout, teams, bundle);
  if (task.is_chunk ? !is_split || !all.holds(task.chunk.position) : is_split) return;

  const u32 segment = teams.segment_of(bundle, lane_id());
  const u32 lane_in_team = lane_id() & ((1u << teams.team_shift) - 1);
  bool is_taken = segment < teams.segments;
  if (task.is_chunk) is_taken &= task.cuts(own) ? own.holds(task.chunk.position) : task.chunk.takes_whole(own, all);
  if (!is_in_order && is_taken && !problem.offsets.has_sums(segment, Problem::kPitch)) {
    if (lane_in_team < layout.lanes && task.pack < layout.packs) store_nans(problem, segment, task.pack);
    is_taken = false;
  }

  // In the first round each team sums its own segment. In each later one the whole warp sums one that was too long.
  const bool needs_warp = task.cuts(own) || own.size() / Problem::kPitch > kTeamSteps * layout.parts;
  u32 waiting = __ballot_sync(kFullWarp, is_taken && needs_warp && lane_in_team == 0);
  for (Round round = {segment, own, teams.team_shift, is_taken && !needs_warp};;) {
    sum_round(problem, layout, teams, task, round, cuts, partials);
    if (waiting == 0) break;
    const u32 leader = pop_lane(waiting);
    round = {teams.segment_of(bundle, leader), range_of_lane(own, leader), Teams::kWarpShift, true};
  }
}

// `partials` has the shape [packs, chunks]. Without `MayRepeat`, the layout's `repeats` must be 1.
template <bool MayRepeat = false, typename Problem>
ACCY_INLINE void sum_segments(const Problem& problem, Layout layout, CutSegment* cuts, SumsOf<Problem>* partials) {
  const Teams teams(layout, problem.offsets.segments);
  const WarpTask task(layout, teams);
  if (task.keeps_record) cuts[task.index] = {0, 0};
  const u32 first = find_bundle(problem, layout, teams, task);
  const u32 end = smaller(first + (task.is_chunk ? 1 : layout.repeats), teams.bundles());
#pragma unroll 1
  for (u32 bundle = first; bundle < end; ++bundle) {
    sum_bundle(problem, layout, teams, task, bundle, cuts, partials);
    if (!MayRepeat) break;
  }
}

}  // namespace accy::sparse
