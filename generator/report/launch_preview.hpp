// An entry's launches, as far as the known scalars settle them.
#pragma once

#include <variant>

#include "bundle/contents.hpp"
#include "bundle/partial_program.hpp"

namespace accy::generator {

// A number, or an expression that still waits for something.
using Quantity = std::variant<int64_t, std::string>;

struct StepPreview {
  const schema::StepT* step;
  std::string when;  // empty if it is sure to run
  std::vector<Quantity> grid, block, cluster;
  Quantity shared_bytes;
  std::string buffer;                  // what a fill writes or a copy reads
  std::vector<std::string> arguments;  // if the loader fills in a struct or an offset for it
  Quantity count;                      // a fill's elements or a copy's bytes
};

struct LaunchPreview {
  const Entry* entry;
  std::vector<StepPreview> steps;                          // without those that are sure to be skipped
  std::vector<std::pair<std::string, Quantity>> scratch;   // in bytes
  std::vector<std::pair<std::string, std::string>> terms;  // that the expressions share, by name
};

// Leaves the device's facts as names unless `uses_facts`. `running` is the code that it runs, or empty. Fails if a
// needed value overflows.
LaunchPreview preview_launches(const Entry& entry, const KnownScalars& known, const accy_device_info& device,
                               std::string_view running, bool uses_facts);

struct Needs {
  std::string cuda_driver;  // the CUDA version that it must support; empty with no CUDA code
  std::string glibc;        // empty with no host code
};
Needs needs_of(const Contents& contents);

// As ptxas reported it, by architecture.
std::vector<std::pair<std::string, schema::Usage>> usage_of(const Contents& contents, const Entry& entry,
                                                            const schema::StepT& step);

// "kernel", "fill", "copy" or "call". The last is a native step, as scripts that read `inspect` know it.
const char* kind_name(schema::StepKind kind);
// "baseline", "avx2" or "avx512".
const char* level_name(schema::CpuLevel level);

}  // namespace accy::generator
