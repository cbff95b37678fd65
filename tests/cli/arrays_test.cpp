// .npy files and scalars, through the library.
#include <algorithm>
#include <cmath>
#include <numeric>

#include "fixture.hpp"
#include "npy/elements.hpp"
#include "npy/npy.hpp"
#include "support/error.hpp"

namespace accy::generator {
namespace {

using doctest::Contains;

struct Loaded {
  accy_type type;
  Shape shape;
  std::string data;
};

Loaded load(std::string bytes) {
  NpyFile file(fmemopen(bytes.data(), bytes.size(), "r"), "a.npy");
  return {file.type(), file.shape(), std::string(file.read().bytes())};
}

// Each element holds its own place in C order.
template <typename T>
void check_layouts(const std::string& code, const Shape& shape) {
  INFO(code, shape_text(shape));
  std::vector<T> c_order(size_of(shape)), fortran_order(c_order.size());
  std::iota(c_order.begin(), c_order.end(), T());
  Shape index(shape.size());
  for (const T value : c_order) {
    size_t place = 0;
    for (size_t axis = shape.size(); axis-- > 0;) place = place * shape[axis] + index[axis];
    fortran_order[place] = value;
    for (size_t axis = shape.size(); axis-- > 0 && ++index[axis] == shape[axis];) index[axis] = 0;
  }
  for (const bool is_fortran : {false, true}) {
    std::string data = bytes_of(is_fortran ? fortran_order : c_order);
    CHECK((load(npy_bytes("<" + code, shape_text(shape), data, is_fortran)).data == bytes_of(c_order)));
    for (char* item = data.data(); item != data.data() + data.size(); item += sizeof(T)) {
      std::reverse(item, item + sizeof(T));
    }
    CHECK((load(npy_bytes(">" + code, shape_text(shape), data, is_fortran)).data == bytes_of(c_order)));
  }
}

TEST_CASE("npy: both orders and both byte orders give C order") {
  for (const Shape& shape : {Shape{}, {0}, {5}, {1, 1}, {2, 3}, {3, 0}, {4, 3, 2}, {2, 1, 3, 5}, {70, 130}}) {
    check_layouts<uint8_t>("u1", shape);
    check_layouts<uint16_t>("u2", shape);
    check_layouts<float>("f4", shape);
  }
  // More than one tile each way.
  for (const Shape& shape : {Shape{2100, 67}, {3, 50001}, {70001, 2}}) check_layouts<int64_t>("i8", shape);
}

TEST_CASE("npy: versions, types and old headers") {
  for (const int version : {1, 2, 3}) CHECK(load(npy_bytes("|b1", "(2,)", "\1\1", false, version)).shape == Shape{2});
  CHECK(load(npy_bytes("<f2", "()", "ab")).type == ACCY_F16);
  CHECK(load(npy_bytes("<u8", "(0L, 3L)", "")).shape == Shape{0, 3});
  CHECK(load(npy_bytes("[('a\\'b', '<f4', (2,)), ('', '|V3'), ('c', [('d', '|u1')])]", "(0,)", "")).type ==
        ACCY_STRUCT(12));
  CHECK(load(npy_bytes("[(('A title)', 'a'), '<f4'), (((1, [2.5]), 'b'), [((None, 'c'), '<i2', (3,))])]", "(0,)", ""))
            .type == ACCY_STRUCT(10));
}

TEST_CASE("npy: a bad file is named with its cause") {
  const std::string good = npy_bytes("<i4", "(2,)", "12345678");
  for (size_t size = 1; size < good.size(); ++size)
    CHECK_THROWS_WITH(load(good.substr(0, size)), Contains("too short"));
  const std::vector<std::pair<std::string, const char*>> cases{
      {"a text file", "a.npy: this is not a .npy file"},
      {"PK\3\4 an archive", ".npz"},
      {npy_bytes("<i4", "()", "1234", false, 4), "version 4.0"},
      {std::string("\x93NUMPY\2\0\xff\xff\xff\xff", 12), "over the limit"},
      {npy_bytes("<c8", "()", "12345678"), "<c8"},
      {npy_bytes("|O", "()", "12345678"), "|O"},
      {npy_bytes("|V0", "(1,)", ""), "0 bytes"},
      {npy_bytes("[('a', '>i4')]", "()", "1234"), "big-endian"},
      {npy_bytes(replace_all(std::string(40, '.'), ".", "[('a', "), "()", ""), "nests"},
      {npy_bytes("[((([1, 'a'), '<i4')]", "()", "1234"), "malformed"},
      {npy_bytes("<i4", "(-1,)", ""), "a dimension"},
      {npy_bytes("<i4", "(4611686018427387904, 4)", ""), "too large"},
      {npy_bytes("<i4", "(1000000000000,)", ""), "takes 4000000000000 bytes"},
      {npy_bytes("<i4", "(1,), 'shape': (2,)", "12345678"), "repeats"},
      {replace_all(good, "'fortran_order': False,", std::string(23, ' ')), "lacks"}};
  for (const auto& [bytes, cause] : cases) {
    const std::string& file = bytes;
    CHECK_THROWS_WITH_AS(load(file), Contains(cause), Failure);
  }
}

TEST_CASE("scalars: all of the text is read, and it must fit") {
  CHECK(parse_scalar(ACCY_I8, "-128", "s") == "\x80");
  CHECK(parse_scalar(ACCY_U32, "0128", "s") == bytes_of(std::vector{128U}));
  CHECK(parse_scalar(ACCY_U64, "0xffffffffffffffff", "s") == std::string(8, '\xff'));
  CHECK(parse_scalar(ACCY_I64, "-9223372036854775808", "s") == bytes_of(std::vector{INT64_MIN}));
  CHECK(parse_scalar(ACCY_F32, "+1e-45", "s") == bytes_of(std::vector{1U}));
  CHECK(parse_scalar(ACCY_F64, "-inf", "s") == bytes_of(std::vector{-HUGE_VAL}));
  CHECK(parse_scalar(ACCY_BOOL, "true", "s") == "\1");
  CHECK(parse_scalar(ACCY_VECTOR(ACCY_U8, 3), "1,2,3", "s") == "\1\2\3");
  for (const char* text : {"", "-", "1.0", "1e3", "12x", " 1", "1 ", "--1", "+-1", "0x", "1_000"}) {
    CHECK_THROWS_AS(parse_scalar(ACCY_I32, text, "s"), UsageError);
  }
  for (const char* text : {"", "1,5", "1.5f", "+-1", "one"})
    CHECK_THROWS_AS(parse_scalar(ACCY_F32, text, "s"), UsageError);
  CHECK_THROWS_AS(parse_scalar(ACCY_BOOL, "2", "s"), UsageError);
  CHECK_THROWS_AS(parse_scalar(ACCY_VECTOR(ACCY_U8, 2), "1,,2", "s"), UsageError);
  const std::vector<std::pair<accy_type, const char*>> too_far{
      {ACCY_I8, "128"},   {ACCY_U32, "-1"},    {ACCY_U32, "4294967296"}, {ACCY_U64, "18446744073709551616"},
      {ACCY_F32, "1e39"}, {ACCY_F32, "1e-60"}, {ACCY_F16, "65520"},      {ACCY_F16, "1e-9"}};
  for (const auto& bad : too_far) CHECK_THROWS_WITH(parse_scalar(bad.first, bad.second, "s"), Contains("out of range"));
}

TEST_CASE("scalars: 16-bit floats round to nearest, ties to even") {
  const auto bits_of = [](accy_type type, double value) {
    uint16_t bits = 0;
    std::memcpy(&bits, scalar_bytes(type, std::bit_cast<int64_t>(value)).data(), sizeof(bits));
    return bits;
  };
  const auto f16_value = [](int bits) {
    return std::ldexp(bits % 1024 + (bits < 1024 ? 0 : 1024), std::max(bits / 1024, 1) - 25);
  };
  int wrong = 0;
  for (uint16_t bits = 0; bits < 0x7c00; ++bits) {
    const double value = f16_value(bits), tie = (value + f16_value(bits + 1)) / 2;
    wrong += slot_bits(ACCY_F16, bytes_of(std::vector{bits})) != std::bit_cast<int64_t>(value);
    wrong += bits_of(ACCY_F16, -value) != (bits | 0x8000) || bits_of(ACCY_F16, tie) != bits + bits % 2;
  }
  CHECK(wrong == 0);
  CHECK(bits_of(ACCY_BF16, -1.5) == 0xbfc0);
  CHECK(bits_of(ACCY_BF16, HUGE_VAL) == 0x7f80);
  CHECK(summary_of(ACCY_BF16, bytes_of<uint16_t>({0x7fc0, 0x4000, 0xbfc0})) ==
        "[nan, 2, -1.5], min -1.5, max 2, sum 0.5, and 1 NaN");
}

TEST_CASE("results agree within rounding, and only then") {
  const auto difference = [](const std::vector<float>& left, const std::vector<float>& right, double tolerance = -1) {
    return first_difference(ACCY_F32, bytes_of(left), bytes_of(right), tolerance);
  };
  CHECK(difference({1, 1e-8F, NAN, INFINITY}, {1.000001F, -1e-8F, -NAN, INFINITY}).empty());
  CHECK(difference({1, 2}, {1, 2.01F}) == "element 1 is 2 against 2.01");
  CHECK(difference({1, 2}, {1, 2.01F}, 0.01).empty());
  CHECK_FALSE(difference({1}, {NAN}).empty());
  CHECK_FALSE(difference({INFINITY}, {1}).empty());
  CHECK_FALSE(
      first_difference(ACCY_I64, bytes_of<int64_t>({INT64_MAX}), bytes_of<int64_t>({INT64_MAX - 1}), 1).empty());
}

}  // namespace
}  // namespace accy::generator
