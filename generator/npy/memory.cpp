#include "npy/memory.hpp"

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>

#include "support/error.hpp"

namespace accy::generator {
namespace {

// Small pages: on a virtual machine that returns its free memory to the host, huge ones cost several times as much.
char* map(uint64_t bytes, int flags, int descriptor) {
  void* pages = mmap(nullptr, std::max<uint64_t>(bytes, 1), PROT_READ | PROT_WRITE, MAP_PRIVATE | flags, descriptor, 0);
  if (pages == MAP_FAILED) fail("out of memory for an array of ", bytes, " bytes");
  return static_cast<char*>(pages);
}

void report_lost_input(int) {
  constexpr std::string_view kMessage =
      "accy: an input file was cut short, or became unreadable, while it was in use\n";
  std::ignore = write(STDERR_FILENO, kMessage.data(), kMessage.size());
  _exit(1);
}

}  // namespace

HostMemory::HostMemory(uint64_t bytes) : pages_(map(bytes, MAP_ANONYMOUS, -1), {bytes}) {}

HostMemory::HostMemory(int descriptor, uint64_t offset, uint64_t bytes)
    : pages_(map(offset + bytes, 0, descriptor), {offset + bytes}), offset_(offset) {
  std::signal(SIGBUS, report_lost_input);
}

void HostMemory::Unmap::operator()(char* pages) const { munmap(pages, std::max<uint64_t>(bytes, 1)); }

}  // namespace accy::generator
