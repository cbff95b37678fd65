#include "commands/bundle_tools.hpp"
#include "support/outputs.hpp"
#include "tuning/table.hpp"

namespace accy::generator {

void pack_tuning(const ConvertOptions& options) {
  check_outputs({options.output}, {options.input});
  write_file(options.output, pack({.name = "tuning", .tuning = read_tuning_table(options.input)}));
}

}  // namespace accy::generator
