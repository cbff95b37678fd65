// Streams and events.
#include "model.hpp"

using namespace stand_in;

CUresult cuStreamIsCapturing(CUstream stream, CUstreamCaptureStatus* status) {
  return checked(__func__, kContext, [&] {
    *status = is_capturing(stream) ? CU_STREAM_CAPTURE_STATUS_ACTIVE : CU_STREAM_CAPTURE_STATUS_NONE;
  });
}

CUresult cuStreamSynchronize(CUstream stream) {
  return checked(__func__, kContext | kNoCapture | kReleases, [&] {
    require(!is_capturing(stream), "ends the stream's capture");
    wait_for(queue_at(stream));
  });
}

CUresult cuStreamWaitEvent(CUstream stream, CUevent handle, unsigned) {
  return checked(__func__, kContext, [&] {
    require(!is_capturing(stream), "a capture waits for work outside it");
    const Event event = member(driver().events, handle);
    require(event.queue != nullptr, "never recorded");
    append(queue_at(stream), 0, [event] { run_until(*event.queue, event.position); });
  });
}

CUresult cuEventCreate(CUevent* event, unsigned flags) {
  return checked(__func__, kContext, [&] {
    *event = reinterpret_cast<CUevent>(&driver().events.emplace_back(Event{(flags & CU_EVENT_DISABLE_TIMING) == 0}));
  });
}

CUresult cuEventRecord(CUevent handle, CUstream stream) {
  return checked(__func__, kContext, [&] {
    require(!is_capturing(stream), "a captured event cannot be waited for");
    Queue& queue = queue_at(stream);
    Event& event = member(driver().events, handle);
    event = {event.timed, &queue, queue.queued, std::max(queue.busy_until, driver().now)};
  });
}

CUresult cuEventSynchronize(CUevent handle) {
  return checked(__func__, kContext | kNoCapture, [&] {
    const Event& event = member(driver().events, handle);
    require(event.queue != nullptr, "never recorded");
    run_until(*event.queue, event.position);
    driver().now = std::max(driver().now, event.time);
  });
}

// Drivers before 12.8 have only this first version, which cuda.h no longer declares.
#undef cuEventElapsedTime
extern "C" CUresult cuEventElapsedTime(float* milliseconds, CUevent start, CUevent stop) {
  return checked(__func__, kContext, [&] {
    const Event &first = member(driver().events, start), &last = member(driver().events, stop);
    require(first.timed && last.timed, "cannot time");
    if (std::max(first.time, last.time) > driver().now) throw CUDA_ERROR_NOT_READY;
    *milliseconds = static_cast<float>(last.time - first.time);
  });
}

CUresult cuEventDestroy(CUevent event) {
  return checked(__func__, kContext | kReleases, [&] {
    const Event* dead = &member(driver().events, event);
    driver().events.remove_if([&](const Event& it) { return &it == dead; });
  });
}
