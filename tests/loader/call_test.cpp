// What a launch checks, and what it passes on.
#include <accy/format/opcodes.hpp>
#include <bit>
#include <cmath>
#include <random>

#include "base/types.hpp"
#include "fixture.hpp"

namespace accy::test {
namespace {

// Checks that a refused call has run no step.
class Calls {
 public:
  void refuses(accy_status status, const std::vector<std::string>& phrases, const std::function<void()>& launch) {
    const size_t before = steps.size();
    check_fails(status, phrases, launch);
    CHECK(steps.size() == before);
  }

  Device device{"emulator"};
  std::vector<std::string> steps;
  std::function<void(const HostCall&)> inspect = [](const HostCall&) {};
  std::vector<float> memory = std::vector<float>(4096);
  Span<float> y = Span(memory).subspan(0, 100), x = Span(memory).subspan(100, 100);

 private:
  OnHostCall listener_{[this](const HostCall& call) {
    steps.push_back(call.symbol);
    inspect(call);
  }};
};

// A kernel whose every launch dimension is an i64 argument, after a step that must not run if it is refused.
EntryDraft any_geometry() {
  std::vector<Declared> arguments;
  for (const char* name : {"gx", "gy", "gz", "bx", "by", "bz", "cx", "shared"}) {
    arguments.push_back({name, Access::Scalar, ACCY_I64});
  }
  EntryDraft it("geometry", arguments);
  it.kernel("first", {}, it.constant(1), it.constant(1));
  schema::StepT& step = it.kernel("second", {}, 0, 0);
  step.grid = {it["gx"], it["gy"], it["gz"]};
  step.block = {it["bx"], it["by"], it["bz"]};
  step.cluster = {it["cx"], it.constant(1), it.constant(1)};
  step.shared_bytes = it["shared"];
  return it;
}

TEST_CASE_FIXTURE(Calls, "a wrong call is refused with the entry, the argument, its value and what is allowed") {
  Kernel kernel = load(saxpy(), device);
  refuses(ACCY_ERROR_ARGUMENT_COUNT, {"saxpy takes 4 arguments (y, x, n, a), but got 3"}, [&] { kernel(y, x, 1U); });
  refuses(ACCY_ERROR_ARGUMENT_TYPE, {"saxpy: 'n' must be a scalar of u32, but is a scalar of i32"},
          [&] { kernel(y, x, 1, 1.0F); });
  refuses(ACCY_ERROR_ARGUMENT_TYPE, {"'a' must be a scalar", "buffer"}, [&] { kernel(y, x, 1U, x); });
  refuses(ACCY_ERROR_ARGUMENT_TYPE, {"'x'", "is a scalar of f32"}, [&] { kernel(y, 1.0F, 1U, 1.0F); });
  refuses(ACCY_ERROR_ARGUMENT_TYPE, {"'x'", "of f64"}, [&] { kernel(y, Span<double>(), 0U, 1.0F); });
  refuses(ACCY_ERROR_ARGUMENT_TYPE, {"'y' must be a writable buffer", "read-only"},
          [&] { kernel(Span<const float>(y), x, 1U, 1.0F); });
  refuses(ACCY_ERROR_OUT_OF_RANGE, {"'n' is 2147483648, but must be from 0 to 2147483647"},
          [&] { kernel(y, x, 1U << 31, 1.0F); });
  refuses(ACCY_ERROR_REQUIREMENT, {"requires finite(a) (with a = inf)"}, [&] { kernel(y, x, 1U, INFINITY); });
  refuses(ACCY_ERROR_BUFFER_TOO_SMALL, {"'x' has a length of 99", "100"},
          [&] { kernel(y, x.subspan(0, 99), 100U, 1.0F); });
  refuses(ACCY_ERROR_BUFFER_TOO_SMALL, {"'x' is null"}, [&] { kernel(y, Span<float>(nullptr, 9), 1U, 1.0F); });
  const accy_arg odd = accy_buffer(ACCY_F32, reinterpret_cast<char*>(x.data()) + 2, 50);
  refuses(ACCY_ERROR_MISALIGNED, {"'x'", "4 bytes"}, [&] { kernel(y, odd, 1U, 1.0F); });
  kernel(Span<float>(), Span<const float>(), 0U, 1.0F);
  CHECK(steps.empty());  // an empty grid
  kernel(y, Span<const float>(x), 100U, 1.0F);
  CHECK(steps.size() == 1);
}

TEST_CASE_FIXTURE(Calls, "a kernel treats each call as a new kernel would, whatever came before it") {
  const auto draft = [](const char* target, int64_t divisor) {
    EntryDraft it(target, {{"y", Access::Out, ACCY_F32},
                           {"x", Access::In, ACCY_F32},
                           {"n", Access::Scalar, ACCY_I32},
                           {"m", Access::Scalar, ACCY_I32},
                           {"a", Access::Scalar, ACCY_F32}});
    it.argument("y").shape = {it["n"]};
    it.argument("x").shape = {it.apply(Op::Add, it["n"], it["m"])};
    it.argument("x").optional = true;
    it.argument("y").alignment = 2 * divisor;
    it.bound("m", 0, 40);
    it.require(it.apply(Op::FloatLess, it["a"], it.real(3)), "a < 3", 1 << 4);
    SlotIndex sum = it.apply(Op::Add, it.apply(Op::Divide, it["n"], it["m"]), it["x"]);
    for (int i = 0; i < 100; ++i) sum = it.apply(Op::Add, sum, it["m"]);
    it.scratch("early", it["m"]);
    it.scratch("late", it.apply(Op::Multiply, it["n"], it.constant(divisor)));
    const std::vector operands{it.pass("y"), it.pass("late"), EntryDraft::value(sum, ACCY_I64),
                               EntryDraft::value(it.apply(Op::FloatAdd, it["a"], it["a"]), ACCY_F64)};
    it.kernel("first", operands, it.apply(Op::CeilDiv, it["n"], it.constant(divisor)), it.constant(32));
    it.kernel("second", operands, it.constant(1), it.apply(Op::Multiply, it["n"], it["m"])).when = it["x"];
    return it;
  };
  const Bundle bundle = bundle_of({draft("aligned", 8), draft("loose", 2)});
  std::string seen;
  inspect = [&](const HostCall& call) {
    seen += call.symbol + ' ' + std::to_string(call.abi.grid[0]) + ' ' + std::to_string(call.abi.block[0]);
    for (size_t i = 0; i < 4; ++i) seen += ' ' + std::to_string(call.parameter<uint64_t>(i));
  };
  // Each argument has one of four values. Some are wrong, and some only beside others.
  std::array<size_t, 6> picks{};
  const auto outcome = [&](const Kernel& kernel) {
    const accy_arg args[] = {accy_buffer(ACCY_F32, y.data() + std::array{0, 1, 4, 90}[picks[0]], 100),
                             accy_buffer(ACCY_F32, picks[1] < 2 ? x.data() : nullptr, picks[1] == 0 ? 100 : 30),
                             to_arg(std::array{8, 20, 60, 0}[picks[2]]), to_arg(std::array{3, 30, 0, 41}[picks[3]]),
                             to_arg(std::array{1.0F, 0.0F, -0.0F, 3.0F}[picks[4]])};
    seen.clear();
    const accy_status status = accy_launch(kernel.get(), args, 5, &memory[1024 + 64 * picks[5]], 4096, nullptr);
    return status == ACCY_OK ? seen : std::string("refused: ") + accy_last_error();
  };
  const Kernel kept(bundle, device, "demo.family");
  std::mt19937 random(1);
  int refused = 0;
  for (int call = 0; call < 1000; ++call) {
    for (size_t& pick : picks) pick = random() % 5 == 0 ? std::min(random() % 4, random() % 4) : pick;
    const std::string expected = outcome(Kernel(bundle, device, "demo.family"));
    REQUIRE(outcome(kept) == expected);
    refused += expected.starts_with("refused");
  }
  CHECK(refused > 200);
  CHECK(refused < 800);
}

TEST_CASE_FIXTURE(Calls, "a call that starts during another of the same kernel leaves that one as it was") {
  EntryDraft entry("nested", {{"n", Access::Scalar, ACCY_I32}});
  const Operand twice = EntryDraft::value(entry.apply(Op::Add, entry["n"], entry["n"]), ACCY_I32);
  for (const char* step : {"first", "second"}) entry.kernel(step, {twice}, entry.constant(1), entry.constant(1));
  Kernel kernel = load(entry, device);
  std::vector<int> values;
  inspect = [&](const HostCall& call) {
    values.push_back(call.parameter<int>(0));
    if (values.size() == 1) kernel(5);
  };
  kernel(1);
  kernel(5);
  CHECK(values == std::vector{2, 10, 10, 2, 10, 10});
}

TEST_CASE_FIXTURE(Calls, "overlap is judged on the bytes that the shapes need") {
  EntryDraft entry = saxpy();
  for (const bool may_alias : {false, true}) {
    entry.argument("y").may_alias = may_alias ? 2 : 0;
    entry.argument("x").may_alias = may_alias ? 1 : 0;
    Kernel kernel = load(entry, device);
    for (int shift = -4; shift <= 4; ++shift) {
      const auto launch = [&] { kernel(Span(x.data() + shift, 100), x, 3U, 1.0F); };
      if (std::abs(shift) >= 3 || (may_alias && shift == 0)) {
        launch();
      } else {
        refuses(ACCY_ERROR_OVERLAP, {"'y' is written", "'x'"}, launch);
      }
    }
  }
  EntryDraft empty_input = saxpy(), two_inputs = saxpy();
  empty_input.argument("x").shape = {empty_input["n"], empty_input.constant(0)};
  load(empty_input, device)(y, y.subspan(1, 9), 10U, 1.0F);
  two_inputs.argument("y").access = Access::In;
  load(two_inputs, device)(y, y.subspan(1, 10), 10U, 1.0F);
}

TEST_CASE_FIXTURE(Calls, "scalars of every type reach the kernel as given, and programs as their values") {
  const auto passes = [&](auto given, int64_t expected) {
    using T = decltype(given);
    EntryDraft it("pass", {{"v", Access::Scalar, type_of<T>}});
    it.kernel("first", {it.pass("v"), EntryDraft::value(it["v"], ACCY_I64)}, it.constant(1), it.constant(1));
    inspect = [&](const HostCall& call) {
      CHECK(call.parameter<T>(0) == given);
      CHECK(call.parameter<int64_t>(1) == expected);
    };
    accy_arg arg = accy_scalar(type_of<T>, &given);
    if constexpr (sizeof given < 8) arg.value |= UINT64_C(0xa5a5a5a5a5a5a5a5) << 8 * sizeof given;  // must be ignored
    load(it, device)(arg);
  };
  passes(true, 1);
  passes(int8_t{-128}, -128);
  passes(uint8_t{255}, 255);
  passes(int16_t{-2}, -2);
  passes(uint16_t{65535}, 65535);
  passes(INT32_MIN, INT32_MIN);
  passes(UINT32_MAX, UINT32_MAX);
  passes(INT64_MIN, INT64_MIN);
  passes(uint64_t{INT64_MAX}, INT64_MAX);
  passes(0.1F, std::bit_cast<int64_t>(double{0.1F}));
  passes(0.1, std::bit_cast<int64_t>(0.1));
  CHECK(steps.size() == 11);
}

TEST_CASE_FIXTURE(Calls, "a u64 above the range of programs passes through, unless something needs its value") {
  EntryDraft it("seeded", {{"seed", Access::Scalar, ACCY_U64}, {"read", Access::Scalar, ACCY_BOOL}});
  it.kernel("first", {it.pass("seed")}, it.constant(1), it.constant(1));
  it.kernel("second", {EntryDraft::value(it["seed"], ACCY_U64)}, it.constant(1), it.constant(1)).when = it["read"];
  inspect = [](const HostCall& call) { CHECK(call.parameter<uint64_t>(0) == UINT64_MAX); };
  Kernel kernel = load(it, device);
  kernel(UINT64_MAX, false);
  CHECK(steps.size() == 1);
  refuses(ACCY_ERROR_OUT_OF_RANGE, {"an argument of 'second'", "seed = 18446744073709551615"},
          [&] { kernel(UINT64_MAX, true); });
  refuses(ACCY_ERROR_OUT_OF_RANGE, {"'read' is 2"}, [&] {
    kernel(UINT64_MAX, accy_arg{ACCY_ARG_SCALAR, ACCY_BOOL, 2, 0});
  });
  it.bound("seed", INT64_MIN, INT64_MAX);
  refuses(ACCY_ERROR_OUT_OF_RANGE, {"'seed' is 18446744073709551615"}, [&] { load(it, device)(UINT64_MAX, false); });
}

TEST_CASE_FIXTURE(Calls, "halves, vectors and structs pass by value") {
  struct Three {
    int a, b, c;
  };
  EntryDraft it("wide", {{"h", Access::Scalar, ACCY_F16},
                         {"v", Access::Scalar, ACCY_VECTOR(ACCY_I32, 3)},
                         {"s", Access::Scalar, ACCY_STRUCT(12)}});
  it.kernel("first", {it.pass("h"), it.pass("v"), it.pass("s")}, it.constant(1), it.constant(1));
  inspect = [](const HostCall& call) {
    CHECK(call.parameter<uint16_t>(0) == 0x3c00);
    CHECK(call.parameter<Three>(1).c == 3);
    CHECK(call.parameter<Three>(2).c == 6);
  };
  Kernel kernel = load(it, device);
  kernel(f16{0x3c00}, Vector<int, 3>{{1, 2, 3}}, Three{4, 5, 6});
  kernel(f16{0x3c00}, Three{1, 2, 3}, Three{4, 5, 6});
  CHECK(steps.size() == 2);
  refuses(ACCY_ERROR_ARGUMENT_TYPE, {"of i32x3, but is a scalar of f32x3"},
          [&] { kernel(f16{}, Vector<float, 3>{}, Three{}); });
  refuses(ACCY_ERROR_ARGUMENT_TYPE, {"a 12-byte struct", "a 16-byte struct"},
          [&] { kernel(f16{}, Three{}, std::array<int, 4>{}); });
  refuses(ACCY_ERROR_ARGUMENT_TYPE, {"null address"},
          [&] { kernel(f16{}, Three{}, accy_scalar(ACCY_STRUCT(12), nullptr)); });
}

TEST_CASE_FIXTURE(Calls, "floating-point bounds refuse NaN") {
  EntryDraft it = saxpy();
  it.bound("a", std::bit_cast<int64_t>(-2.0), std::bit_cast<int64_t>(-0.5));
  Kernel kernel = load(it, device);
  for (const float a : {-2.0F, -1.0F, -0.5F}) kernel(y, x, 1U, a);
  for (const float a : {-2.5F, 0.0F, NAN}) {
    refuses(ACCY_ERROR_OUT_OF_RANGE, {"must be from -2 to -0.5"}, [&] { kernel(y, x, 1U, a); });
  }
}

TEST_CASE_FIXTURE(Calls, "a static scalar is absent from the entry's call") {
  EntryDraft it = saxpy();
  it.bound("n", 8, 8);
  it.argument("n").is_static = true;
  inspect = [](const HostCall& call) { CHECK(call.parameter<uint32_t>(2) * call.parameter<float>(3) == 4); };
  Kernel kernel = load(it, device);
  kernel(y, x, 0.5F);
  CHECK(steps.size() == 1);
  refuses(ACCY_ERROR_ARGUMENT_COUNT, {"(y, x, a)"}, [&] { kernel(y, x, 8U, 0.5F); });
  refuses(ACCY_ERROR_BUFFER_TOO_SMALL, {"needs 8"}, [&] { kernel(y, x.subspan(0, 7), 0.5F); });
}

TEST_CASE_FIXTURE(Calls, "overflow in anything that a launch needs refuses it") {
  const auto overflows = [&](const char* phrase, const std::function<void(EntryDraft&, SlotIndex)>& use) {
    EntryDraft it = saxpy();
    use(it, it.apply(Op::Add, it["n"], it.constant(INT64_MAX)));
    refuses(ACCY_ERROR_OUT_OF_RANGE, {phrase, "n = 3"}, [&] { load(it, device)(y, x, 3U, 1.0F); });
  };
  using Draft = EntryDraft&;
  overflows("requirement sum", [](Draft it, SlotIndex sum) { it.require(sum, "sum", 1 << 2); });
  overflows("size of 'x'", [](Draft it, SlotIndex sum) { it.argument("x").shape = {sum}; });
  overflows("size of 'x'", [](Draft it, SlotIndex) { it.argument("x").shape = {it.constant(-1)}; });
  overflows("size of 'x'", [](Draft it, SlotIndex) { it.argument("x").shape = {it.constant(INT64_MAX), it["n"]}; });
  overflows("size of 'x'", [](Draft it, SlotIndex) { it.argument("x").shape = {it.constant(INT64_MAX)}; });
  overflows("size of 'huge'", [](Draft it, SlotIndex sum) { it.scratch("huge", sum); });
  overflows("condition of", [](Draft it, SlotIndex sum) { it.kernel("second", {}, 0, 0).when = sum; });
  overflows("grid of", [](Draft it, SlotIndex sum) { it.kernel("second", {}, sum, 0); });
  overflows("block of", [](Draft it, SlotIndex sum) { it.kernel("second", {}, 0, sum); });
  overflows("shared memory of", [](Draft it, SlotIndex sum) { it.kernel("second", {}, 0, 0).shared_bytes = sum; });
  overflows("count of", [](Draft it, SlotIndex sum) { it.fill("y", it.pass("a"), sum); });
}

TEST_CASE_FIXTURE(Calls, "grids, blocks, clusters and shared memory are held to the device's limits") {
  Kernel kernel = load(any_geometry(), device);
  using Sizes = std::array<int64_t, 8>;
  const auto launch = [&](Sizes s) { kernel(s[0], s[1], s[2], s[3], s[4], s[5], s[6], s[7]); };
  const auto beyond = [&](const char* phrase, Sizes s) {
    refuses(ACCY_ERROR_DEVICE_LIMIT, {phrase}, [&] { launch(s); });
  };
  beyond("grid of 'second' is 2147483648 x 1 x 1", {int64_t{1} << 31, 1, 1, 1, 1, 1, 1, 0});
  beyond("grid", {1, 65536, 1, 1, 1, 1, 1, 0});
  beyond("grid", {1, 1, (int64_t{1} << 32) + 1, 1, 1, 1, 1, 0});
  beyond("block", {1, 1, 1, 0, 1, 1, 1, 0});
  beyond("block", {1, 1, 1, 33, 32, 1, 1, 0});
  beyond("block", {1, 1, 1, 1, 1, 65, 1, 0});
  beyond("cluster", {3, 1, 1, 1, 1, 1, 2, 0});
  beyond("cluster", {16, 1, 1, 1, 1, 1, 16, 0});
  beyond("cluster", {1, 1, 1, 1, 1, 1, 0, 0});
  beyond("232449 bytes", {1, 1, 1, 1, 1, 1, 1, 227 * 1024 + 1});
  launch({5, 0, 1, 0, 0, 0, 0, -1});
  CHECK(steps == std::vector<std::string>{"first"});
  Sizes seen{};
  inspect = [&](const HostCall& call) {
    const accy_host_call& it = call.abi;
    seen = {it.grid[0], it.grid[1], it.grid[2], it.block[0], it.block[1], it.block[2], it.cluster[0], it.shared_bytes};
  };
  const Sizes largest{INT32_MAX - 7, 65535, 65534, 8, 2, 64, 8, 227 * 1024};
  launch(largest);
  CHECK(seen == largest);
}

TEST_CASE_FIXTURE(Calls, "steps run in order, on scratch that is laid out in the workspace") {
  Kernel kernel = load(pipeline(), device);
  REQUIRE(kernel.workspace_size(y, x, 10U, 2.0) == 256 + 40 + ACCY_WORKSPACE_SLACK);
  CHECK(kernel.workspace_size(accy_arg{}, accy_arg{}, 0U, 2.0) == 4 + ACCY_WORKSPACE_SLACK);
  Array<char> workspace(device, 1024);
  float* source = nullptr;
  inspect = [&](const HostCall& call) {
    if (call.symbol == "variable") {
      CHECK(*call.parameter<const double*>(0) == 2.5);
      CHECK(call.parameter<uint64_t>(1) == 8);
    } else if (call.symbol == "first") {
      CHECK(call.parameter<char*>(0) == workspace.data());
      CHECK(*call.parameter<uint32_t*>(0) == 0);
      CHECK(call.parameter<char*>(1) == workspace.data() + 256);
      CHECK(*call.parameter<uint32_t*>(1) == 0x7f7f7f7f);
      source = call.parameter<float*>(2);
    } else {
      CHECK(call.parameter<float>(1) == 2.5F);
    }
  };
  const Launch lent{nullptr, workspace.data(), 296};
  kernel.launch(lent, y, x, 10U, 2.5);
  CHECK(source == x.data());
  kernel.launch(lent, y, Span<float>(), 4U, 2.5);
  CHECK(source == y.data());
  CHECK(steps == std::vector<std::string>{"variable", "first", "second", "variable", "first"});

  refuses(ACCY_ERROR_WORKSPACE, {"has 296 bytes", "needs 300"}, [&] { kernel.launch(lent, y, x, 11U, 2.5); });
  refuses(ACCY_ERROR_WORKSPACE, {"has 0 bytes"}, [&] { kernel.launch({nullptr, nullptr, 999}, y, x, 1U, 2.5); });
  refuses(ACCY_ERROR_WORKSPACE, {"has 387 bytes", "needs 388"}, [&] {
    kernel.launch({nullptr, workspace.data() + 128, 387}, y, x, 1U, 2.5);
  });
  const Span<float> inside(reinterpret_cast<float*>(workspace.data() + 256), 1);
  refuses(ACCY_ERROR_OVERLAP, {"workspace", "'in'"}, [&] { kernel.launch(lent, y, inside, 1U, 2.5); });

  inspect = [](const HostCall&) {};
  for (const uint32_t n : {1, 100, 5}) kernel(y, x, n, 2.5);  // in its own workspace, which grows
  CHECK(steps.size() == 13);
}

TEST_CASE_FIXTURE(Calls, "a workspace of the size that is asked for may start anywhere") {
  const Kernel kernel = load(pipeline(), device);
  const size_t bytes = kernel.workspace_size(y, x, 10U, 2.5);
  Array<char> lent(device, 1024);
  for (const size_t offset : {1, 64, 255}) {
    std::fill_n(lent.data(), lent.size(), '.');
    char* first = nullptr;
    inspect = [&](const HostCall& call) {
      if (call.symbol == "first") first = call.parameter<char*>(0);
    };
    kernel.launch({nullptr, lent.data() + offset, bytes}, y, x, 10U, 2.5);
    CHECK(first == lent.data() + 256);
    const std::string_view text(lent.data(), lent.size());
    CHECK(text.find_last_not_of('.') < offset + bytes);
  }
  CHECK(load(saxpy(), device).workspace_size(y, x, 1U, 1.0F) == 0);
}

TEST_CASE_FIXTURE(Calls, "fills, copies and chosen buffers stay inside what the entry declares") {
  const auto refused = [&](accy_status status, const char* phrase, const std::function<void(EntryDraft&)>& add) {
    EntryDraft it = saxpy();
    add(it);
    refuses(status, {phrase}, [&] { load(it, device)(y, x, 3U, 1.0F); });
  };
  using Draft = EntryDraft&;
  refused(ACCY_ERROR_BUFFER_TOO_SMALL, "fill 16 bytes of 'y'",
          [](Draft it) { it.fill("y", it.pass("a"), it.constant(4)); });
  refused(ACCY_ERROR_BUFFER_TOO_SMALL, "copy 13 bytes of 'x'",
          [](Draft it) { it.copy("x", "variable", it.constant(13)); });
  refused(ACCY_ERROR_BAD_BUNDLE, "fill the input", [](Draft it) { it.fill("x", it.pass("a"), it.constant(1)); });
  refused(ACCY_ERROR_BAD_BUNDLE, "than its scalar has", [](Draft it) { it.copy("a", "variable", it.constant(5)); });
  refused(ACCY_ERROR_BAD_BUNDLE, "buffer that the entry lacks", [](Draft it) {
    it.kernel("second", {{schema::Source::Buffer, it["n"], 0}}, 0, 0);
  });
  refused(ACCY_ERROR_BAD_BUNDLE, "a number as f32x4",
          [](Draft it) { it.kernel("second", {EntryDraft::value(0, ACCY_VECTOR(ACCY_F32, 4))}, 0, 0); });
}

TEST_CASE_FIXTURE(Calls, "a program specialised for its device gives what the plain program gives") {
  std::mt19937 random(1);
  const std::array<int64_t, 6> numbers{0, 1, -1, 7, 64, INT64_MAX};
  size_t refusals = 0;
  for (int round = 0; round < 200; ++round) {
    EntryDraft it("random", {{"p", Access::Scalar, ACCY_I64}, {"q", Access::Scalar, ACCY_I64}});
    const int64_t p = numbers[random() % 6], q = numbers[random() % 6];
    std::vector<std::pair<SlotIndex, program::Slot>> slots{{0, {4, true}}, {it["p"], {p, true}}, {it["q"], {q, true}}};
    for (const int64_t number : numbers) slots.push_back({it.constant(number), {number, true}});
    for (int i = 0; i < 12; ++i) {
      const Op op = random() % 2 != 0 ? std::array{Op::And, Op::Or, Op::Select}[random() % 3] : Op(random() % 19);
      const auto pick = [&] { return slots[random() % slots.size()]; };
      const auto a = pick(), b = pick(), c = pick();
      slots.emplace_back(it.apply(op, a.first, b.first, c.first), program::apply(op, a.second, b.second, c.second));
    }
    const program::Slot expected = slots.back().second;
    it.kernel("first", {EntryDraft::value(slots.back().first, ACCY_I64)}, 0, 0);
    inspect = [&](const HostCall& call) { CHECK(call.parameter<int64_t>(0) == expected.bits); };
    if (expected.valid) {
      load(it, device)(p, q);
    } else {
      ++refusals;
      refuses(ACCY_ERROR_OUT_OF_RANGE, {"an argument of"}, [&] { load(it, device)(p, q); });
    }
  }
  CHECK(refusals > 5);
  CHECK(steps.size() == 200 - refusals);
}

TEST_CASE("values become f16 and bf16 by one rounding to nearest even") {
  for (const accy_type type : {ACCY_F16, ACCY_BF16}) {
    const int fraction = type == ACCY_F16 ? 10 : 7, bias = type == ACCY_F16 ? 15 : 127;
    const auto value_of = [&](uint32_t bits) {
      const int exponent = static_cast<int>(bits >> fraction);
      return std::ldexp(bits % (1 << fraction) + (exponent != 0 ? 1 << fraction : 0),
                        std::max(exponent, 1) - bias - fraction);
    };
    const auto bits_of = [&](double value) { return scalar_bits(std::bit_cast<int64_t>(value), type); };
    const uint32_t infinity = (2 * bias + 1) << fraction;
    size_t wrong = 0;
    for (uint32_t bits = 0; bits < infinity; ++bits) {
      const double middle = (value_of(bits) + value_of(bits + 1)) / 2;
      wrong += bits_of(value_of(bits)) != bits || bits_of(-value_of(bits)) != (bits | 0x8000) ||
               bits_of(std::nextafter(middle, 0)) != bits || bits_of(middle) != bits + bits % 2 ||
               bits_of(std::nextafter(middle, INFINITY)) != bits + 1;
    }
    CHECK(wrong == 0);
    CHECK(bits_of(1e300) == infinity);
    CHECK(bits_of(INFINITY) == infinity);
    CHECK((bits_of(NAN) & 0x7fff) > infinity);
  }
}

}  // namespace
}  // namespace accy::test
