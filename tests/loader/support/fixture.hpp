// What the loader's test cases share.
#pragma once

#include <doctest/doctest.h>

#include <accy/accy.hpp>
#include <cstring>

#include "draft.hpp"

namespace accy::test {

// A call that reached the test image.
struct HostCall {
  template <typename T>
  T parameter(size_t index) const {
    T value;
    std::memcpy(&value, abi.parameters[index], sizeof value);
    return value;
  }

  std::string symbol;
  const char* tag_address;  // differs between loaded copies of the image
  char tag;
  accy_host_call abi;
};

// While this lives, `body` stands for every function of the test image. Else they run saxpy on the pool.
class OnHostCall {
 public:
  explicit OnHostCall(std::function<void(const HostCall&)> body);
  OnHostCall(const OnHostCall&) = delete;
  ~OnHostCall();
};

ImageDraft host_image(char tag = 'A', schema::CpuLevel level = schema::CpuLevel::Baseline);

// The bytes are kept until the program ends.
Bundle open_bytes(std::string bytes);
// With a fatbin and the test image.
Bundle bundle_of(const std::vector<EntryDraft>& entries, const std::function<void(schema::BundleT&)>& edit = {});
Kernel load(const EntryDraft& entry, const Device& device);

void check_fails(accy_status status, const std::vector<std::string>& phrases, const std::function<void()>& body);

// Sets an environment variable, or unsets it if `value` is null, until this is destroyed.
class Environment {
 public:
  Environment(const char* name, const char* value);
  Environment(const Environment&) = delete;
  ~Environment();

 private:
  const char* name_;
  std::string previous_;
};

// Of /proc/self/fd or /proc/self/task.
size_t count_entries(const char* folder);

// Runs saxpy over `n` elements of host memory, and says whether the result is right.
bool saxpy_works(const Kernel& kernel, uint32_t n = 1000);

// A record for demo.family, as saxpy() drafts it.
schema::TuningRecordT& add_record(schema::BundleT& bundle, const std::string& device, int64_t n,
                                  const std::string& target);

}  // namespace accy::test
