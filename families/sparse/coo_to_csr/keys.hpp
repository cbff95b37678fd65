// An entry's place as one number, so that sorting gives the order of CSR and brings duplicates together.
#pragma once

#include "../rules.hpp"

namespace accy::sparse {

struct KeyFormat {
  u32 column_bits;

  ACCY_INLINE u64 key(u32 row, u32 column) const { return u64{row} << column_bits | column; }
  ACCY_INLINE u32 row(u64 key) const { return static_cast<u32>(key >> column_bits); }
  ACCY_INLINE i32 column(u64 key) const { return static_cast<i32>(key & ((1u << column_bits) - 1)); }
};

}  // namespace accy::sparse
