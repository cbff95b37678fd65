#include "run/staged_call.hpp"

#include <algorithm>
#include <iostream>
#include <list>

#include "npy/elements.hpp"
#include "support/process.hpp"
#include "support/types.hpp"

namespace accy::generator {

using schema::Access;

StagedCall::StagedCall(const BoundCall& call, Device device, uint32_t alignment)
    : call_(call), device_(std::move(device)) {
  require_all_arguments(call);
  for (const std::string& scalar : call.inferred) std::cerr << "accy: inferred " << scalar << '\n';
  for (const std::string& note : call.notes) std::cerr << "accy: " << note << '\n';
  for (size_t i = 0; i < call.arguments.size(); ++i) {
    const Binding& binding = call.arguments[i];
    if (!binding.shape) continue;
    Buffer& buffer = buffers_[i];
    buffer.bytes = size_of(*binding.shape, accy_type_size(array_type(i)));
    buffer.host = binding.file != nullptr ? binding.file->read(std::max(alignment, argument(i).alignment))
                                          : HostMemory(buffer.bytes);
    buffer.data = buffer.host.data();
    if (device_.info().kind == ACCY_DEVICE_CUDA) {
      // An empty buffer gets a byte, since null would mean that it is absent.
      buffer.on_gpu = Array<char>(device_, buffer.data, std::max<uint64_t>(buffer.bytes, 1));
      buffer.data = buffer.on_gpu.data();
      buffer.host = HostMemory();
    }
  }
}

accy_type StagedCall::array_type(size_t buffer) const {
  const NpyFile* file = call_.arguments[buffer].file;
  const accy_type type = argument(buffer).type;
  return file != nullptr ? file->type() : is_struct(type) ? type : element_of(type);
}

std::vector<accy_arg> StagedCall::prepare(const schema::EntryT& entry, const Kernel& kernel) {
  std::vector<accy_arg> list;
  for (size_t i = 0; i < entry.arguments.size(); ++i) {
    const schema::ArgumentT& declared = *entry.arguments[i];
    if (declared.access == Access::Scalar) {
      if (!declared.is_static) list.push_back(accy_scalar(declared.type, call_.arguments[i].scalar.data()));
    } else if (const auto buffer = buffers_.find(i); buffer != buffers_.end()) {
      const uint64_t length = buffer->second.bytes / accy_type_size(declared.type);
      list.push_back(accy_buffer(declared.type, buffer->second.data, length));
    } else {
      list.push_back(accy_buffer(declared.type, nullptr, 0));
    }
  }
  if (const size_t bytes = kernel.workspace_size(Args{list.data(), list.size()}); bytes > workspace_.size()) {
    workspace_ = {};
    workspace_ = Array<char>(device_, bytes);
  }
  return list;
}

void StagedCall::launch(const Kernel& kernel, const std::vector<accy_arg>& args) {
  kernel.launch({nullptr, workspace_.data(), workspace_.size()}, Args{args.data(), args.size()});
}

void StagedCall::run(const schema::EntryT& entry, const Kernel& kernel) {
  launch(kernel, prepare(entry, kernel));
  device_.synchronize();
}

double StagedCall::time(const schema::EntryT& entry, const Kernel& kernel) {
  const std::vector<accy_arg> args = prepare(entry, kernel);
  return device_.time([&] { launch(kernel, args); });
}

void StagedCall::remember(Access least) {
  for (auto& [index, buffer] : buffers_) {
    if (argument(index).access >= least) buffer.remembered = copy_of(index);
  }
}

void StagedCall::restore(Access least) {
  for (const auto& [index, buffer] : buffers_) {
    if (argument(index).access < least) continue;
    check(accy_copy_to_device(device_.get(), buffer.data, buffer.remembered.data(), buffer.bytes, nullptr));
  }
}

std::vector<size_t> StagedCall::outputs() const {
  std::vector<size_t> written;
  for (const auto& [index, buffer] : buffers_) {
    if (argument(index).access >= Access::Out) written.push_back(index);
  }
  return written;
}

HostMemory StagedCall::copy_of(size_t buffer) const {
  const Buffer& source = buffers_.at(buffer);
  HostMemory copy(source.bytes);
  check(accy_copy_to_host(device_.get(), copy.data(), source.data, source.bytes, nullptr));
  return copy;
}

std::string_view StagedCall::view_of(size_t buffer, HostMemory& copy) const {
  if (device_.info().kind != ACCY_DEVICE_CUDA) return buffers_.at(buffer).host.bytes();
  copy = copy_of(buffer);
  return copy.bytes();
}

void StagedCall::save(const std::map<std::string, std::string>& paths) const {
  // Ctrl-C waits, so that no temporary file is left; but not for a pipe, which may never be read.
  std::optional<DeferredInterrupts> interrupts;
  if (std::ranges::none_of(paths, [](const auto& path) { return fs::is_other(path.second); })) interrupts.emplace();
  std::list<OutputFile> files;
  for (const size_t index : outputs()) {
    const auto path = paths.find(argument(index).name);
    if (path == paths.end()) continue;
    HostMemory copy;
    write_npy(files.emplace_back(path->second), array_type(index), call_.arguments[index].shape.value_or(Shape()),
              view_of(index, copy));
  }
  for (OutputFile& file : files) file.commit();
}

void StagedCall::summarise_others(const std::map<std::string, std::string>& paths) const {
  for (const size_t index : outputs()) {
    const schema::ArgumentT& output = argument(index);
    if (paths.contains(output.name)) continue;
    HostMemory copy;
    const std::string summary = summary_of(output.type, view_of(index, copy));
    std::cout << output.name << ": " << type_name(output.type) << ' '
              << shape_text(call_.arguments[index].shape.value_or(Shape())) << (summary.empty() ? "" : " ") << summary
              << '\n';
  }
}

}  // namespace accy::generator
