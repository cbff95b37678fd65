#include "span.cuh"

namespace accy::sparse {

// One of `threads` shares of a stretch of one row.
template <u32 Batch, typename T>
ACCY_INLINE Accumulator<T> dot_share(Entries<T> entries, Range range, u32 thread, u32 threads) {
  Accumulator<T> sum = 0;
  for_batches<Batch>(
      {range.begin + thread, range.end}, threads,
      [&](u32 k) { return widen(entries.values[k]) * widen(entries.x[entries.clamp(entries.cols[k])]); },
      [&](Accumulator<T> product) { sum += product; });
  return sum;
}

// Each row gets `Lanes` threads: one, or a warp.
template <typename T, u32 Lanes>
__global__ void __launch_bounds__(1024, 1)
    csr_rows(T* __restrict__ y, const i32* __restrict__ row_ptr, const i32* __restrict__ cols,
             const T* __restrict__ values, const T* __restrict__ x, u32 rows, u32 nnz, u32 x_extent) {
  const u32 row = blockIdx.x * (blockDim.x / Lanes) + threadIdx.x / Lanes;
  if (row >= rows) return;
  const u32 lane = threadIdx.x % Lanes;
  const Range range = Offsets{row_ptr, rows, nnz}.range(row);
  const auto sum = warp_reduce<Lanes>(dot_share<2, T>({cols, values, x, x_extent}, range, lane, Lanes));
  if (lane == 0) y[row] = static_cast<T>(sum);
}

// The first row that ends in a block, which csr_join completes. family.yaml repeats its size.
template <typename A>
struct alignas(16) CutRow {
  static constexpr u32 kNone = 0xffffffff;
  A head;
  u32 row;
  u32 first_block;
};

// Each warp walks `span` items of the merge path, and the block then joins the rows cut between its warps. A row cut
// between blocks is left to csr_join if `joins_later`. Otherwise the block where it ends reads its earlier part again,
// which saves a launch where no row can be very long.
template <typename T, u32 Strips>
__global__ void __launch_bounds__(1024, 1)
    csr_spans(T* __restrict__ y, const i32* __restrict__ row_ptr, const i32* __restrict__ cols,
              const T* __restrict__ values, const T* __restrict__ x, u32 rows, u32 nnz, u32 x_extent, u32 span,
              bool joins_later, CutRow<Accumulator<T>>* cut_rows, Accumulator<T>* tails) {
  using A = Accumulator<T>;
  let_next_kernel_start();
  const Offsets offsets = {row_ptr, rows, nnz};
  const Entries<T> entries = {cols, values, x, x_extent};
  const u32 warps = blockDim.x / kWarpSize;
  const u32 lane = lane_id();
  auto* const storage = dynamic_shared<SpanStorage<A, Strips>>();
  static_assert(sizeof *storage == Strips * kStrip * (sizeof(A) + 1) + 32);

  const u32 begin = smaller<u64>(warp_in_grid() * span, rows + nnz);
  walk_span(y, offsets, entries, {begin, begin + smaller(span, rows + nnz - begin)}, storage[warp_id()]);
  __syncthreads();

  const Range block_rows = {storage[0].ended_rows.begin, storage[warps - 1].ended_rows.end};
  const bool ends_a_row = block_rows.begin < block_rows.end;
  const u32 block_span = warps * span;
  const u32 first_entry = smaller(blockIdx.x * block_span - block_rows.begin, nnz);
  const Range earlier = {ends_a_row ? smaller(offsets[block_rows.begin], first_entry) : first_entry, first_entry};
  A carry = 0;
  if (!joins_later && earlier.size() != 0) {
    const A sum = warp_reduce(dot_share<32 / sizeof(A)>(entries, earlier, threadIdx.x, blockDim.x));
    if (lane == 0) storage[warp_id()].spare = sum;
    __syncthreads();
    carry = warp_reduce(lane < warps ? storage[lane].spare : A{0});
  }
  if (warp_id() != 0) return;

  // From here on, a lane stands for a warp.
  const Range ended = lane < warps ? storage[lane].ended_rows : Range{0, 0};
  const A before = open_sum_before_lane(lane < warps ? storage[lane].tail : A{0}, ended.size() != 0, carry);
  const bool is_cut = joins_later && ended.size() != 0 && ended.begin == block_rows.begin && earlier.size() != 0;
  if (is_cut) {
    cut_rows[blockIdx.x] = {before + storage[lane].head, ended.begin, (earlier.begin + ended.begin) / block_span};
  } else if (ended.size() != 0) {
    y[ended.begin] = static_cast<T>(before + storage[lane].head);
  }
  const bool has_cut = __any_sync(kFullWarp, is_cut);
  if (joins_later && lane == 0) {
    tails[blockIdx.x] = carry;
    if (!has_cut) cut_rows[blockIdx.x] = {0, CutRow<A>::kNone, blockIdx.x};
  }
}

// A thread for each block of csr_spans.
template <typename T>
__global__ void __launch_bounds__(256, 4)
    csr_join(T* y, const CutRow<Accumulator<T>>* cut_rows, const Sums<T, 1>* tails, u32 blocks) {
  using Cut = CutRow<Accumulator<T>>;
  wait_for_previous_kernel();
  const u32 block = thread_in_grid();
  const Cut cut = block < blocks ? cut_rows[block] : Cut{0, Cut::kNone, block};
  const Sums<T, 1> earlier = add_partials(tails, {cut.first_block, block});
  if (cut.row != Cut::kNone) y[cut.row] = static_cast<T>(earlier[0] + cut.head);
}

}  // namespace accy::sparse
