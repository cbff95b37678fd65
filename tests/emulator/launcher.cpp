#include "launcher.hpp"

#include <thread>

std::string Launch::call(accy_host_function function, void* const* parameters) const {
  const auto thread_per_task = [](void*, uint64_t count, accy_task task, void* closure) {
    std::vector<std::thread> threads;
    for (uint32_t index = 1; index < count; ++index) threads.emplace_back(task, closure, index, index);
    task(closure, 0, 0);
    for (std::thread& thread : threads) thread.join();
  };
  const accy_thread_pool pool{ACCY_HOST_ABI_VERSION, workers, nullptr, thread_per_task};
  char message[512] = "";
  const accy_host_call host{.version = ACCY_HOST_ABI_VERSION,
                            .pool = &pool,
                            .parameters = parameters,
                            .message = message,
                            .message_size = sizeof(message),
                            .grid = {grid.x, grid.y, grid.z},
                            .block = {block.x, block.y, block.z},
                            .cluster = {cluster.x, cluster.y, cluster.z},
                            .shared_bytes = shared_bytes,
                            .cooperative = cooperative,
                            .strict = strict,
                            .seed = seed};
  const bool failed = function(&host) != 0;
  return failed == (message[0] != '\0') ? message : "the status and the message disagree";
}

void check_says(const std::string& message, std::initializer_list<const char*> parts) {
  size_t position = 0;
  for (const std::string part : parts) {
    position = message.find(part, position);
    CHECK_MESSAGE(position != std::string::npos, "'", message, "' lacks '", part, "'");
  }
}
