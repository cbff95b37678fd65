// A user's folder with one family file, whose bundle the test then calls.
#pragma once

#include <accy/accy.hpp>
#include <numeric>

#include "bundle/contents.hpp"
#include "run_accy.hpp"
#include "support/error.hpp"

namespace accy::generator {

using Ints = std::vector<int>;

inline std::string with(const std::string& text, const std::string& from, const std::string& to) {
  REQUIRE_MESSAGE(text.find(from) != std::string::npos, from);
  return replace_all(text, from, to);
}

// A family that takes y[n], x[n] and n, as an item of a list. `rest` has its other keys, in flow style.
inline std::string family(const std::string& name, const std::string& rest) {
  return concat("- {family: ", name, ", cpu: emulated, ", rest,
                ",\n   arguments: [{name: y, inout: i32, shape: [n]}, {name: x, in: i32, shape: [n]}, {name: n, "
                "scalar: i32}]}\n");
}

inline std::string launch(const std::string& kernel, const std::string& more = "") {
  return concat("{kernel: \"", kernel, "\", grid: [1], block: [32]", more.empty() ? "" : ", ", more, '}');
}

class Workshop : public Folder {
 public:
  // The manifest lists each family of the file, unless `instances` is given.
  void describe(const std::string& families, std::string instances = {}) const {
    const bool lists_all = instances.empty();
    for (const std::string& line : split(families, '\n')) {
      if (lists_all && line.starts_with("- {family: ")) instances += line.substr(0, line.find(',')) + "}\n";
    }
    write("family.yaml", families);
    write("kernels.yaml", "families: [.]\ninstances:\n" + instances);
  }

  static Words command(const std::string& architectures, const Words& more) {
    Words words{"build", "kernels.yaml", "-o", "kernels.accy", "--cpu-levels", "baseline", "--arch", architectures};
    words.insert(words.end(), more.begin(), more.end());
    return words;
  }
  // Returns what it said.
  std::string build(const std::string& architectures, const Words& more = {}) const {
    return succeeds(command(architectures, more)).errors;
  }
  void build_fails(const std::string& architectures, const Words& parts, const Words& more = {}) const {
    fails(command(architectures, more), 1, parts);
  }

  Contents contents() const { return read_bundle(path() / "kernels.accy"); }
  Words gpus_of(const std::string& target) const {
    const Contents all = contents();
    return all.images.at(all.entries.at(target).cuda_image).metadata.architectures;
  }

  // With y at 0, and x at 1, 2, 3...
  Ints call(const std::string& name, const char* device = "emulator", int n = 4) const {
    Ints y(n), x(n);
    std::iota(x.begin(), x.end(), 1);
    Kernel(Bundle((path() / "kernels.accy").string()), Device(device), name)(Span(y), Span(x), n);
    return y;
  }

  void call_fails(const std::string& name, const char* device, int n, accy_status status, const Words& parts) const {
    try {
      call(name, device, n);
      FAIL_CHECK(name, " was not refused");
    } catch (const Error& error) {
      CHECK(error.status() == status);
      check_mentions(error.what(), parts);
    }
  }

  void nvcc(Words arguments) const {
    arguments.insert(arguments.begin(), NVCC);
    const ProcessResult result = run_process(arguments, path());
    REQUIRE_MESSAGE(result.status == 0, result.errors);
  }
};

}  // namespace accy::generator
