// The commands that read or combine bundles, and run none of their code.
#pragma once

#include <string>
#include <vector>

#include "run/devices.hpp"

namespace accy::generator {

struct InspectOptions {
  std::string bundle;
  std::string target;                  // empty for all entries
  std::vector<std::string> arguments;  // name=value
  DeviceDescription device{"sm_90"};
  bool json = false;
  bool manifest = false;
  bool explain = false;
};

void inspect(const InspectOptions& options);

struct VerifyOptions {
  std::string bundle;
  std::vector<std::string> devices;  // --for
};

void verify(const VerifyOptions& options);

struct DiffOptions {
  std::string old_bundle;
  std::string new_bundle;
};

// Fails if the new bundle cannot stand in for the old one.
void diff(const DiffOptions& options);

struct MergeOptions {
  std::vector<std::string> bundles;
  std::string output;
};

void merge(const MergeOptions& options);

struct ConvertOptions {
  std::string input;
  std::string output;
};

// From a bundle to a folder.
void extract(const ConvertOptions& options);
// From a tuning table to a bundle with no entries.
void pack_tuning(const ConvertOptions& options);

}  // namespace accy::generator
