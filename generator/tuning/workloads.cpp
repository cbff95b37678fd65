#include "tuning/workloads.hpp"

#include "document/fields.hpp"

namespace accy::generator {

std::vector<Workload> read_workloads(const fs::path& path) {
  const NodePtr root = read_document(path);
  if (root->items.empty()) fail(path.string(), ": expected a list of workloads, each with a target and arguments");
  std::vector<Workload> workloads;
  Problems problems;
  for (const NodePtr& item : root->items) {
    problems.attempt([&] {
      const Fields fields(item, {"a workload", {"target", "arguments"}}, problems);
      Workload workload{concat(item->place), text_of(*fields.get("target"), "target")};
      for (const auto& [name, value] : members_of(fields.find("arguments"), "arguments")) {
        workload.arguments[name->text] = text_of(*value, name->text);
      }
      workloads.push_back(std::move(workload));
    });
  }
  problems.fail_if_any();
  return workloads;
}

}  // namespace accy::generator
