// A strict recording stand-in for libcuda.so.1. Device memory is host memory; copies and memsets happen, and kernels
// are only recorded. Work runs as late as it may, when something waits for it. What the real driver would refuse or get
// wrong is listed in `violations`.
#pragma once

#include <array>
#include <cstdint>
#include <deque>
#include <functional>
#include <list>
#include <map>
#include <string>
#include <thread>
#include <tuple>
#include <vector>

namespace stand_in {

struct Gpu {
  std::string model = "Stand-in GPU";
  int capability = 90;
  int sm_count = 10;
  int shared_bytes = 227 * 1024;
  int l2_bytes = 6 << 20;
  int references = 0;     // to the primary context, whose handle is this object's address
  Gpu* parent = nullptr;  // if this is a green or second context of that GPU
};

struct Kernel {
  std::vector<size_t> parameter_sizes;
  int max_threads = 1024;
  int static_shared = 0;
  int ptx_version = 90;
};

struct Stream {
  Gpu* gpu = nullptr;
  bool capturing = false;
  std::vector<std::function<void()>> graph;
};

struct Launch {
  std::string symbol;
  const Gpu* gpu;
  const void* function;
  const Stream* stream;
  std::array<unsigned, 3> grid, block, cluster;
  unsigned shared_bytes;
  bool cooperative, overlap;
  std::vector<std::string> parameters;
};

struct Function {
  struct Module* module;
  std::string symbol;
  int max_dynamic_shared;
};

struct Module {
  Gpu* gpu;
  const char* image;  // which must still hold `bytes` at unloading
  std::string bytes;
  std::map<std::string, Function> functions;
  std::map<std::string, std::string> variables;
  bool launched = false;
};

// What was queued on one stream. Times are milliseconds on the stand-in's own clock.
struct Queue {
  std::deque<std::function<void()>> pending;
  size_t queued = 0;
  double busy_until = 0;
};

struct Event {
  bool timed;
  Queue* queue = nullptr;  // null until it is recorded
  size_t position = 0;
  double time = 0;
};

struct Driver {
  // Runs all pending work.
  void finish();

  // What a test sets.
  int version = 13000;
  int init_result = 0;
  std::vector<Gpu> gpus{1};
  std::map<std::string, Kernel> kernels;
  std::map<std::string, size_t> variable_sizes;
  bool other_thread_captures = false;  // in global mode
  bool capture_is_blocking = false;    // whether that stream synchronises with the legacy one
  bool runs_at_once = false;
  std::function<void(const Launch&)> kernel_body;
  size_t failing_call = SIZE_MAX;  // an index into `calls`
  std::string failing_name;
  int failure = 999;

  // What happened.
  std::vector<std::string> calls;
  std::vector<std::string> violations;
  std::vector<Launch> launches;  // in the order of queueing
  size_t queued = 0;             // launches, copies and memsets
  size_t occupancy_questions = 0;
  size_t largest_memset = 0;
  std::list<Module> modules;
  std::map<unsigned long long, Gpu*> allocations;
  std::list<Event> events;
  // By context, handle and, for the per-thread stream, thread.
  std::map<std::tuple<Gpu*, const void*, std::thread::id>, Queue> queues;
  double now = 0;  // a call takes the host 1/64; a launch takes the GPU 1, and so does each whole 16 MiB of a memset
  bool initialised = false;
};

Driver& driver();
// The calling thread's.
std::vector<Gpu*>& context_stack();
int& capture_mode();

}  // namespace stand_in
