// PTX and cubins from other compilers.
#include "workshop.hpp"

namespace accy::generator {
namespace {

TEST_SUITE_BEGIN("ready_code");

// As Triton writes it: pointers are marked, the block is fixed, and a pointer to scratch comes last.
const std::string kPtx = R"(.version 8.0
.target sm_80
.address_size 64
.visible .entry scale(.param .u64 .ptr .global .align 4 y, .param .u64 .ptr .global .align 4 x, .param .u32 n,
                      .param .u64 .ptr .global .align 1 scratch)
.reqntid 32
{
  .reg .pred %p;
  .reg .b32 %r<3>;
  .reg .b64 %rd<3>;
  ld.param.u64 %rd0, [y];
  ld.param.u64 %rd1, [x];
  ld.param.u32 %r0, [n];
  mov.u32 %r1, %tid.x;
  setp.lt.s32 %p, %r1, %r0;
  mad.wide.s32 %rd0, %r1, 4, %rd0;
  mad.wide.s32 %rd1, %r1, 4, %rd1;
  @%p ld.global.b32 { %r2 }, [ %rd1 + 0 ];
  mul.lo.s32 %r2, %r2, 7;
  @%p st.global.b32 [ %rd0 + 0 ], { %r2 };
  ret;
}
)";

std::string ready_family(const std::string& source, const std::string& args = "y, x, n, null") {
  return family("t.a", concat("source: ", source, ", steps: ", launch("scale", concat("args: [", args, ']'))));
}

TEST_CASE("PTX runs on the host with no toolkit, however it was saved") {
  const Workshop shop;
  shop.describe(ready_family("k.ptx"));
  for (const std::string& text : {kPtx, "\xef\xbb\xbf" + replace_all(kPtx, "\n", "\r\n"), kPtx + '\0'}) {
    shop.write("k.ptx", text);
    shop.build("cpu,emulator", {"--cuda-root", "nowhere", "--depfile", "out.d"});
    for (const char* device : {"emulator", "cpu"}) CHECK(shop.call("t.a", device) == Ints{7, 14, 21, 28});
  }
  check_mentions(shop.read("out.d"), {"k.ptx"});
}

TEST_CASE("PTX is assembled for the GPUs that can run it") {
  const Workshop shop;
  shop.write("k.ptx", kPtx);
  shop.describe(ready_family("k.ptx"));
  check_mentions(shop.build("sm_75,sm_80,sm_90,compute_75"), {"t.a gets no code for sm_75", "PTX target sm_80"});
  CHECK(shop.gpus_of("t.a") == Words{"sm_80", "sm_90", "compute_80"});
  shop.build_fails("sm_75", {"PTX target sm_80", "no code for sm_75"});
  shop.write("k.ptx", with(kPtx, "sm_80", "sm_90a"));
  shop.build("sm_80,sm_90");
  CHECK(shop.gpus_of("t.a") == Words{"sm_90a"});
}

TEST_CASE("a pattern picks a file for each instance") {
  const Workshop shop;
  shop.write("k7.ptx", kPtx);
  shop.write("k9.ptx", with(kPtx, "%r2, 7", "%r2, 9"));
  const std::string text = ready_family("\"k{factor}.ptx\", parameters: {factor: [7, 9, 11]}");
  shop.describe(text, "- {family: t.a, factor: 9, target: nine}\n- {family: t.a}\n");
  shop.build("emulator");
  CHECK(shop.call("t.a") == Ints{7, 14, 21, 28});
  const Contents contents = shop.contents();
  CHECK(contents.entries.at("nine").emulator_image != contents.entries.at("t.a").emulator_image);
  shop.describe(text, "- {family: t.a, factor: 11}\n");
  shop.build_fails("emulator", {"family.yaml:1:", "there is no file", "k11.ptx"});
}

TEST_CASE("cubins keep their own architectures, and PTX serves the rest") {
  const Workshop shop;
  shop.write("k.ptx", kPtx);
  for (const std::string gpu : {"sm_80", "sm_90a"})
    shop.nvcc({"-cubin", "-arch=" + gpu, "k.ptx", "-o", gpu + ".cubin"});
  for (const char* source :
       {"[sm_80.cubin, sm_90a.cubin, k.ptx]", "{sm_80: sm_80.cubin, sm_90a: sm_90a.cubin, compute_80: k.ptx}"}) {
    shop.describe(ready_family(source));
    shop.build("sm_86,sm_90,sm_100,emulator");
    CHECK(shop.gpus_of("t.a") == Words{"sm_80", "sm_90a", "sm_100"});
    CHECK(shop.call("t.a") == Ints{7, 14, 21, 28});
  }
  shop.describe(ready_family("{sm_90: sm_80.cubin}"));
  shop.build_fails("sm_90", {"family.yaml:1:", "listed for sm_90", "code for sm_80"});
  shop.describe(ready_family("sm_80.cubin"));
  shop.build_fails("sm_80,cpu", {"family.yaml:1:", "only cubins"});
  shop.describe(ready_family("sm_80.cubin", "y, x, i64(n), null"));
  shop.build_fails("sm_80", {"family.yaml:1:", "argument 3", "of 4 bytes"});
  shop.describe(with(ready_family("sm_80.cubin"), "block: [32]", "block: [64]"));
  shop.build_fails("sm_80", {"needs a block of [32, 1, 1]"});
  shop.write("sm_80.cubin", shop.read("sm_80.cubin").substr(0, 700));
  shop.build_fails("sm_80", {"cannot read", "sm_80.cubin"});
}

TEST_CASE("an inlined cubin must serve each device that its step is for") {
  const Workshop shop;
  shop.write("k.ptx", kPtx);
  shop.write("k.cu", "__global__ void plain(int* y, const int*, int) { *y = 1; }");
  shop.nvcc({"-cubin", "-arch=sm_80", "k.ptx", "-o", "k.cubin"});
  const std::string inlined = with(ready_family("k.cubin"), "cpu: emulated, ", "") +
                              family("t.plain", "source: k.cu, steps: " + launch("plain"));
  const auto describe = [&](const std::string& steps) {
    shop.describe(inlined + family("t.outer", "source: k.cu, steps: " + steps), "- family: t.outer\n");
  };
  describe("[{family: t.a}, {family: t.plain}]");
  for (const char* lacking : {"sm_80,sm_90", "sm_80,emulator"})
    shop.build_fails(lacking, {"give the `family` step the `architectures`"});
  describe("{cases: [{family: t.a, architectures: sm_80}, {otherwise: {family: t.plain}}]}");
  shop.build("sm_80,sm_90,cpu");
  shop.succeeds({"verify", "kernels.accy", "--for", "sm_80,sm_90,cpu"});
  CHECK(shop.call("t.outer", "cpu")[0] == 1);
  describe("{family: t.a, architectures: sm_86}");
  shop.build_fails("sm_86", {"holds code for sm_80"});
}

TEST_CASE("a step is checked against the parameters of the code itself") {
  const Workshop shop;
  shop.write("k.ptx", kPtx);
  const auto is_refused = [&](const std::string& text, Words parts) {
    shop.describe(text);
    parts.emplace_back("family.yaml:1:");
    for (const char* architecture : {"sm_90", "emulator"}) shop.build_fails(architecture, parts);
  };
  is_refused(ready_family("k.ptx", "y, x, n"), {"passes 3 arguments", "takes 4", "Triton"});
  is_refused(ready_family("k.ptx", "y, u64(n), n, null"), {"argument 2", "is a pointer"});
  is_refused(ready_family("k.ptx", "y, x, f32(n), null"), {"argument 3", "an integer of 4 bytes"});
  is_refused(ready_family("k.ptx", "y, x, x, null"), {"argument 3", "an integer of 4 bytes"});
  is_refused(with(ready_family("k.ptx"), "\"scale\"", "scal"), {"did you mean 'scale'?"});
  is_refused(ready_family("k.ptx, defines: {A: 1}"), {"`defines` does not apply"});
  shop.write("k.ptx", with(with(kPtx, ".visible", ".extern .shared .b8 staged[];\n.visible"), "  ret;",
                           "  st.shared.b32 [staged], %r2;\n  ret;"));
  is_refused(ready_family("k.ptx"), {"needs `shared_bytes`"});
  shop.write("k.cu", "");
  is_refused(ready_family("[k.ptx, k.cu]"), {"either CUDA sources or ready code"});
}

TEST_CASE("PTX that the toolkit cannot take is named as that") {
  const Workshop shop;
  shop.describe(ready_family("k.ptx"));
  const auto is_refused = [&](const std::string& text, const Words& parts) {
    shop.write("k.ptx", text);
    shop.build_fails("sm_90", parts);
  };
  is_refused(with(kPtx, "8.0", "99.0"), {"This PTX version is newer than CUDA"});
  is_refused(with(kPtx, "sm_80", "sm_990"), {"PTX target sm_990"});
  is_refused(with(kPtx, "sm_80", "gfx90a"), {"PTX target, gfx90a"});
  is_refused("__global__ void scale() {}", {"k.ptx", "not PTX"});
  is_refused(with(with(kPtx, ".visible", ".extern .global .b32 lost;\n.visible"), "  ret;",
                  "  st.global.b32 [lost], %r2;\n  ret;"),
             {"uses lost"});
  is_refused(kPtx.substr(0, 300), {"k.ptx", "ends too soon"});
}

TEST_CASE("ready C++ kernels go by their names, and take structs from a header") {
  const Workshop shop;
  shop.write("job.h", "struct Job { int* out; const int* in; int n; };");
  shop.write("k.cu",
             "#include \"job.h\"\nnamespace app { __global__ void run(Job job) { job.out[job.n - 1] = job.in[1]; } }");
  shop.nvcc({"-ptx", "-arch=sm_80", "k.cu"});
  const std::string text =
      family("t.a", "source: k.ptx, types: {Job: {header: job.h}}, steps: " +
                        launch("app::run", "args: [{struct: Job, fields: {out: y, in: x, n: n}}]"));
  shop.describe(text);
  shop.build("emulator");
  CHECK(shop.call("t.a") == Ints{0, 0, 0, 2});
  shop.describe(with(text, "in: i32", "in: f32"));
  shop.build_fails("emulator", {"Job.in is given x (f32 buffer)"});
}

TEST_SUITE_END();

}  // namespace
}  // namespace accy::generator
