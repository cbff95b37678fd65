// One launch's arguments and workspace, placed on the device.
#pragma once

#include <cstddef>
#include <memory>
#include <string>
#include <vector>

#include "conformance.hpp"

namespace accy::conformance {

class Call {
 public:
  // Allocates and uploads.
  Call(const accy_kernel* kernel, const std::vector<Argument>& arguments);

  // Puts the arguments back as the test gave them. The workspace keeps what it holds.
  void upload();
  // Zeroes the start of each argument, which makes another valid call.
  void scramble();

  // Any thread may call this. It does not wait.
  accy_status launch(void* stream) const;

  // Fails the test if a guard zone or an input changed, or with `is_refused` if anything did.
  void verify(bool is_refused = false) const;
  // Copies the outputs to the test's vectors.
  void deliver() const;

 private:
  // A buffer between its guard zones.
  struct Region {
    std::string name;
    void* vector = nullptr;  // the data of the test's vector
    bool is_written = false;
    std::size_t start = 0;
    std::size_t bytes = 0;
    std::vector<std::byte> image;  // how the whole region starts
    std::shared_ptr<std::byte> memory;

    std::byte* data() const { return memory.get() + start; }
  };

  Region& add_region(std::string name, std::size_t bytes, std::size_t shift_bytes);
  std::byte* place(const Argument& argument, std::size_t position);
  void place_workspace();
  void set_guards_poisoned(bool poisoned) const;

  const accy_kernel* kernel_;
  std::vector<accy_arg> args_;
  std::vector<Region> regions_;  // the workspace's comes after the arguments'
  std::size_t argument_regions_ = 0;
  std::shared_ptr<std::byte> bare_workspace_;
  void* workspace_ = nullptr;
  std::size_t workspace_bytes_ = 0;
};

}  // namespace accy::conformance
