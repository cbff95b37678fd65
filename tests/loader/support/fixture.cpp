#include "fixture.hpp"

#include <dirent.h>

#include <cstdio>
#include <fstream>
#include <list>
#include <sstream>

namespace accy::test {
namespace {

std::function<void(const HostCall&)> host_body;

void run_saxpy(HostCall call) {
  const accy_task block = [](void* closure, uint64_t index, uint32_t) {
    const auto& it = *static_cast<HostCall*>(closure);
    const uint64_t end = std::min<uint64_t>((index + 1) * it.abi.block[0], it.parameter<uint32_t>(2));
    for (uint64_t i = index * it.abi.block[0]; i < end; ++i) {
      it.parameter<float*>(0)[i] += it.parameter<float>(3) * it.parameter<const float*>(1)[i];
    }
  };
  call.abi.pool->parallel_for(call.abi.pool->state, call.abi.grid[0], block, &call);
}

}  // namespace

// A body reports a fault by throwing its message.
extern "C" int accy_test_forward(const char* symbol, const char* tag, const accy_host_call* call) {
  try {
    (host_body ? host_body : run_saxpy)({symbol, tag, tag[std::strlen(tag) - 1], *call});
    return 0;
  } catch (const std::runtime_error& fault) {
    std::snprintf(call->message, call->message_size, "%s", fault.what());
    return 1;
  }
}

OnHostCall::OnHostCall(std::function<void(const HostCall&)> body) { host_body = std::move(body); }
OnHostCall::~OnHostCall() { host_body = nullptr; }

ImageDraft host_image(char tag, schema::CpuLevel level) {
  std::stringstream file;
  file << std::ifstream(ACCY_TEST_IMAGE, std::ios::binary).rdbuf();
  std::string bytes = file.str();
  const std::string original = "image-tag-A";
  for (size_t at = bytes.find(original); at != std::string::npos; at = bytes.find(original, at + 1)) {
    bytes[at + original.size() - 1] = tag;
  }
  return shared_object(bytes, level);
}

Bundle open_bytes(std::string bytes) {
  static std::list<std::string> kept;
  kept.push_back(std::move(bytes));
  return {kept.back().data(), kept.back().size()};
}

Bundle bundle_of(const std::vector<EntryDraft>& entries, const std::function<void(schema::BundleT&)>& edit) {
  return open_bytes(pack(entries, {fatbin(), host_image()}, edit));
}

Kernel load(const EntryDraft& entry, const Device& device) { return {bundle_of({entry}).entry(0), device}; }

void check_fails(accy_status status, const std::vector<std::string>& phrases, const std::function<void()>& body) {
  INFO("expected: ", phrases.at(0));
  try {
    body();
    FAIL_CHECK("it did not fail");
  } catch (const Error& error) {
    const std::string message = error.what();
    INFO(message);
    CHECK(error.status() == status);
    for (const std::string& phrase : phrases) CHECK_MESSAGE(message.find(phrase) != std::string::npos, phrase);
  }
}

Environment::Environment(const char* name, const char* value) : name_(name) {
  if (const char* previous = std::getenv(name)) previous_ = previous;
  value != nullptr ? setenv(name, value, 1) : unsetenv(name);
}

Environment::~Environment() { setenv(name_, previous_.c_str(), 1); }

size_t count_entries(const char* folder) {
  DIR* listing = opendir(folder);
  size_t count = 0;
  while (readdir(listing) != nullptr) ++count;
  closedir(listing);
  return count;
}

bool saxpy_works(const Kernel& kernel, uint32_t n) {
  std::vector<float> y(n, 1), x(n), expected(n);
  for (uint32_t i = 0; i < n; ++i) expected[i] = 1 + 2 * (x[i] = static_cast<float>(i));
  kernel.launch({}, Span(y), Span(x), n, 2.0F);
  return y == expected;
}

schema::TuningRecordT& add_record(schema::BundleT& bundle, const std::string& device, int64_t n,
                                  const std::string& target) {
  schema::TuningRecordT& record = *bundle.tuning.emplace_back(std::make_unique<schema::TuningRecordT>());
  record.device = device;
  record.family = "demo.family";
  record.family_fingerprint = 77;
  record.version = 1;
  record.target = target;
  record.extents.push_back(std::make_unique<schema::ExtentT>(schema::ExtentT{{}, "n", n}));
  return record;
}

}  // namespace accy::test
