#pragma once

#include <accy/accy.hpp>

#include "run/bind.hpp"

namespace accy::generator {

// A call with its arrays on a device. Any entry of its operation can run it.
class StagedCall {
 public:
  // Host devices use the memory that the files are read into, so each array is held once. `alignment` is for
  // entries that ask more of an address than the call's own does.
  StagedCall(const BoundCall& call, Device device, uint32_t alignment = 1);

  // Each runs the entry and waits. time() returns the nanoseconds that it took on the device.
  void run(const schema::EntryT& entry, const Kernel& kernel);
  double time(const schema::EntryT& entry, const Kernel& kernel);

  // Keeps a copy of the buffers with at least that access, Out or InOut, for restore().
  void remember(schema::Access least);
  void restore(schema::Access least);

  // The buffers that a launch writes, as indices of arguments.
  std::vector<size_t> outputs() const;
  HostMemory copy_of(size_t buffer) const;

  // Saves the named outputs, all of them or none.
  void save(const std::map<std::string, std::string>& paths) const;
  // Prints a line for each output that is not named.
  void summarise_others(const std::map<std::string, std::string>& paths) const;

 private:
  struct Buffer {
    HostMemory host;
    Array<char> on_gpu;
    char* data = nullptr;
    uint64_t bytes = 0;
    HostMemory remembered;
  };

  const schema::ArgumentT& argument(size_t index) const { return *call_.entry->arguments[index]; }
  // Lists the arguments and grows the workspace, so that only the launch is left.
  std::vector<accy_arg> prepare(const schema::EntryT& entry, const Kernel& kernel);
  void launch(const Kernel& kernel, const std::vector<accy_arg>& args);
  accy_type array_type(size_t buffer) const;
  // `copy` gets the bytes if the host cannot address them.
  std::string_view view_of(size_t buffer, HostMemory& copy) const;

  const BoundCall& call_;
  Device device_;
  std::map<size_t, Buffer> buffers_;
  Array<char> workspace_;
};

}  // namespace accy::generator
