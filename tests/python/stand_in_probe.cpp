// Lets test_cuda.py set up the stand-in driver, and read what happened to it, through ctypes.
#include <string>
#include <utility>

#include "../loader/drivers/stand_in.hpp"

using stand_in::driver;

namespace {

std::array<stand_in::Stream, 4> streams;

uint64_t first_address(const stand_in::Launch& launch) {
  return *reinterpret_cast<const uint64_t*>(launch.parameters[0].data());
}

}  // namespace

extern "C" {

// Two GPUs, with two streams each, that know the kernels of test.affine.
void probe_start() {
  driver().gpus.resize(2);
  driver().kernels = {{"multiply", {{8, 8, 4, 4}}}, {"add", {{8, 8, 8, 8, 4, 4}}}};
  for (size_t i = 0; i < streams.size(); ++i) streams[i].gpu = &driver().gpus[i / 2];
}

void* probe_stream(int gpu, int index) { return &streams.at(2 * gpu + index); }
void probe_set_capturing(stand_in::Stream* stream, int capturing) { stream->capturing = capturing != 0; }
size_t probe_graph_size(const stand_in::Stream* stream) { return stream->graph.size(); }

// What happened since the last call, which then runs all pending work. A line is "launch SYMBOL GPU STREAM ADDRESS",
// "call NAME", "pending STREAM" or "violation TEXT".
const char* probe_take_log() {
  static std::string log;
  log.clear();
  const auto number = [](const void* pointer) { return std::to_string(reinterpret_cast<uintptr_t>(pointer)); };
  for (const stand_in::Launch& it : std::exchange(driver().launches, {})) {
    log += "launch " + it.symbol + ' ' + std::to_string(it.gpu - driver().gpus.data()) + ' ' + number(it.stream) + ' ' +
           std::to_string(first_address(it)) + '\n';
  }
  for (const std::string& name : std::exchange(driver().calls, {})) log += "call " + name + '\n';
  for (const auto& [name, queue] : driver().queues) {
    if (!queue.pending.empty()) log += "pending " + number(std::get<const void*>(name)) + '\n';
  }
  for (const std::string& text : std::exchange(driver().violations, {})) log += "violation " + text + '\n';
  driver().finish();
  return log.c_str();
}

// Queues work on a stream, as an array's library would.
void probe_queue_work(stand_in::Stream* stream) {
  stand_in::Queue& queue = driver().queues[{stream->gpu, stream, {}}];
  queue.pending.emplace_back([] {});
  ++queue.queued;
}
}
