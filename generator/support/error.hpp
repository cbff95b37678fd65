#pragma once

#include <sstream>
#include <stdexcept>
#include <string>

namespace accy::generator {

// A job that cannot be done. Its text is for the user, and the program exits with 1.
struct Failure : std::runtime_error {
  using std::runtime_error::runtime_error;
};

// A command line that makes no sense. The program exits with 2.
struct UsageError : Failure {
  using Failure::Failure;
};

template <typename... Parts>
std::string concat(const Parts&... parts) {
  std::ostringstream text;
  (text << ... << parts);
  return std::move(text).str();
}

template <typename... Parts>
[[noreturn]] void fail(const Parts&... parts) {
  throw Failure(concat(parts...));
}

}  // namespace accy::generator
