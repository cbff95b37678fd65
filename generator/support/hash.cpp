#include "support/hash.hpp"

#define XXH_INLINE_ALL
#include <xxhash.h>

#include <array>

#include "support/text.hpp"

namespace accy::generator {

Hash& Hash::add(std::string_view bytes) {
  const XXH128_hash_t part = XXH3_128bits(bytes.data(), bytes.size());
  const std::array<uint64_t, 4> chain{low_, high_, part.low64, part.high64};
  const XXH128_hash_t next = XXH3_128bits(chain.data(), sizeof(chain));
  low_ = next.low64;
  high_ = next.high64;
  return *this;
}

Hash& Hash::add(uint64_t number) { return add(std::to_string(number)); }

Hash& Hash::add(const std::vector<std::string>& list) {
  add(list.size());
  for (const std::string& item : list) add(item);
  return *this;
}

std::string Hash::text() const { return hex(high_) + hex(low_); }

}  // namespace accy::generator
