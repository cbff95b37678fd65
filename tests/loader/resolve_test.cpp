// Choosing code and entries for devices that are only described.
#include <sys/mman.h>
#include <unistd.h>

#include <bit>
#include <cmath>

#include "fixture.hpp"

namespace accy::test {
namespace {

constexpr accy_device_info kGpu{ACCY_DEVICE_CUDA, ACCY_CPU_BASELINE, 100, 90, 65536, 1, "cuda:0", "Some GPU", ""};

// Named "t256" and so on. 256 threads are the default, and each halving is one further from it.
EntryDraft variant(int threads, const std::string& suffix = "") {
  EntryDraft it = saxpy("t" + std::to_string(threads) + suffix, threads);
  it.parameter("threads", std::to_string(threads), true, threads == 256);
  it.about.default_distance = static_cast<uint32_t>(std::abs(std::log2(threads / 256.0)));
  return it;
}

EntryDraft limited(int threads, const std::string& suffix, int64_t min, int64_t max) {
  EntryDraft it = variant(threads, suffix);
  it.bound("n", min, max);
  (min == max ? it.argument("n").is_static : it.argument("n").is_narrowed) = true;
  return it;
}

std::string resolve(const Bundle& bundle, int64_t n, const char* parameters = "", std::string* why = nullptr) {
  return bundle.resolve(kGpu, "demo.family", parameters, {{"n", n}}, why).target();
}

bool mentions(const std::string& text, const char* phrase) { return text.find(phrase) != std::string::npos; }

TEST_CASE("cubins, suffixes and PTX run on the GPUs that they should") {
  const auto gpus_running = [](const char* architecture) {
    const Bundle bundle = open_bytes(pack({saxpy()}, {fatbin({architecture})}));
    std::vector<uint32_t> gpus;
    for (const uint32_t capability : {75, 80, 86, 87, 89, 90, 100, 103, 110, 120, 121}) {
      if (bundle.entry(0).runs_on({.kind = ACCY_DEVICE_CUDA, .compute_capability = capability}))
        gpus.push_back(capability);
    }
    return gpus;
  };
  using Gpus = std::vector<uint32_t>;
  CHECK(gpus_running("sm_80") == Gpus{80, 86, 89});
  CHECK(gpus_running("sm_87") == Gpus{87});
  CHECK(gpus_running("sm_100a") == Gpus{100});
  CHECK(gpus_running("sm_100f") == Gpus{100, 103});
  CHECK(gpus_running("sm_121") == Gpus{121});
  CHECK(gpus_running("compute_86") == Gpus{86, 87, 89, 90, 100, 103, 110, 120, 121});
  CHECK(gpus_running("compute_90a") == Gpus{90});
  CHECK(gpus_running("compute_100f") == Gpus{100, 103});
}

TEST_CASE("with no record, the entry closest to the defaults wins, then the most specialised, then the first") {
  const Bundle bundle =
      bundle_of({variant(64), variant(128), variant(512), variant(256), limited(256, "_narrow", 0, 100),
                 limited(256, "_static", 8, 8), limited(32, "_static", 9, 9)});
  std::string why;
  CHECK(resolve(bundle, 8) == "t256_static");
  CHECK(resolve(bundle, 9, "", &why) == "t256_narrow");
  CHECK(why.starts_with("t256_narrow: it is the closest to the family's defaults"));
  CHECK(mentions(why, "not t256_static: 'n' is 9, but must be 8"));
  CHECK(mentions(why, "not t256: it is less specialised"));
  CHECK(mentions(why, "not t32_static: it is further from the defaults"));
  CHECK(resolve(bundle, 101) == "t256");
  CHECK(resolve(bundle, 8, " threads = 64") == "t64");
  CHECK(resolve(bundle_of({variant(512), variant(128)}), 1, "", &why) == "t128");
  CHECK(mentions(why, "not t512: it is later in target order"));
  check_fails(ACCY_ERROR_NOT_FOUND, {"admits the call", "t32_static: 'n' is 8"},
              [&] { resolve(bundle, 8, "threads=32"); });
}

TEST_CASE("a parameter that is not tunable is never chosen for the caller") {
  EntryDraft single = variant(64, "_f32"), twice = variant(256, "_f64");
  single.parameter("dtype", "f32", false, true);
  twice.parameter("dtype", "f64", false, false);
  const Bundle bundle =
      bundle_of({single, twice}, [](auto& it) { add_record(it, "Some GPU", 5, "t256_f64").operation = "dtype=f64"; });
  CHECK(resolve(bundle, 5) == "t64_f32");
  CHECK(resolve(bundle, 5, "dtype=f64") == "t256_f64");
  check_fails(ACCY_ERROR_NOT_FOUND, {"'threads=256,dtype=f64'"}, [&] { resolve(bundle_of({twice}), 5); });
  check_fails(ACCY_ERROR_NOT_FOUND, {"'colour=red'"}, [&] { resolve(bundle, 5, "colour=red"); });
}

TEST_CASE("a question that cannot be answered says why") {
  const Bundle bundle = bundle_of({variant(256)});
  for (const char* parameters : {"threads", "=1", "a=1,,b=2", "a=1,a=1", ","}) {
    check_fails(ACCY_ERROR_USAGE, {"must be like"}, [&] { resolve(bundle, 1, parameters); });
  }
  const auto with = [&](std::initializer_list<NamedScalar> scalars) {
    bundle.resolve(kGpu, "demo.family", "", scalars);
  };
  check_fails(ACCY_ERROR_NOT_FOUND, {"no family 'demo'", "'demo.family'"},
              [&] { bundle.resolve(kGpu, "demo", "", {}); });
  check_fails(ACCY_ERROR_USAGE, {"needs the extent 'n'"}, [&] { with({{"a", 1}}); });
  check_fails(ACCY_ERROR_USAGE, {"no scalar 'x'"}, [&] { with({{"n", 1}, {"x", 1}}); });
  check_fails(ACCY_ERROR_USAGE, {"twice"}, [&] { with({{"n", 1}, {"n", 1}}); });
  check_fails(ACCY_ERROR_OUT_OF_RANGE, {"'n' is -1", "u32"}, [&] { with({{"n", -1}}); });
  check_fails(ACCY_ERROR_NOT_FOUND, {"requires finite(a)"}, [&] { with({{"n", 1}, {"a", 1e39}}); });
  check_fails(ACCY_ERROR_NO_CODE, {"no code for sm_70, only for sm_90, compute_75"}, [&] {
    bundle.resolve({.kind = ACCY_DEVICE_CUDA, .compute_capability = 70}, "demo.family", "", {{"n", 1}});
  });
  EntryDraft other = variant(128);
  other.argument("a").type = ACCY_F64;
  check_fails(ACCY_ERROR_INTERFACE, {"different arguments"}, [&] { resolve(bundle_of({variant(256), other}), 1); });
}

TEST_CASE("requirements, missing code and unknown static scalars rule entries out") {
  EntryDraft roomy = variant(256), fixed = variant(128);
  roomy.require(roomy.apply(Op::LessEqual, roomy["n"], static_cast<SlotIndex>(schema::Fact::MaxSharedBytes)), "fits",
                4);
  fixed.argument("a").is_static = true;
  fixed.argument("a").min = fixed.argument("a").max = std::bit_cast<int64_t>(double{0.1F});
  const Bundle bundle =
      bundle_of({roomy, fixed, variant(64), variant(32)}, [](auto& it) { it.entries[3]->cuda_image = -1; });
  std::string why;
  CHECK(resolve(bundle, 65536) == "t256");
  CHECK(resolve(bundle, 65537, "", &why) == "t32");
  CHECK(mentions(why, "not t256: requires fits (with n = 65537)"));
  CHECK(mentions(why, "not t128: 'a' is not given"));
  CHECK(mentions(why, "not t64: no code"));
  CHECK(bundle.resolve(kGpu, "demo.family", "", {{"a", 0.1}, {"n", 65537}}).target() == "t128");
  accy_device_info larger = kGpu;
  larger.max_shared_bytes *= 2;
  CHECK(bundle.resolve(larger, "demo.family", "", {{"n", 65537}}).target() == "t256");
}

TEST_CASE("the exact record wins, then the nearest by ratio whose entry admits the call") {
  const Bundle bundle = bundle_of({variant(64), variant(128), variant(256), limited(32, "", 0, 20)}, [](auto& it) {
    add_record(it, "Some GPU", 10, "t32");
    add_record(it, "Some GPU", 1000, "t64");
    add_record(it, "Some GPU", 100000, "t128");
  });
  std::string why;
  CHECK(resolve(bundle, 1000, "", &why) == "t64");
  CHECK(why.starts_with("t64: the exact tuning record (n = 1000) names it\n"));
  CHECK(resolve(bundle, 9000) == "t64");
  CHECK(resolve(bundle, 11000, "", &why) == "t128");
  CHECK(why.starts_with("t128: the nearest tuning record (n = 100000)"));
  CHECK(resolve(bundle, 0) == "t32");
  CHECK(resolve(bundle, 21) == "t256");
  CHECK(resolve(bundle, 1000, "threads=256") == "t256");

  char cut[8];
  const NamedScalar n("n", 1000);
  const accy_entry* entry = nullptr;
  check(accy_bundle_resolve(bundle.get(), &kGpu, "demo.family", nullptr, &n, 1, &entry, cut, sizeof cut));
  CHECK(std::string(cut) == "t64: th");
}

TEST_CASE("a record reaches a factor of 16 in each extent, or of 2 for an entry that is only on request") {
  EntryDraft winner = variant(64);
  for (const int factor : {16, 2}) {
    winner.about.only_on_request = factor == 2;
    const Bundle bundle = bundle_of({winner, variant(256)}, [](auto& it) { add_record(it, "Some GPU", 1023, "t64"); });
    std::string why;
    CHECK(resolve(bundle, 1024 * factor - 1) == "t64");
    CHECK(resolve(bundle, 1024 / factor - 1) == "t64");
    CHECK(resolve(bundle, 1024 * factor) == "t256");
    CHECK(resolve(bundle, 1024 / factor - 2, "", &why) == "t256");
    CHECK(mentions(why, "too far from the call's: 1"));
  }
}

TEST_CASE("a record out of reach does not hide a farther one that is in reach") {
  EntryDraft slow = variant(64);
  slow.about.only_on_request = true;
  const Bundle bundle = bundle_of({slow, variant(128), variant(256)}, [](auto& it) {
    add_record(it, "Some GPU", 1000, "t64");
    add_record(it, "Some GPU", 30000, "t128");
  });
  CHECK(resolve(bundle, 3000) == "t128");
}

TEST_CASE("a described GPU's limits come from its facts and from what ptxas reported") {
  EntryDraft greedy = variant(256);
  schema::StepT& step = *greedy.about.kernels->steps[0];
  step.usage = {{0, 128, 1024, 0, 0}};
  int64_t most = 0;
  SUBCASE("registers") {
    step.block[0] = greedy["n"];
    most = 65536 / 128;
  }
  SUBCASE("shared memory") {
    step.shared_bytes = greedy["n"];
    most = 65536 - 1024;
  }
  SUBCASE("residency") {
    step.cooperative = true;
    most = 100 * 2048;
  }
  const Bundle bundle = bundle_of({greedy, variant(128)});
  CHECK(resolve(bundle, most) == "t256");
  CHECK(resolve(bundle, most + 1) == "t128");
  const accy_device_info vague{.kind = ACCY_DEVICE_CUDA, .compute_capability = 90};
  CHECK(bundle.resolve(vague, "demo.family", "", {{"n", most + 1}}).target() == "t256");
}

TEST_CASE("a launch that waits for a scalar that was left out rules nothing out") {
  EntryDraft open = variant(256);
  open.about.kernels->steps[0]->block[0] = open.apply(Op::ToInteger, open["a"], open["a"]);
  const Bundle bundle = bundle_of({open, variant(128)});
  CHECK(resolve(bundle, 5) == "t256");
  CHECK(bundle.resolve(kGpu, "demo.family", "", {{"n", 5}, {"a", 2000}}).target() == "t128");
}

TEST_CASE("a later fact is read from callers that have it, and nothing is read past a released caller's struct") {
  EntryDraft cached = variant(256);
  cached.require(cached.apply(Op::LessEqual, cached["n"], cached.fact(schema::Fact::L2Bytes)), "n <= l2_bytes", 4);
  const Bundle bundle = bundle_of({cached, variant(128)});
  accy_device_info gpu = kGpu;
  for (gpu.l2_bytes = 90; gpu.l2_bytes < 110; ++gpu.l2_bytes) {
    CHECK(bundle.resolve(gpu, "demo.family", "", {{"n", 100}}).target() == (gpu.l2_bytes < 100 ? "t128" : "t256"));
  }

  // The released struct, ending where an unreadable page starts.
  constexpr size_t kReleasedBytes = 48;
  const size_t page = sysconf(_SC_PAGESIZE);
  auto* pages = static_cast<char*>(mmap(nullptr, 2 * page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
  REQUIRE(mprotect(pages + page, page, PROT_NONE) == 0);
  const auto* released =
      static_cast<accy_device_info*>(std::memcpy(pages + page - kReleasedBytes, &gpu, kReleasedBytes));
  const NamedScalar n("n", 100);
  const accy_entry* entry = nullptr;
  check((accy_bundle_resolve)(bundle.get(), released, "demo.family", nullptr, &n, 1, &entry, nullptr, 0));
  CHECK(Entry(entry).target() == "t128");
  CHECK(accy_entry_check_code(entry, released) == ACCY_OK);
  munmap(pages, 2 * page);
}

TEST_CASE("a fact from a later accy, or in a slot that is no constant, is refused") {
  const auto open_with = [](int fact, SlotIndex slot) {
    EntryDraft it = saxpy();
    it.about.program->facts.emplace_back(static_cast<schema::Fact>(fact), slot);
    bundle_of({it}).verify();
  };
  constexpr int kLast = static_cast<int>(schema::Fact::MAX);
  constexpr SlotIndex kFirstConstant = 8, kFirstInstruction = 32;
  open_with(kLast, kFirstConstant);
  check_fails(ACCY_ERROR_NEWER_FORMAT, {"device fact", "upgrade"}, [&] { open_with(kLast + 1, kFirstConstant); });
  for (const SlotIndex slot : {kFirstConstant - 1, +kFirstInstruction, 60000}) {
    check_fails(ACCY_ERROR_BAD_BUNDLE, {"not a constant"}, [&] { open_with(kLast, slot); });
  }
}

TEST_CASE("a record that is stale or another's is passed over") {
  const auto passed_over = [](const std::function<void(schema::TuningRecordT&)>& edit) {
    const auto add = [&](schema::BundleT& it) { edit(add_record(it, "Some GPU", 10, "t64")); };
    std::vector entries{variant(64), variant(256)};
    for (EntryDraft& entry : entries) entry.parameter("dtype", "f32", false, true);
    return resolve(bundle_of(entries, add), 10) == "t256";
  };
  CHECK(!passed_over([](auto& it) { it.operation = "dtype=f32"; }));
  CHECK(passed_over([](auto& it) { it.device = "Another GPU"; }));
  CHECK(passed_over([](auto& it) { it.family = "demo.other"; }));
  CHECK(passed_over([](auto& it) { ++it.family_fingerprint; }));
  CHECK(passed_over([](auto& it) { ++it.version; }));
  CHECK(passed_over([](auto& it) { it.operation = "dtype=f64"; }));
  CHECK(passed_over([](auto& it) { it.operation = "dtype=f32,order=descending"; }));
  CHECK(!passed_over([](auto& it) { it.operation = ""; }));  // from before the family had `dtype`
  CHECK(passed_over([](auto& it) { it.target = "t32"; }));
  CHECK(passed_over([](auto& it) { it.extents[0]->name = "rows"; }));
  CHECK(passed_over([](auto& it) { it.extents.clear(); }));
}

TEST_CASE("an entry that is only on request must be named or tuned") {
  EntryDraft slow = variant(64);
  slow.about.only_on_request = true;
  const std::vector<EntryDraft> entries{slow, limited(256, "", 0, 5)};
  check_fails(ACCY_ERROR_NOT_FOUND, {"only when named or tuned"}, [&] { resolve(bundle_of(entries), 6); });
  CHECK(resolve(bundle_of(entries), 6, "threads=64") == "t64");
  CHECK(resolve(bundle_of(entries, [](auto& it) { add_record(it, "Some GPU", 1, "t64"); }), 1) == "t64");
}

TEST_CASE("a family's kernel resolves at each call, with the records that it was loaded with") {
  const Device cpu("cpu");
  const auto table = [&](const char* target) {
    return open_bytes(pack({}, {}, [&](auto& it) { add_record(it, cpu.info().fingerprint, 1000, target); }));
  };
  Bundle bundle = bundle_of({variant(64), variant(128), variant(256), limited(256, "_static", 8, 8)});
  const auto chosen = [](const Kernel& kernel, uint32_t n) {
    return kernel.choose(nullptr, accy_arg{}, accy_arg{}, n, 1.0F).target();
  };
  Kernel untuned(bundle, cpu, "demo.family", "", 22);
  check_fails(ACCY_ERROR_INTERFACE, {"differs"}, [&] { return Kernel(bundle, cpu, "demo.family", "", 11); });
  check_fails(ACCY_ERROR_ARGUMENT_COUNT, {"(y, x, n, a)"}, [&] { untuned(1.0F); });
  CHECK(chosen(untuned, 8) == "t256_static");
  CHECK(saxpy_works(untuned, 8));
  check_fails(ACCY_ERROR_REQUIREMENT, {"t256: requires finite(a)"},
              [&] { untuned(Span<float>(), Span<float>(), 0U, NAN); });
  const Kernel only_static(bundle_of({limited(256, "_static", 8, 8)}), cpu, "demo.family");
  check_fails(ACCY_ERROR_OUT_OF_RANGE, {"must be 8"}, [&] { chosen(only_static, 9); });

  bundle.attach_tuning(table("t64"));
  const Kernel tuned(bundle, cpu, "demo.family");
  Bundle both = table("t64");
  both.attach_tuning(table("t128"));
  bundle.attach_tuning(both);
  bundle.attach_tuning(bundle);
  CHECK(chosen(untuned, 1000) == "t256");
  CHECK(chosen(tuned, 1000) == "t64");
  CHECK(chosen(Kernel(bundle, cpu, "demo.family"), 1000) == "t128");
  uint32_t threads = 0;
  const OnHostCall listener([&](const HostCall& call) { threads = call.abi.block[0]; });
  saxpy_works(tuned);
  CHECK(threads == 64);
}

}  // namespace
}  // namespace accy::test
