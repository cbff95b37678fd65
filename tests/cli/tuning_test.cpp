// The table, the timing and the tune command.
#include <accy/accy.hpp>
#include <set>
#include <thread>

#include "fixture.hpp"
#include "support/error.hpp"
#include "tuning/race.hpp"
#include "tuning/table.hpp"

namespace accy::generator {
namespace {

using doctest::Contains;

const std::string kRecord = R"({"key": {"device": "d", "family": "f", "family_fingerprint": "00000000000000ff",
  "version": 2, "operation": "dtype=f32", "extents": {"n": 5, "m": 6}}, "target": "t", "winner_median_ns": 800,
  "runner_up_median_ns": 1100.5, "sample_count": 30})";

std::string table_of(const std::string& second) { return concat(R"({"records": [)", kRecord, ", ", second, "]}"); }
std::vector<schema::TuningRecordT> parse(const std::string& text) { return parse_tuning_table(text, "t.json"); }

TEST_CASE("table: each part of the key tells records apart, and the last of a key wins") {
  const auto records = parse("\xef\xbb\xbf" + table_of(replace_all(replace_all(kRecord, R"("t")", R"("later")"),
                                                                   R"("n": 5, "m": 6)", R"("m": 6, "n": 5)")));
  REQUIRE(records.size() == 1);
  CHECK(records[0].target == "later");
  CHECK(records[0].family_fingerprint == 255);
  CHECK(records[0].runner_up_median_ns == 1100.5);
  for (const char* change : {"\"d\"|\"e\"", "\"f\"|\"g\"", "0ff|1ff", ": 2,|: 3,", "f32|f64", ": 5|: 7"}) {
    CHECK(parse(table_of(replace_all(kRecord, split(change, '|')[0], split(change, '|')[1]))).size() == 2);
  }
}

TEST_CASE("table: an error names the record") {
  const std::vector<Words> changes{
      {": 5", ": 1.9", "'n' must be an integer"},  {": 5", ": 9223372036854775808", "'n' must be an integer"},
      {": 30", ": -1", "'sample_count'"},          {": 2,", ": 4294967296,", "'version'"},
      {"800", "\"800\"", "'winner_median_ns'"},    {"0ff", "0fg", "hex digits"},
      {"\"target\"", "\"winner\"", "no 'target'"}, {kRecord, "7", "must be an object"}};
  for (const Words& change : changes) {
    const std::string table = table_of(replace_all(kRecord, change[0], change[1]));
    CHECK_THROWS_WITH_AS(parse(table), Contains("t.json: record 2"), Failure);
    CHECK_THROWS_WITH(parse(table), Contains(change[2].c_str()));
  }
  // What is not sound JSON has a line, but no record yet.
  for (const Words& change : std::vector<Words>{{"800", "1e999", "t.json:4:", "overflow"},
                                                {"\"t\"", "\"t\\u0000\"", "t.json:4:", "not Unicode text"},
                                                {"\"t\"", "\"\xff\"", "t.json:4:", "UTF-8"},
                                                {"\"m\"", "\"n\"", "t.json:4:", "repeated key 'n'"},
                                                {": 30", ": 30,", "t.json:5:", "line 5"},
                                                {": 30", ": " + std::string(200000, '['), "t.json:5:", "nest"}}) {
    const std::string table = table_of(replace_all(kRecord, change[0], change[1]));
    for (const size_t part : {2, 3}) CHECK_THROWS_WITH_AS(parse(table), Contains(change[part].c_str()), Failure);
  }
  CHECK_THROWS_WITH(parse("[]"), Contains("must be an object"));
  CHECK_THROWS_WITH(parse(R"({"records": {}})"), Contains("must be a list"));
  CHECK_THROWS_WITH(parse(R"({"version": 2})"), Contains("newer"));
  CHECK_THROWS_WITH(parse(table_of(kRecord) + '\0' + "junk"), Contains("NUL"));
  CHECK_THROWS_WITH(read_tuning_table("/dev/zero"), Contains("limit"));
}

TEST_CASE_FIXTURE(Folder, "table: concurrent writers lose no record and no note") {
  write("t.json", R"({"note": "mine", "records": []})");
  std::vector<std::thread> writers(4);
  for (size_t writer = 0; writer < writers.size(); ++writer) {
    writers[writer] = std::thread([this, writer] {
      schema::TuningRecordT record = parse(table_of(kRecord))[0];
      for (int i = 0; i < 10; ++i) {
        record.extents[0]->value = 10 * writer + i % 5;
        add_tuning_record(path() / "t.json", record);
      }
    });
  }
  for (std::thread& writer : writers) writer.join();
  CHECK(read_tuning_table(path() / "t.json").size() == 20);
  CHECK(split(read("t.json"), '[').size() == 2);
  check_mentions(read("t.json"), {"mine"});
}

TEST_CASE("race: warms up, takes turns, and drops the hopeless") {
  const std::vector<double> costs{1.2e6, 1e6, 3e6, 9e9};
  std::vector<size_t> order;
  const auto launch = [&](size_t i) {
    order.push_back(i);
    return costs[i] * (order.size() <= 3 ? 2 : 1);
  };
  const std::vector<Timing> timings = race(costs, launch, 0);
  CHECK(timings[0].samples == std::vector(30, 1.2e6));
  CHECK(timings[1].samples == std::vector(30, 1e6));
  CHECK((timings[2].dropped && timings[2].samples.size() == 5));
  CHECK((timings[3].dropped && std::ranges::count(order, 3) == 0));
  CHECK(std::search_n(order.begin(), order.end(), 4, 1) == order.end());
  CHECK(race(
            {1e9}, [](size_t) { return 1e9; }, 0)[0]
            .samples.size() == 9);
}

TEST_CASE("race: a lucky start drops nobody for good") {
  int launches = 0;
  const auto launch = [&](size_t i) { return i == 0 ? 2e8 : ++launches <= 6 ? 1e8 : 4e8; };
  const std::vector<Timing> timings = race({2e8, 1e8}, launch, 30);
  CHECK((!timings[0].dropped && timings[0].samples.size() == 30));
  CHECK(timings[1].median() == 4e8);
}

const std::string kTune = "tune kernels.accy --device emulator --samples 3 -o table.json ";

TEST_CASE_FIXTURE(BundleFolder, "tune records the winner, and resolving follows the table") {
  const ProcessResult tuned = ok(kTune + "test.axpy y=y.npy x=x.npy a=1 --out y=z.npy");
  check_mentions(tuned.errors, {"skipping test.narrow", "skipping test.axpy4"});
  check_mentions(tuned.output, {"plus_16_f32", "plus_32_f32", "plus_64_f32"});
  CHECK(read("z.npy").ends_with(bytes_of<float>({11, 22, 33})));
  std::vector<schema::TuningRecordT> records = read_tuning_table(path() / "table.json");
  REQUIRE(records.size() == 1);
  CHECK(split(tuned.output, '\n').at(1).ends_with(records[0].target));
  CHECK(records[0].winner_median_ns <= records[0].runner_up_median_ns);
  CHECK(records[0].sample_count == 3);

  records[0].target = "test.axpy_plus_64_f32";
  add_tuning_record(path() / "table.json", records[0]);
  build("kernels.yaml", "tuned.accy", "--tuning table.json --winners-only");
  check_mentions(ok("run tuned.accy test.axpy x=x.npy a=1 --device emulator").errors, {"plus_64_f32", "exact"});
  check_mentions(ok("inspect tuned.accy test.axpy n=60 --for emulator").errors, {"plus_64_f32", "nearest"});
  check_mentions(ok("inspect tuned.accy test.axpy n=900 --for emulator --explain").errors,
                 {"chose test.axpy_plus_32_f32", "too far"});
  check_mentions(ok("run tuned.accy test.axpy x=x.npy a=1 --device cpu").errors, {"plus_32_f32", "default"});
  std::set<std::string> kept;
  for (const auto& [target, entry] : read_bundle(path() / "tuned.accy").entries) kept.insert(target);
  CHECK(kept == std::set<std::string>{"test.axpy4", "test.axpy_minus_32_f32", "test.axpy_minus_32_f64",
                                      "test.axpy_plus_32_f32", "test.axpy_plus_32_f64", "test.axpy_plus_64_f32",
                                      "test.echo", "test.narrow", "test.rows"});

  ok("pack-tuning table.json -o table.accy");
  Bundle bundle((path() / "kernels.accy").string());
  bundle.attach_tuning(Bundle((path() / "table.accy").string()));
  CHECK(bundle.resolve(Device("emulator").info(), "test.axpy", "", {{"n", 3}}).target() == records[0].target);
}

TEST_CASE_FIXTURE(BundleFolder, "winners: a stale record keeps nothing, and a default's fallback stays") {
  ok(kTune + "test.axpy_plus_16_f32 x=x.npy a=1");
  Contents contents = read_bundle(path() / "kernels.accy");
  contents.tuning = read_tuning_table(path() / "table.json");
  contents.tuning.at(0).target = "test.axpy_plus_64_f32";
  ++contents.tuning[0].version;
  // Only this one limits n.
  contents.entries.at("test.axpy_minus_64_f32").metadata.default_distance = 0;
  contents.entries.at("test.axpy_minus_32_f32").metadata.default_distance = 1;
  contents.entries.at("test.axpy_minus_16_f32").metadata.default_distance = 2;
  keep_winners(contents);
  CHECK_FALSE(contents.entries.contains("test.axpy_plus_64_f32"));
  CHECK((contents.entries.contains("test.axpy_minus_64_f32") && contents.entries.contains("test.axpy_minus_32_f32")));
  CHECK_FALSE(contents.entries.contains("test.axpy_minus_16_f32"));
}

TEST_CASE_FIXTURE(BundleFolder, "winners: an entry stays if it takes addresses or sizes that the default does not") {
  const std::string family = replace_all(read("families/axpy/family.yaml"), "  - threads < 64 || n <= 1000\n", "");
  write("axpy.yaml", "{architectures: [cpu], families: [families], instances: [{family: test.axpy, threads: tune}]}");
  write("table.json", R"({"records": []})");
  const auto kept_with = [&](const std::string& from, const std::string& to) {
    write("families/axpy/family.yaml", replace_all(family, from, to));
    build("axpy.yaml", "kept.accy", "--tuning table.json --winners-only");
    Words targets;
    for (const auto& [target, entry] : read_bundle(path() / "kept.accy").entries)
      targets.push_back(split(target, '_').at(2));
    return join(targets, " ");
  };
  CHECK(kept_with("in: dtype,", "in: dtype, align: 16,") == "32");
  CHECK(kept_with("in: dtype,", "in: dtype, align: threads / 4,") == "16 32");
  CHECK(kept_with("block: [threads]", "block: [threads]\n    shared_bytes: threads * 4") == "32");
  CHECK(kept_with("block: [threads]", "block: [threads]\n    shared_bytes: threads * n") == "16 32");
  CHECK(kept_with("block: [threads]", "block: [threads]\n    cooperative: true") == "32 64");
  CHECK(kept_with("grid: [", "grid: [1, ") == "32 64");
}

TEST_CASE_FIXTURE(BundleFolder, "tune: workloads, disagreement and a table that cannot be added to") {
  write("in/f64.npy", npy_bytes("<f8", "(1,)", bytes_of<double>({1})));
  write("in/work.yaml", R"(
    - {target: test.axpy, arguments: {x: f64.npy, a: 1}}
    - {target: test.axpy, arguments: {x: f64.npy, a: 1, sign: minus}}
    - {target: test.axpy, arguments: {x: ../x.npy, a: 1, sign: minus}})");
  refuses(kTune + "--workloads in/work.yaml", 1, {"work.yaml:3", "skew_1", "disagree on y", "-1 against 0", "1 of 3"});
  CHECK(read_tuning_table(path() / "table.json").size() == 2);
  ok(kTune + "--workloads in/work.yaml --ignore y");
  CHECK(read_tuning_table(path() / "table.json").size() == 3);

  write("bad.yaml", "- {target: test.axpy, argument: {}}");
  refuses(kTune + "--workloads bad.yaml", 1, {"bad.yaml:1:", "did you mean 'arguments'"});
  refuses(kTune, 2, {"TARGET or --workloads"});
  write("table.json", table_of("{}"));
  refuses(kTune + "test.axpy x=x.npy a=1", 1, {"table.json: record 2"});
  CHECK(read("table.json") == table_of("{}"));
}

}  // namespace
}  // namespace accy::generator
