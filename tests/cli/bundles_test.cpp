// verify, extract, diff, merge and inspect --manifest.
#include <functional>

#include "bundle/contents.hpp"
#include "fixture.hpp"
#include "support/error.hpp"

namespace accy::generator {
namespace {

void write_changed(const BundleFolder& folder, const std::function<void(Contents&)>& change) {
  Contents contents = read_bundle(folder / "kernels.accy");
  change(contents);
  folder.write("changed.accy", pack(contents));
}

TEST_CASE_FIXTURE(BundleFolder, "verify") {
  check_mentions(ok("verify kernels.accy --for cpu,emulator").output, {"17 entries"});
  refuses("verify kernels.accy --for sm_89", 1, {"test.rows", "no code for sm_89 in 17 of 17"});
  refuses("verify kernels.accy --for sm_", 2, {"sm_89"});
  const std::string whole = read("kernels.accy");
  for (const size_t place : {size_t{20}, size_t{200}, whole.size() / 2, whole.size() - 1}) {
    std::string damaged = whole;
    damaged[place] ^= 1;
    for (const std::string& bytes : {damaged, whole.substr(0, place)}) {
      write("damaged.accy", bytes);
      refuses("verify damaged.accy", 1, {"damaged.accy"});
    }
  }
}

TEST_CASE_FIXTURE(BundleFolder, "extract writes each image, inside its folder") {
  const Contents contents = read_bundle(path() / "kernels.accy");
  const Words files = split(ok("extract kernels.accy -o a/b").output, '\n');
  REQUIRE(files.size() == contents.images.size());
  auto image = contents.images.begin();
  for (const std::string& file : files) {
    CHECK((file.starts_with("a/b/") && file.ends_with(".so")));
    CHECK((read(file) == image++->second.bytes));
  }

  fs::remove(path() / files[0]);
  fs::create_symlink(path() / "x.npy", path() / files[0]);
  ok("extract kernels.accy -o a/b");
  CHECK(read("x.npy").starts_with("\x93NUMPY"));
  refuses("extract kernels.accy -o x.npy", 1, {"x.npy"});
  write_changed(*this, [](Contents& changed) {
    Image& copy = changed.images["../escape"] = changed.images.begin()->second;
    copy.metadata.name = changed.entries["test.rows"].emulator_image = "../escape";
  });
  refuses("extract changed.accy -o a", 1, {"changed.accy", "name"});
  CHECK_FALSE(fs::exists(path() / "escape.so"));
}

TEST_CASE_FIXTURE(BundleFolder, "diff tells breaks from changes") {
  check_mentions(ok("diff kernels.accy kernels.accy").output, {"no differences"});
  const auto check_one_way_break = [&](const char* broken, const char* mended) {
    const ProcessResult forward = accy({"diff", "kernels.accy", "changed.accy"});
    CHECK(forward.status == 1);
    check_mentions(forward.output, {broken});
    check_mentions(ok("diff changed.accy kernels.accy").output, {mended});
  };
  write_changed(*this, [](Contents& changed) { changed.entries.erase("test.rows"); });
  check_one_way_break("test.rows: removed", "test.rows: added");
  write_changed(*this, [](Contents& changed) { changed.entries["test.rows"].cpu_images.clear(); });
  check_one_way_break("lost its code for cpu", "gained code for cpu");

  const std::string family = read("families/rows/family.yaml");
  const auto rebuild_with = [&](const char* from, const char* to) {
    write("families/rows/family.yaml", replace_all(family, from, to));
    build("kernels.yaml", "changed.accy");
  };
  rebuild_with("max: 1000", "max: 999");
  check_one_way_break("columns narrowed", "columns widened");
  rebuild_with("source:", "require: [rows != 3]\nsource:");
  check_one_way_break("now requires", "no longer requires");
  rebuild_with("shape: [1]}", "shape: [1], align: 16}");
  check_one_way_break("aligned to 16", "aligned to 4");
  rebuild_with("[rows + 1]", "[rows + 2]");
  const ProcessResult result = accy({"diff", "kernels.accy", "changed.accy"});
  CHECK(result.status == 1);
  check_mentions(result.output, {"interface changed", "i32[rows + 1]", "i32[rows + 2]"});
}

TEST_CASE_FIXTURE(BundleFolder, "merged shards are the unsharded bundle") {
  ok("tune kernels.accy test.axpy x=x.npy a=1 --samples 1 -o table.json");
  build("kernels.yaml", "whole.accy", "--tuning table.json");
  for (const int shard : {1, 2, 3, 4}) {
    build("kernels.yaml", concat(shard, ".accy"), concat("--tuning table.json --shard ", shard, "/4"));
  }
  ok("merge 3.accy 1.accy 4.accy 2.accy 1.accy -o merged.accy");
  CHECK((read("merged.accy") == read("whole.accy")));

  refuses("merge 1.accy 4.accy 1.accy -o merged.accy", 1, {"shard 2/4", "missing, with 1 more"});
  build("kernels.yaml", "other.accy", "--shard 2/4");
  refuses("merge 1.accy other.accy 3.accy 4.accy -o merged.accy", 1, {"missing", "builds that differ"});
  refuses("merge 1.accy 2.accy 3.accy 4.accy -o 1.accy", 1, {"is an input"});
  check_mentions(ok("inspect 3.accy").output, {"shard 3 of 4"});

  const auto check_conflict = [&](const std::function<void(Contents&)>& change, const char* thing) {
    write_changed(*this, change);
    refuses("merge kernels.accy changed.accy -o merged.accy", 1, {"kernels.accy and changed.accy", thing});
    CHECK((read("merged.accy") == read("whole.accy")));
  };
  check_conflict([](Contents& changed) { ++changed.entries["test.rows"].metadata.version; }, "entry test.rows");
  check_conflict([](Contents& changed) { changed.images.begin()->second.bytes += '!'; }, "image");
  check_conflict([](Contents& changed) { changed.tools.begin()->second.version = "0.1"; }, "against 0.1");
}

TEST_CASE_FIXTURE(BundleFolder, "inspect --manifest builds the same bundle") {
  write("again.yaml", ok("inspect kernels.accy --manifest").output);
  build("again.yaml", "again.accy");
  CHECK((read("again.accy") == read("kernels.accy")));
}

TEST_CASE_FIXTURE(BundleFolder, "CUDA images" * doctest::test_suite("cuda")) {
  write("one.yaml", "{families: [families], instances: [{family: test.rows}]}");
  build("one.yaml", "wide.accy", "--arch sm_80,compute_90");
  build("one.yaml", "narrow.accy", "--arch sm_80");
  check_mentions(ok("inspect narrow.accy").output, {"a driver for CUDA 1"});
  check_mentions(ok("inspect narrow.accy test.rows rows=5").output, {"grid [5, 1, 1]", "sm_80: ", " registers"});
  ok("verify wide.accy --for sm_89 --for sm_120");
  refuses("verify wide.accy --for sm_75", 1, {"test.rows", "sm_75"});
  refuses("verify narrow.accy --for sm_120", 1, {"test.rows", "sm_120"});
  check_mentions(accy({"diff", "wide.accy", "narrow.accy"}).output, {"lost its code for", "sm_90", "PTX"});
  const std::string file = split(ok("extract wide.accy -o images").output, '\n').at(0);
  CHECK(file.ends_with(".fatbin"));
  CHECK(read(file).starts_with("\x50\xed\x55\xba"));
}

}  // namespace
}  // namespace accy::generator
