// The program's conventions, and run, bench and inspect.
#include "fixture.hpp"
#include "support/error.hpp"

namespace accy::generator {
namespace {

const std::string kAxpy = "run kernels.accy test.axpy_plus_32_f32 --device cpu ";
const std::string kRows = "run kernels.accy test.rows --device emulator ";

std::string f32_file(const std::vector<float>& values) {
  return npy_bytes("<f4", concat('(', values.size(), ",)"), bytes_of(values));
}

// With no white space, to compare pieces of it.
std::string json_of(const BundleFolder& folder, const std::string& line) {
  std::string json = folder.ok(line + " --json").output;
  std::erase_if(json, [](char c) { return c == ' ' || c == '\n'; });
  return json;
}

TEST_CASE_FIXTURE(BundleFolder, "usage, and output that cannot be written") {
  CHECK(ok("--version").output.starts_with("accy 0."));
  check_mentions(ok("--help").output, {"inspect", "tune"});
  refuses("", 2, {"subcommand"});
  refuses("inspct kernels.accy", 2, {"did you mean 'inspect'"});
  refuses("verify kernels.accy --fast", 2, {"--fast"});
  refuses("run kernels.accy", 2, {"TARGET"});
  refuses("verify missing.accy", 1, {"missing.accy"});
  for (const char* script : {R"("$0" inspect kernels.accy > /dev/full)", R"("$0" inspect kernels.accy >&-)",
                             R"(mkfifo pipe; exec 3<>pipe 4>pipe 3>&-; "$0" inspect kernels.accy >&4)"}) {
    const ProcessResult result = run_process({"sh", "-c", script, ACCY_PROGRAM}, path());
    CHECK(result.status == 1);
    check_mentions(result.errors, {"cannot write to standard output"});
  }
}

TEST_CASE_FIXTURE(BundleFolder, "run: outputs start as their file or as zeros, and may replace their input") {
  CHECK(ok(kAxpy + "x=x.npy a=2").output == "y: f32 (3,) [2, 4, 6], min 2, max 6, sum 12\n");
  CHECK(ok(kAxpy + "--out y=y.npy y=y.npy x=y.npy a=-0.5").output.empty());
  CHECK(read("y.npy") == f32_file({5, 10, 15}));

  write_f32("empty.npy", {});
  write("one.npy", npy_bytes("<f4", "()", bytes_of<float>({4})));
  ok(kAxpy + "x=empty.npy a=1 --out y=out.npy");
  CHECK(read("out.npy") == f32_file({}));
  ok(kAxpy + "x=one.npy a=one.npy --out y=out.npy");
  CHECK(read("out.npy") == f32_file({16}));

  check_mentions(ok(kAxpy + "y=y.npy x=x.npy n=2 a=1 --out y=out.npy").errors, {"first 2 elements of x"});
  CHECK(read("out.npy") == f32_file({6, 12, 15}));
  const std::string piped = R"(cat x.npy | "$0" )" + kAxpy + "x=/dev/stdin a=1 --out y=/dev/stdout | cat";
  CHECK(run_process({"sh", "-c", piped, ACCY_PROGRAM}, path()).output == read("x.npy"));
}

TEST_CASE_FIXTURE(BundleFolder, "run: a file large enough to be mapped changes only through --out") {
  const std::vector<float> ones(300'000, 1), threes(ones.size(), 3);
  write_f32("big.npy", ones);
  const std::string before = read("big.npy");
  ok(kAxpy + "y=big.npy x=big.npy a=2");
  CHECK((read("big.npy") == before));
  ok(kAxpy + "y=big.npy x=big.npy a=2 --out y=big.npy");
  CHECK(read("big.npy").ends_with(bytes_of(threes)));
}

TEST_CASE_FIXTURE(BundleFolder, "run: a bad call is named, and leaves the earlier output") {
  write("f64.npy", npy_bytes("<f8", "(1,)", bytes_of<double>({1})));
  write("cut.npy", read("x.npy").substr(0, 130));
  write_f32("long.npy", {1, 2, 3, 4});
  const std::string line = kAxpy + "--out y=y.npy ";
  refuses(line + "x=f64.npy a=1", 1, {"f64.npy", "dtype f64", "f32[n]", "test.axpy_plus_32_f64 takes that type"});
  refuses(line + "x=cut.npy a=1", 1, {"cut.npy", "too short"});
  refuses(line + "x=none.npy a=1", 1, {"none.npy", "No such file"});
  refuses(line + "x=x.npy n=4 a=1", 1, {"x.npy", "too small", "(4,)"});
  refuses(line + "x=x.npy y=long.npy a=1", 1, {"long.npy", "too large", "gives n = 3"});
  refuses(line + "x=x.npy a=nan", 1, {"finite(a)", "a = nan"});
  refuses(line + "x=x.npy a=1 n=2147483648", 1, {"n = 2147483648", "0 to 2147483647"});
  refuses(line + "x=x.npy a=1 threads=64", 1, {"threads=64", "it has 32"});
  refuses(line + "x=x.npy a=1x", 2, {"a must be a number", "'1x'"});
  refuses(line + "x=x.npy", 2, {"missing a (f32)"});
  refuses(line + "a=1 n=3", 2, {"missing x"});
  refuses(line + "x=x.npy a=1 a=2", 2, {"twice"});
  refuses(line + "x=x.npy a", 2, {"name=value"});
  refuses(line + "xx=x.npy a=1", 2, {"did you mean 'x'"});
  refuses(line + "x=x.npy a=1 --out x=z.npy", 2, {"unknown output 'x'"});
  refuses("run kernels.accy test.axpi x=x.npy", 1, {"did you mean 'test.axpy'"});
  refuses("run kernels.accy test.axpy x=x.npy a=1 --device tpu", 2, {"tpu"});
  CHECK(read("y.npy") == f32_file({10, 20, 30}));
}

TEST_CASE_FIXTURE(BundleFolder, "run: shapes settle extents") {
  write("offsets.npy", npy_bytes("<i4", "(3,)", bytes_of<int>({0, 10, 30})));
  write("table.npy", npy_bytes("<i4", "(2, 3)", bytes_of<int>({1, 4, 2, 5, 3, 6}), true));
  write("flat.npy", npy_bytes("<i4", "(6,)", bytes_of<int>({1, 2, 3, 4, 5, 6})));
  write("turned.npy", npy_bytes("<i4", "(3, 2)", bytes_of<int>({1, 2, 3, 4, 5, 6})));
  for (const std::string table : {"table.npy", "flat.npy"}) {
    ok(concat(kRows, "offsets=offsets.npy --out result=out.npy table=", table));
    CHECK(read("out.npy") == npy_bytes("<i4", "(2, 3)", bytes_of<int>({11, 12, 13, 24, 25, 26})));
  }
  const std::string line = kRows + "offsets=offsets.npy table=table.npy ";
  check_mentions(ok(line).errors,
                 {"inferred rows = 2 from offsets (offsets.npy, shape (3,))", "inferred columns = 3 from table"});
  CHECK(ok(line + "rows=2 columns=3").errors.find("inferred") == std::string::npos);
  check_mentions(ok(line + "bias=offsets.npy").output, {"[11, 22, 43, 24, 35, 56]"});
  check_mentions(ok(line + "flag=offsets.npy").output, {"flag: i32 (3,) [0, 10, 30]"});
  refuses(kRows + "offsets=offsets.npy table=turned.npy columns=3", 1, {"turned.npy", "(3, 2)", "(2, 3)"});
  refuses(kRows + "offsets=flat.npy table=table.npy", 1, {"table.npy", "gives rows = 5"});
  refuses(kRows + "offsets=flat.npy table=flat.npy", 2,
          {"the 6 elements of 'table' do not fit its shape with rows = 5,"});
  refuses(line + "--out result=a.npy --out flag=./a.npy", 1, {"two outputs"});
  refuses(line + "--out result=first.npy --out flag=/dev/full", 1, {"/dev/full"});
  CHECK_FALSE(fs::exists(path() / "first.npy"));
}

TEST_CASE_FIXTURE(BundleFolder, "no output replaces an input or another output, under any name") {
  const std::string call = " kernels.accy test.axpy --device cpu x=x.npy y=y.npy a=1 ";
  ok("tune" + call + "--samples 1 -o table.json");
  write("work.json", R"([{"target": "test.axpy", "arguments": {"x": "x.npy", "a": 1}}])");
  const std::vector<std::pair<std::string, std::string>> cases{
      {"run" + call + "--out y=", "kernels.accy"},
      {"bench" + call + "--out y=", "kernels.accy"},
      {"tune" + call + "-o ", "kernels.accy"},
      {"tune" + call + "-o table.json --out y=", "table.json"},
      {"tune kernels.accy --workloads work.json -o ", "work.json"},
      {"pack-tuning table.json -o ", "table.json"}};
  for (const auto& [line, input] : cases) {
    const std::string before = read(input);
    fs::create_symlink(input, path() / "soft");
    fs::create_hard_link(path() / input, path() / "hard");
    for (const std::string& name : Words{input, "soft", "hard", "missing/../" + input})
      refuses(line + name, 1, {input});
    CHECK((read(input) == before));
    for (const char* link : {"soft", "hard"}) fs::remove(path() / link);
  }

  fs::create_symlink("new.json", path() / "dangling");
  refuses("tune" + call + "-o new.json --out y=dangling", 1, {"two outputs"});
  const std::string image = split(ok("extract kernels.accy -o images").output, '\n').at(0);
  write(image, read("kernels.accy"));
  refuses("extract " + image + " -o images", 1, {"is an input"});
  ok("verify " + image);
}

TEST_CASE_FIXTURE(BundleFolder, "run: vectors, structs and the largest u64") {
  write("points.npy", npy_bytes("<f4", "(2, 2)", bytes_of<float>({1, 2, 3, 4})));
  write("many.npy", npy_bytes("<f4", "(256, 2)", std::string(2048, '\0')));
  write("pair.npy", npy_bytes("[('first', '<i4'), ('second', '<i4')]", "()", "abcdefgh"));
  const std::string line =
      "run kernels.accy test.echo --device cpu pair=pair.npy shift=10,20 seed=18446744073709551615 ";
  check_mentions(ok(line + "points=points.npy --out pairs=p.npy --out moved=m.npy").output, {"[18446744073709551615]"});
  CHECK(read("p.npy") == npy_bytes("|V8", "(1,)", "abcdefgh"));
  CHECK(read("m.npy") == npy_bytes("<f4", "(2, 2)", bytes_of<float>({11, 22, 13, 24})));
  refuses(line + "points=x.npy", 1, {"x.npy", "last axis of 2"});
  refuses(line + "points=many.npy", 1, {"n = 256", "u8"});
}

TEST_CASE_FIXTURE(BundleFolder, "run: a structured file must have the struct's fields") {
  check_mentions(ok("inspect kernels.accy test.echo").output, {"struct Pair, 8 bytes", "byte 4  second  i32"});
  write("points.npy", npy_bytes("<f4", "(1, 2)", bytes_of<float>({1, 2})));
  const auto line_with = [&](const std::string& dtype) {
    write("pair.npy", npy_bytes(dtype, "()", "abcdefgh"));
    return "run kernels.accy test.echo --device cpu pair=pair.npy shift=1,2 seed=1 points=points.npy";
  };
  for (const char* dtype :
       {"|V8", "[('f0', '<i4'), ('f1', '<u4')]", "[('both', [('a', '<i4')], (2,))]", "[('raw', '|V8')]"})
    ok(line_with(dtype));
  refuses(line_with("[('second', '<i4'), ('first', '<i4')]"), 1,
          {"pair.npy", "Pair has first (i32) at byte 0, where the file has second"});
  refuses(line_with("[('first', '<i4'), ('second', '<f4')]"), 1, {"second (i32) at byte 4", "'f4'"});
  refuses(line_with("[('first', '<i8')]"), 1, {"first (i32)", "'i8'"});
  refuses(line_with("[('first', '<i4'), ('', '|V4')]"), 1, {"second (i32)", "padding"});
  write("turned.npy", npy_bytes("[('second', '<i4'), ('first', '<i4')]", "(1,)", "abcdefgh"));
  refuses(concat(line_with("|V8"), " pairs=turned.npy"), 1, {"turned.npy does not fit pairs"});
}

TEST_CASE_FIXTURE(BundleFolder, "run: a bundle with only emulator code suggests that device") {
  write("checked.yaml", "{architectures: [emulator], families: [families], instances: [{family: test.echo}]}");
  build("checked.yaml", "checked.accy");
  refuses("run checked.accy test.echo", 1, {"no code for cpu", "--device emulator"});
}

TEST_CASE_FIXTURE(BundleFolder, "run: a family's name is resolved") {
  write("f64.npy", npy_bytes("<f8", "(1,)", bytes_of<double>({1})));
  const std::string line = "run kernels.accy test.axpy a=1 ";
  check_mentions(ok(line + "x=x.npy").errors, {"test.axpy_plus_32_f32", "default", "using cpu"});
  check_mentions(ok(line + "x=f64.npy").errors, {"test.axpy_plus_32_f64"});
  const ProcessResult named = ok(line + "x=x.npy sign=minus threads=64");
  check_mentions(named.errors + named.output, {"test.axpy_minus_64_f32", "[-1, -2, -3]"});
  check_mentions(ok(line + "x=x.npy --explain").errors, {"test.axpy_plus_64_f32", "test.narrow"});
  refuses(line + "x=x.npy sign=times", 1, {"sign=times", "minus, plus"});
  refuses(line + "x=x.npy dtype=f64", 1, {"x.npy has the dtype f32"});

  write_f32("four.npy", {1, 2, 3, 4});
  check_mentions(ok("run kernels.accy test_axpy4 x=four.npy a=2").output, {"[2, 4, 6, 8]"});
  write_f32("five.npy", {1, 2, 3, 4, 5});
  refuses(line + "x=four.npy y=five.npy", 1, {"five.npy", "too large"});
  refuses("run kernels.accy test.axpy4 x=four.npy a=2 n=3", 1, {"fixed at 4"});
}

TEST_CASE_FIXTURE(BundleFolder, "a scalar's default serves a call that leaves it out") {
  const std::string family = read("families/axpy/family.yaml");
  const auto give_a = [&](const char* keys) {
    write("families/axpy/family.yaml", replace_all(family, "scalar: dtype}", concat("scalar: dtype, ", keys, '}')));
  };
  give_a("default: 'sign == plus ? 3 : 1'");
  build("kernels.yaml", "default.accy");
  check_mentions(ok("run default.accy test.axpy x=x.npy").output, {"[3, 6, 9]"});
  check_mentions(ok("run default.accy test.axpy x=x.npy a=2").output, {"[2, 4, 6]"});
  check_mentions(ok("inspect default.accy test.axpy4").output, {"default 3.0"});
  ok("diff kernels.accy default.accy");
  check_mentions(accy({"diff", "default.accy", "kernels.accy"}).output, {"break", "3.0 is no longer the default of a"});
  give_a("default: 3, max: 2");
  refuses("build kernels.yaml -o default.accy", 1, {"family.yaml:14", "outside its min and max"});
  give_a("default: n");
  refuses("build kernels.yaml -o default.accy", 1, {"family.yaml:14", "'n'"});
}

TEST_CASE_FIXTURE(BundleFolder, "bench restores what a launch adds to") {
  const std::string json = json_of(*this, "bench kernels.accy test.axpy y=y.npy x=x.npy a=1 --samples 7 --out y=z.npy");
  check_mentions(json, {R"("target":"test.axpy_plus_32_f32")", R"("median_ns":)", R"("sample_count":7)"});
  CHECK(read("z.npy") == f32_file({11, 22, 33}));
  check_mentions(ok("bench kernels.accy test.axpy x=x.npy a=1").output, {"median", "30 samples"});
}

TEST_CASE_FIXTURE(BundleFolder, "inspect: the fixed fields") {
  check_mentions(
      json_of(*this, "inspect kernels.accy test.axpy_plus_32_f64"),
      {R"("target":"test.axpy_plus_32_f64","entry_name":"test_axpy_plus_32_f64","family":"test.axpy")",
       R"("version":1,"parameters":{"dtype":"f64","sign":"plus","threads":32,"skew":0})",
       R"("argument_count":4,"runtime_scalar_argument_count":2,"required_dtypes":["f64"])",
       R"({"name":"axpy","dimensions":[{"name":"n","runtime_scalar_argument_index":0,"min":0,"max":2147483647}]})",
       R"x("grid":["ceil_div(n,32)",1,1],"block":[32,1,1])x"});
  check_mentions(
      json_of(*this, "inspect kernels.accy test.axpy4"),
      {R"("argument_count":3,"runtime_scalar_argument_count":1)", R"("dimensions":[])", R"("grid":[1,1,1])"});
  check_mentions(ok("inspect kernels.accy").output, {"17 entries", "glibc 2.", "test.narrow", "cpu emulator"});
}

TEST_CASE_FIXTURE(BundleFolder, "inspect: scalars derive the launches") {
  const std::string rows = "inspect kernels.accy test.rows ";
  check_mentions(ok(rows).output, {"when 2 < rows", "grid [min(rows, 2 * sm_count), 1, 1]", "i32[rows + 1]"});
  check_mentions(json_of(*this, rows + "rows=1000 columns=1"), {R"("kind":"fill")", R"("grid":[264,1,1])"});
  check_mentions(json_of(*this, rows + "rows=1000 columns=1 --sm-count 10"), {R"("grid":[20,1,1])"});
  check_mentions(json_of(*this, rows + "rows=2 columns=1"), {R"("steps":[{"kind":"kernel")"});
  check_mentions(json_of(*this, rows + "rows=0 columns=1"), {R"("steps":[])"});
  check_mentions(json_of(*this, "inspect kernels.accy test.axpy_plus_32_f32 n=33"), {R"("grid":[2,1,1])"});
  refuses(rows + "rows=1 columns=1001", 1, {"columns = 1001", "0 to 1000"});
  refuses("inspect kernels.accy test.axpy_plus_64_f32 n=1001", 1, {"n <= 1000", "n = 1001"});
  refuses(rows + "--for h100", 2, {"h100"});
}

TEST_CASE_FIXTURE(BundleFolder,
                  "inspect: a later fact stays a name until a device gives it, and a family may take the name") {
  const std::string family = replace_all(read("families/rows/family.yaml"), "2 * sm_count", "l2_bytes / 1048576");
  write("families/rows/family.yaml", family);
  build("kernels.yaml", "fact.accy");
  check_mentions(ok("inspect fact.accy test.rows").output, {"min(rows, l2_bytes / 1048576)"});
  check_mentions(ok("inspect fact.accy test.rows rows=1000 columns=1").output, {"grid [50, 1, 1]"});
  check_mentions(ok("inspect fact.accy test.rows rows=1000 columns=1 --for emulator").output, {"grid [1, 1, 1]"});
  write("families/rows/family.yaml", "let: {l2_bytes: 7 * 1048576}\n" + family);
  build("kernels.yaml", "own.accy");
  check_mentions(ok("inspect own.accy test.rows rows=1000 columns=1").output, {"grid [7, 1, 1]"});
}

TEST_CASE_FIXTURE(BundleFolder,
                  "inspect: compute_capability is that of the code that would run" * doctest::test_suite("cuda")) {
  write("families/rows/family.yaml",
        replace_all(read("families/rows/family.yaml"), "2 * sm_count", "compute_capability"));
  write("rows.yaml", "{families: [families], instances: [{family: test.rows}]}");
  build("rows.yaml", "rows.accy", "--arch sm_80,compute_75");
  check_mentions(ok("inspect rows.accy test.rows rows=1000 columns=1 --for sm_89").output, {"grid [80, 1, 1]"});
  check_mentions(ok("inspect rows.accy test.rows rows=1000 columns=1 --for sm_90").output, {"grid [75, 1, 1]"});
}

TEST_CASE_FIXTURE(BundleFolder, "inspect: an expression that doubles at each level stays short") {
  std::string lets = "let:\n  v0: rows\n";
  for (int i = 1; i <= 30; ++i) lets += concat("  v", i, ": max(v", i - 1, " - 1, v", i - 1, " / 2)\n");
  write("families/rows/family.yaml", lets + replace_all(read("families/rows/family.yaml"), "min(rows,", "min(v30,"));
  build("kernels.yaml", "deep.accy");
  const std::string text = ok("inspect deep.accy test.rows").output;
  check_mentions(text, {"where:", "max($1 - 1, $1 / 2)", "max(rows - 1, rows / 2)"});
  CHECK(text.size() < 3000);
  check_mentions(ok("inspect deep.accy test.rows rows=100").output, {"grid [70, 1, 1]"});
}

}  // namespace
}  // namespace accy::generator
