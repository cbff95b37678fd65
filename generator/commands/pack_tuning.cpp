#include "commands/bundle_tools.hpp"
#include "tuning/table.hpp"

namespace accy::generator {

void pack_tuning(const ConvertOptions& options) {
  write_file(options.output, pack({.name = "tuning", .tuning = read_tuning_table(options.input)}));
}

}  // namespace accy::generator
