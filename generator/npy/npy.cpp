#include "npy/npy.hpp"

#include <algorithm>
#include <cstring>

#include "support/error.hpp"

namespace accy::generator {
namespace {

constexpr std::string_view kMagic = "\x93NUMPY";
constexpr uint32_t kMaxHeaderBytes = 1 << 20;
constexpr uint64_t kPieceBytes = 1 << 20;  // stays in cache while it is swapped or transposed

// Gives `work` a size that the compiler knows, for the common ones.
template <typename Work>
void with_item_bytes(size_t bytes, Work work) {
  switch (bytes) {
    case 2: return work(std::integral_constant<size_t, 2>());
    case 4: return work(std::integral_constant<size_t, 4>());
    case 8: return work(std::integral_constant<size_t, 8>());
    default: return work(bytes);
  }
}

void swap_bytes(char* items, uint64_t count, size_t item_bytes) {
  with_item_bytes(item_bytes, [=](auto size) {
    for (char* item = items; item != items + count * size; item += size) {
      uint64_t bits = 0;
      std::memcpy(&bits, item, size);
      bits = __builtin_bswap64(bits) >> (64 - 8 * size);
      std::memcpy(item, &bits, size);
    }
  });
}

// The place in C order of the element at `place` in Fortran order.
uint64_t c_place(uint64_t place, const Shape& shape) {
  if (shape.size() == 1) return place;
  uint64_t result = 0;
  for (const uint64_t dimension : shape) {
    result = result * dimension + place % dimension;
    place /= dimension;
  }
  return result;
}

}  // namespace

NpyFile::NpyFile(const fs::path& path) : NpyFile(std::fopen(path.c_str(), "rbe"), path.string()) {}

NpyFile::NpyFile(FILE* stream, std::string name) : stream_(stream, std::fclose), name_(std::move(name)) {
  if (!stream_) fail_with_errno("read", name_);
  try {
    read_header();
  } catch (const Failure& error) {
    fail(name_, ": ", error.what());
  }
}

void NpyFile::read_header() {
  is_seekable_ = fseeko(stream_.get(), 0, SEEK_END) == 0;
  const uint64_t file_bytes = ftello(stream_.get());
  if (is_seekable_) std::rewind(stream_.get());

  std::string start(kMagic.size() + 2, '\0');
  read_at(0, start.data(), start.size());
  if (start.starts_with("PK")) fail("this is a .npz archive; save each array with numpy.save");
  if (!start.starts_with(kMagic)) fail("this is not a .npy file");
  const int major = static_cast<uint8_t>(start[kMagic.size()]), minor = static_cast<uint8_t>(start.back());
  if (major < 1 || major > 3 || minor != 0) fail(".npy version ", major, '.', minor, " is not one of 1.0 to 3.0");

  uint32_t length = 0;
  read_at(position_, reinterpret_cast<char*>(&length), major == 1 ? 2 : 4);
  if (length > kMaxHeaderBytes) fail("its header has ", length, " bytes, over the limit of ", kMaxHeaderBytes);
  std::string text(length, '\0');
  read_at(position_, text.data(), length);
  header_ = parse_npy_header(text);
  data_start_ = position_;
  if (const uint64_t needed = bytes(); is_seekable_ && data_start_ + needed > file_bytes) {
    fail("the file is too short (truncated?): the shape ", shape_text(shape()), " takes ", needed,
         " bytes, but it holds ", file_bytes - data_start_);
  }
}

void NpyFile::read_at(uint64_t offset, char* to, uint64_t count) {
  if (offset != position_ && fseeko(stream_.get(), offset, SEEK_SET) != 0) fail_with_errno("seek in", "it");
  position_ = offset + std::fread(to, 1, count, stream_.get());
  if (std::ferror(stream_.get()) != 0) fail_with_errno("read", "it");
  if (position_ != offset + count) fail("the file is too short (truncated?): it ends after ", position_, " bytes");
}

void NpyFile::read_elements(uint64_t first, char* to, uint64_t count) {
  const size_t size = accy_type_size(type());
  const bool swaps = header_.big_endian && size > 1;
  const uint64_t piece = swaps ? kPieceBytes / size : count;
  for (uint64_t done = 0; done < count; done += piece) {
    const uint64_t now = std::min(piece, count - done);
    read_at(data_start_ + (first + done) * size, to + done * size, now * size);
    if (swaps) swap_bytes(to + done * size, now, size);
  }
}

// Calls the last axis columns and the others rows. The file holds column after column, and is read in tiles that are
// wide enough to fill whole cache lines of the result.
void NpyFile::read_transposed(char* to) {
  constexpr uint64_t kLeastWidth = 64;
  const size_t item_bytes = accy_type_size(type());
  const Shape row_axes(shape().begin(), shape().end() - 1);
  const uint64_t rows = size_of(row_axes), columns = shape().back();
  const uint64_t tile_items = std::max(kPieceBytes / item_bytes, kLeastWidth);
  const uint64_t tile_width = std::min(columns, std::max(tile_items / rows, kLeastWidth));
  // An odd height keeps a tile's columns out of each other's cache sets.
  const uint64_t tile_height = std::min(rows, tile_items / tile_width | 17);
  const HostMemory memory(tile_width * tile_height * item_bytes);
  char* tile = memory.data();

  for (uint64_t left = 0; left < columns; left += tile_width) {
    const uint64_t width = std::min(tile_width, columns - left);
    for (uint64_t top = 0; top < rows; top += tile_height) {
      const uint64_t height = std::min(tile_height, rows - top);
      const uint64_t columns_per_read = height == rows ? width : 1;
      for (uint64_t x = 0; x < width; x += columns_per_read) {
        read_elements((left + x) * rows + top, tile + x * height * item_bytes, columns_per_read * height);
      }
      with_item_bytes(item_bytes, [=, &row_axes](auto size) {
        for (uint64_t y = 0; y < height; ++y) {
          char* row = to + (c_place(top + y, row_axes) * columns + left) * size;
          for (uint64_t x = 0; x < width; ++x) std::memcpy(row + x * size, tile + (x * height + y) * size, size);
        }
      });
    }
  }
}

HostMemory NpyFile::read(uint64_t alignment) try {
  constexpr uint64_t kLeastMapped = 1 << 20;
  const bool is_transposed = header_.fortran_order && shape().size() > 1 && bytes() != 0;
  if (is_seekable_ && fileno(stream_.get()) >= 0 && bytes() >= kLeastMapped && !is_transposed && !header_.big_endian &&
      data_start_ % alignment == 0) {
    return {fileno(stream_.get()), data_start_, bytes()};
  }
  HostMemory memory(bytes());
  if (is_transposed) {
    read_transposed(memory.data());
  } else {
    read_elements(0, memory.data(), size_of(shape()));
  }
  return memory;
} catch (const Failure& error) {
  fail(name_, ": ", error.what());
}

void write_npy(OutputFile& file, accy_type type, const Shape& shape, std::string_view bytes) {
  constexpr size_t kAlignment = 64, kPrefixBytes = kMagic.size() + 4;
  std::string text = npy_header_text(type, shape);
  text.append(kAlignment - 1 - (kPrefixBytes + text.size()) % kAlignment, ' ') += '\n';
  file.write(concat(kMagic, '\1', '\0', static_cast<char>(text.size()), static_cast<char>(text.size() >> 8), text));
  file.write(bytes);
}

}  // namespace accy::generator
