#include "commands/launching.hpp"
#include "commands/ready_call.hpp"

namespace accy::generator {

void run(const RunOptions& options) {
  ReadyCall ready(options);
  ready.staged.run(*ready.call.entry, ready.kernel);
  ready.staged.save(ready.given.outputs);
  ready.staged.summarise_others(ready.given.outputs);
}

}  // namespace accy::generator
