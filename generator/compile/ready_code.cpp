#include "compile/ready_code.hpp"

#include <accy/format/architecture.hpp>
#include <iostream>

#include "support/text.hpp"

namespace accy::generator {
namespace {

GpuCode code_of(const ReadyFile& file) { return GpuCode::named(file.architecture.name()); }

}  // namespace

ReadyCode::ReadyCode(const Module& module) : module_(module), family_(module.family()) {
  for (const fs::path& name : module.recipe.sources) {
    const auto& [pattern, stated] = family_.sources.at(files_.size());
    const ReadyFile& file = files_.emplace_back(family_.folder() / name);
    const std::string own = file.architecture.name();
    if (stated && !code_of(file).runs_on(stated->capability))
      fail_at(pattern.place, name.string(), " is listed for ", stated->name(), ", but it holds code for ", own);
    for (const ReadyFile& other : files_) {
      if (other.architecture == file.architecture && other.bytes != file.bytes)
        fail_at(pattern.place, other.path.string(), " and ", file.path.string(), " are both for ", own,
                ". Ready files are not linked; list one for each architecture.");
    }
  }
}

const ReadyFile* ReadyCode::best_for(int gpu, bool takes_cubin) const {
  const ReadyFile* best = nullptr;
  auto source = family_.sources.begin();
  for (const ReadyFile& file : files_) {
    const int first_gpu = (source++)->architecture.value_or(file.architecture).capability;
    const bool suits = code_of(file).runs_on(gpu) && gpu >= first_gpu && (takes_cubin || !file.is_cubin());
    if (suits && (best == nullptr || code_of(file).is_preferred_to(code_of(*best)))) best = &file;
  }
  return best;
}

ReadyCode::Choices ReadyCode::choose(const std::vector<Architecture>& wanted) const {
  Choices choices;
  std::vector<std::string> unserved, present;
  for (Architecture architecture : wanted) {
    const bool is_cubin = architecture.kind == Architecture::Kind::Cubin;
    const ReadyFile* file = best_for(architecture.capability, is_cubin);
    const Module needed = module_.only([&](const Use& use) { return use.restriction.admits(architecture); });
    if (file == nullptr && (is_cubin || is_mixed()) && !needed.uses.empty()) unserved.push_back(architecture.name());
    // PTX that is asked for serves the GPUs of the future, and so does newer PTX.
    for (const ReadyFile& newer : files_) {
      if (!is_cubin && !newer.is_cubin() && newer.architecture.capability > architecture.capability)
        choices.emplace(newer.architecture, &newer);
    }
    if (file == nullptr) continue;
    if (!file->architecture.suffix.empty()) architecture.suffix = file->architecture.suffix;
    const Architecture shipped = is_cubin && !file->is_cubin() ? architecture : file->architecture;
    choices.emplace(shipped, file);
    for (const auto& [name, uses] : needed.only([&](const Use& use) { return !use.restriction.admits(shipped); }).uses)
      fail_at(uses[0]->place, file->path.string(), " holds code for ", shipped.name(),
              ", which the `architectures` of ", name, " must then list");
  }
  for (const ReadyFile& file : files_) {
    present.push_back(concat(file.path.filename().string(),
                             file.is_cubin() ? " is a cubin for sm_" : " has the PTX target sm_",
                             file.architecture.cuda_version()));
  }
  if (!unserved.empty())
    report_gap(concat(family_.name, " gets no code for ", join(unserved, ", "), ", since ", join(present, ", and ")));
  return choices;
}

bool ReadyCode::is_mixed() const {
  return std::ranges::any_of(module_.members, [](const Member& member) { return member.entry->kernels.size() > 1; });
}

void ReadyCode::report_gap(const std::string& cause) const {
  if (is_mixed()) {
    fail_at(family_.sources[0].path.place, cause,
            ". An entry runs it with another family's steps, so give the `family` step the `architectures` that it has "
            "code for.");
  }
  std::cerr << concat("note: ", cause, '\n');
}

// The host runs PTX for any GPU, as far as it knows the instructions.
const ReadyFile* ReadyCode::for_host(const Architecture& emulated) const {
  if (const ReadyFile* best = best_for(emulated.capability, false)) return best;
  const auto found = std::ranges::find(files_, false, &ReadyFile::is_cubin);
  return found != files_.end() ? &*found : nullptr;
}

}  // namespace accy::generator
