// Several sources in one family, and several families of one source.
#include "workshop.hpp"

namespace accy::generator {
namespace {

TEST_SUITE_BEGIN("sources");

// Each source has private names that the other has too, and the template can be instantiated only in the second.
void write_linked_sources(const Workshop& shop, const fs::path& root = {}) {
  shop.write(root / "shared.h", R"(extern __constant__ int offsets[4];
extern __device__ int (*const chosen)(int);
__device__ int triple(int value);
template <typename T> __device__ __noinline__ T twice(T value) { return 2 * value; }
)");
  shop.write(root / "math.cu", R"(#include "shared.h"
__constant__ int offsets[4];
static __device__ int own[2] = {3, 0};
namespace { __device__ __noinline__ int helper(int value) { return value * own[value < 0]; } }
__device__ int triple(int value) { if (value < 0) printf("negative"); return helper(twice(value)) / 2; }
__device__ int (*const chosen)(int) = triple;
// The kernel apply is not in this file.
static __global__ void clear(int* y) { y[0] = 0; }
)");
  shop.write(root / "kernels.cu", R"(#include "shared.h"
static __device__ int own[2] = {100, 0};
namespace { __device__ __noinline__ int helper(int value) { return own[value < 0]; } }
static __global__ void clear(int* y) { y[0] = 0; }
namespace app {
template <int Sign>
static __global__ void apply(int* y, const int* x, int n) {
  const int i = threadIdx.x;
  if (n < 0) printf("none");
  if (i < n) y[i] = Sign * (triple(x[i]) + chosen(x[i]) + twice(offsets[i]) + helper(i));
}
}
)");
  shop.write(root / "shared.h", "#ifndef __CUDACC_RTC__\n#include <cstdio>\n#endif\n" + shop.read(root / "shared.h"));
}

const std::string kLinkedSteps = concat("steps: [{copy: x, to: offsets}, ", launch("app::apply<-1>"), ']');

TEST_CASE("sources are linked for every device, by either compiler, to the same bytes in any folder") {
  for (const char* compiler : {"nvrtc", "nvcc"}) {
    CAPTURE(compiler);
    const std::string text = family(
        "t.a", concat("source: [math.cu, kernels.cu], compiler: ", compiler, ", options: [-rdc=true], ", kLinkedSteps));
    const Workshop shop, other;
    for (const Workshop* each : {&shop, &other}) {
      write_linked_sources(*each);
      each->describe(text);
    }
    other.build("sm_90,compute_90", {"--no-cache"});
    shop.build("sm_90,compute_90");
    CHECK((shop.read("kernels.accy") == other.read("kernels.accy")));
    shop.build("cpu,emulator");
    for (const char* device : {"emulator", "cpu"}) CHECK(shop.call("t.a", device) == Ints{-108, -116, -124, -132});
    check_mentions(shop.build("cpu,emulator"), {"(0 compiler runs)"});
  }
}

TEST_CASE("a link names what is missing, doubled or declared otherwise") {
  const Workshop shop;
  write_linked_sources(shop);
  const auto link_fails = [&](const std::string& sources, const std::string& extra, const Words& parts) {
    shop.write("extra.cu", extra);
    shop.describe(family("t.a", concat("source: [", sources, "], ", kLinkedSteps)));
    shop.build_fails("emulator", parts);
  };
  link_fails("kernels.cu", "", {"uses triple", "List the file that defines it in `source`"});
  link_fails("kernels.cu, math.cu, extra.cu", "__device__ int triple(int) { return 0; }",
             {"triple is defined in both math.cu and extra.cu"});
  link_fails("kernels.cu, extra.cu", "__constant__ double offsets[4];",
             {"offsets is declared in both", "different types"});
  link_fails("kernels.cu, math.cu, extra.cu",
             "namespace app { template <int> static __global__ void apply(int*, const int*, int) {} }",
             {"family.yaml:1:", "is defined in both", "extra.cu"});
}

TEST_CASE("a kernel is found in its source through macros and conditions") {
  const Workshop shop;
  shop.write("a.cu", "#ifdef OTHER\n__global__ void put(int* y, const int*, int) { *y = 1; }\n#endif");
  shop.write("b.cu",
             "#define MAKE(type) __global__ void add_##type(type* y, const type*, int) { *y += 10; }\nMAKE(int)\n"
             "#ifndef OTHER\n__global__ void put(int* y, const int*, int) { *y = 2; }\n#endif");
  shop.describe(family(
      "t.a", concat("source: [a.cu, b.cu], steps: [", launch("put"), ", {kernel: add_int, grid: 1, block: 1}]")));
  shop.build("emulator");
  CHECK(shop.call("t.a")[0] == 12);
  shop.write("a.cu",
             "extern __device__ int cuda_table[4];\n__global__ void look_up(int* y, const int*, int n) { *y = "
             "cuda_table[n]; }");
  shop.describe(family("t.a", "source: [a.cu, b.cu], steps: " + launch("look_up")));
  shop.build_fails("sm_90", {"uses cuda_table"});
}

TEST_CASE("families of one file are each held to their own header of a struct") {
  const Workshop shop;
  shop.write("new.h", "struct Pair { int a, b; };");
  shop.write("old.h", "struct Pair { int b, a; };");
  shop.write("k.cu", "#include \"new.h\"\n__global__ void run(Pair) {}");
  const std::string text = family("t.a", "source: k.cu, types: {Pair: {header: new.h}}, steps: " +
                                             launch("run", "args: [{struct: Pair, fields: {a: 1, b: 2}}]"));
  shop.describe(text + with(with(text, "t.a", "t.b"), "new.h", "old.h"));
  shop.build_fails("sm_90", {"another type or place"});
}

TEST_CASE("a copy to a static variable of which several sources use their own is refused") {
  const Workshop shop;
  shop.write("a.cu", "static __constant__ int k[4];\n__device__ int get(int i) { return k[i]; }");
  shop.write("b.cu",
             "static __constant__ int k[4];\n__device__ int get(int);\n"
             "__global__ void add(int* y, const int*, int n) { y[0] = k[n - 1] + get(n - 1); }");
  shop.describe(family("t.a", concat("source: [a.cu, b.cu], steps: [{copy: x, to: k}, ", launch("add"), ']')));
  shop.build_fails("emulator", {"family.yaml:1:", "k is static"});
}

std::string many_kernels(int count) {
  std::string text = "__device__ int remembered;\n";
  for (int i = 0; i < count; ++i) {
    text += concat("__global__ void add_", i,
                   "(int* y, const int* x, int n) { if (threadIdx.x < n) y[threadIdx.x] = x[threadIdx.x] + ", i,
                   " + remembered; }\n");
  }
  return text + "__global__ void remember(int*, const int*, int n) { remembered = n; }\n";
}

TEST_CASE("families of one file share a compile, an image and its variables, unless their options differ") {
  const Workshop shop;
  shop.write("many.cu", many_kernels(3));
  const auto one = [](const char* name, const char* kernel, const char* more = "") {
    return family(name, concat("source: many.cu, ", more, "steps: ", launch(kernel)));
  };
  shop.describe(one("t.a", "add_1") + one("t.b", "remember"));
  check_mentions(shop.build("sm_90", {"--no-cache"}), {"(3 compiler runs)"});

  shop.describe(one("t.a", "add_1") + one("t.b", "remember") + one("t.c", "add_2", "defines: {OTHER: 1}, "));
  shop.build("sm_90,emulator");
  const Contents contents = shop.contents();
  CHECK(contents.entries.at("t.a").image_names() == contents.entries.at("t.b").image_names());
  CHECK(contents.entries.at("t.a").cuda_image != contents.entries.at("t.c").cuda_image);
  const Bundle bundle((shop / "kernels.accy").string());
  const Device device("emulator");
  Ints y(2), x{10, 20};
  for (const char* name : {"t.b", "t.a"}) Kernel(bundle, device, name)(Span(y), Span(x), 2);
  CHECK(y == Ints{13, 23});
}

TEST_CASE("a list of families reports each mistake once, with its place") {
  const Workshop shop;
  shop.write("many.cu", many_kernels(1));
  const std::string good = family("t.a", "source: many.cu, steps: " + launch("add_0"));
  shop.describe(good + with(with(good, "t.a", "t.b"), "many.cu", "lost.cu"));
  const std::string errors = shop.accy(Workshop::command("emulator", {})).errors;
  check_mentions(errors, {"family.yaml:3:", "there is no file"});
  CHECK(errors.find("unknown family") == std::string::npos);
  shop.describe(good + good);
  shop.build_fails("emulator", {"two families are named t.a", "family.yaml:3:", "family.yaml:1:"});
}

TEST_CASE("kernels that no step launches stay out of the image") {
  const Workshop shop;
  const auto size_with = [&](int count, const char* compiler) {
    shop.write("many.cu", many_kernels(count));
    shop.describe(family("t.a", concat("source: many.cu, compiler: ", compiler, ", steps: ", launch("add_0"))));
    shop.build("sm_90,compute_90");
    return shop.read("kernels.accy").size();
  };
  for (const char* compiler : {"nvrtc", "nvcc"}) CHECK(size_with(60, compiler) <= size_with(1, compiler) + 64);
}

TEST_CASE("a family that stays on the GPU does not keep its neighbour from the CPU") {
  const Workshop shop;
  shop.write("two.cu",
             many_kernels(1) + "__global__ void sample(int* y, const int*, int n) { *y = tex1Dfetch<int>(n, 0); }");
  shop.describe(family("t.a", "source: two.cu, steps: " + launch("add_0")) +
                with(family("t.b", "source: two.cu, steps: " + launch("sample")), "cpu: emulated, ", ""));
  shop.build("sm_90,cpu");
  CHECK(shop.call("t.a", "cpu") == Ints{1, 2, 3, 4});
}

TEST_SUITE_END();

}  // namespace
}  // namespace accy::generator
