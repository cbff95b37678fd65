#include "host/library.hpp"

#include <dlfcn.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>

#include "base/error.hpp"
#include "base/float_mode.hpp"

namespace accy::loader {
namespace {

void check(bool done, const char* image) {
  if (!done) fail(ACCY_ERROR_IO, "cannot put image %s into a memory file: %m", image);
}

bool leads_to(const std::string& path, const Descriptor& file) {
  struct stat named {};
  struct stat opened {};
  return stat(path.c_str(), &named) == 0 && fstat(file.get(), &opened) == 0 && named.st_dev == opened.st_dev &&
         named.st_ino == opened.st_ino;
}

}  // namespace

Library::Library(const accy_bundle& bundle, uint32_t image) {
  const char* name = text(bundle.image(image).name());
  const size_t size = bundle.image(image).size();
  const Bytes bytes = bundle.read_image(image);
  file_ = Descriptor(memfd_create(format("%.200s", name).c_str(), MFD_CLOEXEC));
  check(file_.get() >= 0, name);
  for (size_t done = 0; done < size;) {
    const ssize_t count = write(file_.get(), bytes.get() + done, size - done);
    check(count > 0 || errno == EINTR, name);
    if (count > 0) done += count;
  }

  // A debugger opens the path too. Through the link itself it would read a descriptor of its own, and hang. The
  // process's folder lasts longer than this thread's, but is empty once the main thread has ended.
  for (const char* link : {"/proc/self", "/proc/thread-self"}) {
    char folder[64] = "";
    if (readlink(link, folder, sizeof folder - 1) > 0 && open_through(format("/proc/%s/fd", folder), name)) return;
  }
  fail(ACCY_ERROR_IO, "cannot load image %s: host code is loaded through /proc, which is missing here; mount it", name);
}

bool Library::open_through(const std::string& folder, const char* name) {
  const auto path = [&] { return format("%s/%d", folder.c_str(), file_.get()); };
  if (!leads_to(path(), file_)) return false;
  const DelayForks forks;
  const DefaultFloatMode mode;  // the constructors of an image that was linked with fast-math set flush-to-zero
  // dlopen caches by path, and an object that could not be unloaded keeps its path after its descriptor has closed.
  while (void* stale = dlopen(path().c_str(), RTLD_LAZY | RTLD_NOLOAD)) {
    dlclose(stale);
    file_ = Descriptor(fcntl(file_.get(), F_DUPFD_CLOEXEC, file_.get() + 1));
    check(file_.get() >= 0, name);
  }
  handle_ = dlopen(path().c_str(), RTLD_NOW | RTLD_LOCAL);
  if (handle_ != nullptr) return true;
  if (!leads_to(path(), file_)) return false;  // the main thread has just ended
  fail(ACCY_ERROR_NO_CODE, "cannot load image %s: %s", name, dlerror());
}

Library::~Library() {
  const DelayForks forks;
  const DefaultFloatMode mode;
  dlclose(handle_);
}

void* Library::function(const accy_entry& entry, const char* symbol) const {
  void* address = dlsym(handle_, symbol);
  if (address == nullptr) fail(ACCY_ERROR_BAD_BUNDLE, "%s: its host image lacks the symbol %s", entry.target(), symbol);
  return address;
}

}  // namespace accy::loader
