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

void launch_and_wait(const Call& call, void* stream) {
  check(call.launch(stream));
  current_run().device.synchronize(stream);
}

void launch_in_graph(Call& call) {
  const auto stream = make_stream();
  call.scramble();
  const auto replay = capture_graph(stream.get(), [&] { check(call.launch(stream.get())); });
  replay();
  current_run().device.synchronize(stream.get());
  call.upload();
  replay();
  current_run().device.synchronize(stream.get());
}

void launch_on_streams(const std::vector<Call>& calls) {
  std::vector<std::shared_ptr<void>> streams(calls.size());
  std::generate(streams.begin(), streams.end(), make_stream);
  for (std::size_t i = 0; i < calls.size(); ++i) check(calls[i].launch(streams[i].get()));
  for (const auto& stream : streams) current_run().device.synchronize(stream.get());
}

// The first thread takes the default stream, which belongs to no context until one is made current.
void launch_from_threads(const std::vector<Call>& calls) {
  std::vector<std::shared_ptr<void>> streams(calls.size());
  if (on_cuda()) std::generate(streams.begin() + 1, streams.end(), make_stream);
  std::latch start(static_cast<std::ptrdiff_t>(calls.size()));
  std::vector<std::future<void>> threads;
  for (std::size_t i = 0; i < calls.size(); ++i) {
    threads.push_back(std::async(std::launch::async, [&, i] {
      start.arrive_and_wait();
      launch_and_wait(calls[i], streams[i].get());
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

  std::vector<Call> calls;
  const std::size_t copies = mode == Mode::kThreads ? kThreads : mode == Mode::kStreams ? 2 : 1;
  while (calls.size() < copies) calls.emplace_back(kernel, arguments);
  switch (mode) {
    case Mode::kDirect: launch_and_wait(calls[0], nullptr); break;
    case Mode::kGraph: launch_in_graph(calls[0]); break;
    case Mode::kStreams: launch_on_streams(calls); break;
    case Mode::kThreads: launch_from_threads(calls); break;
  }
  for (const Call& call : calls) call.verify();

  // The copies may rightly differ, in the order of atomic sums or in unspecified slots, so the test judges them in
  // turns.
  static std::size_t turn = 0;
  calls[turn++ % copies].deliver();
}

}  // namespace accy::conformance
