// Places what the slices have left, in braids and as singles.
#pragma once

#include <numeric>

#include "block.hpp"

namespace accy::sparse::plan {

// A long row is cut into many strands, so it fills braids by itself.
inline constexpr u32 kLongestStrand = 64;

// Adjacent entries of one row, in one band.
struct Strand {
  u32 first_entry;
  u32 length;
  u16 row;
  u16 band;
};

// Two buffers with room for a strand for each entry, and one for the counts of a sort.
struct StrandRoom {
  Strand* first;
  Strand* second;
  u32* counts;
};

template <typename T>
std::span<Strand> cut_into_strands(const Unplaced<T>& block, Strand* strands) {
  size_t count = 0;
  for (u32 row = 0; row < block.rows; ++row) {
    for (Range left = block.ranges[row]; left.size() != 0;) {
      const auto band_of = [&](u32 k) { return static_cast<u16>(block.entries[left.begin + k].column >> kBandBits); };
      u32 length = smaller(left.size(), kLongestStrand);
      if (band_of(length - 1) != band_of(0)) {
        length = 1;
        while (band_of(length) == band_of(0)) ++length;
      }
      strands[count++] = {left.begin, length, static_cast<u16>(row), band_of(0)};
      left.begin += length;
    }
  }
  return {strands, count};
}

// Stable, for keys below counts.size().
template <typename Key>
std::span<Strand> counting_sort(std::span<const Strand> strands, Strand* sorted, std::span<u32> counts, Key key) {
  std::ranges::fill(counts, 0);
  for (const Strand& strand : strands) ++counts[key(strand)];
  std::exclusive_scan(counts.begin(), counts.end(), counts.begin(), 0u);
  for (const Strand& strand : strands) sorted[counts[key(strand)]++] = strand;
  return {sorted, strands.size()};
}

// How many of the strands make a braid with the first, which is the longest of its band. None do where singles are
// better.
template <typename T>
u32 size_of_braid(std::span<const Strand> strands) {
  const u32 steps = strands[0].length;
  if (steps == 1) return 0;
  u32 lanes = 0;
  u32 entries = 0;
  while (lanes < smaller<size_t>(simd::kLanes<T>, strands.size()) && strands[lanes].band == strands[0].band) {
    entries += strands[lanes++].length;
  }
  const u32 bytes = sizeof(Braid<T>) + steps * (sizeof(Gather<T>) + simd::kLanes<T> * sizeof(T));
  return bytes <= entries * kBytesPerEntry<T> ? lanes : 0;
}

// A lane with no strand holds gaps, which add 0 to row 0. Where x would make that NaN, the product sums with care.
template <typename T>
void write_braid(BlockWriter<T>& writer, const Entry<T>* entries, std::span<const Strand> strands) {
  Braid<T> braid = {strands[0].band, static_cast<u16>(strands[0].length)};
  T values[kLongestStrand][simd::kLanes<T>];
  Gather<T> gathers[kLongestStrand];
  for (u32 step = 0; step < braid.steps; ++step) {
    std::ranges::fill(values[step], gap<T>());
    gathers[step] = {};
  }
  for (u32 lane = 0; lane < strands.size(); ++lane) {
    const Strand strand = strands[lane];
    braid.rows[lane] = strand.row;
    for (u32 step = 0; step < strand.length; ++step) {
      const Entry<T> entry = entries[strand.first_entry + step];
      values[step][lane] = entry.value;
      gathers[step].columns[lane] = static_cast<u16>(entry.column);
    }
  }
  writer.add(braid);
  for (u32 step = 0; step < braid.steps; ++step) writer.add_step(values[step], gathers[step]);
}

template <typename T>
void write_braids_and_singles(BlockWriter<T>& writer, const Unplaced<T>& block, u32 bands, const StrandRoom& room) {
  std::span<Strand> strands = cut_into_strands(block, room.first);
  strands = counting_sort(strands, room.second, {room.counts, kLongestStrand},
                          [](const Strand& strand) { return kLongestStrand - strand.length; });
  if (bands > 1) {
    strands =
        counting_sort(strands, room.first, {room.counts, bands}, [](const Strand& strand) { return strand.band; });
  }

  size_t unbraidd = 0;  // They collect at the front.
  for (size_t next = 0; next < strands.size();) {
    if (const u32 size = size_of_braid<T>(strands.subspan(next)); size != 0) {
      write_braid(writer, block.entries, strands.subspan(next, size));
      next += size;
    } else {
      strands[unbraidd++] = strands[next++];
    }
  }
  for (const Strand& strand : strands.first(unbraidd)) {
    for (const Entry<T>& entry : std::span(block.entries + strand.first_entry, strand.length)) {
      if (!is_gap(entry.value)) writer.add(Single<T>{entry.value, entry.column, strand.row});
    }
  }
}

}  // namespace accy::sparse::plan
