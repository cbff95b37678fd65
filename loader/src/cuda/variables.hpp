// A module's variables, which copy steps write and all of its launches share. Callers hold the bundle's `variables`.
#pragma once

#include <array>
#include <forward_list>
#include <memory>
#include <span>

#include "cuda/driver.hpp"

namespace accy::loader::cuda {

class Variables;

// The handle of a copy step.
struct Variable {
  Variables& owner;
  Address address;
};

class Variables {
 public:
  explicit Variables(const Driver& driver);

  Variable& at(Address address);

  // Go around a launch's steps, so that a launch on another stream follows it. Not for a stream that is being captured.
  void begin_use(Handle stream) const;
  void end_use(Handle stream);

  // Queues a copy of bytes that the caller may then change. Not for a stream that is being captured.
  void write(Address to, std::span<const uint8_t> bytes, Handle stream);

 private:
  // How many copies the host can be ahead of the GPU before it waits.
  static constexpr size_t kStagedCopies = 64;

  // The driver may read a copy's source at any time until the copy has run.
  struct Staged {
    explicit Staged(const Driver& driver) : copied(driver, Event::kUntimed) {}
    Event copied;
    bool used = false;
    std::array<uint8_t, 4096> bytes;
  };

  const Driver& driver_;
  std::forward_list<Variable> variables_;
  Event last_use_;
  std::optional<Handle> last_stream_;
  std::array<std::unique_ptr<Staged>, kStagedCopies> staging_;  // a ring
  size_t next_staged_ = 0;
};

}  // namespace accy::loader::cuda
