#include "toolchain/cache.hpp"

#include <algorithm>
#include <charconv>

#include "document/fields.hpp"
#include "support/hash.hpp"
#include "support/process.hpp"

namespace accy::generator {
namespace {

constexpr size_t kChecksumDigits = 32;

uint64_t size_limit() {
  const std::string text = environment_variable("ACCY_CACHE_SIZE");
  if (text.empty()) return uint64_t{2} << 30;
  const size_t unit = std::string_view("KMG").find(text.back()) + 1;
  const int64_t count = parse_integer(text.substr(0, text.size() - (unit != 0))).value_or(-1);
  if (count < 0 || count > INT64_MAX >> (10 * unit)) {
    fail("ACCY_CACHE_SIZE is '", text, "'; it must be a number of bytes, or end in K, M or G");
  }
  return count << (10 * unit);
}

// Each name and value is its length, a newline, then its bytes.
std::string encode(const NamedBytes& entry) {
  std::string bytes;
  for (const auto& [name, value] : entry) {
    for (const std::string* field : {&name, &value})
      bytes.append(std::to_string(field->size())).append("\n").append(*field);
  }
  return bytes;
}

NamedBytes decode(std::string_view bytes) {
  const auto next = [&] {
    size_t size = 0;
    const char* newline = std::from_chars(bytes.begin(), bytes.end(), size).ptr;
    bytes = bytes.substr(newline + 1 - bytes.begin());
    const std::string_view field = bytes.substr(0, size);
    bytes = bytes.substr(size);
    return std::string(field);
  };
  NamedBytes entry;
  while (!bytes.empty()) {
    const std::string name = next();
    entry[name] = next();
  }
  return entry;
}

// Covers the key too, so that an entry under the wrong name is a miss.
std::string checksum(const std::string& key, std::string_view bytes) { return Hash().add(key).add(bytes).text(); }

}  // namespace

// Trimming deletes files, so entries get a folder of their own inside the one that the user names.
Cache::Cache(const fs::path& folder)
    : folder_(folder.empty() ? folder : folder / "accy-units-1"), max_bytes_(size_limit()) {}

Cache::~Cache() {
  if (!has_grown_) return;
  std::vector<std::tuple<fs::file_time_type, uint64_t, std::string>> files;
  std::error_code error;  // other builds add and remove files meanwhile
  for (fs::recursive_directory_iterator walk(folder_, error); walk != fs::end(walk); walk.increment(error)) {
    const uint64_t size = walk->file_size(error);
    if (!error) files.emplace_back(walk->last_write_time(error), size, walk->path());
  }
  std::ranges::sort(files, std::greater());
  uint64_t total = 0;
  for (const auto& [time, size, path] : files) {
    total += size;
    if (total > max_bytes_) fs::remove(path, error);
  }
}

fs::path Cache::default_folder() {
  if (std::string chosen = environment_variable("ACCY_CACHE_DIR"); !chosen.empty()) return chosen;
  if (const fs::path caches = environment_variable("XDG_CACHE_HOME"); !caches.empty()) return caches / "accy";
  const fs::path home = environment_variable("HOME");
  return home.empty() ? home : home / ".cache/accy";
}

std::optional<NamedBytes> Cache::find(const std::string& key) const {
  if (folder_.empty()) return std::nullopt;
  try {
    const std::string file = read_file(path_of(key));
    const std::string_view bytes = std::string_view(file).substr(kChecksumDigits);
    if (!file.starts_with(checksum(key, bytes))) return std::nullopt;
    std::error_code ignored;
    fs::last_write_time(path_of(key), fs::file_time_type::clock::now(), ignored);
    return decode(bytes);
  } catch (const std::exception&) {
    return std::nullopt;
  }
}

void Cache::store(const std::string& key, const NamedBytes& entry) {
  if (folder_.empty()) return;
  has_grown_ = true;
  const std::string bytes = encode(entry);
  try {
    write_file(path_of(key), checksum(key, bytes) + bytes);
  } catch (const std::exception&) {
    return;  // read-only or full
  }
}

}  // namespace accy::generator
