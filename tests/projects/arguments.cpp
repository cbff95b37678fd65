// Structs that the loader fills in, dim3, parts of buffers, and grids by occupancy.
#include "workshop.hpp"

namespace accy::generator {
namespace {

TEST_SUITE_BEGIN("arguments");

const std::string kStructSource = R"(
struct Range { long long first, count; };
struct Base { const int* __restrict__ in; };
template <typename T, int N>
struct Job : Base {
  T* out;
  Range range;
  short weights[2][N];
  dim3 shape;
  enum class Mode : char { Add, Negate } mode;
  union { float scale; int bits; };
  const float* absent;
  unsigned flag : 1;
};
struct Nothing {};
__global__ void run(Nothing, Job<int, 2> job, dim3 more) {
  const long long i = job.range.first + threadIdx.x;
  if (threadIdx.x >= job.range.count || job.absent != nullptr || job.flag) return;
  const int sum = job.in[i] * job.weights[1][0] * job.scale + job.weights[0][1] + job.shape.y * job.shape.z + more.x * more.y;
  job.out[i] = job.mode == Job<int, 2>::Mode::Negate ? -sum : sum;
}
)";

const std::string kStructFamily =
    family("t.a", "source: k.cu, steps: " + launch("run", R"yaml(args: [{struct: Nothing, fields: {}},
  {struct: "Job<int, 2>", fields: {in: x, out: y, range: {first: 1, count: n - 1}, weights: [[0, 100], [3, 0]],
   shape: "dim3(1, n)", mode: 1, scale: 2, absent: null, flag: 0}}, dim3(n, 1000)])yaml"));

TEST_CASE("a struct is filled in from the compiler's own layout") {
  const Workshop shop;
  shop.write("k.cu", kStructSource);
  shop.describe(kStructFamily);
  shop.build("sm_90,cpu,emulator");
  for (const char* device : {"emulator", "cpu"}) CHECK(shop.call("t.a", device) == Ints{0, -4116, -4122, -4128});
  check_mentions(shop.succeeds({"inspect", "kernels.accy", "t.a", "n=4"}).output,
                 {"args {}, {in: x, out: y, range.first: 1, range.count: 3,", "{x: 4, y: 1000, z: 1}"});

  fs::rename(shop / "kernels.accy", shop / "old.accy");
  shop.describe(with(kStructFamily, "first: 1", "first: 2"));
  shop.build("sm_90,cpu,emulator");
  shop.fails({"diff", "old.accy", "kernels.accy"}, 1, {"1 break"});
  shop.call_fails("t.a", "emulator", 4, ACCY_ERROR_KERNEL, {"k.cu:19", "outside the buffer 'x'"});
}

TEST_CASE("a field that is missing, unknown or of another type fails the build at its place") {
  const Workshop shop;
  shop.write("k.cu", kStructSource);
  const auto is_refused = [&](const std::string& from, const std::string& to, Words parts) {
    shop.describe(with(kStructFamily, from, to));
    parts.emplace_back("family.yaml");
    shop.build_fails("emulator", parts);
  };
  is_refused("mode: 1, ", "", {"leave out mode"});
  is_refused("[3, 0]", "[3]", {"leave out weights[1][1]"});
  is_refused("[3, 0]", "[3, 0, 0]", {"unknown field 'weights[1][2]'"});
  is_refused("out: y", "owt: y", {"did you mean 'out'?"});
  is_refused("scale: 2", "scale: 2, bits: 2", {"the same bytes"});
  is_refused("out: y", "out: u64(n)", {"out is a pointer"});
  is_refused("scale: 2", "scale: x", {"scale is no pointer"});
  is_refused("scale: 2", "scale: n", {"scale is f32, but n is i32"});
  is_refused("[3, 0]", "[n, 0]", {"is i16, but n is i32"});
  is_refused("[3, 0]", "[40000, 0]", {"does not fit i16"});
  is_refused("first: 1", "first: 1.5", {"needs an integer"});
  is_refused("flag: 0", "flag: 1", {"bit-field"});
  is_refused("range: {first: 1, count: n - 1}", "range: n", {"give its members"});
  is_refused("absent: null", "absent: x", {"absent is given x (i32 buffer)"});
  is_refused("struct: Nothing", "struct: Nothin", {"Nothin"});
  is_refused("{struct: Nothing, fields: {}}", "{struct: Range, fields: {first: 0, count: 0}}", {"argument 1"});
}

TEST_CASE("a struct that differs between GPUs is refused") {
  const Workshop shop;
  shop.write("k.cu",
             "struct Job {\n#if __CUDA_ARCH__ < 900\nint a; int b;\n#else\nint b; int a;\n#endif\n};\n__global__ void "
             "run(Job) {}");
  shop.describe(family("t.a", "source: k.cu, steps: " + launch("run", "args: [{struct: Job, fields: {a: 1, b: 2}}]")));
  shop.build_fails("sm_80,sm_90", {"another type or place"});
}

TEST_CASE("a native function takes structs, dim3 and parts too") {
  const Workshop shop;
  shop.write("k.cu", "__global__ void run(int*, const int*, int) {}");
  shop.write("k.cpp", R"(#include <accy/cpu.hpp>
struct alignas(16) Job { int* out; const int* in; };
struct Sizes { unsigned x, y, z; };
void run(const accy::cpu::Context&, const Job& job, Sizes sizes) { *job.out = *job.in * sizes.y; }
)");
  shop.describe(
      with(family("t.a", "source: k.cu, steps: " + launch("run")), "cpu: emulated",
           "cpu: {source: k.cpp, function: run, args: [{struct: Job, fields: {out: y + 1, in: x + 2}}, dim3(1, n)]}"));
  shop.build("cpu", {"--cuda-root", "nowhere"});
  CHECK(shop.call("t.a", "cpu") == Ints{0, 12, 0, 0});
}

const std::string kPartSource = R"(
__constant__ int last[1];
__global__ void step(int* y, const int* x, int n) { if (threadIdx.x < n) y[threadIdx.x] = x[threadIdx.x] - x[int(threadIdx.x) - 1] + last[0]; }
__global__ void move(int* y, const int* x, int n) { if (threadIdx.x < n) y[threadIdx.x] = x[threadIdx.x]; }
__global__ void wide(int4*, int) {}
)";

TEST_CASE("a part of a buffer can be passed, filled and copied, and must lie inside its shape") {
  const Workshop shop;
  shop.write("k.cu", kPartSource);
  shop.describe(family("t.a", concat("source: k.cu, steps: [{copy: x + n - 1, to: last}, {fill: y + 3, value: -1}, ",
                                     launch("step", "args: [y, x + 1, 3]"), ']')) +
                family("t.b",
                       "source: k.cu, steps: {kernel: move, grid: [\"min(n, 1)\"], block: [32], args: [y, \"n > 2 ? x "
                       "+ 2 : x - 1\", 1]}") +
                family("t.c", "source: k.cu, steps: {fill: y + 1, count: n}"));
  shop.build("cpu,emulator");
  for (const char* device : {"emulator", "cpu"}) {
    CHECK(shop.call("t.a", device, 5) == Ints{6, 6, 6, -1, -1});
    CHECK(shop.call("t.b", device, 3) == Ints{3, 0, 0});
    CHECK(shop.call("t.b", device, 0).empty());
    shop.call_fails("t.a", device, 2, ACCY_ERROR_OUT_OF_RANGE, {});
    shop.call_fails("t.b", device, 2, ACCY_ERROR_OUT_OF_RANGE, {"offset -1 into 'x', whose shape has 2"});
    shop.call_fails("t.c", device, 2, ACCY_ERROR_BUFFER_TOO_SMALL, {"after the offset"});
  }
  shop.describe(family("t.a", "source: k.cu, steps: " + launch("move", "args: [y, x + 5, 0]")));
  shop.build("emulator");
  shop.call_fails("t.a", "emulator", 4, ACCY_ERROR_OUT_OF_RANGE, {"offset 5 into 'x', whose shape has 4"});
}

TEST_CASE("an offset is checked at build time as far as it is known") {
  const Workshop shop;
  shop.write("k.cu", kPartSource);
  const auto describe = [&](const std::string& args) {
    shop.describe(family(
        "t.a",
        concat("source: k.cu, scratch: [{name: s, type: i32, shape: [64]}, {name: b, type: u8, shape: [64]}], steps: ",
               launch("wide", concat("args: [", args, ", n]")))));
  };
  describe("s + 4 * (n + 1)");
  shop.build("emulator");
  for (const auto& [args, phrase] : std::map<std::string, std::string>{{"s + 2 * n", "known multiple"},
                                                                       {"s + 68", "outside the buffer's shape"},
                                                                       {"s - 4", "outside the buffer's shape"},
                                                                       {"s + 0.5", "needs an integer"},
                                                                       {"b + 8", "multiple of 16"},
                                                                       {"s + s", "needs an integer"}}) {
    describe(args);
    shop.build_fails("emulator", {"family.yaml", phrase});
  }
}

TEST_CASE("an inlined family takes parts of one buffer only if they are apart") {
  const Workshop shop;
  shop.write("k.cu", kPartSource);
  const std::string inner = family("t.move", "source: k.cu, steps: " + launch("move"));
  shop.describe(
      inner +
      family("t.a",
             "source: k.cu, steps: [{family: t.move, args: [y, x, n]}, {family: t.move, args: [y + 2, y, n - 2]}]"));
  shop.build("emulator");
  CHECK(shop.call("t.a") == Ints{1, 2, 1, 2});
  shop.call_fails("t.a", "emulator", 5, ACCY_ERROR_REQUIREMENT, {"may not overlap"});

  shop.describe(family("t.move", "source: k.cu, steps: " + launch("move", "args: [y + 2, x, 0]")) +
                family("t.a", "source: k.cu, steps: {family: t.move, args: [y, x, n - 3]}"));
  shop.build("emulator");
  CHECK(shop.call("t.a", "emulator", 5) == Ints(5));
  shop.call_fails("t.a", "emulator", 4, ACCY_ERROR_REQUIREMENT, {"`y + 2` inside its buffer's shape in t.move"});
}

TEST_CASE("only a grid reads resident_blocks, and a family's own name comes first") {
  const Workshop shop;
  shop.write("k.cu", "__global__ void count(int* y, const int*, int) { if (blockIdx.x == 0) y[0] = gridDim.x; }");
  const std::string text = family(
      "t.a", "source: k.cu, let: {all: sm_count * resident_blocks}, steps: {kernel: count, grid: [all], block: [1]}");
  shop.describe(text);
  shop.build("emulator");
  CHECK(shop.call("t.a")[0] == 4);
  check_mentions(shop.succeeds({"inspect", "kernels.accy", "t.a", "n=1"}).output, {"grid [132 * resident_blocks"});
  shop.describe(with(text, "let: {", "let: {resident_blocks: 3, "));
  shop.build("emulator");
  CHECK(shop.call("t.a")[0] == 12);
  shop.describe(with(text, "block: [1]", "block: [all]"));
  shop.build_fails("emulator", {"family.yaml:1:", "only by the `grid`"});
}

TEST_SUITE_END();

}  // namespace
}  // namespace accy::generator
