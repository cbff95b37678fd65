// The order and lifetime of a GPU's queued work, against the stand-in driver.
#include <algorithm>
#include <set>

#include "cuda/timer.hpp"
#include "drivers/stand_in_fixture.hpp"

namespace accy::test {
namespace {

class Streams : public StandIn {
 public:
  size_t count_calls(const char* name) const { return std::ranges::count(driver.calls, name); }

  // The workspace that the pipeline gets.
  std::string workspace_on(const Kernel& kernel, void* stream, uint32_t n) {
    kernel.launch_on(stream, y, x, n, 1.0);
    return driver.launches.at(driver.launches.size() - 2).parameters.at(0);
  }

  // Copies a scalar of 24 bytes to the variable, and passes it to a kernel too.
  Kernel load_copier() {
    driver.variable_sizes["variable"] = sizeof(Value);
    driver.kernels["first"].parameter_sizes = {sizeof(Value)};
    EntryDraft entry("copier", {{"v", Access::Scalar, ACCY_STRUCT(sizeof(Value))}});
    entry.copy("v", "variable", entry.constant(sizeof(Value)));
    entry.kernel("first", {entry.pass("v")}, entry.constant(1), entry.constant(1));
    driver.kernel_body = [this](const stand_in::Launch& launch) {
      saw_own_value += driver.modules.front().variables["variable"] == launch.parameters.at(0);
    };
    return load(entry, Device("cuda"));
  }

  struct Value {
    int64_t first, second, third;
  };
  int saw_own_value = 0;
  stand_in::Stream one{driver.gpus.data()}, other{driver.gpus.data()};
};

TEST_CASE_FIXTURE(Streams, "a kernel keeps one workspace for each stream, and then neither allocates nor waits") {
  const Kernel kernel = load_pipeline();
  const auto workspaces = [&] {
    std::vector<std::string> used;
    for (void* stream : std::array<void*, 4>{nullptr, &one, &other, CU_STREAM_PER_THREAD}) {
      used.push_back(workspace_on(kernel, stream, 10));
    }
    return used;
  };
  std::vector<std::string> used = workspaces();
  driver.calls.clear();
  CHECK(workspaces() == used);
  CHECK(count_calls("cuMemAlloc_v2") + count_calls("cuStreamSynchronize") == 0);
  std::thread([&] { used.push_back(workspace_on(kernel, CU_STREAM_PER_THREAD, 10)); }).join();
  CHECK(std::set(used.begin(), used.end()).size() == 5);
}

TEST_CASE_FIXTURE(Streams, "a workspace grows after its stream's work, and leaves other streams' alone") {
  const Kernel kernel = load_pipeline();
  workspace_on(kernel, &one, 10);
  const auto untouched = *driver.allocations.begin();
  workspace_on(kernel, &other, 10);
  driver.calls.clear();
  workspace_on(kernel, &other, 1000);
  CHECK(std::ranges::find(driver.calls, "cuStreamSynchronize") < std::ranges::find(driver.calls, "cuMemFree_v2"));
  CHECK(count_calls("cuMemFree_v2") == 1);
  CHECK(driver.allocations.size() == 2);
  CHECK(driver.allocations.contains(untouched.first));
}

TEST_CASE_FIXTURE(Streams, "a graph's workspace outlasts every call up to the reserved size") {
  const Kernel kernel = load_pipeline();
  SUBCASE("as the first call") {}
  SUBCASE("after a smaller call on the stream") { workspace_on(kernel, &one, 10); }
  kernel.reserve(y, x, 1000U, 1.0);
  driver.calls.clear();
  one.capturing = true;
  kernel.launch_on(&one, y, x, 10U, 1.0);
  one.capturing = false;
  CHECK(count_calls("cuMemAlloc_v2") == 0);

  const std::string direct = workspace_on(kernel, &one, 1000);
  CHECK(workspace_on(kernel, &other, 1000) != direct);
  CHECK(count_calls("cuMemFree_v2") == 0);
  for (const auto& node : one.graph) node();
  CHECK(driver.launches.at(driver.launches.size() - 2).parameters.at(0) == direct);
}

TEST_CASE_FIXTURE(Streams, "a workspace that is outgrown during a capture stays with the graph") {
  const Kernel kernel = load_pipeline();
  one.capturing = true;
  for (const uint32_t n : {10, 1000}) kernel.launch_on(&one, y, x, n, 1.0);
  CHECK(driver.allocations.size() == 2);
  for (const auto& node : one.graph) node();
  CHECK(driver.launches.size() == 4);
}

TEST_CASE_FIXTURE(Streams, "a graph's workspace outlasts later calls that need more, and what stays is bounded") {
  const Kernel kernel = load_pipeline();
  for (uint32_t n = 100; n <= 1000; n += 10) {
    one.capturing = true;
    kernel.launch_on(&one, y, x, n - 5, 1.0);
    one.capturing = false;
    kernel.launch_on(&one, y, x, n, 1.0);
  }
  CHECK(driver.allocations.size() <= 16);
  driver.finish();
  driver.launches.clear();
  for (const auto& node : one.graph) node();
  for (size_t i = 0; i < driver.launches.size(); i += 2) {
    CUdeviceptr scratch = 0;
    std::memcpy(&scratch, driver.launches[i].parameters.at(0).data(), sizeof scratch);
    CHECK(driver.allocations.contains(scratch));
  }
}

TEST_CASE_FIXTURE(Streams, "streams without end take a bounded number of workspaces, and never one that is in use") {
  const Kernel kernel = load_pipeline();
  std::vector<stand_in::Stream> streams(200, one);
  std::map<std::string, const stand_in::Stream*> last_user;
  for (stand_in::Stream& stream : streams) {
    const auto* previous = std::exchange(last_user[workspace_on(kernel, &stream, 10)], &stream);
    if (previous != nullptr) CHECK(driver.queues.at({one.gpu, previous, {}}).pending.empty());
  }
  CHECK(driver.allocations.size() == 24);

  // A graph cannot take turns.
  one.capturing = true;
  kernel.launch_on(&one, y, x, 10U, 1.0);
  CHECK(driver.allocations.size() == 25);
}

TEST_CASE_FIXTURE(Streams, "each launch sees the value that it copied, however late and on whichever stream it runs") {
  const Kernel kernel = load_copier();
  for (int64_t i = 0; i < 200; ++i) kernel.launch_on(&one, Value{i, i + 1, i + 2});
  driver.finish();
  CHECK(saw_own_value == 200);

  // The later launch is waited for first, and must bring the earlier with it.
  kernel.launch_on(&one, Value{1, 1, 1});
  kernel.launch_on(&other, Value{2, 2, 2});
  kernel.device().synchronize(&other);
  CHECK(saw_own_value == 202);
}

TEST_CASE_FIXTURE(
    Streams, "a copy follows that of a destroyed stream with the same handle, and of the default stream at no cost") {
  const Kernel kernel = load_copier();
  for (int64_t i = 0; i < 2; ++i) kernel(Value{i, i, i});
  CHECK(count_calls("cuStreamWaitEvent") == 0);
  kernel.launch_on(&one, Value{3, 3, 3});
  // The old stream's work goes on, under no handle.
  auto destroyed = driver.queues.extract({one.gpu, &one, {}});
  std::get<const void*>(destroyed.key()) = &destroyed;
  driver.queues.insert(std::move(destroyed));
  kernel.launch_on(&one, Value{4, 4, 4});
  kernel.device().synchronize(&one);
  CHECK(saw_own_value == 4);
}

TEST_CASE_FIXTURE(Streams, "a default stream is refused under another context of the same GPU") {
  const Kernel kernel = load(saxpy(), Device("cuda"));
  stand_in::Gpu green{.references = 1, .parent = driver.gpus.data()};
  stand_in::context_stack() = {&green};
  const Array<float> data(kernel.device(), 1);
  for (void* stream : std::array<void*, 3>{nullptr, CU_STREAM_LEGACY, CU_STREAM_PER_THREAD}) {
    refuses(ACCY_ERROR_USAGE, "green", [&] { kernel.launch_on(stream, y, x, 1U, 1.0F); });
    refuses(ACCY_ERROR_USAGE, "green", [&] { data.to_host(stream); });
    refuses(ACCY_ERROR_USAGE, "green", [&] { kernel.device().synchronize(stream); });
    refuses(ACCY_ERROR_USAGE, "green", [&] { kernel.device().time([] {}, stream); });
  }
  kernel.launch_on(&one, y, x, 1U, 1.0F);
  CHECK(driver.launches.size() == 1);
  CHECK(std::exchange(stand_in::context_stack(), {}) == std::vector{&green});
}

TEST_CASE_FIXTURE(Streams, "a module is unloaded after its work, and not at the cost of a capture") {
  int finished = 0;
  driver.kernel_body = [&](const stand_in::Launch&) { ++finished; };
  load(saxpy(), Device("cuda")).launch_on(&one, y, x, 1U, 1.0F);
  CHECK(finished == 1);
  CHECK(driver.modules.empty());

  driver.other_thread_captures = driver.capture_is_blocking = true;
  for (int i = 0; i < 2; ++i) load(saxpy(), Device("cuda")).launch_on(&one, y, x, 1U, 1.0F);
  CHECK(driver.modules.size() == 2);
  driver.other_thread_captures = false;
  load(saxpy(), Device("cuda"));
  CHECK(finished == 3);
  CHECK(driver.modules.empty());
}

TEST_CASE_FIXTURE(Streams, "unloading waits only where the code may be queued") {
  driver.other_thread_captures = true;
  load(saxpy(), Device("cuda"));
  CHECK(count_calls("cuStreamSynchronize") == 0);
  load(saxpy(), Device("cuda"))(y, x, 1U, 1.0F);
  CHECK(count_calls("cuStreamSynchronize") == 1);
  CHECK(count_calls("cuCtxSynchronize") == 0);
  CHECK(driver.modules.empty());

  driver.other_thread_captures = false;
  load(saxpy(), Device("cuda")).native_handle();
  CHECK(count_calls("cuCtxSynchronize") == 1);
}

TEST_CASE_FIXTURE(Streams, "timing leaves out the host's queueing, and starts with L2 flushed") {
  driver.gpus[0].l2_bytes = 9 << 20;
  const Kernel kernel = load(saxpy(), Device("cuda"));
  const auto slow_host = [&] {
    driver.now += 0.5;
    kernel.launch_on(&one, y, x, 1U, 1.0F);
  };
  CHECK(kernel.device().time(slow_host, &one) == 1e6);
  CHECK(driver.largest_memset >= 2 * driver.gpus[0].l2_bytes);

  driver.calls.clear();
  const auto waiting = [&] {
    slow_host();
    kernel.device().synchronize(&one);
  };
  CHECK(kernel.device().time(waiting, &one) >= 1e6);
  CHECK(count_calls("cuMemAlloc_v2") == 0);
}

TEST_CASE("the hold grows to outlast the host's queueing, unless that waited") {
  using loader::cuda::memsets_to_outlast;
  CHECK(memsets_to_outlast(20e3, 80e3, 2) == 2);
  CHECK(memsets_to_outlast(190e3, 80e3, 2) == 10);
  CHECK(memsets_to_outlast(20e3, 400e3, 10) == 10);
  CHECK(memsets_to_outlast(50e6, 80e3, 2) == 2);
  CHECK(memsets_to_outlast(1e6, 1, 2) == 256);
}

}  // namespace
}  // namespace accy::test
