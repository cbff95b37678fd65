// c += a * b on one warp, for row-major matrices of 32 x 32 small integers, which every type holds exactly.
#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <mma.h>

using namespace nvcuda::wmma;

constexpr int kSize = 32;

template <typename Layout>
constexpr layout_t kLayout = mem_row_major;
template <>
constexpr layout_t kLayout<col_major> = mem_col_major;

template <typename T, typename Layout>
struct alignas(32) Matrix {
  __device__ T* at(int row, int column) {
    return elements + (kLayout<Layout> == mem_row_major ? row * kSize + column : column * kSize + row);
  }
  __device__ void read(const int* from) {
#pragma unroll 1
    for (int row = 0; row < kSize; ++row) *at(row, threadIdx.x) = T(float(from[row * kSize + threadIdx.x]));
    __syncwarp();
  }
  __device__ void write(int* to) {
    __syncwarp();
#pragma unroll 1
    for (int row = 0; row < kSize; ++row) to[row * kSize + threadIdx.x] = int(float(*at(row, threadIdx.x)));
  }

  T elements[kSize * kSize];
};

template <int M, int N, int K, typename Input, typename Sum, typename LayoutA, typename LayoutB, typename LayoutC,
          typename Stored = Input>
__device__ void multiply(int* c, const int* a, const int* b) {
  __shared__ Matrix<Stored, LayoutA> left;
  __shared__ Matrix<Stored, LayoutB> right;
  __shared__ Matrix<Sum, LayoutC> result;
  left.read(a);
  right.read(b);
  result.read(c);
#pragma unroll 1
  for (int tile = 0; tile < kSize * kSize / (M * N); ++tile) {
    const int row = tile / (kSize / N) * M, column = tile % (kSize / N) * N;
    fragment<accumulator, M, N, K, Sum> sums;
    load_matrix_sync(sums, result.at(row, column), kSize, kLayout<LayoutC>);
#pragma unroll 1
    for (int k = 0; k < kSize; k += K) {
      fragment<matrix_a, M, N, K, Input, LayoutA> rows;
      fragment<matrix_b, M, N, K, Input, LayoutB> columns;
      load_matrix_sync(rows, left.at(row, k), kSize);
      load_matrix_sync(columns, right.at(k, column), kSize);
      mma_sync(sums, rows, columns, sums);
    }
    store_matrix_sync(result.at(row, column), sums, kSize, kLayout<LayoutC>);
  }
  result.write(c);
}

__global__ void wmma_square(int* c, const int* a, const int* b) {
  multiply<16, 16, 16, half, float, row_major, col_major, row_major>(c, a, b);
}

__global__ void wmma_tall(int* c, const int* a, const int* b) {
  multiply<32, 8, 16, half, half, col_major, row_major, row_major>(c, a, b);
}

__global__ void wmma_wide(int* c, const int* a, const int* b) {
  multiply<8, 32, 16, half, float, row_major, row_major, col_major>(c, a, b);
}

__global__ void wmma_s8(int* c, const int* a, const int* b) {
  multiply<16, 16, 16, signed char, int, row_major, col_major, row_major>(c, a, b);
}

#if __CUDA_ARCH__ < 800

__global__ void wmma_bf16(int*, const int*, const int*) { __trap(); }
__global__ void wmma_tf32(int*, const int*, const int*) { __trap(); }
__global__ void mma_f16(int*, const int*, const int*) { __trap(); }

#else

__global__ void wmma_bf16(int* c, const int* a, const int* b) {
  multiply<16, 16, 16, __nv_bfloat16, float, col_major, col_major, col_major>(c, a, b);
}

__global__ void wmma_tf32(int* c, const int* a, const int* b) {
  multiply<16, 16, 8, precision::tf32, float, row_major, row_major, row_major, float>(c, a, b);
}

// The lanes' rows and columns are those of the PTX ISA's "Matrix Fragments for mma.m16n8k16".
__global__ void mma_f16(int* c, const int* a, const int* b) {
  __shared__ Matrix<half, row_major> left, right;
  left.read(a);
  right.read(b);
  const int lane = threadIdx.x;
#pragma unroll 1
  for (int tile = 0; tile < 8; ++tile) {
    const int row = tile / 4 * 16, column = tile % 4 * 8;
    float sums[4] = {};
#pragma unroll 1
    for (int k = 0; k < kSize; k += 16) {
      const unsigned a_row = __cvta_generic_to_shared(left.at(row + lane % 16, k + lane / 16 * 8));
      const unsigned b_row = __cvta_generic_to_shared(right.at(k + lane % 16, column));
      unsigned x[4], y[2];
      asm volatile("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0, %1, %2, %3}, [%4];"
                   : "=r"(x[0]), "=r"(x[1]), "=r"(x[2]), "=r"(x[3])
                   : "r"(a_row));
      asm volatile("ldmatrix.sync.aligned.m8n8.x2.trans.shared.b16 {%0, %1}, [%2];"
                   : "=r"(y[0]), "=r"(y[1])
                   : "r"(b_row));
      asm volatile(
          "mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32 {%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9},"
          " {%0, %1, %2, %3};"
          : "+f"(sums[0]), "+f"(sums[1]), "+f"(sums[2]), "+f"(sums[3])
          : "r"(x[0]), "r"(x[1]), "r"(x[2]), "r"(x[3]), "r"(y[0]), "r"(y[1]));
    }
    for (int i = 0; i < 4; ++i) c[(row + lane / 4 + i / 2 * 8) * kSize + column + lane % 4 * 2 + i % 2] += int(sums[i]);
  }
}

#endif
