#include "launch/device.hpp"

#include "base/error.hpp"

void accy::loader::Work::operator()() const {
  if (const accy_status status = queue(closure); status != ACCY_OK) throw Failure{status};
}

void accy_device::set_text(std::string name, std::string fingerprint) {
  info.name = (name_ = std::move(name)).c_str();
  info.fingerprint = (fingerprint_ = std::move(fingerprint)).c_str();
  info.reason = reason_.c_str();
}

void accy_device::set_reason(std::string reason) { info.reason = (reason_ = std::move(reason)).c_str(); }
