// A family's kernel passes over the entries that a call's addresses or the device's limits rule out.
#include <random>

#include "fixture.hpp"

namespace accy::test {
namespace {

// Tells the test image which entry it is by its threads. The lower its distance, the more it is preferred.
EntryDraft variant(int threads, uint32_t distance, uint32_t alignment = 4) {
  EntryDraft it = saxpy("t" + std::to_string(threads), threads);
  it.about.default_distance = distance;
  it.argument("y").alignment = it.argument("x").alignment = alignment;
  return it;
}

void allow_in_place(EntryDraft& it) {
  it.argument("y").may_alias = 2;
  it.argument("x").may_alias = 1;
}

class Family {
 public:
  // Each record is for n = 100 or just above, the first the nearest.
  void load(const std::vector<EntryDraft>& entries, const std::vector<std::string>& winners = {}) {
    bundle = bundle_of(entries, [&](schema::BundleT& it) {
      int n = 100;
      for (const std::string& winner : winners) add_record(it, device.info().fingerprint, n++, winner);
    });
    kernel = Kernel(bundle, device, "demo.family");
  }

  // The threads of the entry that ran, with `y` and `x` at those elements of one array.
  uint32_t launch(size_t y, size_t x, uint32_t n = 100) {
    uint32_t threads = 0;
    const OnHostCall listener([&](const HostCall& call) { threads = call.abi.block[0]; });
    const size_t bytes = kernel.workspace_size(accy_arg{}, accy_arg{}, n, 1.0F);
    // Just past an aligned address, all of the slack is used up.
    kernel.launch({nullptr, workspace.data() + 1, bytes}, at(y), at(x), n, 1.0F);
    CHECK(kernel.choose(&why, at(y), at(x), n, 1.0F).target() == "t" + std::to_string(threads));
    return threads;
  }

  Span<float> at(size_t element) { return memory.span().subspan(element, 1000); }
  bool explains(const char* phrase) const { return why.find(phrase) != std::string::npos; }

  Device device{"emulator"};
  Array<float> memory{device, 4096};
  Array<char> workspace{device, 8192};
  Bundle bundle;
  Kernel kernel;
  std::string why;
};

TEST_CASE_FIXTURE(Family, "a record's winner and the default both give way to an entry that takes the addresses") {
  load({variant(256, 0, 16), variant(128, 1), variant(64, 2, 64), variant(32, 3, 32)}, {"t64", "t64", "t32"});
  CHECK(launch(0, 1024) == 64);
  CHECK(launch(0, 1024 + 8) == 32);
  CHECK(launch(4, 1024) == 256);
  CHECK(launch(0, 1024 + 1) == 128);
  CHECK(explains("must be aligned to 16 bytes"));

  const accy_arg odd = accy_buffer(ACCY_F32, reinterpret_cast<char*>(memory.data()) + 2, 1000);
  check_fails(ACCY_ERROR_MISALIGNED, {"t128", "to 4 bytes"}, [&] { kernel(odd, at(2048), 100U, 1.0F); });
  check_fails(ACCY_ERROR_BUFFER_TOO_SMALL, {"'x'"}, [&] { kernel(at(1), at(2048).subspan(0, 9), 100U, 1.0F); });
  CHECK(kernel.choose(nullptr, Span<float>(), Span<float>(), 100U, 1.0F).target() == "t64");
}

TEST_CASE_FIXTURE(Family, "a call in place passes over a winner that may not alias") {
  EntryDraft in_place = variant(256, 0);
  allow_in_place(in_place);
  load({in_place, variant(64, 1)}, {"t64"});
  CHECK(launch(0, 1024) == 64);
  CHECK(launch(0, 0) == 256);
  check_fails(ACCY_ERROR_OVERLAP, {"t256", "unless both start"}, [&] { launch(0, 1); });
}

TEST_CASE_FIXTURE(Family, "an entry that is only on request is no fallback") {
  EntryDraft slow = variant(64, 1);
  slow.about.only_on_request = true;
  load({variant(256, 0, 16), slow});
  check_fails(ACCY_ERROR_MISALIGNED, {"t256"}, [&] { launch(1, 2048); });
}

TEST_CASE_FIXTURE(Family, "each of the device's limits rules out a winner and a default, loaded or described") {
  for (const std::string limit : {"grid", "block", "cluster", "shared memory", "overflows"}) {
    CAPTURE(limit);
    // It fits while n is at most 100.
    EntryDraft greedy = variant(64, 0);
    const SlotIndex too_long = greedy.apply(Op::Less, greedy.constant(100), greedy["n"]);
    const auto jump = [&](int64_t fits, int64_t beyond) {
      return greedy.apply(Op::Select, too_long, greedy.constant(beyond), greedy.constant(fits));
    };
    schema::StepT& step = *greedy.about.kernels->steps[0];
    if (limit == "grid") step.grid[1] = jump(65535, 65536);
    if (limit == "block") step.block[1] = jump(16, 17);
    if (limit == "cluster") step.cluster = {jump(1, 9), greedy.constant(1), greedy.constant(1)};
    if (limit == "shared memory") step.shared_bytes = jump(227 * 1024, 227 * 1024 + 1);
    if (limit == "overflows") greedy.scratch("spare", greedy.apply(Op::Divide, too_long, jump(1, 0)));
    for (const auto& winners : {std::vector<std::string>{}, {"t64"}}) {
      load({greedy, variant(256, 1)}, winners);
      CHECK(launch(0, 1024, 100) == 64);
      CHECK(launch(0, 1024, 101) == 256);
      CHECK(explains(limit.c_str()));
      CHECK(bundle.resolve(device.info(), "demo.family", "", {{"n", 100}, {"a", 1}}).target() == "t64");
      CHECK(bundle.resolve(device.info(), "demo.family", "", {{"n", 101}, {"a", 1}}).target() == "t256");
    }
  }
}

TEST_CASE_FIXTURE(Family, "the workspace's size covers the entries that addresses can lead to, and no others") {
  std::vector<EntryDraft> entries{variant(256, 0, 16), variant(128, 1, 32), variant(64, 2), variant(32, 3)};
  for (size_t i = 0; i < entries.size(); ++i) {
    entries[i].scratch("spare", entries[i].constant(std::array{10, 4000, 300, 2000}.at(i)));
  }
  load(entries);
  CHECK(kernel.workspace_size(accy_arg{}, accy_arg{}, 100U, 1.0F) == 300 + ACCY_WORKSPACE_SLACK);
  load(entries, {"t32"});
  CHECK(kernel.workspace_size(accy_arg{}, accy_arg{}, 100U, 1.0F) == 2000 + ACCY_WORKSPACE_SLACK);
}

TEST_CASE_FIXTURE(Family,
                  "in any family, the first entry that takes the addresses runs, in the workspace that it sized") {
  std::mt19937 random(1);
  for (int round = 0; round < 40; ++round) {
    // The last takes any call.
    std::vector<EntryDraft> entries;
    for (uint32_t i = 0; i < 5; ++i) {
      EntryDraft& it = entries.emplace_back(variant(32 << i, i));
      for (const char* name : {"y", "x"}) it.argument(name).alignment <<= i < 4 ? random() % 3 : 0;
      if (i == 4 || random() % 2 != 0) allow_in_place(it);
      it.scratch("spare", it.constant(1 + random() % 4000));
    }
    std::vector<size_t> order{random() % 5, random() % 5, 0, 1, 2, 3, 4};
    load(entries, {entries[order[0]].about.target, entries[order[1]].about.target});
    for (const size_t y : {0, 1, 2}) {
      for (const size_t x : {y, size_t{2048}, size_t{2049}, size_t{2050}}) {
        const auto takes_it = [&](size_t i) {
          const schema::ArgumentT &written = entries[i].argument("y"), &read = entries[i].argument("x");
          return 4 * y % written.alignment == 0 && 4 * x % read.alignment == 0 && (x != y || written.may_alias != 0);
        };
        CHECK(launch(y, x) == 32U << *std::find_if(order.begin(), order.end(), takes_it));
      }
    }
  }
}

}  // namespace
}  // namespace accy::test
