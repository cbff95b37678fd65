#include <sstream>

#include "call.hpp"
#include "conformance.hpp"
#include "deadline.hpp"
#include "modes.hpp"
#include "run.hpp"
#include "testdata/entries.hpp"

namespace accy::conformance {
namespace {

template <typename T>
T scalar_as(const accy_arg& arg) {
  T value;
  std::memcpy(&value, &arg.value, sizeof value);
  return value;
}

void describe(std::ostream& text, const Argument& argument) {
  const accy_arg& arg = argument.arg;
  if (argument.role != Argument::Role::kScalar) {
    text << '[' << arg.length << ']';
    if (argument.shift > 0) text << '+' << argument.shift;
    return;
  }
  switch (arg.type) {
    case ACCY_F32: text << scalar_as<float>(arg); break;
    case ACCY_F64: text << scalar_as<double>(arg); break;
    case ACCY_I32: text << scalar_as<std::int32_t>(arg); break;
    default: text << arg.value;
  }
}

// Applies a kernel's shift, and notes the call for failure messages.
std::vector<Argument> prepared(const std::string& name, std::vector<Argument> arguments, std::size_t shift) {
  std::ostringstream text;
  text.precision(9);
  text << name << '(';
  for (Argument& argument : arguments) {
    argument.shift += shift;
    if (&argument != arguments.data()) text << ", ";
    describe(text, argument);
  }
  text << ')';
  current_run().latest_launch = text.str();
  return arguments;
}

}  // namespace

Kernel::Kernel(accy_kernel* handle, const accy_entry* entry, std::string name)
    : handle_(handle, accy_kernel_unload), entry_(entry), name_(std::move(name)) {}

Kernel Kernel::target(const std::string& target) {
  const Entry entry = current_run().bundle.find(target);
  accy_kernel* handle = nullptr;
  check(accy_kernel_load(entry.get(), current_run().device.get(), 0, &handle));
  return {handle, entry.get(), target};
}

Kernel Kernel::family(const std::string& family, const std::string& parameters) {
  const Run& run = current_run();
  accy_kernel* handle = nullptr;
  check(accy_kernel_load_family(run.bundle.get(), run.device.get(), family.c_str(), parameters.c_str(), 0, &handle));
  return {handle, nullptr, family + "{" + parameters + "}"};
}

std::vector<Kernel> Kernel::every(const std::string& family, const std::string& parameters) {
  std::vector<Kernel> kernels;
  for (const Entry entry : matching_entries(current_run().bundle, family, parameters)) {
    kernels.push_back(target(entry.target()));
  }
  REQUIRE_MESSAGE(!kernels.empty(), "the bundle has no entry of ", family, " with ", parameters);
  return kernels;
}

std::string Kernel::parameter(const std::string& name) const {
  if (entry_ == nullptr) throw std::logic_error(name_ + " stands for several entries, so it has no one parameter");
  return Entry(entry_).parameter(name);
}

Kernel Kernel::shifted(std::size_t elements) const {
  Kernel result = *this;
  result.shift_ = elements;
  return result;
}

void Kernel::launch(const std::vector<Argument>& arguments) const {
  const std::vector<Argument> shifted = prepared(name_, arguments, shift_);
  const TimedLaunch timed;
  launch_and_deliver(handle_.get(), shifted);
}

std::size_t Kernel::workspace_size(const std::vector<Argument>& arguments) const {
  std::vector<accy_arg> args;
  args.reserve(arguments.size());
  for (const Argument& argument : arguments) args.push_back(argument.arg);
  std::size_t bytes = 0;
  check(accy_kernel_workspace_size(handle_.get(), args.data(), args.size(), &bytes));
  return bytes;
}

std::string Kernel::check_refuses(accy_status status, const std::vector<Argument>& arguments) const {
  Call call(handle_.get(), prepared(name_, arguments, shift_));
  call.upload();
  const accy_status actual = call.launch(0, nullptr);
  std::string message = actual == ACCY_OK ? "the call was accepted" : accy_last_error();
  current_run().device.synchronize();
  REQUIRE_MESSAGE(actual == status, message);
  call.verify(true);
  return message;
}

}  // namespace accy::conformance
