#include "support/files.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstdio>
#include <memory>
#include <random>
#include <utility>

#include "support/error.hpp"
#include "support/text.hpp"

namespace accy::generator {

void fail_with_errno(std::string_view action, const fs::path& path) {
  const std::string cause = std::generic_category().message(errno);
  fail("cannot ", action, " ", path.string(), ": ", cause);
}

std::string read_file(const fs::path& path, uint64_t max_bytes) {
  const std::unique_ptr<FILE, int (*)(FILE*)> file(std::fopen(path.c_str(), "rbe"), std::fclose);
  if (!file) fail_with_errno("read", path);
  std::string bytes;
  struct stat status {};
  if (fstat(fileno(file.get()), &status) == 0) bytes.reserve(std::min<uint64_t>(status.st_size, max_bytes));
  std::array<char, 1 << 16> chunk;
  while (const size_t count = std::fread(chunk.data(), 1, chunk.size(), file.get())) {
    bytes.append(chunk.data(), count);
    if (bytes.size() > max_bytes) fail(path.string(), " is larger than the limit of ", max_bytes, " bytes");
  }
  if (std::ferror(file.get()) != 0) fail_with_errno("read", path);
  return bytes;
}

OutputFile::OutputFile(const fs::path& path) : path_(path) {
  std::error_code ignored;  // open() reports what matters
  const fs::file_status earlier = fs::status(path, ignored);
  if (fs::exists(earlier) && !fs::is_regular_file(earlier)) {
    descriptor_ = open(path.c_str(), O_WRONLY | O_CLOEXEC);
  } else {
    if (fs::exists(earlier)) path_ = fs::canonical(path);
    fs::create_directories(path_.parent_path(), ignored);
    std::random_device random;
    temporary_ = path_.parent_path() / concat(".accy-", hex(uint64_t{random()} << 32 | random()), ".tmp");
    descriptor_ = open(temporary_.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    if (descriptor_ >= 0 && fs::exists(earlier)) fs::permissions(temporary_, earlier.permissions(), ignored);
  }
  if (descriptor_ < 0) fail_with_errno("write", path);
}

OutputFile::~OutputFile() {
  if (descriptor_ >= 0) close(descriptor_);
  if (!temporary_.empty()) unlink(temporary_.c_str());
}

void OutputFile::write(std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t count = ::write(descriptor_, bytes.data(), bytes.size());
    if (count < 0 && errno != EINTR) fail_with_errno("write", path_);
    if (count > 0) bytes.remove_prefix(count);
  }
}

void OutputFile::commit() {
  if (close(std::exchange(descriptor_, -1)) != 0) fail_with_errno("write", path_);
  if (!temporary_.empty() && rename(temporary_.c_str(), path_.c_str()) != 0) fail_with_errno("write", path_);
  temporary_.clear();
}

void write_file(const fs::path& path, std::string_view bytes) {
  OutputFile file(path);
  file.write(bytes);
  file.commit();
}

TemporaryFolder::TemporaryFolder() {
  std::string name = fs::absolute(fs::temp_directory_path() / "accy-XXXXXX");
  if (mkdtemp(name.data()) == nullptr) fail_with_errno("create", name);
  path_ = name;
}

TemporaryFolder::~TemporaryFolder() {
  std::error_code ignored;
  fs::remove_all(path_, ignored);
}

}  // namespace accy::generator
