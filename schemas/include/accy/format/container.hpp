// The file around a bundle's metadata: header, metadata, then images. Gaps are zero, and nothing follows the end.
// The metadata is the index, which is a Bundle table, and then the entries.
#pragma once

#define XXH_INLINE_ALL
#define XXH_NO_INLINE_HINTS 1  // half the code, at the same speed
#include <xxhash.h>

#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>

namespace accy::container {

static_assert(std::endian::native == std::endian::little);

inline constexpr std::array<char, 8> kMagic{'A', 'C', 'C', 'Y', 'B', 'N', 'D', 'L'};
inline constexpr uint32_t kVersion = 2;  // 1 only lacks some fields, so the same code reads it
inline constexpr uint64_t kAlignment = 64;

// `magic` and `version` keep their place in every later format.
struct Header {
  std::array<char, 8> magic = kMagic;
  uint32_t version = kVersion;
  std::array<uint32_t, 4> reserved{};
  uint32_t entries_size = 0;  // of the metadata's bytes
  uint64_t file_size = 0;
  uint64_t metadata_size = 0;
  uint64_t metadata_checksum = 0;
  uint64_t header_checksum = 0;  // of the bytes before it
};
static_assert(sizeof(Header) == kAlignment);

inline uint64_t checksum(const void* data, size_t size) { return XXH3_64bits(data, size); }
inline uint64_t checksum(const Header& header) { return checksum(&header, offsetof(Header, header_checksum)); }

// The same, of bytes that come in pieces.
class Checksum {
 public:
  Checksum() { XXH3_64bits_reset(&state_); }
  void add(const void* data, size_t size) { XXH3_64bits_update(&state_, data, size); }
  uint64_t value() const { return XXH3_64bits_digest(&state_); }

 private:
  XXH3_state_t state_{};
};

constexpr uint64_t aligned(uint64_t offset) { return (offset + kAlignment - 1) / kAlignment * kAlignment; }

constexpr uint64_t index_size(const Header& header) { return header.metadata_size - header.entries_size; }

// Where EntryPlace.offset counts from.
constexpr uint64_t entries_start(const Header& header) { return sizeof(Header) + index_size(header); }

// Where Image.offset counts from.
constexpr uint64_t images_start(const Header& header) { return aligned(sizeof(Header) + header.metadata_size); }

}  // namespace accy::container
