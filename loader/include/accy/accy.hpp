// The loader for C++17: owning handles, typed buffers and exceptions over <accy/accy.h>, which states the contracts.
//
//   accy::Bundle bundle("kernels.accy");
//   accy::Device device("auto", bundle);
//   accy::Kernel saxpy(bundle.find("demo.saxpy_256_f32"), device);
//   accy::Array x(device, std::vector{1.f, 2.f}), y(device, std::vector{3.f, 4.f});
//   saxpy(y, x, 2u, 0.5f);
//   std::vector<float> result = y.to_host();
#pragma once

#include <accy/accy.h>

#include <accy/types.hpp>
#include <exception>
#include <initializer_list>
#include <memory>
#include <stdexcept>
#include <string>
#include <type_traits>
#include <utility>
#include <vector>

namespace accy {

class Error : public std::runtime_error {
 public:
  Error(accy_status status, const char* message) : std::runtime_error(message), status_(status) {}
  accy_status status() const noexcept { return status_; }

 private:
  accy_status status_;
};

inline void check(accy_status status) {
  if (status != ACCY_OK) throw Error(status, accy_last_error());
}

namespace detail {

// Owns one reference to a C handle.
template <typename T, void (*Release)(T*)>
class Owner {
 public:
  Owner() = default;
  explicit Owner(T* handle) noexcept : handle_(handle) {}
  Owner(Owner&& other) noexcept : handle_(std::exchange(other.handle_, nullptr)) {}
  Owner& operator=(Owner&& other) noexcept {
    std::swap(handle_, other.handle_);
    return *this;
  }
  ~Owner() { Release(handle_); }

  T* get() const noexcept { return handle_; }
  explicit operator bool() const noexcept { return handle_ != nullptr; }

 protected:
  T* handle_ = nullptr;
};

// An Owner whose copies share the handle.
template <typename T, void (*Release)(T*), T* (*Retain)(T*)>
class SharedOwner : public Owner<T, Release> {
 public:
  using Owner<T, Release>::Owner;
  SharedOwner() = default;
  SharedOwner(const SharedOwner& other) noexcept : Owner<T, Release>(Retain(other.get())) {}
  SharedOwner(SharedOwner&& other) noexcept = default;
  SharedOwner& operator=(SharedOwner other) noexcept {
    std::swap(this->handle_, other.handle_);
    return *this;
  }
};

// Text that lasts for one call.
struct Text {
  Text(const char* text) : data(text) {}
  Text(const std::string& text) : data(text.c_str()) {}
  const char* data;
};

// Calls choose(&entry, text, size) with as much room as the explanation takes.
template <typename Choose>
const accy_entry* choose_entry(std::string* explanation, Choose choose) {
  const accy_entry* entry = nullptr;
  if (explanation == nullptr) {
    check(choose(&entry, nullptr, 0));
    return entry;
  }
  for (size_t room = 4096;; room *= 8) {
    explanation->assign(room, '\0');
    const accy_status status = choose(&entry, explanation->data(), room);
    explanation->resize(explanation->find('\0'));
    check(status);
    if (explanation->size() + 1 < room) return entry;
  }
}

}  // namespace detail

// ---- Devices and their memory ----

class Bundle;

class Device : public detail::SharedOwner<accy_device, accy_device_close, accy_device_retain> {
 public:
  Device() = default;
  explicit Device(detail::Text name, const accy_device_options* options = nullptr) {
    check(accy_device_open(name.data, nullptr, options, &handle_));
  }
  // "auto" takes a GPU only if `bundle` has code for it.
  Device(detail::Text name, const Bundle& bundle, const accy_device_options* options = nullptr);

  const accy_device_info& info() const { return *accy_device_describe(get()); }
  void synchronize(void* stream = nullptr) const { check(accy_synchronize(get(), stream)); }

  // The nanoseconds that the work which queue() puts on the stream takes.
  template <typename Queue>
  double time(Queue queue, void* stream = nullptr) const {
    struct Closure {
      Queue& queue;
      std::exception_ptr thrown;
    } closure{queue, nullptr};
    const auto run_queue = [](void* state) {
      try {
        static_cast<Closure*>(state)->queue();
        return ACCY_OK;
      } catch (...) {
        static_cast<Closure*>(state)->thrown = std::current_exception();
        return ACCY_ERROR_USAGE;
      }
    };
    double nanoseconds = 0;
    const accy_status status = accy_time(get(), stream, run_queue, &closure, &nanoseconds);
    if (closure.thrown) std::rethrow_exception(closure.thrown);
    check(status);
    return nanoseconds;
  }
};

// Memory that the device can address and someone else owns. Span<const T> is read-only, and Span<T>{} is null.
template <typename T>
class Span {
 public:
  Span() = default;
  Span(T* data, size_t size) : data_(data), size_(size) {}
  template <typename U, typename = std::enable_if_t<std::is_same_v<const U, T>>>
  Span(Span<U> other) : Span(other.data(), other.size()) {}
  // Explicit, because only the host devices can address an ordinary container.
  template <typename Container, typename = decltype(std::declval<Container&>().data())>
  explicit Span(Container& container) : Span(container.data(), container.size()) {}

  T* data() const noexcept { return data_; }
  size_t size() const noexcept { return size_; }

  Span subspan(size_t offset, size_t count) const {
    if (offset > size_ || count > size_ - offset) throw Error(ACCY_ERROR_USAGE, "the subspan runs past the end");
    return {data_ + offset, count};
  }

 private:
  T* data_ = nullptr;
  size_t size_ = 0;
};

template <typename Container>
Span(Container& container) -> Span<std::remove_pointer_t<decltype(container.data())>>;

// Owns `size` elements of device memory, which start uninitialised unless they are given.
template <typename T>
class Array {
 public:
  Array() = default;
  Array(Device device, size_t size) : device_(std::move(device)), size_(size) {
    if (size > SIZE_MAX / sizeof(T)) throw Error(ACCY_ERROR_OUT_OF_MEMORY, "the array's size in bytes overflows");
    check(accy_allocate(device_.get(), size * sizeof(T), &data_));
  }
  Array(Device device, const T* host, size_t size) : Array(std::move(device), size) { copy_from_host(host); }
  Array(Device device, const std::vector<T>& host) : Array(std::move(device), host.data(), host.size()) {}
  Array(Array&& other) noexcept { *this = std::move(other); }
  Array& operator=(Array&& other) noexcept {
    std::swap(device_, other.device_);
    std::swap(data_, other.data_);
    std::swap(size_, other.size_);
    return *this;
  }
  ~Array() {
    if (data_ != nullptr) accy_free(device_.get(), data_);
  }

  T* data() noexcept { return static_cast<T*>(data_); }
  const T* data() const noexcept { return static_cast<const T*>(data_); }
  size_t size() const noexcept { return size_; }
  Span<T> span() { return {data(), size_}; }
  Span<const T> span() const { return {data(), size_}; }
  operator Span<T>() { return span(); }
  operator Span<const T>() const { return span(); }

  // Each copies size() elements after the stream's earlier work, and has ended when it returns.
  void copy_from_host(const T* host, void* stream = nullptr) {
    check(accy_copy_to_device(device_.get(), data_, host, size_ * sizeof(T), stream));
  }
  void copy_to_host(T* host, void* stream = nullptr) const {
    check(accy_copy_to_host(device_.get(), host, data_, size_ * sizeof(T), stream));
  }
  std::vector<T> to_host(void* stream = nullptr) const {
    std::vector<T> host(size_);
    copy_to_host(host.data(), stream);
    return host;
  }

 private:
  Device device_;
  void* data_ = nullptr;
  size_t size_ = 0;
};

// ---- Arguments ----

template <typename T>
accy_arg to_arg(Span<T> buffer) {
  return {std::is_const_v<T> ? ACCY_ARG_CONST_BUFFER : ACCY_ARG_BUFFER, type_of<T>,
          reinterpret_cast<uintptr_t>(buffer.data()), buffer.size()};
}
template <typename T>
accy_arg to_arg(Array<T>& buffer) {
  return to_arg(buffer.span());
}
template <typename T>
accy_arg to_arg(const Array<T>& buffer) {
  return to_arg(buffer.span());
}
inline accy_arg to_arg(accy_arg arg) { return arg; }
// A vector or a struct is passed by its address, so it must outlive the launch call.
template <typename T>
accy_arg to_arg(const T& scalar) {
  accy_arg arg{ACCY_ARG_SCALAR, type_of<T>, 0, 0};
  if constexpr (type_of<T> >= ACCY_OPAQUE) {
    arg.value = reinterpret_cast<uintptr_t>(&scalar);
  } else {
    __builtin_memcpy(&arg.value, &scalar, sizeof(T));
  }
  return arg;
}

// A call's arguments, when they are known only at run time. Every Kernel function that takes arguments takes this too.
struct Args {
  const accy_arg* data;
  size_t size;
};

// A scalar by name, for resolving: {"rows", 1000}.
struct NamedScalar : accy_named_scalar {
  template <typename Number>
  NamedScalar(const char* scalar, Number value) : accy_named_scalar{scalar, 0, static_cast<double>(value)} {
    if constexpr (std::is_integral_v<Number>) integer = static_cast<int64_t>(value);
  }
};

// ---- Bundles ----

// Valid as long as its bundle, or a kernel loaded from that, exists.
class Entry {
 public:
  explicit Entry(const accy_entry* entry) : entry_(entry) {}

  const accy_entry* get() const noexcept { return entry_; }
  std::string target() const { return accy_entry_target(entry_); }
  std::string family() const { return accy_entry_family(entry_); }
  // Empty if the entry has no such parameter.
  std::string parameter(detail::Text name) const {
    const char* value = accy_entry_parameter(entry_, name.data);
    return value != nullptr ? value : "";
  }
  std::string operation() const { return accy_entry_operation(entry_); }
  bool is_tuned() const { return accy_entry_is_tuned(entry_) != 0; }
  size_t argument_count() const { return accy_entry_argument_count(entry_); }
  bool runs_on(const accy_device_info& device) const { return accy_entry_check_code(entry_, &device) == ACCY_OK; }

 private:
  const accy_entry* entry_;
};

class Bundle : public detail::SharedOwner<accy_bundle, accy_bundle_close, accy_bundle_retain> {
 public:
  Bundle() = default;
  explicit Bundle(detail::Text path) { check(accy_bundle_open(path.data, &handle_)); }
  // `data` must outlive the bundle and its kernels.
  Bundle(const void* data, size_t size) { check(accy_bundle_open_memory(data, size, &handle_)); }

  void verify() const { check(accy_bundle_verify(get())); }
  void attach_tuning(const Bundle& source) { check(accy_bundle_attach_tuning(get(), source.get())); }

  size_t size() const { return accy_bundle_entry_count(get()); }
  Entry entry(size_t index) const {
    const accy_entry* found = nullptr;
    check(accy_bundle_entry(get(), index, &found));
    return Entry(found);
  }
  Entry find(detail::Text target) const {
    const accy_entry* found = nullptr;
    check(accy_bundle_find(get(), target.data, &found));
    return Entry(found);
  }
  // resolve(device.info(), "demo.saxpy", "dtype=f64", {{"n", 1000}})
  Entry resolve(const accy_device_info& device, detail::Text family, detail::Text parameters,
                std::initializer_list<NamedScalar> scalars, std::string* explanation = nullptr) const {
    static_assert(sizeof(NamedScalar) == sizeof(accy_named_scalar));
    return Entry(detail::choose_entry(explanation, [&](const accy_entry** out, char* text, size_t room) {
      return accy_bundle_resolve(get(), &device, family.data, parameters.data, scalars.begin(), scalars.size(), out,
                                 text, room);
    }));
  }
  // match("demo.saxpy", "", {{"x", ACCY_F64}})
  Entry match(detail::Text family, detail::Text parameters, const std::vector<accy_named_type>& types) const {
    const accy_entry* found = nullptr;
    check(accy_bundle_match(get(), family.data, parameters.data, types.data(), types.size(), &found));
    return Entry(found);
  }
};

inline Device::Device(detail::Text name, const Bundle& bundle, const accy_device_options* options) {
  check(accy_device_open(name.data, bundle.get(), options, &handle_));
}

// The arguments of an entry or of a family's kernel, for a caller that knows them only at run time.
class Signature : public detail::Owner<accy_signature, accy_signature_close> {
 public:
  Signature() = default;
  Signature(Entry entry, const accy_device_info& device) { check(accy_signature_open(entry.get(), &device, &handle_)); }
  Signature(const Bundle& bundle, const accy_device_info& device, detail::Text family, detail::Text parameters = "") {
    check(accy_signature_open_family(bundle.get(), &device, family.data, parameters.data, &handle_));
  }

  size_t size() const { return accy_signature_argument_count(get()); }
  const accy_argument_info& argument(size_t index) const {
    if (index >= size()) throw Error(ACCY_ERROR_USAGE, "the signature has no such argument");
    return *accy_signature_argument(get(), index);
  }
  std::vector<Entry> entries() const {
    std::vector<Entry> list;
    while (const accy_entry* next = accy_signature_entry(get(), list.size())) list.emplace_back(next);
    return list;
  }
  Entry infer(accy_arg* args, accy_shape* shapes, size_t count) const {
    const accy_entry* entry = nullptr;
    check(accy_signature_infer(get(), args, shapes, count, &entry));
    return Entry(entry);
  }
};

// ---- Kernels ----

// Where a launch runs, and the workspace that the caller lends it.
struct Launch {
  void* stream = nullptr;
  void* workspace = nullptr;
  size_t workspace_bytes = 0;
};

// Arguments are Arrays, Spans and scalars of exactly the declared types: 2u for a u32, 0.5f for an f32.
// Any number of threads may call a kernel at once, on any streams.
class Kernel : public detail::Owner<accy_kernel, accy_kernel_unload> {
 public:
  Kernel() = default;
  Kernel(Entry entry, Device device, uint64_t interface_hash = 0) : device_(std::move(device)) {
    check(accy_kernel_load(entry.get(), device_.get(), interface_hash, &handle_));
  }
  // A family's interchangeable entries, resolved at each call. `parameters` is like "dtype=f64".
  Kernel(const Bundle& bundle, Device device, detail::Text family, detail::Text parameters = "",
         uint64_t interface_hash = 0)
      : device_(std::move(device)) {
    check(accy_kernel_load_family(bundle.get(), device_.get(), family.data, parameters.data, interface_hash, &handle_));
  }

  // Launches on the default stream.
  template <typename... Arguments>
  void operator()(Arguments&&... arguments) const {
    launch_on(nullptr, arguments...);
  }

  // Launches with a workspace that the kernel owns, as accy_launch_on does.
  template <typename... Arguments>
  void launch_on(void* stream, Arguments&&... arguments) const {
    const auto use = [&](Args args) { return accy_launch_on(get(), args.data, args.size, stream); };
    check(with_args(use, arguments...));
  }

  // Allocates the workspace for such a call ahead of it, as accy_kernel_reserve does.
  template <typename... Arguments>
  void reserve(Arguments&&... arguments) const {
    check(accy_kernel_reserve(get(), workspace_size(arguments...)));
  }

  template <typename... Arguments>
  void launch(const Launch& where, Arguments&&... arguments) const {
    const auto use = [&](Args args) {
      return accy_launch(get(), args.data, args.size, where.workspace, where.workspace_bytes, where.stream);
    };
    check(with_args(use, arguments...));
  }

  template <typename... Arguments>
  size_t workspace_size(Arguments&&... arguments) const {
    size_t bytes = 0;
    const auto use = [&](Args args) { return accy_kernel_workspace_size(get(), args.data, args.size, &bytes); };
    check(with_args(use, arguments...));
    return bytes;
  }

  // The entry that such a call would run. `explanation` may be null.
  template <typename... Arguments>
  Entry choose(std::string* explanation, Arguments&&... arguments) const {
    return Entry(detail::choose_entry(explanation, [&](const accy_entry** out, char* text, size_t room) {
      return with_args([&](Args args) { return accy_kernel_choose(get(), args.data, args.size, out, text, room); },
                       arguments...);
    }));
  }

  const Device& device() const noexcept { return device_; }
  void* native_handle(size_t step = 0) const { return accy_kernel_native_handle(get(), step); }

 private:
  template <typename Use, typename... Arguments>
  static auto with_args(Use use, Arguments&... arguments) {
    if constexpr (sizeof...(Arguments) == 1 && (std::is_same_v<const Arguments, const Args> && ...)) {
      return use(arguments...);
    } else {
      const accy_arg args[] = {to_arg(arguments)..., accy_arg{}};  // an array cannot be empty
      return use(Args{args, sizeof...(Arguments)});
    }
  }

  Device device_;
};

}  // namespace accy
