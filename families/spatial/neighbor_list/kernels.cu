// A counting sort moves the points into their buckets, in ascending order within each. One search then counts each
// point's neighbours, and leaves its hits on a tape. Once the counts are summed, a second search writes the lists. It
// tests pairs again only where the tape ran out.
#include <accy/block.cuh>

#include "tape.cuh"
#include "warp_search.cuh"
#include "warp_writer.cuh"

namespace accy::spatial {

ACCY_INLINE u32 thread_index() { return blockIdx.x * blockDim.x + threadIdx.x; }

// Also empties the buckets. `failed` says whether the box or a point is out of range.
template <typename T, u32 Dims, bool Periodic>
__global__ void make_space(Space<T, Dims, Periodic>* space, u32* failed, u32* sizes, const T* box, u32 periodic_axes,
                           T radius, u32 bits) {
  follow_previous_kernel();
  if (thread_index() <= 1u << bits) sizes[thread_index()] = 0;
  if (thread_index() != 0) return;
  const Space<T, Dims, Periodic> made(box, periodic_axes, radius, bits);
  *space = made;
  *failed = !made.is_valid();
}

template <typename T, u32 Dims, bool Periodic>
__global__ void place_points(PlacedPoint<T, Dims, Periodic>* placed, u32* buckets, u32* sizes, u32* failed,
                             const Space<T, Dims, Periodic>* space, const T* positions, u32 count) {
  follow_previous_kernel();
  const u32 point = thread_index();
  if (point >= count) return;
  PlacedPoint<T, Dims, Periodic> own;
  if (!space->place(own, point_at<T, Dims>(positions + u64{point} * Dims), point)) store_relaxed(failed, 1u);
  placed[point] = own;
  buckets[point] = own.cell.bucket;
  atomicAdd(&sizes[own.cell.bucket], 1u);
}

// Fills each bucket from its end, in no particular order, which leaves `ends` holding the starts.
__global__ void list_members(u32* members, u32* ends, const u32* buckets, u32 count) {
  follow_previous_kernel();
  const u32 point = thread_index();
  if (point < count) members[atomicSub(&ends[buckets[point]], 1u) - 1] = point;
}

// A point's slot follows those of its bucket's lower points. Counting them costs less than testing them as neighbours.
template <typename T, u32 Dims, bool Periodic>
__global__ void sort_points(Quad<T, Dims>* quads, Label<Periodic>* labels, Cell* cells,
                            const PlacedPoint<T, Dims, Periodic>* placed, const u32* members, const u32* starts,
                            u32 count) {
  follow_previous_kernel();
  const u32 index = thread_index();
  const auto set_position = [=](u32 slot, const Point<T, Dims>& position) {
    ACCY_UNROLL
    for (u32 axis = 0; axis < Dims; ++axis)
      quads[slot / kQuadSize].coordinates[slot % kQuadSize][axis] = position[axis];
  };
  if (index >= count) {
    // The last quad is read whole.
    if (index / kQuadSize == (count - 1) / kQuadSize) set_position(index, {});
    return;
  }
  const u32 point = members[index];
  const PlacedPoint<T, Dims, Periodic> own = placed[point];
  const Run bucket{starts[own.cell.bucket], starts[own.cell.bucket + 1]};
  u32 slot = bucket.begin;
#pragma unroll 4
  for (u32 other = bucket.begin; other < bucket.end; ++other) slot += members[other] < point;
  set_position(slot, own.position);
  labels[slot] = own.label;
  cells[slot] = own.cell;
}

// Leaves each point's count in its offset, and 0 in the last. The grid has a team for that one too. `within_list` says
// where in its point's list a thread's hits go.
template <typename T, u32 Dims, bool Periodic>
__global__ void __launch_bounds__(kCountThreads, resident_blocks(kCountThreads, 768))
    count_neighbors(i64* offsets, u64* within_list, u32* tapes, const Space<T, Dims, Periodic>* space,
                    const u32* starts, const Quad<T, Dims>* quads, const Label<Periodic>* labels, const Cell* cells,
                    u32 count, T radius, bool half, u32 team_bits) {
  follow_previous_kernel();
  const Team team{thread_index(), team_bits};
  if (team.slot() == count && team.member() == 0) offsets[count] = 0;
  if (team.first_slot_of_warp() >= count) return;
  const WarpSearch<T, Dims, Periodic> search({space, starts, quads, cells, count}, team, radius, half);
  LaneTape<Dims> tape(tapes, team.thread);
  u64 found = 0;
  search.for_each_image([&](const Image<Dims>& image) {
    const auto probe = search.probe(image);
    search.for_each_step(image, [&](Run slots) {
      const u32 hits = search.test(probe, slots);
      tape.record(hits);
      found += __popc(hits);
    });
  });
  tape.stop_recording();
  const u64 so_far = team.scan(found);
  if (team.size() > 1) within_list[team.thread] = so_far - found;
  if (team.slot() < count && team.member() == team.size() - 1) offsets[labels[team.slot()].point] = so_far;
}

template <typename T, u32 Dims, bool Periodic, u32 Threads>
__global__ void __launch_bounds__(Threads, resident_blocks(Threads, kResidentWriters<Periodic>))
    write_neighbors(i64* offsets, i32* neighbors, i32* shifts, const u64* within_list, u32* tapes, const u32* failed,
                    const Space<T, Dims, Periodic>* space, const u32* starts, const Quad<T, Dims>* quads,
                    const Label<Periodic>* labels, const Cell* cells, u32 count, u64 capacity, T radius, bool half,
                    u32 team_bits) {
  follow_previous_kernel();
  __shared__ HitQueues queues[Threads / kWarpSize];
  const Team team{thread_index(), team_bits};
  if (Periodic && *failed) {
    if (team.thread <= count) offsets[team.thread] = -1;
    return;
  }
  if (team.first_slot_of_warp() >= count || capacity == 0) return;
  const WarpSearch<T, Dims, Periodic> search({space, starts, quads, cells, count}, team, radius, half);
  LaneTape<Dims> tape(tapes, team.thread);
  tape.start_playing();
  const Label<Periodic>& own = labels[smaller(team.slot(), count - 1)];
  const u64 first_entry = offsets[own.point] + (team.size() > 1 ? within_list[team.thread] : 0);
  WarpWriter<Dims, Periodic> writer{.neighbors = neighbors,
                                    .shifts = shifts,
                                    .capacity = capacity,
                                    .labels = labels,
                                    .queues = queues[warp_id()],
                                    .next_entry = smaller(first_entry, capacity)};
  search.for_each_image([&](const Image<Dims>& image) {
    if constexpr (Periodic) writer.start_image(own.home, space->shift_in_rows(image));
    search.for_each_step(image, [&](Run slots) {
      const u32 hits = tape.has_room() ? tape.play() : search.test(search.probe(image), slots);
      writer.add(hits, search.first_slot(slots));
    });
    writer.flush();
  });
}

}  // namespace accy::spatial
