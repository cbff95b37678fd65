#include "support/outputs.hpp"

#include <sys/stat.h>

#include <map>
#include <optional>
#include <variant>

#include "support/error.hpp"

namespace accy::generator {
namespace {

// The device and inode of a file, or the real path of one that does not exist yet.
using Identity = std::variant<std::pair<dev_t, ino_t>, fs::path>;

// Empty for what writing does not replace, and for a path that reading or writing will report as wrong.
std::optional<Identity> identity_of(fs::path path) {
  constexpr int kMaxLinks = 40;  // as in Linux
  for (int links = 0; links < kMaxLinks; ++links) {
    std::error_code error;
    struct stat status {};
    // Writing creates missing folders, so "missing/../a" names "a".
    if (stat(path.c_str(), &status) != 0) path = fs::weakly_canonical(fs::absolute(path, error), error);
    if (error) break;
    if (stat(path.c_str(), &status) == 0) {
      if (!S_ISREG(status.st_mode)) break;
      return std::pair(status.st_dev, status.st_ino);
    }
    // A dangling link leads to its target once another output has created that.
    const fs::path target = fs::read_symlink(path, error);
    if (error) return path;
    path = path.parent_path() / target;
  }
  return std::nullopt;
}

}  // namespace

void check_outputs(const std::vector<fs::path>& outputs, const std::vector<fs::path>& inputs) {
  std::map<Identity, fs::path> written;
  for (const fs::path& output : outputs) {
    const std::optional<Identity> identity = identity_of(output);
    if (!identity) continue;
    if (const auto [earlier, is_new] = written.emplace(*identity, output); !is_new) {
      fail("two outputs are one file: ", earlier->second.string(), " and ", output.string());
    }
  }
  for (const fs::path& input : inputs) {
    const std::optional<Identity> identity = identity_of(input);
    if (!identity || !written.contains(*identity)) continue;
    fail(input.string(), " is an input, so ",
         written.at(*identity) == input ? "it" : written.at(*identity).string() + ", which is the same file,",
         " cannot be an output");
  }
}

}  // namespace accy::generator
