#include "draft/from_ready_code.hpp"

#include "compile/ready_file.hpp"
#include "support/text.hpp"
#include "support/types.hpp"

namespace accy::generator {
namespace {

DraftParameter parameter_of(const ReadyParameter& ready) {
  const ptx::Type::Kind kind = ready.type.value_or(ptx::Type{}).kind;
  const bool is_float = kind == ptx::Type::Float;
  DraftParameter parameter{.members = {{}}};
  LayoutMember& own = parameter.members[0];
  if (ready.bytes == sizeof(uint64_t) && !is_float) {
    own.kind = LayoutMember::Kind::Pointer;
    if (ready.pointee_alignment == 0) parameter.remark = "or a scalar of 8 bytes";
  } else if (kind != ptx::Type::Bits) {
    own.type = find_type(concat(is_float ? 'f' : 'i', 8 * ready.bytes)).value_or(0);
  } else {
    parameter.remark = concat(ready.bytes, " bytes");
  }
  return parameter;
}

DraftKernel kernel_of(const std::string& symbol, const ReadyKernel& ready, const ReadyFile& file) {
  const std::string whole = ptx::source_name(symbol), name = whole.substr(0, whole.find_first_of("<["));
  DraftKernel kernel{.name = split(replace_all(name, " ", ":"), ':').back(),
                     .step_name = file.kernels.size() == 1 && name.find(' ') == std::string::npos ? name : symbol,
                     .runs_on_cpu = !file.is_cubin(),
                     .block = ready.required_block,
                     .has_dynamic_shared_memory = ready.has_dynamic_shared_memory};
  std::ranges::transform(ready.parameters, std::back_inserter(kernel.parameters), parameter_of);
  // Such as Triton's scratch.
  for (size_t i = ready.parameters.size();
       i-- > 0 && !ready.parameters[i].is_read && ready.parameters[i].pointee_alignment != 0;)
    kernel.parameters[i].is_null = true;
  return kernel;
}

}  // namespace

void add_ready_kernels(Draft& draft) {
  std::vector<ReadyFile> files(draft.sources.begin(), draft.sources.end());
  // PTX says more of its parameters.
  std::ranges::stable_sort(files, {}, &ReadyFile::is_cubin);
  std::map<std::string, size_t> drafted;  // by symbol
  for (const ReadyFile& file : files) {
    for (const auto& [symbol, kernel] : file.kernels) {
      const auto [index, is_new] = drafted.try_emplace(symbol, draft.kernels.size());
      if (is_new) draft.kernels.push_back(kernel_of(symbol, kernel, file));
      draft.kernels[index->second].ready_files.push_back(file.path);
    }
  }
}

}  // namespace accy::generator
