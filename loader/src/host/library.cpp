#include "host/library.hpp"

#include <dlfcn.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cerrno>

#include "error.hpp"

namespace accy::loader {

Library::Library(const accy_bundle& bundle, uint32_t image) {
  const char* name = text(bundle.image(image).name());
  const size_t size = bundle.image(image).size();
  const Bytes bytes = bundle.read_image(image);
  const auto check = [&](bool done) {
    if (!done) fail(ACCY_ERROR_IO, "cannot put image %s into a memory file: %m", name);
  };
  file_ = Descriptor(memfd_create(format("%.200s", name).c_str(), MFD_CLOEXEC));
  check(file_.get() >= 0);
  for (size_t done = 0; done < size;) {
    const ssize_t count = write(file_.get(), bytes.get() + done, size - done);
    check(count > 0 || errno == EINTR);
    if (count > 0) done += count;
  }

  // A debugger opens this path too. Through "self" it would read a descriptor of its own, and hang.
  char process[16] = "";
  check(readlink("/proc/self", process, sizeof process - 1) > 0);
  const auto path = [&] { return format("/proc/%s/fd/%d", process, file_.get()); };
  // dlopen caches by path, and an object that could not be unloaded keeps its path after its descriptor has closed.
  while (void* stale = dlopen(path().c_str(), RTLD_LAZY | RTLD_NOLOAD)) {
    dlclose(stale);
    file_ = Descriptor(fcntl(file_.get(), F_DUPFD_CLOEXEC, file_.get() + 1));
    check(file_.get() >= 0);
  }
  handle_ = dlopen(path().c_str(), RTLD_NOW | RTLD_LOCAL);
  if (handle_ == nullptr) fail(ACCY_ERROR_NO_CODE, "cannot load image %s: %s", name, dlerror());
}

Library::~Library() { dlclose(handle_); }

void* Library::function(const accy_entry& entry, const char* symbol) const {
  void* address = dlsym(handle_, symbol);
  if (address == nullptr) fail(ACCY_ERROR_BAD_BUNDLE, "%s: its host image lacks the symbol %s", entry.target(), symbol);
  return address;
}

}  // namespace accy::loader
