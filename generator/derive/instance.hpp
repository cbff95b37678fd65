// One point of a sweep: a family with a value for each parameter.
#pragma once

#include "model/family.hpp"

namespace accy::generator {

struct Setting {
  std::string value;
  std::string default_value;            // empty if there is none
  bool applies = true;                  // else it holds the default, and the entry lacks it
  bool is_candidate = false;            // the manifest said `tune`
  std::optional<SourceLocation> place;  // where it was given
};

struct Narrowing {
  std::optional<int64_t> min, max;
  std::string axis;
  SourceLocation place;
};

struct Instance {
  const Family* family = nullptr;
  SourceLocation place;
  fs::path manifest_folder;
  std::vector<Setting> settings;  // one per parameter
  std::map<std::string, NodePtr> statics;
  std::map<std::string, Narrowing> profile;
  Architectures architectures;            // empty for all
  std::shared_ptr<const Pattern> target;  // null for the family's own

  // "demo.saxpy (dtype f32, threads 256)"
  std::string description() const;
};

// Completes `given`, which has a setting for some of the parameters by name, with defaults.
std::vector<Setting> settle_parameters(const Family& family, const std::map<std::string, Setting>& given,
                                       const SourceLocation& place);

}  // namespace accy::generator
