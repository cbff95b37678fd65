#include "shared_memory.hpp"

#include <link.h>

#include <cstring>

namespace {
constexpr size_t kCanaryBytes = 1024;
constexpr size_t kArenaBytes = accy::emulator::kMaxSharedBytes + kCanaryBytes;
}  // namespace

// The linker makes every `extern __shared__` array an alias of this one.
extern "C" {
alignas(128) thread_local unsigned char accy_dynamic_shared[kArenaBytes];
}

namespace accy::emulator {
namespace {

// Poison to copy from and compare with. The pattern follows the address, so a piece starts at the address's parity.
constexpr size_t kPieceBytes = 1024;
constexpr struct Pattern {
  constexpr Pattern() {
    for (uint64_t& word : words) word = kPoison;
  }
  const unsigned char* at(const unsigned char* address) const {
    return reinterpret_cast<const unsigned char*>(words) + reinterpret_cast<uintptr_t>(address) % 2;
  }
  uint64_t words[kPieceBytes / 8 + 1]{};
} kPattern;

size_t piece_at(const unsigned char* begin, const unsigned char* end) {
  return static_cast<size_t>(end - begin) < kPieceBytes ? end - begin : kPieceBytes;
}

void fill(unsigned char* begin, const unsigned char* end) {
  for (; begin != end; begin += piece_at(begin, end)) std::memcpy(begin, kPattern.at(begin), piece_at(begin, end));
}

// The first byte that is not poison, or `end`.
unsigned char* find_written(unsigned char* begin, const unsigned char* end) {
  while (begin != end && std::memcmp(begin, kPattern.at(begin), piece_at(begin, end)) == 0) {
    begin += piece_at(begin, end);
  }
  while (begin != end && *begin == *kPattern.at(begin)) ++begin;
  return begin;
}

uintptr_t arena_address() { return reinterpret_cast<uintptr_t>(accy_dynamic_shared); }

// The bytes of static shared memory on each side of the arena.
struct Statics {
  size_t before = 0;
  size_t after = 0;
};

// An image's zeroed thread-local storage is all shared memory. A program's (it has no name) holds other things too.
Statics find_statics() {
  struct Search {
    uintptr_t arena;
    Statics found;
  } search{arena_address(), {}};
  const auto visit = [](dl_phdr_info* module, size_t, void* closure) {
    auto& [arena, found] = *static_cast<Search*>(closure);
    const uintptr_t offset = arena - reinterpret_cast<uintptr_t>(module->dlpi_tls_data);
    for (int index = 0; index < module->dlpi_phnum; ++index) {
      const auto& segment = module->dlpi_phdr[index];
      if (segment.p_type != PT_TLS || offset >= segment.p_memsz || module->dlpi_name[0] == '\0') continue;
      found = {offset - segment.p_filesz, segment.p_memsz - offset - kArenaBytes};
    }
    return 0;
  };
  dl_iterate_phdr(visit, &search);
  return search.found;
}

// Found when the image loads, since the search takes a lock that a fork could leave held.
const Statics kStatics = find_statics();

}  // namespace

unsigned char* dynamic_shared() { return accy_dynamic_shared; }

SharedMemoryGuard::SharedMemoryGuard(size_t dynamic_bytes) : dynamic_bytes_(dynamic_bytes) {
  fill(accy_dynamic_shared, accy_dynamic_shared + kArenaBytes);
  unsigned char* arena_end = accy_dynamic_shared + kArenaBytes;
  statics_[0] = {reinterpret_cast<unsigned char*>(arena_address() - kStatics.before), accy_dynamic_shared};
  statics_[1] = {arena_end, reinterpret_cast<unsigned char*>(arena_address() + kArenaBytes + kStatics.after)};
  for (const Range& range : statics_) fill(range.begin, range.end);
}

void SharedMemoryGuard::find_written_statics() {
  for (int side = 0; side < 2; ++side) {
    unsigned char* end = statics_[side].end;
    Range& written = written_[side];
    for (unsigned char* byte = find_written(statics_[side].begin, end); byte != end;) {
      unsigned char* piece_end = byte + piece_at(byte, end);
      if (written.begin == nullptr || byte < written.begin) written.begin = byte;
      if (written.end == nullptr || piece_end > written.end) written.end = piece_end;
      byte = find_written(piece_end, end);
    }
  }
}

void SharedMemoryGuard::poison() {
  // An image holds the static shared memory of all its kernels, which is too much to search after every block.
  if (blocks_ != 0 && (blocks_ & (blocks_ - 1)) == 0) find_written_statics();
  ++blocks_;
  for (const Range& range : written_) fill(range.begin, range.end);
  fill(accy_dynamic_shared, accy_dynamic_shared + dynamic_bytes_);
}

std::optional<size_t> SharedMemoryGuard::find_overrun(bool everywhere) const {
  const unsigned char* end = accy_dynamic_shared + (everywhere ? kArenaBytes : dynamic_bytes_ + kCanaryBytes);
  const unsigned char* byte = find_written(accy_dynamic_shared + dynamic_bytes_, end);
  if (byte == end) return std::nullopt;
  return byte - accy_dynamic_shared;
}

}  // namespace accy::emulator
