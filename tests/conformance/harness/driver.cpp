#include "driver.hpp"

#include <dlfcn.h>

#include <stdexcept>
#include <string>

namespace accy::conformance {
namespace {

constexpr unsigned kStreamNonBlocking = 1;
constexpr int kCaptureModeGlobal = 0;

// `name` carries its version suffix, and the arguments have the very types that it takes.
template <typename... Arguments>
int try_driver(const char* name, Arguments... arguments) {
  static void* const library = dlopen("libcuda.so.1", RTLD_NOW);
  void* function = library != nullptr ? dlsym(library, name) : nullptr;
  return function != nullptr ? reinterpret_cast<int (*)(Arguments...)>(function)(arguments...) : -1;
}

template <typename... Arguments>
void driver(const char* name, Arguments... arguments) {
  const int status = try_driver(name, arguments...);
  if (status != 0) throw std::runtime_error(name + (" failed with status " + std::to_string(status)));
}

// Makes the primary context current for a scope, so that all else runs with none.
class ContextScope {
 public:
  ContextScope() {
    static void* const primary = [] {
      int gpu = 0;
      void* context = nullptr;
      driver("cuDeviceGet", &gpu, 0);
      driver("cuDevicePrimaryCtxRetain", &context, gpu);
      return context;
    }();
    driver("cuCtxPushCurrent_v2", primary);
  }
  ContextScope(const ContextScope&) = delete;
  ~ContextScope() {
    void* popped = nullptr;
    try_driver("cuCtxPopCurrent_v2", &popped);
  }
};

std::shared_ptr<void> owned(void* handle, const char* destroy) {
  return {handle, [destroy](void* doomed) {
            const ContextScope scope;
            try_driver(destroy, doomed);
          }};
}

}  // namespace

bool has_current_context() {
  void* context = nullptr;
  driver("cuCtxGetCurrent", &context);
  return context != nullptr;
}

std::shared_ptr<void> make_stream() {
  const ContextScope scope;
  void* stream = nullptr;
  driver("cuStreamCreate", &stream, kStreamNonBlocking);
  return owned(stream, "cuStreamDestroy_v2");
}

std::function<void()> capture_graph(void* stream, const std::function<void()>& queue) {
  const ContextScope scope;
  void* graph = nullptr;
  driver("cuStreamBeginCapture_v2", stream, kCaptureModeGlobal);
  try {
    queue();
  } catch (...) {
    try_driver("cuStreamEndCapture", stream, &graph);  // or every later test would fail too
    throw;
  }
  driver("cuStreamEndCapture", stream, &graph);
  const auto graph_owner = owned(graph, "cuGraphDestroy");

  void* executable = nullptr;
  driver("cuGraphInstantiateWithFlags", &executable, graph, 0ULL);
  return [stream, owner = owned(executable, "cuGraphExecDestroy")] {
    const ContextScope replay_scope;
    driver("cuGraphLaunch", owner.get(), stream);
  };
}

}  // namespace accy::conformance
