// What plans have in common on every device. After the header, a GPU's plan is as tiles.hpp says, and a CPU's as
// steps.hpp says. No plan holds an address: its parts are found by their offsets.
#pragma once

#include "../rules.hpp"

namespace accy::sparse::plan {

// Raise it with any change to a layout's records or formulas, so that older plans are refused.
inline constexpr u32 kLayoutVersion = 1;

// Names a layout by the constants that shape it, so that tuning one of them refuses older plans too. It is FNV-1a.
template <u32... kConstants>
inline constexpr u32 kLayoutOf = 2166136261 ^ kLayoutVersion;
template <u32 kFirst, u32... kRest>
inline constexpr u32 kLayoutOf<kFirst, kRest...> = (kLayoutOf<kRest...> ^ kFirst) * 16777619;

// All that a product must share with the call that made its plan.
struct alignas(16) Signature {
  u32 layout;
  u32 rows;
  u32 nnz;
  u32 x_extent;

  ACCY_INLINE bool operator==(const Signature& other) const {
    return ((layout ^ other.layout) | (rows ^ other.rows) | (nnz ^ other.nnz) | (x_extent ^ other.x_extent)) == 0;
  }
};

template <typename T>
ACCY_INLINE Signature signature_of(u32 layout, u32 rows, u32 nnz, u32 x_extent) {
  return {layout << 8 | u32{sizeof(T)}, rows, nnz, x_extent};
}

struct Header {
  Signature signature;
  u32 holds_csr;  // A CsrCopy follows, in place of the device's layout.
};

inline constexpr u64 kHeaderBytes = 128;
static_assert(sizeof(Header) <= kHeaderBytes);

// A part of a plan, which is writable if the plan is.
template <typename Part>
ACCY_INLINE Part* part_at(u8* plan, u64 offset) {
  return reinterpret_cast<Part*>(plan + offset);
}

template <typename Part>
ACCY_INLINE const Part* part_at(const u8* plan, u64 offset) {
  return reinterpret_cast<const Part*>(plan + offset);
}

// Where offsets are wrong, rows may overlap, and their terms can outnumber the stored entries by far. No layout has
// room for them, so the plan then keeps the arrays as they are.
template <typename T>
struct CsrCopy {
  u64 values;
  u64 cols;
  u64 row_ptr;

  ACCY_INLINE explicit CsrCopy(u64 nnz)
      : values(kHeaderBytes), cols(values + nnz * sizeof(T)), row_ptr(cols + nnz * sizeof(i32)) {}
};

// Among a plan's values, -0 is a gap: it adds nothing, whatever x holds.
template <typename T>
ACCY_INLINE T gap() {
  return -T{0};
}

template <typename T>
ACCY_INLINE bool is_gap(T value) {
  return bits_as<BitsOf<T>>(value) == kSignBit<T>;
}

// What a plan stores for an entry. -0 becomes +0, which gives the same sums. If the column is out of range, any other
// can take its place: a zero is then a gap, and any other value NaN.
template <typename T>
ACCY_INLINE T stored_value(T value, bool has_column) {
  if (has_column) return value == 0 ? 0 : value;
  return is_nan(stray_factor(value)) ? not_a_number<T>() : gap<T>();
}

}  // namespace accy::sparse::plan
