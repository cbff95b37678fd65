// Tensor-core instructions, as shuffles and ordinary arithmetic.
//
// A fragment is a grid of cores, each of 8 lines. Lane l holds part l % 4 of line l / 4 of every core. A line of A is a
// row, and a line of B is a column, both running along k, and a part is what fits in one register. A line of the
// accumulator is a row of 8, so a part is two elements. That is the layout of `mma`. That of `wmma` is unspecified, and
// is the same here.
#include "lower/float_form.hpp"

namespace accy::generator::lower {
namespace {

using enum Operation;

constexpr uint32_t kCoreLines = 8, kPartsInLine = 4;

struct Shape {
  uint32_t m, n, k;
};

Shape take_shape(Statement& s, bool is_wmma) {
  s.take_one({"sync"});
  s.take_one({"aligned"});
  const std::string name(is_wmma ? s.take_one({"m16n16k16", "m32n8k16", "m8n32k16", "m16n16k8", "m8n8k4"})
                                 : s.take_one({"m16n8k4", "m16n8k8", "m16n8k16", "m16n8k32", "m8n8k4", "m8n8k16"}));
  const auto after = [&](char letter) { return static_cast<uint32_t>(std::stoul(name.substr(name.find(letter) + 1))); };
  return {after('m'), after('n'), after('k')};
}

uint32_t per_register(ptx::Type type) { return std::max(32 / type.bits, 1U); }

struct Lane {
  explicit Lane(Scope& scope) : line(lane_of(scope) >> 2), part(lane_of(scope) & 3) {}
  Value line, part;
};

// Element `index` of a fragment's registers, as the type that the products are summed in.
Value element_of(Value whole, ptx::Type type, uint32_t index) {
  if (type.is_integer()) return extend(whole >> index * type.bits, type.bits, type.is_signed());
  if (type.kind == ptx::Type::Tf32) return whole & ~0x1fffU;
  return FloatForm(type).unpack(whole, index);
}

struct Operands {
  Shape shape;
  ptx::Type d, a, b, c;
};

void multiply(Statement& s, const Operands& types) {
  const auto [m, n, k] = types.shape;
  const bool saturates = s.take("satfinite") && types.d.is_integer();
  const uint32_t packed = per_register(types.a), m_cores = m / kCoreLines, n_cores = n / kCoreLines,
                 k_cores = k / (kPartsInLine * packed);
  const size_t count = size_t{2} * m_cores * n_cores;
  s.require(k_cores != 0 && s.items(1).size() >= m_cores * k_cores && s.items(2).size() >= n_cores * k_cores);
  s.require(s.items(3).size() * per_register(types.c) == count && s.items(0).size() * per_register(types.d) == count);

  std::vector<Value> sums(count);
  for (size_t i = 0; i < count; ++i) {
    Value first =
        element_of(s.read(s.items(3)[i / per_register(types.c)], types.c), types.c, i % per_register(types.c));
    if (saturates) first = widen(first, true);
    s.builder.assign(sums[i] = s.builder.variable(first.type()), first);
  }
  const Lane lane(s.scope);
  const auto fetch = [&](const ptx::Operand& operand, ptx::Type type, Value source_lane) {
    const Value whole = shuffle(s.builder.word(UINT32_MAX), s.read(operand, type), source_lane);
    std::vector<Value> elements(packed);
    for (uint32_t i = 0; i < packed; ++i) elements[i] = element_of(whole, type, i);
    return elements;
  };
  const auto add_product = [&](Value sum, Value x, Value y) {
    if (!types.a.is_integer()) return sized(FmaF32, {x, y, sum});
    return sum + (saturates ? widen(x * y, true) : x * y);
  };
  const Value own_line = lane.line * kPartsInLine, own_columns = lane.part * (2 * kPartsInLine);
  // A loop, because an unrolled kernel may have thousands of these instructions.
  repeat(s.builder.word(kPartsInLine), 1, [&](Value part) {
    const Value row_lane = own_line + part, column_lanes[] = {own_columns + part, own_columns + part + kPartsInLine};
    for (uint32_t k_core = 0; k_core < k_cores; ++k_core) {
      std::vector<std::vector<Value>> rows(m_cores);
      for (uint32_t i = 0; i < m_cores; ++i) rows[i] = fetch(s.items(1)[k_core * m_cores + i], types.a, row_lane);
      for (uint32_t column = 0; column < 2 * n_cores; ++column) {
        const std::vector<Value> b =
            fetch(s.items(2)[column / 2 * k_cores + k_core], types.b, column_lanes[column % 2]);
        for (uint32_t i = 0; i < m_cores * packed; ++i) {
          const Value sum = sums[(column / 2 * m_cores + i / packed) * 2 + column % 2];
          s.builder.assign(sum, add_product(sum, rows[i / packed][i % packed], b[i % packed]));
        }
      }
    }
  });
  const FloatForm form(types.d);
  for (size_t i = 0; i < s.items(0).size(); ++i) {
    const Value sum = types.d.is_half() ? form.pack(sums[2 * i]) | form.pack(sums[2 * i + 1]) << 16 : sums[i];
    s.write(s.items(0)[i], saturates ? min(max(sum, sum.like(INT32_MIN), true), sum.like(INT32_MAX), true) : sum);
  }
}

void lower_mma(Statement& s) {
  const Shape shape = take_shape(s, false);
  s.take_one({"row"});
  s.take_one({"col"});
  s.take("rn");
  multiply(s, {shape, s.take_type(), s.take_type(), s.take_type(), s.take_type()});
}

void lower_wmma_product(Statement& s) {
  Operands types{take_shape(s, true), s.take_type()};
  s.take_one({"row", "col"});
  s.take_one({"row", "col"});
  s.take("rn");
  // With f16 inputs, only the accumulator's types are named.
  const ptx::Type second = s.take_type(), half{ptx::Type::Float, 16};
  const bool names_inputs = second.kind != ptx::Type::Float || second.bits == 64;
  types.a = names_inputs ? second : half;
  types.b = names_inputs ? s.take_type() : half;
  types.c = names_inputs ? s.take_type() : second;
  multiply(s, types);
}

void lower_wmma_transfer(Statement& s, bool loads) {
  const std::string_view matrix = s.take_one({"a", "b", "c", "d"});
  const auto [m, n, k] = take_shape(s, true);
  const bool is_row_major = s.take_one({"row", "col"}) == "row", is_input = matrix == "a" || matrix == "b";
  const Address start = s.read_address(loads ? 1 : 0, take_space(s));
  const ptx::Type type = s.take_type();
  const uint32_t lines = matrix == "b" ? n : m, length = is_input ? k : n, packed = per_register(type),
                 bytes = type.bits / 8;
  const uint32_t part_size = is_input ? packed : 2, line_cores = lines / kCoreLines,
                 length_cores = length / (kPartsInLine * part_size);
  s.require(length_cores != 0);

  const bool lines_are_contiguous = is_row_major == (matrix != "b");
  const Value stride = s.operand_count() > 2 ? s.read(2) : s.builder.word(lines_are_contiguous ? length : lines);
  const Lane lane(s.scope);
  const Value own_line = lane.line, own_along = lane.part * part_size;
  const auto scaled = [&](Value index) { return (start.base.is_wide() ? widen(index) : index) * bytes; };
  const Value pitch = scaled(stride);
  const Value own_start =
      start.base + scaled(lines_are_contiguous ? own_line * stride + own_along : own_along * stride + own_line);
  const auto address_of = [&](uint32_t element) {
    const uint32_t core = element / part_size;
    const uint32_t line = (matrix == "b" ? core / length_cores : core % line_cores) * kCoreLines;
    const uint32_t length_core = matrix == "b" ? core % length_cores : core / line_cores;
    const uint32_t along = length_core * kPartsInLine * part_size + element % part_size;
    const auto [major, minor] = lines_are_contiguous ? std::pair(line, along) : std::pair(along, line);
    return Address{start.space, own_start + pitch * major, start.offset + int64_t{minor} * bytes};
  };

  const std::span<const ptx::Operand> items = s.items(loads ? 0 : 1);
  std::vector<Value> registers(line_cores * length_cores * part_size / packed, s.builder.constant(type_of(type), 0));
  s.require(items.size() >= registers.size());
  const uint32_t at_once = lines_are_contiguous ? packed : 1;
  for (uint32_t element = 0; element < registers.size() * packed; element += at_once) {
    const uint32_t index = element / packed, shift = element % packed * type.bits;
    if (loads) {
      registers[index] = registers[index] | load(s.builder, address_of(element), at_once * bytes) << shift;
    } else {
      store(s.builder, address_of(element), at_once * bytes, s.read(items[index], type) >> shift);
    }
  }
  // A fragment of f16 has room for copies.
  for (size_t i = 0; loads && i < items.size(); ++i) s.write(items[i], registers[i % registers.size()]);
}

// Each group of 8 lanes gives the addresses of the rows of one core of 16-bit elements.
void lower_core_transfer(Statement& s) {
  const bool loads = s.opcode == "ldmatrix", transposes = s.take("trans");
  for (const std::string_view modifier : {"sync", "aligned", "m8n8", "b16"}) s.take_one({modifier});
  const std::span<const ptx::Operand> items = s.items(loads ? 0 : 1);
  s.require(items.size() == static_cast<size_t>(s.take_one({"x1", "x2", "x4"})[1] - '0'));
  const Address rows = s.read_address(loads ? 1 : 0, take_space(s));
  const Value everyone = s.builder.word(UINT32_MAX);
  const Lane lane(s.scope);
  for (uint32_t core = 0; core < items.size(); ++core) {
    const auto element = [&](Value row, Value column) {
      const Value start = shuffle(everyone, rows.base, row + core * kCoreLines);
      return Address{rows.space, start + (start.is_wide() ? widen(column * 2) : column * 2), rows.offset};
    };
    const auto half = [&](uint32_t i) { return element(lane.part * 2 + i, lane.line); };
    if (loads) {
      s.write(items[core], transposes ? load(s.builder, half(0), 2) | load(s.builder, half(1), 2) << 16
                                      : load(s.builder, element(lane.line, lane.part * 2), 4));
    } else if (const Value value = s.read(items[core], {}); transposes) {
      for (const uint32_t i : {0, 1}) store(s.builder, half(i), 2, value >> 16 * i);
    } else {
      store(s.builder, element(lane.line, lane.part * 2), 4, value);
    }
  }
  s.builder.add(Effect::WarpSync, {}, {everyone});
}

void lower_transpose(Statement& s) {
  for (const std::string_view modifier : {"sync", "aligned", "m8n8", "trans", "b16"}) s.take_one({modifier});
  const Lane lane(s.scope);
  const auto half = [&](uint32_t i) {
    const Value source = (lane.part * 2 + i) * kPartsInLine + (lane.line >> 1);
    return shuffle(s.builder.word(UINT32_MAX), s.read(1), source) >> (lane.line & 1) * 16 & 0xffff;
  };
  const Value low = half(0);
  s.write(low | half(1) << 16);
}

}  // namespace

const Handlers kMatrixHandlers{
    {"mma", lower_mma},
    {"wmma",
     [](Statement& s) {
       const std::string_view action = s.take_one({"mma", "load", "store"});
       if (action == "mma") return lower_wmma_product(s);
       // The warp acts as one, so no lane's access races with another's.
       s.builder.add(Effect::WarpSync, {}, {s.builder.word(UINT32_MAX)});
       lower_wmma_transfer(s, action == "load");
       s.builder.add(Effect::WarpSync, {}, {s.builder.word(UINT32_MAX)});
     }},
    {"ldmatrix", lower_core_transfer},
    {"stmatrix", lower_core_transfer},
    {"movmatrix", lower_transpose},
};

}  // namespace accy::generator::lower
