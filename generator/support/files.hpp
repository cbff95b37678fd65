#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <string_view>

namespace accy::generator {

namespace fs = std::filesystem;

inline fs::path folder_of(const fs::path& file) { return file.has_parent_path() ? file.parent_path() : "."; }

// "cannot ACTION PATH", and the cause.
[[noreturn]] void fail_with_errno(std::string_view action, const fs::path& path);

// Fails, naming the path and the cause, if it cannot be read or is longer than `max_bytes`.
std::string read_file(const fs::path& path, uint64_t max_bytes = UINT64_MAX);

// A file that appears whole at commit(), or not at all. It writes through a symbolic link, and straight to a device
// or a pipe. Several can be written first and committed together.
class OutputFile {
 public:
  explicit OutputFile(const fs::path& path);
  OutputFile(const OutputFile&) = delete;
  OutputFile& operator=(const OutputFile&) = delete;
  ~OutputFile();

  void write(std::string_view bytes);
  void commit();

 private:
  fs::path path_;
  fs::path temporary_;  // empty when writing straight to the path
  int descriptor_ = -1;
};

void write_file(const fs::path& path, std::string_view bytes);

// A new folder under the system's temporary one, removed with its contents.
class TemporaryFolder {
 public:
  TemporaryFolder();
  TemporaryFolder(const TemporaryFolder&) = delete;
  TemporaryFolder& operator=(const TemporaryFolder&) = delete;
  ~TemporaryFolder();

  const fs::path& path() const { return path_; }

 private:
  fs::path path_;
};

}  // namespace accy::generator
