#include "bundle/storage.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include <accy/format/container.hpp>
#include <cerrno>
#include <cstring>

#include "base/error.hpp"

namespace accy::loader {

// O_NONBLOCK, or opening a FIFO would wait for its writer.
Storage::Storage(const char* path) : name_(path), file_(open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK)) {
  struct stat status {};
  if (file_.get() < 0 || fstat(file_.get(), &status) != 0) fail(ACCY_ERROR_IO, "cannot open %s: %m", path);
  if (!S_ISREG(status.st_mode)) fail(ACCY_ERROR_IO, "cannot open %s: it is not a regular file", path);
  size_ = status.st_size;
}

Storage::Storage(const void* data, size_t size)
    : name_("the bundle in memory"), memory_(static_cast<const uint8_t*>(data)), size_(size) {}

void Storage::fail_damaged(const std::string& reason) const {
  fail(ACCY_ERROR_BAD_BUNDLE, "%s is damaged: %s", name(), reason.c_str());
}

void Storage::read(uint64_t offset, size_t size, void* to) const {
  if (memory_ != nullptr) {
    std::memcpy(to, memory_ + offset, size);
    return;
  }
  for (size_t done = 0; done < size;) {
    const ssize_t count = pread(file_.get(), static_cast<uint8_t*>(to) + done, size - done, offset + done);
    if (count == 0) fail_damaged("it was truncated while it was open");
    if (count < 0 && errno != EINTR) fail(ACCY_ERROR_IO, "cannot read %s: %m", name());
    if (count > 0) done += count;
  }
}

Bytes Storage::read(uint64_t offset, size_t size) const {
  Bytes bytes(new uint8_t[size]);
#ifdef MADV_POPULATE_WRITE
  // Faulting fresh pages in one by one is most of the cost of reading a large part. Huge pages are no cure: on a
  // virtual machine that returns its free memory to the host, cold ones cost several times as much.
  constexpr uintptr_t kPages = 64 << 10;
  const uintptr_t head = -reinterpret_cast<uintptr_t>(bytes.get()) % kPages;
  if (size > 4 * kPages) madvise(bytes.get() + head, (size - head) & -kPages, MADV_POPULATE_WRITE);
#endif
  read(offset, size, bytes.get());
  return bytes;
}

Bytes Storage::read_checked(uint64_t offset, size_t size, uint64_t checksum) const {
  Bytes bytes = read(offset, size);
  if (container::checksum(bytes.get(), size) != checksum) bytes.reset();
  return bytes;
}

Storage::Metadata Storage::read_metadata() const {
  container::Header header;  // its defaults stand for whatever a short file lacks
  read(0, std::min<uint64_t>(size_, sizeof header), &header);
  if (size_ == 0) fail(ACCY_ERROR_BAD_BUNDLE, "%s is empty", name());
  if (header.magic != container::kMagic) fail(ACCY_ERROR_BAD_BUNDLE, "%s is not an accy bundle", name());
  if (header.version > container::kVersion) {
    fail(ACCY_ERROR_NEWER_FORMAT, "%s has format version %u, which is newer than this loader's (%u); upgrade accy",
         name(), header.version, container::kVersion);
  }
  if (size_ < sizeof header) fail_damaged("it is truncated within its header");
  if (container::checksum(header) != header.header_checksum) fail_damaged("the header's checksum differs");
  if (header.file_size != size_) {
    fail(ACCY_ERROR_BAD_BUNDLE, "%s is %s: it has %" PRIu64 " bytes, and its header says %" PRIu64, name(),
         size_ < header.file_size ? "truncated" : "too long", size_, header.file_size);
  }
  if (header.version == 0 || header.reserved != container::Header{}.reserved) {
    fail_damaged("the header's version or reserved bytes are wrong");
  }
  if (header.metadata_size > size_ - sizeof header || header.metadata_size >= INT32_MAX ||
      header.entries_size > header.metadata_size) {
    fail_damaged("the metadata's size is impossible");
  }
  const size_t index_size = container::index_size(header);
  Metadata metadata{read(sizeof header, index_size), index_size, container::entries_start(header),
                    sizeof header + header.metadata_size, container::images_start(header)};
  // The entries pass through a small buffer, since fresh pages for all of them would cost more than reading them does.
  constexpr uint64_t kPiece = 64 << 10;
  const Bytes piece(new uint8_t[kPiece]);
  container::Checksum checksum;
  checksum.add(metadata.index.get(), index_size);
  for (uint64_t at = metadata.entries_start; at < metadata.end; at += kPiece) {
    const size_t size = std::min(kPiece, metadata.end - at);
    read(at, size, piece.get());
    checksum.add(piece.get(), size);
  }
  if (checksum.value() != header.metadata_checksum) fail_damaged("the metadata's checksum differs");
  return metadata;
}

}  // namespace accy::loader
