// The loader's size and host costs, on the built-in families' real entries and a driver that does nothing.
#include <malloc.h>

#include <accy/accy.hpp>
#include <filesystem>
#include <fstream>

#include "draft.hpp"
#include "exercise.hpp"
#include "report.hpp"

extern "C" int cuLaunchKernel(void*, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, void*,
                              void**, void**);

namespace accy::bench {
namespace {

using test::EntryDraft;

constexpr const char* kSpmv = "accy.kernel.sparse.spmv_csr_auto_family_256_f32";
const std::vector<std::string> kSpmvExtents{"rows", "nnz", "x_extent"};

EntryDraft generated_entry(const std::string& target) {
  const Bundle bundle(FOLDER "/bench_loader_kernels.accy");
  EntryDraft draft(*std::unique_ptr<schema::EntryT>(bundle.find(target).get()->about().UnPack()));
  for (const auto& step : draft.about.kernels->steps) {
    step->symbol = step->name;
    step->usage.clear();
  }
  return draft;
}

// Interchangeable entries, of which the last is the default.
std::vector<EntryDraft> copies(int count) {
  std::vector<EntryDraft> entries(count, generated_entry(kSpmv));
  for (int i = 0; i < count; ++i) {
    entries[i].about.target += std::to_string(i);
    entries[i].about.default_distance = count - 1 - i;
  }
  return entries;
}

// A short call is repeated in a plain loop, so that the clock and std::function do not count.
template <typename Work>
double nanoseconds_of(Work work) {
  constexpr int kRepeats = 100;
  const Sampler sampler = clocked([&] {
    for (int i = 0; i < kRepeats; ++i) work();
  });
  return interleaved_medians({sampler})[0] / kRepeats;
}

void add_open(Report& report) {
  const std::string path = FOLDER "/thousand.accy", target = std::string(kSpmv) + "617";
  // A program's first open also pays for the pages that the metadata is read into, which malloc_trim gives back.
  for (const bool fresh : {false, true}) {
    const char* input = fresh ? "1,000 entries, fresh memory" : "1,000 entries";
    if (!report.wants("open and find", input)) continue;
    std::ofstream(path, std::ios::binary) << test::pack(copies(1000), {test::fatbin()});
    const Sampler open = clocked([&] { Bundle(path).find(target); });
    const Sampler sampler = [&](uint64_t repeats) {
      double total = 0;
      for (uint64_t i = 0; i < repeats; ++i) {
        if (fresh) malloc_trim(0);
        total += open(1);
      }
      return total;
    };
    report.add({"open and find", input, interleaved_medians({sampler})[0], "ns", {{"budget", 1e6, 1, true}}});
  }
}

// A kernel computes again only what depends on the scalars that differ from its last call's.
class Call {
 public:
  Call(const Entry& entry, const std::vector<std::string>& changing)
      : args_(test::plausible_call(*entry.get(), true, kSize)) {
    const Signature signature(entry, {});
    for (size_t i = 0; i < args_.size(); ++i) {
      if (std::ranges::count(changing, signature.argument(i).name) != 0) changing_.push_back(i);
    }
    for (const std::string& name : changing) label_ += (label_.empty() ? ", new " : ", ") + name;
  }

  const std::string& label() const { return label_; }

  Args next() {
    ++calls_;
    for (const size_t i : changing_) args_[i].value = kSize + calls_ % 256;
    return {args_.data(), args_.size()};
  }

 private:
  static constexpr uint64_t kSize = 1000;

  std::vector<accy_arg> args_;
  std::vector<size_t> changing_;
  std::string label_;
  uint64_t calls_ = 0;
};

void add_launch(Report& report, const Device& gpu, const std::string& name, const std::string& target,
                const std::vector<std::string>& changing = {}) {
  const std::string bytes = test::pack({generated_entry(target)}, {test::fatbin()});
  const Bundle bundle(bytes.data(), bytes.size());
  Call call(bundle.entry(0), changing);
  const std::string job = "launch, over the driver call", input = name + call.label();
  if (!report.wants(job, input)) return;
  const Kernel kernel(bundle.entry(0), gpu);
  const Launch where{nullptr, reinterpret_cast<void*>(uint64_t{1} << 60), size_t{1} << 30};
  const double bare = nanoseconds_of([] { cuLaunchKernel(nullptr, 4, 1, 1, 256, 1, 1, 0, nullptr, nullptr, nullptr); });
  const double checked = nanoseconds_of([&] { kernel.launch(where, call.next()); });
  report.add({job, input, checked - bare, "ns", {{"budget", 100, 1, true}}});
}

void add_resolve(Report& report, const Device& gpu, int record_count) {
  const std::string input = "24 entries, " + std::to_string(record_count) + " records";
  const std::vector<EntryDraft> entries = copies(24);
  const std::string bytes = test::pack(entries, {test::fatbin()}, [&](schema::BundleT& bundle) {
    for (int i = 0; i < record_count; ++i) {
      const schema::EntryT& winner = entries[i % entries.size()].about;
      schema::TuningRecordT& record = *bundle.tuning.emplace_back(std::make_unique<schema::TuningRecordT>());
      record.device = gpu.info().fingerprint;
      record.family = winner.family;
      record.family_fingerprint = winner.family_fingerprint;
      record.version = winner.version;
      record.operation = bundle.entries[0]->operation;
      record.target = winner.target;
      for (const std::string& name : kSpmvExtents) {
        record.extents.push_back(std::make_unique<schema::ExtentT>(schema::ExtentT{{}, name, 1 + i * i * i}));
      }
    }
  });
  const Bundle bundle(bytes.data(), bytes.size());
  const Kernel kernel(bundle, gpu, "sparse.spmv_csr");
  Call repeated(bundle.entry(0), {}), changing(bundle.entry(0), kSpmvExtents);
  std::string why;
  kernel.choose(&why, repeated.next());
  const char* error = (why.find("nearest") != std::string::npos) == (record_count != 0) ? "" : "the wrong rule applied";
  const auto add = [&](const char* job, auto work) {
    if (report.wants(job, input))
      report.add({job, input, nanoseconds_of(work), "ns", {{"budget", 1000, 1, true}}, 0, error});
  };
  add("resolve a call", [&] { kernel.choose(nullptr, repeated.next()); });
  add("resolve a call with new extents", [&] { kernel.choose(nullptr, changing.next()); });
  add("resolve by names", [&] {
    bundle.resolve(gpu.info(), "sparse.spmv_csr", "", {{"rows", 1000}, {"nnz", 1000}, {"x_extent", 1000}});
  });
}

}  // namespace
}  // namespace accy::bench

int main(int argc, char** argv) {
  using namespace accy::bench;
  Report report("loader", argc, argv);
  report.describe(accy::Device("cpu").info().fingerprint);
  if (report.wants("size", "libaccy.so, stripped")) {
    const auto bytes = static_cast<double>(std::filesystem::file_size(FOLDER "/libaccy.stripped"));
    report.add({"size", "libaccy.so, stripped", bytes, "bytes", {{"budget", 256000, 1, true}}});
  }
  add_open(report);
  const accy::Device gpu("cuda");
  const char* filter = "accy.kernel.compaction.filter_family_nonzero_256_f32";
  const char* histogram = "accy.kernel.histogram.histogram_family_auto_256_f32";
  add_launch(report, gpu, "filter", filter);
  add_launch(report, gpu, "filter", filter, {"extent"});
  add_launch(report, gpu, "spmv_csr row_thread", "accy.kernel.sparse.spmv_csr_row_thread_family_256_f32");
  add_launch(report, gpu, "spmv_csr auto", kSpmv);
  add_launch(report, gpu, "spmv_csr auto", kSpmv, kSpmvExtents);
  add_launch(report, gpu, "histogram auto", histogram);
  add_launch(report, gpu, "histogram auto", histogram, {"count"});
  add_launch(report, gpu, "histogram auto", histogram, {"count", "bins"});
  for (const int records : {0, 100}) add_resolve(report, gpu, records);
  return report.finish();
}
