// Runs each form in the tables as inline PTX, on edge values and random ones.
#include <algorithm>
#include <cmath>
#include <random>

#include "both_devices.hpp"
#include "instructions.hpp"

namespace accy::instructions {
namespace {

using generator::hex;

constexpr size_t kEdges = 32, kCases = 2 * kEdges * kEdges, kFormsInKernel = 24;

std::vector<uint64_t> edges_of(const Type& type) {
  const uint64_t top = uint64_t{1} << (type.bits - 1);
  if (!type.is_float()) {
    return {0,          1,          2,          3,   7,       8,       15,    16,    17,      31,     32,
            33,         63,         64,         65,  127,     128,     255,   256,   0x7fff,  0x8000, 0xffff,
            0x7fffffff, 0x80000000, 0xffffffff, top, top - 1, top + 1, ~0ULL, ~1ULL, ~127ULL, ~128ULL};
  }
  const uint64_t infinity = encode(INFINITY, type, ""), least_normal = uint64_t{1} << type.fraction_bits;
  std::vector<uint64_t> edges{0, 1, least_normal - 1, least_normal, infinity - 1, infinity, top - 1};
  for (const Real value : {0.5, 1.0, 1.5, 2.5, 3.0, 65520.0, 0x1p31, 0x1p32, 0x1p63})
    edges.push_back(encode(value, type, ""));
  for (size_t i = 0; i < kEdges / 2; ++i) edges.push_back(edges[i] | top);
  return edges;
}

// Often with few bits set, or one step from that, so that results fall on ties and next to them.
uint64_t random_value(const Type& type, std::mt19937_64& random) {
  const uint32_t digits = type.is_float() ? type.fraction_bits : type.bits;
  uint64_t bits = random();
  if (random() % 3 != 0) bits &= ~uint64_t{0} << random() % digits;
  if (!type.is_float()) bits = type.whole(bits) >> (random() % 2 == 0 ? 0 : random() % digits);
  if (type.is_float() && random() % 4 != 0) {
    constexpr int kExponents[] = {-149, -126, -70, -24, -14, -7, 0, 0, 0, 7, 15, 23, 31, 63, 127};
    const int exponent = kExponents[random() % std::size(kExponents)] + static_cast<int>(random() % 5) - 2;
    bits = low_bits(bits, digits) | encode(std::ldexp(random() % 2 == 0 ? 1.0L : -1.0L, exponent), type, "");
  }
  return bits + (random() % 2 == 0 ? 0 : random() % 3 - 1);
}

// The first two operands meet in each pair of edges. The bits above an operand's own are noise.
std::vector<Operands> cases_of(const Form& form) {
  std::mt19937_64 random;
  std::vector<Operands> cases(kCases);
  for (size_t operand = 0; operand + 1 < form.types.size(); ++operand) {
    const Type& type = form.types[operand + 1];
    const std::vector<uint64_t> edges = edges_of(type);
    for (size_t i = 0; i < kCases; ++i) {
      const bool is_edge = i < kEdges * kEdges;
      const uint64_t edge = edges[(operand == 0 ? i / kEdges : operand == 1 ? i : random()) % kEdges];
      uint64_t& word = cases[i][operand] = random();
      for (uint32_t left = type.elements; left-- > 0;) {
        const uint64_t value = is_edge && left == i % type.elements ? edge : random_value(type, random);
        word = word << (type.bits - 1) << 1 | low_bits(value, type.bits);
      }
    }
  }
  return cases;
}

// One case of a kernel's switch.
std::string source_of(const Form& form) {
  std::string declarations =
      ".reg .pred p; .reg .b64 global; .reg .b32 shared; mov.b64 global, %5; mov.b32 shared, %6; ";
  std::string result;
  for (size_t i = 0; i < form.types.size(); ++i) {
    const char name = "dabce"[i];
    const bool is_predicate = form.types[i].bits == 1;
    const uint32_t bits = std::max(16U, form.types[i].total_bits());
    declarations += concat(".reg .", is_predicate ? "pred" : concat('b', bits), ' ', name, i == 0 ? ", t; " : "; ");
    if (i == 0) {
      result = is_predicate ? "selp.u64 %0, 1, 0, d;" : concat("cvt.u64.u", bits, " %0, d;");
    } else {
      declarations += is_predicate
                          ? concat("{ .reg .b64 low; and.b64 low, %", i, ", 1; setp.ne.b64 ", name, ", low, 0; } ")
                          : concat("cvt.u", bits, ".u64 ", name, ", %", i, "; ");
    }
  }
  std::string text = form.text;
  if (const size_t special = text.find('%'); special != std::string::npos) text.insert(special, "%");
  return concat("RUN(\"{ ", declarations, text, ' ', result, " }\");");
}

constexpr const char* kStart = R"(
using u64 = unsigned long long;
#define RUN(text) asm volatile(text : "=l"(d) : "l"(a), "l"(b), "l"(c), "l"(e), "l"(word), "r"(shared) : "memory"); break
)";

// The collective makes the translator use vectors.
constexpr const char* kKernelStart = R"((void* out, const void* in, unsigned first_form) {
__shared__ u64 words[32];
const unsigned shared = __cvta_generic_to_shared(words + threadIdx.x);
const unsigned cases = gridDim.x * 32, index = blockIdx.x * 32 + threadIdx.x, form = first_form + blockIdx.y;
const u64* operands = static_cast<const u64*>(in) + 4 * (form * cases + index);
const u64 a = operands[0], b = operands[1], c = operands[2], e = operands[3];
u64 d = 0, *word = static_cast<u64*>(out) + form * cases + index;
__syncwarp();
switch (form) {
)";

// Which NaN an instruction gives is not emulated.
bool is_right(const Form& form, const Operands& operands, uint64_t expected, uint64_t found) {
  const Type& type = form.types[0];
  for (uint32_t shift = 0; shift < type.total_bits(); shift += type.bits) {
    if (type.whole(expected >> shift) == type.whole(found >> shift)) continue;
    const Real exact = type.real(expected >> shift), value = type.real(found >> shift);
    const bool is_near =
        form.tolerance && std::isfinite(exact) && std::abs(value - exact) <= form.tolerance(operands, exact);
    if (!is_near && !(std::isnan(exact) && std::isnan(value))) return false;
  }
  return true;
}

void check_forms(void (*add_forms)(Table&)) {
  Table table;
  add_forms(table);
  const std::vector<Form>& forms = table.forms;
  std::string source = kStart, steps;
  for (size_t first = 0; first < forms.size(); first += kFormsInKernel) {
    const size_t count = std::min(kFormsInKernel, forms.size() - first);
    source += concat("__global__ void forms_", first, kKernelStart);
    for (size_t i = first; i < first + count; ++i) source += concat("case ", i, ": ", source_of(forms[i]), '\n');
    source += "}\n*word = d;\n}\n";
    steps += concat("  - {kernel: forms_", first, ", grid: [", kCases / 32, ", ", count,
                    "], block: [32], args: [out, in, u32(", first, ")]}\n");
  }
  std::vector<Operands> cases;
  for (const Form& form : forms) std::ranges::copy(cases_of(form), std::back_inserter(cases));
  std::vector<uint64_t> input;
  for (const Operands& operands : cases) input.insert(input.end(), operands.begin(), operands.end());

  const auto outputs = generator::run_on_both_devices(source, steps, input, cases.size());
  for (size_t index = 0; index < forms.size(); ++index) {
    const Form& form = forms[index];
    std::string mistakes;
    for (size_t i = index * kCases; i < (index + 1) * kCases && mistakes.size() < 400; ++i) {
      const uint64_t expected = form.expected(&cases[i / 32 * 32], i % 32);
      for (const auto& [device, found] : outputs) {
        if (is_right(form, cases[i], expected, found[i])) continue;
        mistakes += concat('\n', device, " gives ", hex(found[i]), ", not ", hex(expected), ", for");
        for (size_t operand = 1; operand < form.types.size(); ++operand)
          mistakes += ' ' + hex(low_bits(cases[i][operand - 1], form.types[operand].total_bits()));
      }
    }
    CHECK_MESSAGE(mistakes.empty(), form.text, mistakes);
  }
}

TEST_CASE("integer instructions") { check_forms(add_integer_forms); }
TEST_CASE("floating-point instructions") { check_forms(add_float_forms); }
TEST_CASE("atomics and warp collectives") { check_forms(add_warp_and_atomic_forms); }

}  // namespace
}  // namespace accy::instructions
