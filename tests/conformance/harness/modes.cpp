#include "modes.hpp"

#include <algorithm>
#include <future>
#include <latch>

#include "call.hpp"
#include "driver.hpp"
#include "run.hpp"

namespace accy::conformance {
namespace {

constexpr std::size_t kThreads = 6;

// Made once, and used by every launch.
void* stream_number(std::size_t index) {
  auto& streams = current_run().streams;
  while (streams.size() <= index) streams.push_back(make_stream());
  return streams[index].get();
}

void launch_and_wait(const Call& call, std::size_t copy, void* stream) {
  check(call.launch(copy, stream));
  current_run().device.synchronize(stream);
}

void launch_directly(const Call& call) {
  call.upload();
  launch_and_wait(call, 0, nullptr);
}

void launch_in_graph(const Call& call) {
  void* const stream = stream_number(0);
  call.upload_scrambled();
  const auto replay = capture_graph(stream, [&] { check(call.launch(0, stream)); });
  replay();
  current_run().device.synchronize(stream);
  call.upload();
  replay();
  current_run().device.synchronize(stream);
}

void launch_on_streams(const Call& call) {
  call.upload();
  for (std::size_t i = 0; i < call.copies(); ++i) check(call.launch(i, stream_number(i)));
  for (std::size_t i = 0; i < call.copies(); ++i) current_run().device.synchronize(stream_number(i));
}

// The first thread takes the default stream, which belongs to no context until one is made current.
void launch_from_threads(const Call& call) {
  call.upload();
  std::vector<void*> streams(call.copies());
  for (std::size_t i = 1; on_cuda() && i < call.copies(); ++i) streams[i] = stream_number(i - 1);
  std::latch start(static_cast<std::ptrdiff_t>(call.copies()));
  std::vector<std::future<void>> threads;
  threads.reserve(call.copies());
  for (std::size_t i = 0; i < call.copies(); ++i) {
    threads.push_back(std::async(std::launch::async, [&, i] {
      start.arrive_and_wait();
      launch_and_wait(call, i, streams[i]);
      if (on_cuda() && has_current_context()) throw std::runtime_error("the launch left a context current");
    }));
  }
  for (auto& thread : threads) thread.get();
}

}  // namespace

void launch_and_deliver(const accy_kernel* kernel, const std::vector<Argument>& arguments) {
  // A huge array has one copy, which a second launch would spoil.
  const bool is_huge = std::any_of(arguments.begin(), arguments.end(),
                                   [](const Argument& argument) { return argument.role == Argument::Role::kResident; });
  const Mode mode = is_huge ? Mode::kDirect : current_run().mode;

  Call call(kernel, arguments, mode == Mode::kThreads ? kThreads : mode == Mode::kStreams ? 2 : 1);
  switch (mode) {
    case Mode::kDirect: launch_directly(call); break;
    case Mode::kGraph: launch_in_graph(call); break;
    case Mode::kStreams: launch_on_streams(call); break;
    case Mode::kThreads: launch_from_threads(call); break;
  }
  call.verify();

  // The copies may rightly differ, in the order of atomic sums or in unspecified slots, so the test judges them in
  // turns.
  static std::size_t turn = 0;
  call.deliver(turn++ % call.copies());
}

}  // namespace accy::conformance
