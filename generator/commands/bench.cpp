#include <iostream>

#include "commands/launching.hpp"
#include "commands/ready_call.hpp"
#include "report/json.hpp"
#include "tuning/race.hpp"

namespace accy::generator {

void bench(const BenchOptions& options) {
  ReadyCall ready(options);
  ready.staged.remember(schema::Access::InOut);
  const auto launch = [&](size_t) {
    ready.staged.restore(schema::Access::InOut);
    return ready.staged.time(*ready.call.entry, ready.kernel);
  };
  const Timing timing = race({launch(0)}, launch, options.samples)[0];
  ready.staged.save(ready.given.outputs);

  const std::string& target = ready.call.entry->target;
  if (options.json) {
    std::cout << timing_json(target, ready.device.info(), timing);
  } else {
    std::cout << target << " on " << ready.device.info().name << ": median " << duration_text(timing.median())
              << ", from " << duration_text(timing.samples.front()) << " to " << duration_text(timing.samples.back())
              << " in " << timing.samples.size() << " samples\n";
  }
}

}  // namespace accy::generator
