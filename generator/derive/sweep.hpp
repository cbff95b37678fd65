#pragma once

#include "derive/instance.hpp"
#include "document/fields.hpp"
#include "model/catalog.hpp"

namespace accy::generator {

// One item of a manifest's `instances`: the product of its lists, less what it excludes. Values that are not allowed
// are reported and left out, so that the rest can still be checked.
class Sweep {
 public:
  Sweep(const NodePtr& item, const fs::path& manifest_folder, Catalog& catalog, Problems& problems);

  const SourceLocation& place() const { return common_.place; }
  // Before exclusions. Stops counting just past the limit on instances.
  size_t size() const;
  std::vector<Instance> expand() const;

 private:
  using Exclusion = std::vector<std::pair<const Parameter*, std::set<std::string>>>;

  void read_parameter(const Parameter& parameter, const NodePtr& values, Problems& problems);
  void read_narrowing(const Node& key, const NodePtr& node, Problems& problems);
  void read_exclusion(const NodePtr& node);
  Instance instance_at(size_t index) const;
  bool excludes(const Instance& instance) const;

  Instance common_;
  std::map<std::string, std::vector<Setting>> parameters_;
  std::map<std::string, std::vector<NodePtr>> statics_;
  std::vector<Exclusion> exclusions_;
};

}  // namespace accy::generator
