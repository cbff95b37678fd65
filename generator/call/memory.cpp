#include "call/memory.hpp"

#include <sys/mman.h>

#include <algorithm>

#include "support/error.hpp"

namespace accy::generator {

HostMemory::HostMemory(uint64_t bytes) : pages_(nullptr, {bytes}) {
  void* pages = mmap(nullptr, std::max<uint64_t>(bytes, 1), PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (pages == MAP_FAILED) fail("out of memory for an array of ", bytes, " bytes");
  pages_.reset(static_cast<char*>(pages));
  // With small pages, faults cost more than reading the file.
  madvise(pages, bytes, MADV_HUGEPAGE);
}

void HostMemory::Unmap::operator()(char* pages) const { munmap(pages, std::max<uint64_t>(bytes, 1)); }

}  // namespace accy::generator
