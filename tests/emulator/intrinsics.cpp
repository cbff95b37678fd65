// Functions that need no launch.
#include <cuda_bf16.h>
#include <doctest/doctest.h>

#include <type_traits>

static_assert(alignof(char4) == 4 && alignof(short4) == 8 && alignof(float2) == 8 && alignof(float3) == 4);
static_assert(alignof(float4) == 16 && alignof(double2) == 16 && alignof(double4) == 16 && alignof(double4_32a) == 32);
static_assert(sizeof(__half) == 2 && sizeof(__half2) == 4 && alignof(__nv_bfloat162) == 4);
static_assert(std::is_trivial_v<__half> && std::is_trivial_v<__half2>);
static_assert(std::is_same_v<decltype(exp(1.0F)), float> && std::is_same_v<decltype(pow(1.0F, 2.0)), double>);
static_assert(std::is_same_v<decltype(rsqrt(1.0F)), float>);
static_assert(std::is_same_v<decltype(abs(1.0F)), float>);

// Only now, so that the lines above see the prelude alone, and those below see it beside the standard overloads.
#include <algorithm>
#include <cmath>

namespace {

TEST_CASE("bit intrinsics agree with loops over bits") {
  unsigned long long state = 1;
  for (unsigned trial = 0; trial < 500; ++trial) {
    state = state * 6364136223846793005 + 1442695040888963407;
    const unsigned long long wide = trial == 0 ? 0 : state >> trial % 64;
    const auto low = static_cast<unsigned>(wide), high = static_cast<unsigned>(state >> 32);
    int count = 0, leading = 64, first = 0;
    unsigned long long reversed = 0;
    for (int bit = 0; bit < 64; ++bit) {
      if ((wide >> bit & 1) == 0) continue;
      if (count++ == 0) first = bit + 1;
      if (bit < 32) CHECK(__fns(low, 0, count) == bit);
      leading = 63 - bit;
      reversed |= 1ULL << (63 - bit);
    }
    CHECK((__popcll(wide) == count && __clzll(wide) == leading && __ffsll(wide) == first));
    CHECK((__brevll(wide) == reversed && __brev(low) == reversed >> 32));
    const unsigned long long joined = (state >> 32 << 32) + low;
    const unsigned shift = trial % 70;
    CHECK(__funnelshift_l(low, high, shift) == joined << shift % 32 >> 32);
    CHECK(__funnelshift_r(low, high, shift) == static_cast<unsigned>(joined >> shift % 32));
    CHECK(__funnelshift_lc(low, high, shift) == (shift >= 32 ? low : __funnelshift_l(low, high, shift)));
    CHECK(__funnelshift_rc(low, high, shift) == (shift >= 32 ? high : __funnelshift_r(low, high, shift)));
  }
}

TEST_CASE("integer intrinsics") {
  CHECK((__clz(0) == 32 && __clz(-1) == 0 && __ffs(0) == 0 && __popc(~0U) == 32));
  CHECK((__fns(0b10110, 4, -2) == 2 && __fns(0b10110, 0, 4) == ~0U && __fns(0b10110, 3, 0) == ~0U));
  CHECK(__byte_perm(0x33221100, 0x77665544, 0x0473) == 0x00447733);
  CHECK((__mulhi(-2, 1 << 30) == -1 && __umulhi(~0U, 16) == 15 && __umul64hi(~0ULL, 4) == 3 && __mul64hi(-1, 4) == -1));
  CHECK((__mul24(0x1ffffff, 3) == -3 && __umul24(0x1000002, 3) == 6));
  CHECK((__hadd(INT_MAX, INT_MAX) == INT_MAX && __rhadd(1, 2) == 2 && __sad(INT_MIN, INT_MAX, 0) == ~0U));
  CHECK((__dp4a(0x010203ff, 0x01010102, 10) == 14 && __dp4a(0x010203ffU, 0x01010102U, 10U) == 526));
  CHECK((min(-1, 1U) == 1 && max(-1LL, 1ULL) == ~0ULL && min(-1, 1) == -1));
}

TEST_CASE("conversions to integers round and saturate") {
  CHECK((__float2int_rn(2.5F) == 2 && __float2int_rn(3.5F) == 4 && __float2int_rz(-2.9F) == -2));
  CHECK((__float2int_ru(2.1F) == 3 && __float2int_rd(-2.1F) == -3));
  CHECK((__float2int_rz(3e9F) == INT_MAX && __float2int_rz(-INFINITY) == INT_MIN && __float2int_rz(NAN) == 0));
  CHECK((__float2uint_rz(-5.0F) == 0 && __float2uint_rn(5e9F) == UINT_MAX && __float2uint_rz(3e9F) == 3000000000));
  CHECK((__double2ll_rz(0x1p63) == LLONG_MAX && __double2ull_rz(0x1p63) == 1ULL << 63));
  CHECK((__double2int_rz(NAN) == INT_MIN && __float2ll_rz(NAN) == LLONG_MIN));
  CHECK((__half2short_rz(65504.0F) == SHRT_MAX && __half2uint_rd(-1.0F) == 0));
}

TEST_CASE("arithmetic rounds as its name says") {
  const float above = 1 + 0x1p-23F;
  CHECK((__fadd_rn(1, 1e-9F) == 1 && __fadd_ru(1, 1e-9F) == above && __fsub_rd(-1, 1e-9F) == -above));
  CHECK(nextafter(__fdiv_rz(1, 3), 1.0F) == __frcp_ru(3));
  CHECK(nextafter(__dsqrt_rd(2), 2.0) == __dsqrt_ru(2));
  CHECK((__fmaf_rn(above, above, -1 - 0x1p-22F) == 0x1p-46F && __fmul_rn(above, above) == 1 + 0x1p-22F));
  CHECK((__uint2float_rz(UINT_MAX) == 0x1p32F - 256 && __uint2float_rn(UINT_MAX) == 0x1p32F));
  CHECK(__double2float_ru(1 + 1e-12) == above);
  CHECK(fegetround() == FE_TONEAREST);
}

TEST_CASE("floating-point functions") {
  using namespace std;
  CHECK((min(NAN, 1.0F) == 1 && max(2.0, NAN) == 2 && signbit(min(0.0F, -0.0F)) && !signbit(max(-0.0, 0.0))));
  CHECK((__saturatef(NAN) == 0 && __saturatef(2) == 1 && rsqrtf(4) == 0.5F && __expf(0) == 1 && isnan(sqrt(-1.0F))));
  CHECK((sinpi(1e9) == 0 && cospif(1) == -1 && sinpi(-0.5) == -1 && normcdf(0.0) == 0.5));
  CHECK(cospi(-2.7) == doctest::Approx(cos(-2.7 * M_PI)));
  CHECK(__hiloint2double(__double2hiint(-0.1), __double2loint(-0.1)) == -0.1);
}

// Every finite value, and the points at and around halfway to the next.
template <typename T>
int count_wrong_conversions(int fraction_bits) {
  const int bias = (1 << (14 - fraction_bits)) - 1, one = 1 << fraction_bits;
  const auto value_of = [&](int bits) {
    return std::ldexp(bits < one ? bits : one + bits % one, std::max(bits / one, 1) - bias - fraction_bits);
  };
  const auto bits_of = [](T x) -> int { return __builtin_bit_cast(unsigned short, x); };
  int wrong = 0;
  for (int bits = 0; bits < 0x8000 - one; ++bits) {
    const double value = value_of(bits), middle = (value + value_of(bits + 1)) / 2;
    const bool right =
        __builtin_bit_cast(T, static_cast<unsigned short>(bits | 0x8000)) == -value && bits_of(value) == bits &&
        bits_of(middle) == bits + bits % 2 && bits_of(std::nextafter(middle, 0.0)) == bits &&
        bits_of(std::nextafter(middle, HUGE_VAL)) == bits + 1 && bits_of(T::template from<FE_UPWARD>(value)) == bits &&
        bits_of(T::template from<FE_TOWARDZERO>(middle)) == bits &&
        bits_of(T::template from<FE_UPWARD>(-middle)) == (bits | 0x8000) &&
        bits_of(T::template from<FE_DOWNWARD>(-middle)) == ((bits + 1) | 0x8000);
    wrong += right ? 0 : 1;
  }
  return wrong;
}

TEST_CASE("16-bit floats convert exactly") {
  CHECK(count_wrong_conversions<__half>(10) == 0);
  CHECK(count_wrong_conversions<__nv_bfloat16>(7) == 0);
  CHECK((__hisinf(__float2half(-1e9F)) == -1 && __float2half_rz(1e9F) == 65504 && __hisnan(__float2bfloat16(NAN))));
  CHECK((__half_as_ushort(__double2half(1e-300)) == 0 && __half_as_ushort(__float2half_ru(1e-40F)) == 1));
  CHECK(__ll2bfloat16_rn((257LL << 54) + 1) == 258 * 0x1p54F);
}

TEST_CASE("16-bit floats round each operation once") {
  const __half above = 1 + 0x1p-10F;
  CHECK((above * above == 1 + 0x1p-9F && __hfma(above, above, __half(-1 - 0x1p-9F)) == 0x1p-20F));
  CHECK(__half(2048) + __half(1) == 2048);
  // The product is a tie, which an addend beyond even a double's precision breaks.
  const __nv_bfloat16 seven = 7, odd = 37, tiny = 1e-30F;
  CHECK((__hfma(seven, odd, tiny) == 260 && __hfma(seven, odd, -tiny) == 258));
  CHECK((__hmax(__half(NAN), above) == above && __hisnan(__hmax_nan(__half(NAN), above)) &&
         __hadd_sat(above, above) == 1));
  CHECK((!__hne(__half(NAN), above) && __hneu(__half(NAN), above)));

  __half2 pair = __floats2half2_rn(3, -4);
  pair *= __half2half2(2);
  const float2 result = __half22float2(__hfma2_relu(pair, make_half2(1, 1), __lowhigh2highlow(__habs2(pair))));
  CHECK((result.x == 14 && result.y == 0));
  CHECK((__hlt2(pair, __float2half2_rn(0)) == __half2(0, 1)));
  CHECK(__high2float(h2sqrt(__floats2bfloat162_rn(1, 9))) == 3);
}

}  // namespace
