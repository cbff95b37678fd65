// Random kernels without races must give the same bits when translated as when interpreted.
// ACCY_TEST_FIRST_KERNEL and ACCY_TEST_KERNELS choose other seeds than the usual sample.
#include <algorithm>
#include <array>
#include <random>

#include "both_devices.hpp"

namespace accy::generator {
namespace {

// Each store or atomic in the source has a region of the output to itself, with 16 bytes for each thread.
constexpr size_t kRegionWords = 1024, kInputWords = 2048;

constexpr const char* kHelpers = R"(
using u8 = unsigned char; using u16 = unsigned short; using u32 = unsigned; using u64 = unsigned long long;
using s8 = signed char; using s64 = long long;
template <typename T> __device__ u32 fold(T x) { return x ^ u64(x) >> 32; }
__device__ u32 fold(uchar4 x) { return x.x + 3 * x.y + 5 * x.z + 7 * x.w; }
__device__ u32 fold(uint2 x) { return x.x + 3 * x.y; }
__device__ u32 fold(uint4 x) { return x.x + 3 * x.y + 5 * x.z + 7 * x.w; }
template <typename T> __device__ T make(u32 x) { return T(x * 0x100000003ull); }
template <> __device__ uchar4 make(u32 x) { return {u8(x), u8(x >> 3), 1, u8(~x)}; }
template <> __device__ uint2 make(u32 x) { return {x, ~x}; }
template <> __device__ uint4 make(u32 x) { return {x, x + 1, 7, x * 3}; }
// The input's first element has the index `first`, so an index may wrap next to a valid one.
template <typename T, typename Index> __device__ u32 load(const void* in, Index index, Index first) {
  return u64(index) - u64(first) < 1024 ? fold((static_cast<const T*>(in) - s64(first))[index]) : 5;
}
template <typename T> __device__ T* region(void* out, u32 number) { return (T*)((u64*)out + 1024 * number); }
template <typename T> __device__ void store(void* out, u32 number, u32 index, u32 x) {
  region<T>(out, number)[index] = make<T>(x);
}
)";

constexpr const char* kKernel = R"((void* out, const void* in, u32 one) {
const u32 threads = blockDim.x * blockDim.y * blockDim.z, total = threads * gridDim.x * gridDim.y;
const u32 tid = $i, block = blockIdx.x + gridDim.x * blockIdx.y, id = block * threads + tid;
__shared__ u32 tile[128], counts[4];
__shared__ uint4 wide[128];
u32 i = tid, j = one, u0 = one * $k, v0 = id, v1 = tid, v2 = one, v3 = load<u32>(in, id, 0u), local[4] = {1, 2, 3, tid};
u64 w0 = id;
$0
$S $S $S $S $S $S
$1
store<uint4>(out, $#, id, v0 + 3 * v1 + 5 * v2 + 7 * v3 + 11 * fold(w0) + 13 * u0);
}
)";

// `$x` stands for one of the rules of x. Deep in a kernel it is the first, so that one must lead to an end.
using Grammar = std::map<char, std::vector<std::string>>;

const Grammar kGrammar{
    {'k', {"1u", "2u", "3u", "4u", "5u", "8u", "16u", "31u", "32u", "33u", "64u", "100u", "~0u", "~31u"}},
    {'K', {"0u", "0x7fffffe9u", "0x80000000u", "0xffffffe0u", "0xfffffff3u"}},
    {'n', {"1", "2", "3", "4", "5", "6"}},
    {'v', {"v0", "v1", "v2", "v3"}},
    {'T', {"u32", "u32", "u32", "u8", "s8", "u16", "short", "u64", "uchar4", "uint2", "uint4"}},
    {'o', {"+", "+", "-", "*", "&", "|", "^"}},
    {'<', {"<", "<=", ">", ">=", "==", "!="}},
    // The same in all of a block's threads.
    {'u', {"one", "j", "u0", "$k", "block", "blockDim.x", "(one * $k)", "($u $o $u)", "load<u32>(in, $u, 0u)"}},
    // Mostly linear in the thread's number.
    {'a', {"tid",         "id",         "threadIdx.x",   "i",         "v0",        "v1",
           "($a + $u)",   "($a - $k)",  "($u - $a)",     "($a * $k)", "~$a",       "($a << $n)",
           "($a >> $n)",  "($a $o $k)", "($a / $k)",     "($a / $u)", "($a % $u)", "u32(int($a - $k) / int($u))",
           "min($a, $u)", "($a + $a)",  "($U ? $a : $a)"}},
    {'e',
     {"$v",
      "$v",
      "$a",
      "$a",
      "$u",
      "threadIdx.y",
      "threadIdx.z",
      "($e $o $e)",
      "($e $o $e)",
      "($c ? $e : $e)",
      "min($e, $e)",
      "u32(int($e) >> $n)",
      "($e % ($e | 1))",
      "fold($w)",
      "u32($w)",
      "u32($c)",
      "$l",
      "$l",
      "$l",
      "u32(float($e) * 0.37f)",
      "u32(double(int($e)) * 0.6)"}},
    {'w',
     {"w0", "u64($a)", "u64(int($a))", "u64($a + $K)", "u64(int($a + $K))", "u64($e)", "($w + $u)", "($u - $w)",
      "($w * $k)", "($w / $u)", "u64(s64($w) / int($u))", "($w << $n)", "($w >> $n)", "($w $o $w)", "($c ? $w : $w)"}},
    {'l',
     {"load<$T>(in, $a, 0u)", "load<$T>(in, $e & 1023, 0u)", "load<$T, int>(in, $a, -500)",
      "load<$T>(in, $a + 0x7ffffff5u, 0x7fffff00u)", "load<$T, int>(in, $a + 0x7ffffff5u * one, 0x80000000u)",
      "load<$T>(in, $a - 9 * one, 0xfffffc00u)", "load<$T, u64>(in, $w, 0)"}},
    {'U', {"($u $< $u)", "(($u & 1) == 0)"}},
    {'c',
     {"($a $< $u)", "($a $< $k)", "(int($a) $< int($u))", "($a + $K $< $u + $K)", "(int($a + $K) $< int($u + $K))",
      "($e $< $e)", "(($e & $k) == 0)", "(($v & 1) == 0)", "($w $< $w)", "(s64($w) $< s64($u))", "$U", "($c && $c)",
      "($c || $c)"}},
    // A different place for each thread.
    {'p', {"id", "id", "total - 1 - id", "id ^ $n", "id * 5 % 512", "tid * gridDim.x * gridDim.y + block"}},
    {'q', {"tid", "threads - 1 - tid", "(tid + 3) % threads"}},
    // Statements for any set of threads.
    {'s',
     {"$v += $e;\n", "$v = $e;\n", "$v = $v * 3 + $e;\n", "v0 += $u;\n", "w0 = $w;\n", "w0 += $u;\n", "$s $s",
      "store<$T>(out, $#, $p, $e);\n", "store<$T>(out, $#, $p, $e);\n", "$x", "$x", "if ($c) {\n$s $s}\n",
      "if ($c) {\n$s $s} else {\n$s}\n", "switch ($e & 3) {\ncase 0: $s case 1: $s break;\ncase 2: $s}\n",
      "$f $b $b}\n", "$f $b $b $b}\n"}},
    {'x',
     {"local[$e & 3] += $e; $v ^= local[$e & 3];\n", "atomicAdd(region<u32>(out, $#) + ($e & 63), $e);\n",
      "atomicMax(region<u64>(out, $#) + ($u & 3), $w);\n", "if (tid == $n) store<$T>(out, $#, block, $e);\n",
      "$v += atomicAdd(region<u32>(out, $#) + id, $e);\n"}},
    {'f',
     {"for (u32 k = 0; k < ($e & 3); ++k) {\nconst u32 i = k;\n",
      "for (u32 k = id; k < 300 * one; k += total) {\nconst u32 i = k;\n",
      "for (int k = tid; k < 150 * one; k += 37 * one) {\nconst u32 i = k; $v += ((const u32*)in)[k];\n",
      "for (int k = tid % 64; k >= 0; k -= 24) {\nconst u32 i = k;\n",
      "for (u64 k = tid; k < 70 * one; k += 32) {\nconst u32 i = k;\n",
      "for (u32 k = 0; k < 3 * one; ++k) {\nconst u32 i = tid + k;\n"}},
    // In a loop.
    {'b',
     {"$v += i;\n", "$s", "$s", "if ($c) break;\n", "if ($c) {\n$v = i; break;\n}\n", "if ($c) {\n$s continue;\n}\n",
      "if ($c) {\n$b $b} else {\n$b}\n"}},
    // Statements that all of a block's threads reach.
    {'S',
     {"$s", "$s", "$s", "$s", "$X", "$X", "$X", "u0 = $u;\n", "if ($U) {\n$S $S} else {\n$S}\n",
      "for (u32 k = 0; k < 3 * one; ++k) {\nconst u32 j = k;\n$S if ($U) $B;\n$S}\n"}},
    {'B', {"break", "continue"}},
    {'X', {"$s"}},
    {'0', {""}},
    {'1', {""}},
};

const Words kBarriers{
    "tile[$q] = $e; __syncthreads(); $v += tile[$e % threads]; __syncthreads();\n",
    "if ($c) tile[$q] = $e;\n__syncthreads(); if ($c) $v ^= tile[$q];\n__syncthreads();\n",
    "store<$T>(wide, 0, $q, $e); __syncthreads(); if ($c) $v += fold((($T*)wide)[$q]);\n__syncthreads();\n",
    "u0 += __syncthreads_count($c);\n", "$v += __syncthreads_or($c);\n"};
const Words kVotes{"$v += __ballot_sync(~0u, $c);\n", "if (__any_sync(~0u, $c)) {\n$s}\n",
                   "{ const bool in_group = $c; const u32 group = __ballot_sync(~0u, in_group);\n"
                   "if (in_group) { $s $v += $g; } }\n"};
const Words kInGroups{"__reduce_add_sync(group, $e)", "__match_any_sync(group, $e & 3)", "__all_sync(group, $c)",
                      "__shfl_sync(group, $e, __ffs(group) - 1)"};
const Words kShuffles{"$v += __shfl_xor_sync(~0u, $e, $n);\n", "$v = __shfl_up_sync(~0u, $e, $n, 8);\n",
                      "w0 += __shfl_down_sync(~0u, $w, $n);\n", "$v ^= __shfl_sync(~0u, $e, $e);\n"};

class Writer {
 public:
  void add_kernel(uint32_t seed) {
    random_.seed(seed);
    constexpr std::array<uint32_t, 3> kBlocks[] = {{64, 1, 1}, {128, 1, 1}, {32, 1, 1}, {40, 1, 1},
                                                   {7, 1, 1},  {16, 4, 1},  {32, 3, 1}, {8, 4, 2},
                                                   {5, 3, 2},  {33, 3, 1},  {1, 32, 1}};
    const auto [x, y, z] = kBlocks[random_() % std::size(kBlocks)];
    grammar_ = kGrammar;
    grammar_['i'] = {y == 1 ? "threadIdx.x" : "threadIdx.x + blockDim.x * (threadIdx.y + blockDim.y * threadIdx.z)"};
    choose_features(x * y * z % 32 == 0);
    first_regions[regions] = seed;
    const std::string name = concat("kernel_", seed);
    source += kernels[seed] = concat("__global__ void ", name, expand(kKernel, 0));
    steps += concat("  - {kernel: ", name, ", grid: [2, 2], block: [", x, chance(3) ? " * one" : "", ", ", y, ", ", z,
                    "]}\n");
  }

  std::string source = kHelpers, steps;
  std::map<uint32_t, std::string> kernels;   // by seed
  std::map<size_t, uint32_t> first_regions;  // with the seeds of their kernels
  size_t regions = 0;

 private:
  bool chance(uint32_t one_in) { return random_() % one_in == 0; }
  void allow(char symbol, const Words& rules) { std::ranges::copy(rules, std::back_inserter(grammar_[symbol])); }

  void choose_features(bool has_whole_warps) {
    const bool returns = chance(3);
    if (returns) allow('s', {"if ($c && $c) {\nstore<u32>(out, $#, id, $e); return;\n}\n"});
    if (chance(2)) {
      grammar_['0'][0] = "tile[tid] = id; wide[tid] = {}; if (tid < 4) counts[tid] = 0;\n__syncthreads();\n";
      allow('X', kBarriers);
      if (!returns) {
        allow('x', {"atomicAdd(counts + ($e & 3), $e);\n"});
        grammar_['1'] = {"__syncthreads(); v3 += counts[tid & 3];\n"};
      }
    }
    // Without a collective, the translator often finds that a gang of one lane is fastest.
    if (chance(4)) return;
    grammar_['0'][0] += "__syncwarp();\n";
    if (returns) return;
    allow('X', kVotes);
    allow('g', kInGroups);
    if (has_whole_warps) allow('X', kShuffles);
  }

  std::string expand(std::string_view rule, uint32_t depth) {
    std::string text;
    for (size_t at = 0; at < rule.size(); ++at) {
      if (rule[at] != '$') {
        text += rule[at];
      } else if (rule[++at] == '#') {
        text += concat(regions++);
      } else {
        const Words& rules = grammar_.at(rule[at]);
        const bool is_word = rules.back().find('$') == std::string::npos;
        text += expand(rules[is_word || depth < 4 + random_() % 4 ? random_() % rules.size() : 0], depth + 1);
      }
    }
    return text;
  }

  std::mt19937 random_;
  Grammar grammar_;
};

TEST_CASE("random kernels give the same bits on both devices") {
  Writer writer;
  const uint32_t first = std::stoul(setting("ACCY_TEST_FIRST_KERNEL", "0")),
                 count = std::stoul(setting("ACCY_TEST_KERNELS", "10"));
  for (uint32_t seed = first; seed < first + count; ++seed) writer.add_kernel(seed);
  std::vector<uint64_t> input(kInputWords);
  std::ranges::generate(input, std::mt19937_64());

  auto outputs = run_on_both_devices(writer.source, writer.steps, input, writer.regions * kRegionWords);
  const std::vector<uint64_t>&expected = outputs["emulator"], &found = outputs["cpu"];
  CHECK(std::ranges::count(expected, 0) < std::ssize(expected));
  for (size_t region = 0; region < writer.regions; ++region) {
    const auto start = expected.begin() + region * kRegionWords, end = start + kRegionWords;
    const auto differing = std::mismatch(start, end, found.begin() + region * kRegionWords).first;
    const uint32_t seed = std::prev(writer.first_regions.upper_bound(region))->second;
    CHECK_MESSAGE((differing == end), "word ", differing - start, " of region ", region, " in\n", writer.kernels[seed]);
  }
}

TEST_CASE("a barrier shows what threads wrote as they left its loop and ended") {
  const char* source = R"(__global__ void leave(unsigned long long* out, const void*, unsigned one) {
    unsigned long long sum = 0;
    for (unsigned i = 0; i < 3 * one; ++i) {
      if (threadIdx.x == i + 1) { out[32 + i] = 7; return; }
      __syncthreads();
      sum += out[32 + i];
    }
    out[threadIdx.x] = sum;
  })";
  for (const auto& output : run_on_both_devices(source, "  - {kernel: leave, grid: [1], block: [32]}", {0}, 35))
    CHECK_MESSAGE(output.second[0] == 21, output.first);
}

TEST_CASE("a barrier waits for warps that go round a striding loop more often") {
  const char* source = R"(__global__ void stride(unsigned long long* out, const unsigned long long* in, unsigned one) {
    __shared__ unsigned long long sums[128];
    if (threadIdx.x >= 96 * one) return;
    unsigned long long sum = 0;
    for (int i = threadIdx.x; i < 1000 * one; i += (40 + threadIdx.x / 32 * 100) * one) sum += in[i];
    sums[threadIdx.x] = sum;
    __syncwarp();
    const unsigned odd_threads = __syncthreads_count(threadIdx.x & 1);
    out[threadIdx.x] = sums[95 - threadIdx.x] + odd_threads;
  })";
  std::vector<uint64_t> input(1000), expected(96, 48);
  std::ranges::generate(input, std::mt19937_64());
  for (size_t thread = 0; thread < expected.size(); ++thread) {
    for (size_t i = thread; i < input.size(); i += 40 + thread / 32 * 100) expected[95 - thread] += input[i];
  }
  for (const auto& output : run_on_both_devices(source, "  - {kernel: stride, grid: [1], block: [128]}", input, 96))
    CHECK_MESSAGE(output.second == expected, output.first);
}

}  // namespace
}  // namespace accy::generator
