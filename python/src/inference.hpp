// accy_signature_infer, with a memory of its last answer. A loop's calls mostly differ only in their addresses.
#pragma once

#include <accy/accy.hpp>
#include <span>
#include <vector>

namespace accy::python {

// All of its calls must have the same signature and the same types of arrays.
class Inference {
 public:
  void complete(const Signature& signature, std::span<accy_arg> args, accy_shape* shapes);

 private:
  // Returns whether it differs from the last.
  bool replace_question(std::span<const accy_arg> args, const accy_shape* shapes);
  void repeat_answer(std::span<accy_arg> args, accy_shape* shapes) const;

  std::vector<uint64_t> question_;     // starts with all that the answer depends on, as words that no other call has
  std::vector<accy_arg> answer_;       // empty if the question was refused
  std::vector<int64_t> output_sizes_;  // of the missing buffers, one after another
};

}  // namespace accy::python
