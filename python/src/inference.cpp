#include "inference.hpp"

#include <utility>

namespace accy::python {

void Inference::complete(const Signature& signature, std::span<accy_arg> args, accy_shape* shapes) {
  if (!replace_question(args, shapes) && !answer_.empty()) return repeat_answer(args, shapes);
  answer_.clear();
  output_sizes_.clear();
  signature.infer(args.data(), shapes, args.size());
  for (size_t position = 0; position < args.size(); ++position) {
    if (args[position].kind != ACCY_ARG_MISSING) continue;
    output_sizes_.insert(output_sizes_.end(), shapes[position].sizes, shapes[position].sizes + shapes[position].rank);
  }
  answer_.assign(args.begin(), args.end());
}

bool Inference::replace_question(std::span<const accy_arg> args, const accy_shape* shapes) {
  size_t most_words = 0;
  for (const accy_shape& shape : std::span(shapes, args.size())) most_words += 2 + shape.rank;
  if (question_.size() < most_words) question_.resize(most_words);
  uint64_t* next = question_.data();
  uint64_t differences = 0;
  const auto put = [&](uint64_t word) { differences |= std::exchange(*next++, word) ^ word; };
  for (const accy_arg& arg : args) {
    const accy_shape& shape = *shapes++;
    put(uint64_t{shape.rank} << 32 | arg.kind);
    if (arg.kind == ACCY_ARG_SCALAR) {
      put(arg.value);
    } else if (arg.kind != ACCY_ARG_MISSING) {
      for (const int64_t size : std::span(shape.sizes, shape.rank)) put(size);
    }
  }
  return differences != 0;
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
