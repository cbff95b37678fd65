#include "compile/object_file.hpp"

#include <elf.h>

#include <cstdio>

namespace accy::generator {
namespace {

template <typename Record>
Record record_at(const std::string& object, size_t offset) {
  Record record{};
  object.copy(reinterpret_cast<char*>(&record), sizeof(record), offset);
  return record;
}

}  // namespace

bool is_linked(const std::string& object) {
  const uint16_t type = record_at<Elf64_Ehdr>(object, 0).e_type;
  return object.starts_with(ELFMAG) && type == ET_DYN;
}

uint32_t oldest_glibc(const std::string& image) {
  uint32_t newest = 0;
  for (size_t at = image.find("GLIBC_"); at != std::string::npos; at = image.find("GLIBC_", at + 1)) {
    uint32_t major = 0, minor = 0;
    if (std::sscanf(image.substr(at, 16).c_str(), "GLIBC_%u.%u", &major, &minor) == 2)
      newest = std::max(newest, 100 * major + minor);
  }
  return newest;
}

}  // namespace accy::generator
