#include <unistd.h>

#include <algorithm>
#include <array>
#include <iomanip>
#include <iostream>

#include "commands/launching.hpp"
#include "npy/elements.hpp"
#include "report/text.hpp"
#include "run/devices.hpp"
#include "run/select_entry.hpp"
#include "run/staged_call.hpp"
#include "support/error.hpp"
#include "support/outputs.hpp"
#include "support/text.hpp"
#include "tuning/race.hpp"
#include "tuning/table.hpp"
#include "tuning/workloads.hpp"

namespace accy::generator {
namespace {

using schema::Access;

// Rewrites one line on a terminal, and is silent elsewhere. Empty text clears the line.
void show_progress(const std::string& text) {
  static const bool is_terminal = isatty(STDERR_FILENO) != 0;
  if (is_terminal) std::cerr << "\r\033[K" + text;
}

struct Entrant {
  const schema::EntryT* entry;
  Kernel kernel;
  Timing timing;
};

// One workload's candidates.
class Contest {
 public:
  Contest(const BoundCall& call, const Device& device, uint32_t alignment, const TuneOptions& options)
      : call_(call), device_(device), options_(options), staged_(call, device, alignment) {
    staged_.remember(Access::Out);
  }
  Contest(const Contest&) = delete;
  Contest& operator=(const Contest&) = delete;
  ~Contest() { show_progress(""); }

  // Runs it once, and compares its results with those of the first to enter.
  void enter(const schema::EntryT& entry, const OpenBundle& bundle) {
    show_progress(concat("checking candidate ", entrants_.size() + 1));
    if (const std::string reason = static_mismatch(entry, call_.known); !reason.empty()) {
      return skip(entry, reason);
    }
    try {
      Kernel kernel(bundle.handle.find(entry.target), device_);
      staged_.restore(Access::Out);
      first_runs_.push_back(staged_.time(entry, kernel));
      entrants_.push_back({&entry, std::move(kernel)});
    } catch (const Error& error) {
      constexpr std::array kRefusals{ACCY_ERROR_NO_CODE, ACCY_ERROR_DEVICE_LIMIT, ACCY_ERROR_OUT_OF_RANGE,
                                     ACCY_ERROR_REQUIREMENT, ACCY_ERROR_MISALIGNED};
      if (std::ranges::count(kRefusals, error.status()) == 0) throw;
      return skip(entry, replace_all(error.what(), entry.target + ": ", ""));
    }
    for (const size_t output : staged_.outputs()) check_agreement(output);
  }

  // Fastest first.
  const std::vector<Entrant>& rank() {
    if (entrants_.empty()) fail("no entry of ", call_.entry->family, " can run this call on ", device_.info().name);
    size_t launches = 0;
    const auto launch = [&](size_t index) {
      // Seldom, since a terminal that wakes up disturbs the next sample.
      if (launches++ % (4 * entrants_.size()) == 0) show_progress(concat("timing: ", launches, " launches"));
      staged_.restore(Access::InOut);
      return staged_.time(*entrants_[index].entry, entrants_[index].kernel);
    };
    const std::vector<Timing> timings = race(first_runs_, launch, options_.samples);
    for (size_t i = 0; i < timings.size(); ++i) entrants_[i].timing = timings[i];
    std::ranges::stable_sort(entrants_, {}, [](const Entrant& entrant) { return entrant.timing.median(); });
    show_progress("");
    return entrants_;
  }

  void save_winners_outputs(const std::map<std::string, std::string>& paths) {
    staged_.restore(Access::Out);
    staged_.run(*entrants_[0].entry, entrants_[0].kernel);
    staged_.save(paths);
  }

 private:
  static void skip(const schema::EntryT& entry, const std::string& reason) {
    show_progress("");
    std::cerr << "accy: skipping " << entry.target << ": " << reason << '\n';
  }

  void check_agreement(size_t output) {
    const schema::ArgumentT& buffer = *call_.entry->arguments[output];
    if (std::ranges::count(options_.ignored, buffer.name) != 0) return;
    HostMemory result = staged_.copy_of(output);
    const auto [reference, is_first] = references_.try_emplace(output);
    if (is_first) {
      reference->second = std::move(result);
      return;
    }
    const std::string difference =
        first_difference(buffer.type, reference->second.bytes(), result.bytes(), options_.tolerance);
    if (difference.empty()) return;
    fail(entrants_[0].entry->target, " and ", entrants_.back().entry->target, " disagree on ", buffer.name, ": ",
         difference, " (if that is allowed, see --tolerance and --ignore)");
  }

  const BoundCall& call_;
  const Device& device_;
  const TuneOptions& options_;
  StagedCall staged_;
  std::vector<Entrant> entrants_;
  std::vector<double> first_runs_;
  std::map<size_t, HostMemory> references_;
};

schema::TuningRecordT record_for(const BoundCall& call, const Device& device) {
  const schema::EntryT& entry = *call.entry;
  schema::TuningRecordT record;
  record.device = device.info().fingerprint;
  record.family = entry.family;
  record.family_fingerprint = entry.family_fingerprint;
  record.version = entry.version;
  record.operation = operation_of(entry);
  for (size_t i = 0; i < entry.arguments.size(); ++i) {
    if (!entry.arguments[i]->is_extent) continue;
    auto& extent = record.extents.emplace_back(std::make_unique<schema::ExtentT>());
    extent->name = entry.arguments[i]->name;
    extent->value = call.known[i].value_or(INT64_MAX);
  }
  return record;
}

void print_ranking(const std::vector<Entrant>& ranking) {
  Rows rows{{"rank", "median", "relative", "samples", "target"}};
  for (const Entrant& entrant : ranking) {
    const Timing& timing = entrant.timing;
    const double relative = timing.median() / ranking[0].timing.median();
    rows.push_back({concat(rows.size()), duration_text(timing.median()),
                    concat(std::fixed, std::setprecision(2), relative),
                    concat(timing.samples.size(), timing.dropped ? ", dropped" : ""), entrant.entry->target});
  }
  std::cout << table_text(rows) << std::flush;
}

// A target stands for all the entries that can replace it.
Signature interchangeable(const OpenBundle& bundle, const Device& device, const std::string& name,
                          GivenArguments& given) {
  const Candidates candidates = find_candidates(bundle.contents, name, given);
  const schema::EntryT& first = *candidates.entries[0];
  return {bundle.handle, device.info(), first.family,
          candidates.is_family ? choose_parameters(bundle.handle, candidates, given) : operation_of(first)};
}

uint32_t strictest_alignment(const std::vector<const schema::EntryT*>& entries) {
  uint32_t alignment = 1;
  for (const schema::EntryT* entry : entries) {
    for (const auto& argument : entry->arguments) alignment = std::max(alignment, argument->alignment);
  }
  return alignment;
}

void tune_one(const OpenBundle& bundle, const Device& device, const std::string& name, GivenArguments given,
              const TuneOptions& options) {
  const Signature signature = interchangeable(bundle, device, name, given);
  const BoundCall call = bind_call(bundle.contents, signature, given);
  const std::vector<const schema::EntryT*> candidates = entries_of(signature, bundle.contents);
  check_call_outputs(given, {options.bundle}, {options.table});
  Contest contest(call, device, strictest_alignment(candidates), options);
  schema::TuningRecordT record = record_for(call, device);
  std::cerr << "accy: tuning " << key_text(record) << ": " << count_text(candidates.size(), "candidate") << '\n';
  for (const schema::EntryT* entry : candidates) contest.enter(*entry, bundle);

  const std::vector<Entrant>& ranking = contest.rank();
  record.target = ranking[0].entry->target;
  record.winner_median_ns = ranking[0].timing.median();
  record.runner_up_median_ns = ranking.size() > 1 ? ranking[1].timing.median() : 0;
  record.sample_count = ranking[0].timing.samples.size();
  add_tuning_record(options.table, record);
  print_ranking(ranking);
  if (!given.outputs.empty()) contest.save_winners_outputs(given.outputs);
}

}  // namespace

void tune(const TuneOptions& options) {
  if (options.target.empty() == options.workloads.empty()) throw UsageError("tune takes either TARGET or --workloads");
  GivenArguments given = given_by(options.arguments, options.outputs);
  const std::vector<Workload> workloads =
      options.workloads.empty() ? std::vector<Workload>() : read_workloads(options.workloads);
  check_outputs({options.table}, {options.bundle, options.workloads});
  const OpenBundle bundle(options.bundle);
  check_can_add_to(options.table);
  const Device device = open_device(options.device, bundle.handle);
  if (workloads.empty()) return tune_one(bundle, device, options.target, std::move(given), options);

  // A mistake in one workload does not waste a night's run of the others.
  size_t failures = 0;
  for (const Workload& workload : workloads) {
    std::cout << "workload " << &workload - workloads.data() + 1 << " of " << workloads.size() << " (" << workload.place
              << ")" << std::endl;
    try {
      const fs::path folder = fs::path(options.workloads).parent_path();
      tune_one(bundle, device, workload.target, {.values = workload.arguments, .folder = folder}, options);
    } catch (const std::runtime_error& error) {
      std::cerr << "accy: " << workload.place << ": " << error.what() << '\n';
      ++failures;
    }
  }
  if (failures != 0) fail(failures, " of ", count_text(workloads.size(), "workload"), " failed");
}

}  // namespace accy::generator
