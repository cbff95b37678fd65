// Two standard normals from one block of the cipher, by the Box-Muller transform.
//
// Every step is one IEEE operation, and no product is added other than by multiply_add, so no compiler can fuse one.
// That gives the same bits on every device, which no library's logarithm or sine does.
//
// Beyond what threefry.hpp asks, `Lanes` supplies as_word, to_real (of a signed word), abs, copy_sign, multiply_add and
// sqrt.
#pragma once

#include "threefry.hpp"

namespace accy::random {

// The coefficients start with that of the highest power. Those below are minimax fits.
template <typename Lanes, typename Real, typename... Rest>
ACCY_INLINE Real polynomial(const Real& x, float first, Rest... rest) {
  Real sum = Lanes::splat(first);
  ((sum = Lanes::multiply_add(sum, x, Lanes::splat(rest))), ...);
  return sum;
}

// -2 ln(u), for u in (0, 1]. It is never negative, and its relative error is below 4e-7.
template <typename Lanes, typename Real>
ACCY_INLINE Real squared_radius(const Real& u) {
  // u is 2^e (1 + f), with 1 + f between the square roots of 1/2 and of 2. `exponent` is e * 2^23.
  constexpr u32 kRootOfHalf = 0x3F3504F3;
  constexpr float kLn2 = 0.69314718f;
  const auto exponent = (Lanes::as_word(u) - Lanes::splat(kRootOfHalf)) & Lanes::splat(0xFF800000u);
  const Real f = Lanes::as_real(Lanes::as_word(u) - exponent) - Lanes::splat(1.0f);
  const Real rest = f * polynomial<Lanes>(f, 0.20213768f, -0.3244515f, 0.34501663f, -0.3980033f, 0.49939817f,
                                          -0.6667012f, 1.0000073f, -1.9999999f);
  return Lanes::multiply_add(Lanes::to_real(exponent), Lanes::splat(-2 * kLn2 * 0x1p-23f), rest);
}

template <typename Lanes, typename Real = typename Lanes::Real>
ACCY_INLINE Block<Real> normal_pair(const Block<typename Lanes::Word>& block) {
  // The second word's low bits extend the first by a fraction, which is never 0. They matter only where the first is
  // near 0, and there they carry the tails from 6.6 out to 8.7 standard deviations.
  const Real one_to_two = Lanes::as_real((block.second & Lanes::splat(0x007FFFFFu)) | Lanes::splat(0x3F800000u));
  const Real extended = Lanes::to_real(block.first) + (one_to_two - Lanes::splat(1 - 0x1p-24f));
  const Real u = Lanes::abs(extended) * Lanes::splat(0x1p-31f);
  // The radius has a sign, so the angle need only span half a turn: it is pi times `angle`.
  const Real radius = Lanes::copy_sign(Lanes::sqrt(squared_radius<Lanes>(u)), extended);
  const Real angle = Lanes::to_real(block.second) * Lanes::splat(0x1p-32f);
  const Real square = angle * angle;
  const Real cosine = polynomial<Lanes>(square, 0.2196968f, -1.3318802f, 4.058412f, -4.934793f, 0.99999994f);
  const Real sine = angle * polynomial<Lanes>(square, 0.07756039f, -0.5982421f, 2.5500698f, -5.16771f, 3.1415927f);
  return {radius * cosine, radius * sine};
}

// The two elements of a stream of T that a block holds.
template <typename T, bool Normal, typename Lanes>
ACCY_INLINE auto draw_pair(const Block<typename Lanes::Word>& block) {
  if constexpr (Normal) {
    return normal_pair<Lanes>(block);
  } else {
    return Block<decltype(draw<T, Lanes>(block.first))>{draw<T, Lanes>(block.first), draw<T, Lanes>(block.second)};
  }
}

}  // namespace accy::random
