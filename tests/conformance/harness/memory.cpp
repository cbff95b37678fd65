#include <algorithm>
#include <cstring>

#include "conformance.hpp"
#include "run.hpp"

namespace accy::conformance {

std::shared_ptr<std::byte> allocate(std::size_t bytes) {
  const auto array = std::make_shared<Array<std::byte>>(current_run().device, bytes);
  return {array, array->data()};
}

void upload(void* to, const void* from, std::size_t bytes) {
  check(accy_copy_to_device(current_run().device.get(), to, from, bytes, nullptr));
}

void download(void* to, const void* from, std::size_t bytes) {
  check(accy_copy_to_host(current_run().device.get(), to, from, bytes, nullptr));
}

void fill_with(void* to, const void* element, std::size_t element_bytes, std::size_t count) {
  constexpr std::size_t kPiece = 1 << 22;
  std::vector<std::byte> piece(std::min(count, kPiece) * element_bytes);
  for (std::size_t at = 0; at < piece.size(); at += element_bytes) std::memcpy(&piece[at], element, element_bytes);
  for (std::size_t done = 0; done < count; done += kPiece) {
    upload(static_cast<std::byte*>(to) + done * element_bytes, piece.data(),
           std::min(kPiece, count - done) * element_bytes);
  }
}

}  // namespace accy::conformance
