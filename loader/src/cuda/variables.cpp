#include "cuda/variables.hpp"

#include <algorithm>

namespace accy::loader::cuda {

Variables::Variables(const Driver& driver) : driver_(driver), last_use_(driver, Event::kUntimed) {
  for (auto& staged : staging_) staged = std::make_unique<Staged>(driver);
}

Variable& Variables::at(Address address) {
  const auto found = std::ranges::find(variables_, address, &Variable::address);
  return found != variables_.end() ? *found : variables_.emplace_front(Variable{*this, address});
}

void Variables::begin_use(Handle stream) const {
  // Any other handle may now stand for a new stream, while the one that had it still runs.
  if (!last_stream_ || (is_legacy(*last_stream_) && is_legacy(stream))) return;
  driver_.check(driver_.cuStreamWaitEvent(stream, last_use_.handle(), 0), "order two streams");
}

void Variables::end_use(Handle stream) {
  last_use_.record(stream);
  last_stream_ = stream;
}

void Variables::write(Address to, std::span<const uint8_t> bytes, Handle stream) {
  for (size_t at = 0, size = 0; at < bytes.size(); at += size) {
    Staged& staged = *staging_[next_staged_++ % kStagedCopies];
    if (staged.used) staged.copied.wait();
    size = std::min(staged.bytes.size(), bytes.size() - at);
    std::copy_n(bytes.data() + at, size, staged.bytes.data());
    driver_.check(driver_.cuMemcpyHtoDAsync_v2(to + at, staged.bytes.data(), size, stream), "copy to a variable");
    staged.copied.record(stream);
    staged.used = true;
  }
}

}  // namespace accy::loader::cuda
