// A plan on a GPU: the header, a table of tiles, and each tile's data.
//
// A tile is a run of rows, and the work of one block. Tiles are equal spans of the merge path, with their ends moved
// back to the start of a row. Only a row that is longer than a span is cut. Each tile has room in proportion to its
// place on the path, so blocks plan their tiles with no word from each other. The room that is left over is never read.
#pragma once

#include "header.hpp"

namespace accy::sparse::plan {

inline constexpr u32 kTileThreads = 128;

// The family files pick the number of tiles from these.
inline constexpr u32 kShortestSpan = 448;
inline constexpr u32 kLongestSpan = 7936;
inline constexpr u32 kTilesInWave = 896;
// Cut rows need a second launch. A matrix has none if it has at most so many columns and entries.
inline constexpr u32 kUncutColumns = 16384;
inline constexpr u32 kUncutEntries = 1 << 22;

enum class TileKind : u32 {
  // The entries lie on a few diagonals. They need no index, and each thread sums whole rows.
  kDiagonals,
  // The entries fill slots in their own order, and an empty row takes one slot too. Each thread takes a group of slots.
  // Columns count from the tile's least, in 16 bits or in 32.
  kNarrowGroups,
  kWideGroups,
};

struct alignas(16) TileShape {
  TileKind kind;
  u32 first_row;
  u32 rows;      // that end in the tile
  u32 position;  // on the merge path
  u32 count;     // of diagonals, or of groups
  u32 least_column;
  u32 first_row_begins_in;  // an earlier tile if the row is cut, or else this one
  u32 unused;
};

struct Tile {
  TileShape shape;
  i32 diagonals[kWarpSize];  // each is column - row
};

// The family files' shape of a plan covers this, for spans of at least kShortestSpan.
template <typename T>
ACCY_INLINE u64 tile_data_offset(u32 tiles, u32 tile, u32 position) {
  constexpr u64 kBytesPerItem = sizeof(T) + 5;
  constexpr u64 kPaddingPerTile = 1024;
  constexpr u64 kLine = 128;
  return (kHeaderBytes + tiles * u64{sizeof(Tile)} + position * kBytesPerItem + tile * kPaddingPerTile + kLine - 1) /
         kLine * kLine;
}

// The data of kDiagonals: for each diagonal, `pitch` items of 16 bytes. Item i holds rows i, i + pitch and so on.
template <typename T>
struct DiagonalLayout {
  static constexpr u32 kRowsPerItem = 16 / sizeof(T);

  u32 pitch;

  ACCY_INLINE explicit DiagonalLayout(u32 rows) : pitch(ceil_div(rows, 2 * kRowsPerItem) * 2) {}
};

inline constexpr u32 kGroupSlots = 8;

inline constexpr u32 kGpuLayout =
    kLayoutOf<kTileThreads, kShortestSpan, kLongestSpan, kTilesInWave, kUncutColumns, kUncutEntries, kGroupSlots>;

// A group's mark: a bit for each slot that ends a row, and above those how many rows of the tile end before the group.
ACCY_INLINE u32 mark_of(u32 row_ends, u32 rows_before) { return rows_before << kGroupSlots | row_ends; }
ACCY_INLINE u32 row_ends_in(u32 mark) { return mark & ((1 << kGroupSlots) - 1); }
ACCY_INLINE u32 rows_before(u32 mark) { return mark >> kGroupSlots; }

// The data of groups: values, columns and marks. The first two come in planes, which hold 16 bytes of each group, so
// that a warp's loads are contiguous.
template <typename T, typename Column>
struct GroupLayout {
  u32 pitch;

  ACCY_INLINE explicit GroupLayout(u32 groups) : pitch((groups + 7) / 8 * 8) {}

  ACCY_INLINE u64 columns_offset() const { return u64{pitch} * kGroupSlots * sizeof(T); }
  ACCY_INLINE u64 marks_offset() const { return u64{pitch} * kGroupSlots * (sizeof(T) + sizeof(Column)); }
};

}  // namespace accy::sparse::plan
