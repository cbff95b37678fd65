// Every device must fill alike. Its memory must be the host's, as the stand-in driver's is.
#pragma once

#include "fixture.hpp"

namespace accy::test {

inline void check_fills(const Device& device) {
  // `value` is an argument of the buffer's type, unless `make_operand` gives another.
  const auto fills = [&](accy_type type, const std::string& value, size_t offset,
                         const std::function<Operand(EntryDraft&)>& make_operand = {}) {
    EntryDraft it("fill", {{"to", Access::Out, type}, {"n", Access::Scalar, ACCY_U32}, {"v", Access::Scalar, type}});
    it.argument("to").shape = {it["n"]};
    it.fill("to", make_operand ? make_operand(it) : it.pass("v"), it["n"]);
    Kernel kernel = load(it, device);
    for (const uint32_t n : {0, 1, 7, 5000}) {
      std::string memory(offset + n * value.size() + 32, '.'), expected = memory;
      for (uint32_t i = 0; i < n; ++i) expected.replace(offset + i * value.size(), value.size(), value);
      kernel(accy_buffer(type, memory.data() + offset, n), n, accy_scalar(type, value.data()));
      CHECK_MESSAGE((memory == expected), value, " times ", n);
    }
  };
  fills(ACCY_U8, "a", 1);
  fills(ACCY_F16, "ab", 2);
  fills(ACCY_I32, "abcd", 4);
  fills(ACCY_I32, "abab", 4);
  fills(ACCY_F64, "abcdabcd", 8);
  fills(ACCY_F64, "abcdefgh", 8);
  fills(ACCY_VECTOR(ACCY_U8, 4), "abcd", 1);
  fills(ACCY_VECTOR(ACCY_I16, 3), "abcdef", 2);
  fills(ACCY_STRUCT(12), "abcdefghijkl", 4);
  fills(ACCY_BOOL, "\x01", 0, [](EntryDraft& it) { return EntryDraft::value(it.constant(256), ACCY_BOOL); });
  fills(ACCY_VECTOR(ACCY_F16, 2), "\x01\x3c\x01\x3c", 4,
        [](EntryDraft& it) { return EntryDraft::value(it.real(1 + 1.0 / 1024), ACCY_VECTOR(ACCY_F16, 2)); });
  fills(ACCY_STRUCT(3), std::string(3, '\0'), 1,
        [](EntryDraft& it) { return EntryDraft::value(it.constant(0), ACCY_STRUCT(3)); });
}

}  // namespace accy::test
