// Solving shapes for scalars, and choosing among entries to do it with. binding/binding_test.c has the usual calls.
#include <optional>

#include "fixture.hpp"

namespace accy::test {
namespace {

// A call of saxpy() that leaves out `n`, and `y` unless it has a length.
struct Question {
  Question(int64_t x_length, std::optional<int64_t> y_length = {}) : sizes{y_length.value_or(0), x_length} {
    if (y_length) args[0] = {ACCY_ARG_BUFFER, ACCY_F32, 0x1000};
  }
  std::string ask(const Bundle& bundle) { return Signature(bundle, {}, "demo.family").infer(args, shapes, 4).target(); }

  int64_t sizes[2];
  accy_arg args[4] = {{ACCY_ARG_MISSING}, {ACCY_ARG_CONST_BUFFER, ACCY_F32, 0x2000}, {ACCY_ARG_MISSING}, to_arg(1.0F)};
  accy_shape shapes[4] = {{&sizes[0], 1}, {&sizes[1], 1}};
};

EntryDraft with_static_n(int n) {
  EntryDraft it = saxpy("fixed" + std::to_string(n));
  it.bound("n", n, n);
  it.argument("n").is_static = true;
  it.argument("y").shape = it.argument("x").shape = {it.constant(n)};
  return it;
}

TEST_CASE("a length settles a scalar when just one value gives it") {
  const auto solved = [](Op op, bool n_is_first, int64_t constant, int64_t length) {
    EntryDraft it = saxpy();
    const SlotIndex known = it.constant(constant);
    it.argument("x").shape = {n_is_first ? it.apply(op, it["n"], known) : it.apply(op, known, it["n"])};
    Question question(length);
    question.ask(bundle_of({it}));
    return question.args[2].value;
  };
  CHECK(solved(Op::Add, false, 3, 10) == 7);
  CHECK(solved(Op::Subtract, true, 3, 10) == 13);
  CHECK(solved(Op::Subtract, false, 30, 10) == 20);
  CHECK(solved(Op::Multiply, true, 5, 10) == 2);
  CHECK(solved(Op::ShiftLeft, true, 2, 12) == 3);
  check_fails(ACCY_ERROR_ARGUMENT_COUNT, {"missing n (u32)"}, [&] { solved(Op::Multiply, true, 4, 10); });
  check_fails(ACCY_ERROR_ARGUMENT_COUNT, {"missing n"}, [&] { solved(Op::Multiply, true, 0, 0); });
  check_fails(ACCY_ERROR_ARGUMENT_COUNT, {"missing n"}, [&] { solved(Op::CeilDiv, true, 2, 10); });
  check_fails(ACCY_ERROR_OUT_OF_RANGE, {"'x' gives n = -1", "u32"}, [&] { solved(Op::Add, true, 1, 0); });
  check_fails(ACCY_ERROR_OUT_OF_RANGE, {"'n' is 2147483648"}, [&] { solved(Op::Add, true, 0, 2147483648); });
  check_fails(ACCY_ERROR_SHAPE, {"'x' has the shape (-1,)"}, [&] { solved(Op::Add, true, 0, -1); });
}

TEST_CASE("among static entries, the one that takes the arrays whole is used") {
  const Bundle bundle = bundle_of({with_static_n(4), with_static_n(8)});
  Question whole(8), longer(6);
  CHECK(whole.ask(bundle) == "fixed8");
  CHECK(whole.args[2].value == 8);
  CHECK(longer.ask(bundle) == "fixed4");
  CHECK(longer.args[1].length == 4);
  check_fails(ACCY_ERROR_SHAPE, {"'x' is too small"}, [&] { Question(3).ask(bundle); });
  CHECK(Signature(bundle.find("fixed4"), {}).size() == 3);

  const Bundle mixed = bundle_of({with_static_n(4), saxpy()});
  CHECK(Signature(mixed, {}, "demo.family").entries().at(0).target() == "saxpy");
  check_fails(ACCY_ERROR_SHAPE, {"'y' is too large", "'x' gives n = 4"}, [&] { Question(4, 5).ask(mixed); });
}

TEST_CASE("a call is admitted if any entry of the signature admits it") {
  EntryDraft small = saxpy("a"), large = saxpy("b");
  small.bound("n", 0, 10);
  large.bound("n", 20, 30);
  const Bundle bundle = bundle_of({small, large});
  CHECK(Question(5).ask(bundle) == "a");
  CHECK(Question(25).ask(bundle) == "b");
  check_fails(ACCY_ERROR_OUT_OF_RANGE, {"a: 'n' is 15"}, [&] { Question(15).ask(bundle); });
}

}  // namespace
}  // namespace accy::test
