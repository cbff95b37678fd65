#include "rows.cuh"
#include "span.cuh"

namespace accy::sparse {

// Each row gets `Lanes` threads: one, or a warp.
template <typename T, typename I, u32 Lanes>
__global__ void __launch_bounds__(1024, 1)
    csr_rows(T* __restrict__ y, const I* __restrict__ row_ptr, const I* __restrict__ cols, const T* __restrict__ values,
             const T* __restrict__ x, u32 rows, u32 nnz, u32 x_extent) {
  const u32 row = blockIdx.x * (blockDim.x / Lanes) + threadIdx.x / Lanes;
  if (row < rows) write_row<Lanes, T, I>(y, {row_ptr, rows, nnz}, {cols, values, x, x_extent}, row);
}

// Each warp walks `span` items of the merge path, and the block then joins the rows cut between its warps. A row cut
// between blocks is left to csr_join if `joins_later`. Otherwise the block where it ends reads its earlier part again,
// which saves a launch where no row can be very long. `heads` and `tails` are each block's parts of the row that
// `cut_rows` names, and of the row that goes on after it.
template <typename T, typename I, u32 Strips>
__global__ void __launch_bounds__(1024, 1)
    csr_spans(T* __restrict__ y, const I* __restrict__ row_ptr, const I* __restrict__ cols,
              const T* __restrict__ values, const T* __restrict__ x, u32 rows, u32 nnz, u32 x_extent, u32 span,
              bool joins_later, CutRow* cut_rows, Accumulator<T>* heads, Accumulator<T>* tails) {
  using A = Accumulator<T>;
  let_next_kernel_start();
  const Offsets<I> offsets = {row_ptr, rows, nnz};
  const Entries<T, I> entries = {cols, values, x, x_extent};
  const u32 warps = blockDim.x / kWarpSize;
  const u32 lane = lane_id();
  auto* const storage = dynamic_shared<SpanStorage<A, Strips>>();

  const auto span_at = [&](u64 index, u32 size) {
    const u32 begin = smaller<u64>(index * size, rows + nnz);
    return Range{begin, begin + smaller(size, rows + nnz - begin)};
  };
  const u32 block_span = warps * span;
  const Range own_span = span_at(warp_in_grid(), span);
  const bool is_nested = find_ended_rows(offsets, own_span.begin, span_at(blockIdx.x, block_span).end, storage);
  const bool is_well_formed = walk_span(y, offsets, entries, own_span, storage[warp_id()]);
  const bool must_start_over = __syncthreads_or(!is_nested || !is_well_formed);

  const Range block_rows = {storage[0].ended_rows.begin, storage[warps - 1].ended_rows.end};
  const CutRow no_cut = {CutRow::kNone, blockIdx.x};
  if (must_start_over) {
    write_rows(y, offsets, entries, block_rows);
    if (!joins_later || warp_id() != 0) return;
    const Range piece = piece_in_span(offsets, block_rows.end, span_at(blockIdx.x, block_span));
    const A tail = warp_reduce(dot_share<2>(entries, piece, lane, kWarpSize));
    if (lane == 0) {
      tails[blockIdx.x] = tail;
      cut_rows[blockIdx.x] = no_cut;
    }
    return;
  }

  const bool ends_a_row = block_rows.begin < block_rows.end;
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
    heads[blockIdx.x] = before + storage[lane].head;
    cut_rows[blockIdx.x] = {ended.begin, (earlier.begin + ended.begin) / block_span};
  } else if (ended.size() != 0) {
    y[ended.begin] = narrow<T>(before + storage[lane].head);
  }
  const bool has_cut = __any_sync(kFullWarp, is_cut);
  if (joins_later && lane == 0) {
    tails[blockIdx.x] = carry;
    if (!has_cut) cut_rows[blockIdx.x] = no_cut;
  }
}

// A thread for each block of csr_spans.
template <typename T>
__global__ void __launch_bounds__(kJoinThreads, 4)
    csr_join(T* y, const CutRow* cut_rows, const Accumulator<T>* heads, const Sums<T, 1>* tails, u32 blocks) {
  wait_for_previous_kernel();
  const u32 block = thread_in_grid();
  const CutRow cut = block < blocks ? cut_rows[block] : CutRow{CutRow::kNone, block};
  const Accumulator<T> head = cut.row != CutRow::kNone ? heads[block] : 0;
  const Sums<T, 1> earlier = add_partials(tails, {cut.first_block, block});
  if (cut.row != CutRow::kNone) y[cut.row] = narrow<T>(earlier[0] + head);
}

}  // namespace accy::sparse
