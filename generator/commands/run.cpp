#include "commands/launching.hpp"
#include "commands/ready_call.hpp"

namespace accy::generator {

void run(const RunOptions& options) {
  ReadyCall ready(options);
  ready.run();
  ready.staged.save(ready.given.outputs);
  ready.staged.summarise_others(ready.given.outputs);
}

}  // namespace accy::generator
