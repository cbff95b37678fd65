#include "lower/tables.hpp"

#include <algorithm>
#include <bit>

#include "lower/slots.hpp"
#include "support/error.hpp"
#include "support/text.hpp"

namespace accy::generator::lower {
namespace {

// An image reaches its variables by 32-bit offsets.
constexpr uint64_t kMostVariableBytes = uint64_t{3} << 29;

// Defines an array with one more item than the list that it returns, since an array cannot be empty.
std::string list(std::string& text, const std::string& type, const std::string& name,
                 const std::vector<std::string>& items) {
  text +=
      concat("static const ", type, ' ', name, "[] = {\n", join(items, ",\n"), items.empty() ? "{}};\n" : ", {}};\n");
  return concat('{', name, ", ", items.size(), '}');
}

std::string triple(const std::array<uint32_t, 3>& sizes) {
  return concat('{', sizes[0], ", ", sizes[1], ", ", sizes[2], '}');
}

std::string initial_value(const Program& program, const ptx::Variable& variable, const ptx::Operand& value) {
  const uint32_t bits = variable.type.total_bits();
  if (value.kind == ptx::Operand::Double && bits == 32)
    return concat(std::bit_cast<uint32_t>(static_cast<float>(std::bit_cast<double>(value.bits))));
  if (value.kind != ptx::Operand::Symbol)
    return concat(value.bits << (64 - bits) >> (64 - bits), bits == 64 ? "U" : "");
  if (program.function_numbers.contains(value.name)) return concat(program.function_numbers.at(value.name));
  const auto target = std::ranges::find(program.variables, value.name, &ptx::Variable::name);
  if (bits != 64 || target == program.variables.end())
    fail("the PTX of ", ptx::source_name(variable.name), " has an initial value that cannot be read");
  return concat("reinterpret_cast<u64>(variable_", target - program.variables.begin(), ") + ", value.bits, 'U');
}

class Encoder {
 public:
  explicit Encoder(const Kernel& kernel) {
    for (const Function& function : kernel.functions) {
      const Slots& slots = slots_.emplace_back(function);
      wide_rows = std::max(wide_rows, 2 * slots.wide_count);
      narrow_rows = std::max(narrow_rows, slots.narrow_count);
    }
    // Callees come first, so that they end before the lanes that did not call go on.
    for (size_t index = kernel.functions.size(); index-- > 0;) add(kernel.functions[index], slots_[index]);
    if (std::max(wide_rows + narrow_rows, constant_rows_) >= emulator::kConstantSlot)
      fail("a kernel has too many values for the interpreter");
  }

  std::vector<emulator::Instruction> code;
  std::vector<std::string> constants;
  std::map<uint32_t, size_t> starts;  // by function number
  uint32_t wide_rows = 0, narrow_rows = 0, shared_granule = 4;

 private:
  uint32_t slot_of(const Function& function, const Slots& slots, Register each) {
    const auto& [type, constant, object] = function.registers[each];
    if (!constant) return is_wide(type) ? 2 * slots.of[each] : wide_rows + slots.of[each];
    const auto [known, is_new] =
        constant_slots_.try_emplace({is_wide(type), *constant}, emulator::kConstantSlot + constant_rows_);
    if (is_new) {
      constants.push_back(concat('{', *constant, "U, ", is_wide(type), '}'));
      constant_rows_ += is_wide(type) ? 2 : 1;
    }
    return known->second;
  }

  // Each block's code, and then the jumps that do not just lead to the next. Their offsets are still blocks.
  static std::vector<Instruction> flatten(const Function& function, std::vector<size_t>& block_starts) {
    std::vector<Instruction> flat;
    for (BlockIndex index = 0; index < function.blocks.size(); ++index) {
      const Block& block = function.blocks[index];
      block_starts.push_back(flat.size());
      flat.insert(flat.end(), block.code.begin(), block.code.end());
      std::vector<BlockIndex> targets = block.successors;
      if (targets.size() == 2) {
        const bool falls_if_true = targets[0] == index + 1;
        if (falls_if_true) std::swap(targets[0], targets[1]);
        flat.push_back({.effect = Effect::Branch,
                        .operands = {block.condition},
                        .detail = !falls_if_true,
                        .offset = static_cast<int32_t>(targets[0]),
                        .place = block.place});
      }
      if (targets.empty() || targets.back() == index + 1) continue;
      const bool polls =
          std::ranges::any_of(function.loops, [&](const Loop& loop) { return loop.polls && loop.latch == index; });
      flat.push_back({.effect = Effect::Jump,
                      .flags = polls ? uint8_t{emulator::kPolls} : uint8_t{0},
                      .offset = static_cast<int32_t>(targets.back()),
                      .place = block.place});
    }
    return flat;
  }

  void add(const Function& function, const Slots& slots) {
    const size_t start = starts[function.number] = code.size();
    std::vector<size_t> block_starts;
    for (Instruction& it : flatten(function, block_starts)) {
      if (it.is(Effect::Jump) || it.is(Effect::Branch))
        it.offset = static_cast<int32_t>(start + block_starts[it.offset]);
      if (it.is(Effect::Call)) it.offset = static_cast<int32_t>(function.frame_bytes);
      const bool may_be_shared =
          it.space == Space::Shared || (it.space == Space::Generic && it.object.origin != Origin::Buffer);
      if (it.is_access() && may_be_shared) shared_granule = std::min<uint32_t>(shared_granule, it.width);
      const int opcode =
          it.effect ? static_cast<int>(*it.effect) : static_cast<int>(Effect::kCount) + static_cast<int>(it.operation);
      emulator::Instruction& encoded = code.emplace_back(emulator::Instruction{
          .opcode = static_cast<uint8_t>(opcode),
          .detail = it.detail,
          .place = it.place,
          .flags = it.flags,
          .space = it.space,
          .offset = it.offset,
          .width = it.width,
          .count = static_cast<uint8_t>(it.is(Effect::Store) ? it.operands.size() - 1 : it.results.size()),
          .origin = it.object.origin,
          .object = it.object.index});
      uint16_t* slot = encoded.operands;
      for (const Register each : it.results) *slot++ = slot_of(function, slots, each);
      for (const Register each : it.operands) *slot++ = slot_of(function, slots, each);
    }
  }

  std::vector<Slots> slots_;
  std::map<std::pair<bool, uint64_t>, uint32_t> constant_slots_;
  uint32_t constant_rows_ = 0;
};

// As list(), but in a string, which a C++ compiler reads many times faster than an array of structs.
std::string code_list(std::string& text, const std::vector<emulator::Instruction>& code) {
  static_assert(std::has_unique_object_representations_v<emulator::Instruction>, "padding would vary between builds");
  const std::string_view bytes(reinterpret_cast<const char*>(code.data()), code.size() * sizeof code[0]);
  text += concat("alignas(Instruction) static const char code[] = ", c_string_literal(bytes), ";\n");
  return concat("{reinterpret_cast<const Instruction*>(code), ", code.size(), '}');
}

std::vector<std::string> rows_of(const std::vector<Extent>& extents) {
  std::vector<std::string> rows(extents.size());
  std::ranges::transform(extents, rows.begin(), [](const Extent& it) {
    return concat('{', c_string_literal(it.name), ", ", it.offset, ", ", it.bytes, '}');
  });
  return rows;
}

}  // namespace

std::string module_tables(const Program& program, int compute_capability) {
  std::string declarations, text;
  std::vector<std::string> variables, places(program.places.size());
  uint64_t bytes = 0;
  for (const ptx::Variable* variable : program.variables) {
    if ((bytes += variable->bytes()) > kMostVariableBytes) {
      fail("with ", ptx::source_name(variable->name), ", the __device__ variables pass the limit of ",
           kMostVariableBytes, " bytes for code on the CPU; pass the memory as a buffer or as scratch");
    }
    const std::string name = concat("variable_", variables.size());
    const std::string declaration = concat('u', std::min(variable->type.total_bits(), 64U), ' ', name, '[',
                                           std::max<uint64_t>(variable->count, 1), ']');
    declarations +=
        concat("extern ", declaration, " __attribute__((aligned(", std::max(variable->alignment, 16U), ")));\n");
    text += declaration + " = {";
    for (const ptx::Operand& value : variable->initial) text += initial_value(program, *variable, value) + ',';
    text += "};\n";
    variables.push_back(concat('{', c_string_literal(concat("the variable '", ptx::source_name(variable->name), "'")),
                               ", ", name, ", ", variable->bytes(), ", ", variable->space != "const", '}'));
  }
  std::ranges::transform(program.places, places.begin(), c_string_literal);
  list(text, "char* const", "places", places);
  const std::string variable_list = list(text, "Variable", "variables", variables);
  return concat(declarations, text, "static const Module module{", variable_list, ", places, ", compute_capability,
                "};\n");
}

std::string kernel_tables(const Kernel& kernel) {
  const Encoder encoder(kernel);
  std::vector<std::string> functions(encoder.starts.rbegin()->first, "kNoFunction");
  uint32_t largest_frame = 0;
  for (const Function& function : kernel.functions) {
    if (function.number != 0) functions[function.number - 1] = concat(encoder.starts.at(function.number));
    largest_frame = std::max(largest_frame, function.frame_bytes);
  }
  std::string text;
  const std::vector<std::string> fields{"&module",
                                        code_list(text, encoder.code),
                                        concat(encoder.starts.at(0)),
                                        list(text, "u32", "functions", functions),
                                        list(text, "Constant", "constants", encoder.constants),
                                        concat(encoder.wide_rows + encoder.narrow_rows, ", ", encoder.wide_rows),
                                        concat(kernel.stack_bytes, ", ", largest_frame),
                                        list(text, "Extent", "parameters", rows_of(kernel.parameters)),
                                        list(text, "Extent", "shared_arrays", rows_of(kernel.shared_arrays)),
                                        concat(encoder.shared_granule, ", ", kernel.max_threads),
                                        triple(kernel.required_block),
                                        triple(kernel.required_cluster)};
  return concat(text, "static const Kernel kernel{", join(fields, ", "), "};\n");
}

}  // namespace accy::generator::lower
