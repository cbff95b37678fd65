// Runs the accy program as a user would.
//
//   const Folder folder;
//   folder.write("kernels.yaml", "instances: []");
//   folder.succeeds({"build", "kernels.yaml", "-o", "kernels.accy"});
//   folder.fails({"verify", "missing.accy"}, 1, {"missing.accy", "No such file"});
#pragma once

#include <doctest/doctest.h>

#include <string>
#include <vector>

#include "support/files.hpp"
#include "support/process.hpp"
#include "support/text.hpp"

namespace accy::generator {

using Words = std::vector<std::string>;

inline void check_mentions(const std::string& text, const Words& parts) {
  for (const std::string& part : parts) {
    CHECK_MESSAGE(text.find(part) != std::string::npos, "'", part, "' is not in: ", text);
  }
}

// A temporary working folder.
class Folder : public TemporaryFolder {
 public:
  fs::path operator/(const fs::path& name) const { return path() / name; }
  std::string read(const fs::path& name) const { return read_file(path() / name); }
  void write(const fs::path& name, std::string_view bytes) const { write_file(path() / name, bytes); }

  // `environment` holds NAME=VALUE settings to add.
  ProcessResult accy(Words arguments, Words environment = {}) const {
    arguments.insert(arguments.begin(), ACCY_PROGRAM);
    return run_process(std::move(arguments), path(), std::move(environment));
  }

  ProcessResult succeeds(const Words& arguments) const {
    ProcessResult result = accy(arguments);
    REQUIRE_MESSAGE(result.status == 0, "accy ", join(arguments, " "), ": ", result.errors);
    return result;
  }

  // Checks the exit status, and that standard error holds each of `parts`.
  void fails(const Words& arguments, int status, const Words& parts) const {
    INFO("accy ", join(arguments, " "));
    const ProcessResult result = accy(arguments);
    CHECK_MESSAGE(result.status == status, result.errors);
    check_mentions(result.errors, parts);
  }
};

}  // namespace accy::generator
