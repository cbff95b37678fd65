// NumPy's .npy files, format versions 1 to 3.
#pragma once

#include <cstdio>

#include "npy/memory.hpp"
#include "npy/npy_header.hpp"
#include "support/files.hpp"

namespace accy::generator {

// Opening reads only the header, so a call can be checked before its data is read. The file may be a pipe.
class NpyFile {
 public:
  explicit NpyFile(const fs::path& path);
  // Takes over `stream`. Errors start with `name`.
  NpyFile(FILE* stream, std::string name);

  const std::string& name() const { return name_; }
  accy_type type() const { return header_.type; }
  const Shape& shape() const { return header_.shape; }
  const std::vector<NpyField>& fields() const { return header_.fields; }
  uint64_t bytes() const { return size_of(shape(), accy_type_size(type())); }

  // In C order and little-endian, whatever the file has, and with no second copy on the way.
  HostMemory read(uint64_t alignment = 1);

 private:
  void read_header();
  void read_at(uint64_t offset, char* to, uint64_t count);
  void read_elements(uint64_t first, char* to, uint64_t count);
  void read_transposed(char* to);

  std::unique_ptr<FILE, int (*)(FILE*)> stream_;
  std::string name_;
  NpyHeader header_;
  bool is_seekable_ = false;
  uint64_t data_start_ = 0;
  uint64_t position_ = 0;
};

void write_npy(OutputFile& file, accy_type type, const Shape& shape, std::string_view bytes);

}  // namespace accy::generator
