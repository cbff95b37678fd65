// Which of a module's ready files serves each architecture.
#pragma once

#include <list>

#include "compile/ready_file.hpp"

namespace accy::generator {

class ReadyCode {
 public:
  explicit ReadyCode(const Module& module);

  // What goes into the fatbin, and the file that each comes from. A cubin or PTX keeps its own architecture, and PTX
  // is also assembled for the GPUs that have no cubin.
  using Choices = std::map<Architecture, const ReadyFile*>;
  Choices choose(const std::vector<Architecture>& wanted) const;

  // The PTX that suits the emulated GPU best. Null if there are only cubins.
  const ReadyFile* for_host(const Architecture& emulated) const;

  // For a device that nothing serves: a note, or a failure if an entry's other code would make it seem served.
  void report_gap(const std::string& cause) const;

 private:
  bool is_mixed() const;
  const ReadyFile* best_for(int gpu, bool takes_cubin) const;

  const Module& module_;
  const Family& family_;
  std::list<ReadyFile> files_;
};

}  // namespace accy::generator
