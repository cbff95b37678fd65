// One launch's arguments and workspace, placed on the device.
#pragma once

#include <cstddef>
#include <deque>
#include <memory>
#include <optional>
#include <vector>

#include "arena.hpp"
#include "conformance.hpp"

namespace accy::conformance {

class Call {
 public:
  // The copies can run at once: they share the inputs, and each has its own outputs and workspace.
  Call(const accy_kernel* kernel, const std::vector<Argument>& arguments, std::size_t copies = 1);
  Call(const Call&) = delete;

  std::size_t copies() const { return copies_.size(); }

  // Puts the arguments on the device as the test gave them. A workspace keeps what it holds.
  void upload() const;
  // The same with zeros at the start of each, which makes another valid call.
  void upload_scrambled() const;

  // Any thread may call this. It does not wait.
  accy_status launch(std::size_t copy, void* stream) const;

  // Fails the test if a guard zone or an input changed, or with `is_refused` if anything did.
  void verify(bool is_refused = false);
  // After verify(), copies the outputs to the test's vectors.
  void deliver(std::size_t copy) const;

 private:
  struct Placed {
    Arena* arena;
    Arena::Region region;
    void* vector;  // the data of the test's vector
  };
  struct Copy {
    std::vector<accy_arg> args;
    std::vector<Placed> outputs;
    void* workspace = nullptr;
  };

  void place_arguments(const std::vector<Argument>& arguments);
  void place_workspaces();
  void set_guards_poisoned(bool poisoned) const;

  const accy_kernel* kernel_;
  std::vector<Copy> copies_;
  std::deque<Arena> arguments_;  // one for all, or in a bare run one for each
  std::optional<Arena> workspaces_;
  std::vector<std::shared_ptr<std::byte>> bare_workspaces_;
  std::size_t workspace_bytes_ = 0;
};

}  // namespace accy::conformance
