// Many threads at once, for ThreadSanitizer too. The GPU is the idle driver's.
#include <atomic>
#include <thread>

#include "fixture.hpp"
#include "host/pool.hpp"

namespace accy::test {
namespace {

// Returns how many of the calls returned true.
int on_threads(int count, const std::function<bool(int)>& body) {
  std::atomic<int> right = 0;
  std::vector<std::thread> threads(count);
  for (int i = 0; i < count; ++i) threads[i] = std::thread([&, i] { right += body(i); });
  for (std::thread& thread : threads) thread.join();
  return right;
}

void parallel_for(const accy_thread_pool& pool, uint64_t count, std::function<void(uint64_t, uint32_t)> body) {
  const accy_task task = [](void* closure, uint64_t index, uint32_t worker) {
    (*static_cast<decltype(body)*>(closure))(index, worker);
  };
  pool.parallel_for(pool.state, count, task, &body);
}

// The counts are plain memory, so a shared worker number or an early return is a data race.
bool runs_each_task_once(const accy_thread_pool& pool, uint64_t count) {
  std::vector<int> runs(count), by_worker(pool.threads);
  parallel_for(pool, count, [&](uint64_t index, uint32_t worker) { ++runs.at(index), ++by_worker.at(worker); });
  uint64_t total = 0;
  for (const int tasks : by_worker) total += tasks;
  return total == count && runs == std::vector<int>(count, 1);
}

TEST_CASE("the pool runs each task once, for concurrent and nested callers too") {
  for (const uint32_t threads : {1, 2, 5}) {
    loader::Pool pool(threads);
    const accy_thread_pool table = pool.table();
    CHECK(on_threads(3, [&](int) {
            bool right = true;
            for (uint64_t round = 0; round < 500; ++round) right = runs_each_task_once(table, round % 40) && right;
            return right;
          }) == 3);
    std::atomic<int> right = 0;
    parallel_for(table, 8, [&](uint64_t, uint32_t) { right += runs_each_task_once(table, 9); });
    CHECK(right == 8);
  }
}

TEST_CASE("every thread of the pool takes part, spinning or asleep, and a slow one is waited for") {
  for (const uint32_t threads : {2, 5}) {
    loader::Pool pool(threads);
    for (const int pause : {0, 0, 3, 0, 3}) {
      std::this_thread::sleep_for(std::chrono::milliseconds(pause));
      std::atomic<uint32_t> arrived = 0;
      std::vector<int> finished(threads);
      parallel_for(pool.table(), threads, [&](uint64_t, uint32_t worker) {
        for (++arrived; arrived < threads;) std::this_thread::yield();
        if (worker != 0) std::this_thread::sleep_for(std::chrono::milliseconds(pause));
        ++finished.at(worker);
      });
      CHECK(finished == std::vector<int>(threads, 1));
    }
  }
}

TEST_CASE("threads open, attach, resolve, load, launch and close at once") {
  const Environment threads("ACCY_THREADS", "3");
  const std::string bytes = pack({saxpy("a"), saxpy("b")}, {fatbin(), host_image()});
  const Device cpu("cpu"), gpu("cuda");
  const Bundle table = open_bytes(pack({}, {}, [&](auto& it) { add_record(it, cpu.info().fingerprint, 9, "b"); }));
  for (int round = 0; round < 10; ++round) {
    Bundle shared(bytes.data(), bytes.size());
    CHECK(on_threads(4, [&](int thread) {
            Bundle bundle = thread == 0 ? Bundle(bytes.data(), bytes.size()) : shared;
            const Kernel on_gpu(bundle.find("a"), thread == 1 ? Device("cuda") : gpu);
            saxpy_works(on_gpu);
            bundle.attach_tuning(table);
            bundle.verify();
            return saxpy_works(Kernel(bundle, cpu, "demo.family"), 3000) &&
                   bundle.resolve(cpu.info(), "demo.family", "", {{"n", 9}}).target() == "b";
          }) == 4);
  }
}

TEST_CASE("threads that call one kernel at once never share a workspace") {
  EntryDraft entry("marks", {{"mark", Access::Scalar, ACCY_I32}});
  entry.scratch("marked", entry.apply(Op::Multiply, entry["mark"], entry.constant(4)));
  for (const char* step : {"first", "second"}) entry.kernel(step, {entry.pass("marked"), entry.pass("mark")}, 0, 0);
  const Kernel kernel = load(entry, Device("cpu"));
  std::atomic<int> kept = 0;
  const OnHostCall listener([&](const HostCall& call) {
    if (call.symbol == "first") *call.parameter<int*>(0) = call.parameter<int>(1);
    std::this_thread::yield();
    if (call.symbol == "second") kept += *call.parameter<int*>(0) == call.parameter<int>(1);
  });
  on_threads(4, [&](int thread) {
    for (int i = 1; i <= 50; ++i) {
      if (i % 10 == 0) kernel.reserve(8 * i);
      kernel(4 * i + thread);
    }
    return true;
  });
  CHECK(kept == 4 * 50);
}

TEST_CASE("each thread has its own last error") {
  const Bundle bundle = bundle_of({saxpy()});
  std::atomic<int> failed = 0;
  CHECK(on_threads(4, [&](int thread) {
          const std::string name = "absent" + std::to_string(thread);
          const accy_entry* entry = nullptr;
          accy_bundle_find(bundle.get(), name.c_str(), &entry);
          for (++failed; failed < 4;) std::this_thread::yield();
          return std::strstr(accy_last_error(), name.c_str()) != nullptr;
        }) == 4);
}

TEST_CASE("host launches that copy to a variable take turns") {
  EntryDraft entry("scaled", {{"scale", Access::Scalar, ACCY_I32}});
  entry.copy("scale", "variable", entry.constant(4));
  entry.kernel("first", {entry.pass("scale")}, 0, 0);
  const Bundle bundle = bundle_of({entry});
  int variable = 0;
  std::atomic<int> mixed = 0;
  const OnHostCall listener([&](const HostCall& call) {
    if (call.symbol == "variable") variable = *call.parameter<const int*>(0);
    std::this_thread::yield();
    if (call.symbol == "first") mixed += variable != call.parameter<int>(0);
  });
  on_threads(4, [&](int thread) {
    Kernel kernel(bundle.entry(0), Device(thread % 2 != 0 ? "cpu" : "emulator"));
    for (int i = 0; i < 30; ++i) kernel(thread);
    return true;
  });
  CHECK(mixed == 0);
}

}  // namespace
}  // namespace accy::test
