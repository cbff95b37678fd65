// The few CUDA driver calls that an application makes around accy. The driver is opened at run time, so the tests build
// and start without it. Failures throw.
#pragma once

#include <functional>
#include <memory>

namespace accy::conformance {

bool has_current_context();

// A non-blocking stream of the first GPU's primary context.
std::shared_ptr<void> make_stream();

// Captures what `queue` puts on the stream, in the strictest mode. The result replays it there, and does not wait.
std::function<void()> capture_graph(void* stream, const std::function<void()>& queue);

}  // namespace accy::conformance
