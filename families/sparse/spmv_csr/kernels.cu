#include <accy/block.cuh>

#include "../chunks.cuh"
#include "bundle.cuh"
#include "rows.cuh"
#include "tile_sums.cuh"

namespace accy::sparse {

// Each row gets `Lanes` threads: one, or a warp.
template <typename T, typename I, u32 Lanes>
__global__ void __launch_bounds__(1024, 1)
    csr_rows(T* y, const I* row_ptr, const I* cols, const T* values, const T* x, u32 rows, u32 nnz, u32 x_extent) {
  follow_previous_kernel();
  const u32 row = blockIdx.x * (blockDim.x / Lanes) + threadIdx.x / Lanes;
  if (row < rows) write_row<Lanes, T, I>(y, {row_ptr, rows, nnz}, {cols, values, x, x_extent}, row);
}

// A chunk's share of a sound bundle, which has `all` of the entries. Unless it `cuts_rows`, it sums a long row to its
// end.
template <typename T, typename I, u32 Strips>
ACCY_INLINE void sum_chunk(T* y, const TileSums<T, I, Strips>& block, Range all, Chunk chunk, bool cuts_rows,
                           CutSegment* cuts, Accumulator<T>* partials) {
  const auto is_cut = [&](Range own) { return cuts_rows && chunk.is_cut(own); };
  const auto takes = [&](Range& own) {
    if (!is_cut(own)) return chunk.takes_whole(own, all);
    if (!own.holds(chunk.position)) return false;
    own = chunk.share_of(own);
    return true;
  };

  __shared__ Range taken;
  if (threadIdx.x == 0) taken = {~0u, 0};
  __syncthreads();
  for (u32 row = block.rows.begin + threadIdx.x; row < block.rows.end; row += blockDim.x) {
    Range own = block.offsets.range(row);
    if (!takes(own)) continue;
    atomicMin(&taken.begin, own.begin);
    atomicMax(&taken.end, own.end);
  }
  __syncthreads();
  if (taken.begin > taken.end) return;

  block.sum(taken, true, takes, [&](u32 row, Range own, Accumulator<T> sum) {
    if (is_cut(own)) {
      partials[blockIdx.x] = sum;
      if (chunk.share_of(own).begin == own.begin) cuts[blockIdx.x] = chunk.record(row, own);
    } else {
      y[row] = narrow<T>(sum);
    }
  });
}

// A thread's part of a tile must fit in its registers.
template <typename T, typename I, u32 Strips>
inline constexpr u32 kResidentThreads = sizeof(T) == 8 || sizeof(I) == 8 || Strips > 2 ? 1024 : 1536;

// A block for each chunk, and then one for each bundle. A bundle's block has no search before its loads.
template <typename T, typename I, u32 Strips>
__global__ void __launch_bounds__(kMostBundleThreads,
                                  resident_blocks(kMostBundleThreads, kResidentThreads<T, I, Strips>))
    csr_bundles(T* y, const I* row_ptr, const I* cols, const T* values, const T* x, u32 rows, u32 nnz, u32 x_extent,
                u32 bundle_rows, u32 team_shift, u32 chunk_size, u32 chunks, bool cuts_rows, CutSegment* cuts,
                Accumulator<T>* partials) {
  follow_previous_kernel();
  const Offsets<I> offsets = {row_ptr, rows, nnz};
  const Bundles<I> bundles = {offsets, bundle_rows, gridDim.x - chunks};
  const bool is_chunk = blockIdx.x < chunks;
  const Chunk chunk = {blockIdx.x * chunk_size, chunk_size};
  if (is_chunk && cuts_rows && threadIdx.x == 0) cuts[blockIdx.x] = {0, 0};
  const u32 bundle = is_chunk ? bundles.holding(chunk.position) : blockIdx.x - chunks;
  const TileSums<T, I, Strips> block = {offsets, {cols, values, x, x_extent}, bundles.rows_of(bundle), {team_shift}};

  const Range all = {to_u32(row_ptr[block.rows.begin]), to_u32(row_ptr[block.rows.end])};
  const bool is_large = chunks != 0 && all.size() >= chunk_size;
  const u32 longest = longest_row(offsets, block.rows);
  const bool has_short_rows = __all_sync(kFullWarp, longest <= kShortSum);
  if (is_chunk && !(is_large && all.holds(chunk.position))) return;
  // If this holds in the whole block, all its rows have sums, and their entries follow each other.
  const bool are_sound = (has_short_rows & !is_large) || bundles.is_in_order(bundle);

  const bool has_tiny_rows = longest <= kTinyRow;
  const bool may_be_tiny = bundle_rows <= blockDim.x && all.size() <= kTinyRow * bundle_rows;

  bool is_done = false;
  if (is_large) {
    is_done = __syncthreads_and(are_sound);
    if (is_done && is_chunk) sum_chunk(y, block, all, chunk, cuts_rows, cuts, partials);
  } else if (may_be_tiny && __syncthreads_and(has_tiny_rows)) {
    // A small stencil's block has a thread for each row, and that is quicker than a trip through shared memory.
    if (const u32 row = block.rows.begin + threadIdx.x; row < block.rows.end)
      write_tiny_row(y, offsets, block.entries, row);
    return;
  } else if (offsets.is_well_formed(all)) {
    const auto store = [&](u32 row, Range, Accumulator<T> sum) { y[row] = narrow<T>(sum); };
    is_done = block.sum(
        all, are_sound, [](Range) { return true; }, store);
  }
  if (!is_done && !is_chunk) write_rows(y, offsets, block.entries, block.rows);
}

}  // namespace accy::sparse
