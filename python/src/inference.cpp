#include "inference.hpp"

namespace accy::python {
namespace {

// Gives all that the answer depends on, as a sequence that no other call has.
template <typename Visit>
void for_each_word(std::span<const accy_arg> args, const accy_shape* shapes, Visit visit) {
  for (const accy_arg& arg : args) {
    const accy_shape& shape = *shapes++;
    visit(uint64_t{shape.rank} << 32 | arg.kind);
    if (arg.kind == ACCY_ARG_SCALAR) {
      visit(arg.value);
    } else if (arg.kind != ACCY_ARG_MISSING) {
      for (const int64_t size : std::span(shape.sizes, shape.rank)) visit(size);
    }
  }
}

}  // namespace

void Inference::complete(const Signature& signature, std::span<accy_arg> args, accy_shape* shapes) {
  if (is_last_question(args, shapes)) return repeat_answer(args, shapes);
  answer_.clear();
  question_.clear();
  output_sizes_.clear();
  for_each_word(args, shapes, [&](uint64_t word) { question_.push_back(word); });
  signature.infer(args.data(), shapes, args.size());
  for (size_t position = 0; position < args.size(); ++position) {
    if (args[position].kind != ACCY_ARG_MISSING) continue;
    output_sizes_.insert(output_sizes_.end(), shapes[position].sizes, shapes[position].sizes + shapes[position].rank);
  }
  answer_.assign(args.begin(), args.end());
}

bool Inference::is_last_question(std::span<const accy_arg> args, const accy_shape* shapes) const {
  bool is_same = !answer_.empty();
  auto next = question_.begin();
  for_each_word(args, shapes, [&](uint64_t word) { is_same = is_same && next != question_.end() && *next++ == word; });
  return is_same;
}

void Inference::repeat_answer(std::span<accy_arg> args, accy_shape* shapes) const {
  auto next_size = output_sizes_.begin();
  for (size_t position = 0; position < args.size(); ++position) {
    accy_arg& arg = args[position];
    const accy_arg& answer = answer_[position];
    arg = {answer.kind, answer.type, arg.kind == ACCY_ARG_MISSING ? answer.value : arg.value, answer.length};
    if (arg.kind != ACCY_ARG_MISSING) continue;
    for (int64_t& size : std::span(shapes[position].sizes, shapes[position].rank)) size = *next_size++;
  }
}

}  // namespace accy::python
