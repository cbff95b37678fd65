// Instructions that move and choose values, and that turn one kind of address into another.
#include "lower/float_form.hpp"

namespace accy::generator::lower {
namespace {

constexpr ptx::Type kAddress{ptx::Type::Unsigned, 64};

void lower_move(Statement& s) {
  const ptx::Type type = s.take_type();
  const std::span<const ptx::Operand> results = s.items(0), parts = s.items(1);
  const ptx::Type part_type{ptx::Type::Unsigned,
                            static_cast<uint32_t>(type.total_bits() / std::max(results.size(), parts.size()))};
  s.require(results.size() == 1 || parts.size() == 1);
  Value whole = s.read(parts[0], type);
  if (parts.size() > 1) whole = whole.like(0);
  for (size_t i = 0; parts.size() > 1 && i < parts.size(); ++i) {
    const Value part = extend(s.read(parts[i], part_type), part_type.bits, false);
    whole = whole | (whole.is_wide() ? widen(part) : part) << i * part_type.bits;
  }
  for (size_t i = 0; i < results.size(); ++i) s.write(results[i], i == 0 ? whole : whole >> i * part_type.bits);
}

void lower_select_by_sign(Statement& s) {
  const ptx::Type type = s.take_type(), sign_type = s.take_type({"s32", "f32"});
  const Value sign = sign_type.is_integer() ? s.read(3) : FloatForm(s, sign_type).unpack(s.read(3, sign_type));
  const Value takes_first =
      sign_type.is_integer() ? ~less(sign, sign.like(0), true) : compare(Operation::AtMostF32, sign.like(0), sign);
  s.write(select(takes_first, s.read(1, type), s.read(2, type)));
}

// Only shared addresses differ from generic ones.
void lower_address_conversion(Statement& s) {
  const bool from_generic = s.take("to"), is_shared = take_space(s) == Space::Shared;
  const Value address = s.read(1, s.take_type({"u64"}));
  if (!is_shared) return s.write(address);
  const Value base = s.scope.special(Special::SharedMemory);
  s.write(from_generic ? address - base : address + base);
}

Value shared_offset(Statement& s, ptx::Type type, Space space) {
  return space == Space::Shared ? s.read(1, type) : s.read(1, type) - s.scope.special(Special::SharedMemory);
}

void lower_space_test(Statement& s) {
  const bool any_block = s.take("shared::cluster");
  const std::string_view space = any_block ? "shared" : s.take_one({"shared", "shared::cta", "local", "global"});
  const Value address = s.read(1, kAddress);
  const auto lies_in = [&](Value start, Value bytes) { return less(address - start, widen(bytes)); };
  const Value own_bytes = *special_register(s.scope, "%total_smem_size"), base = s.scope.special(Special::SharedMemory);
  const Value is_own_shared = lies_in(base + widen(s.scope.special(Special::Window)), own_bytes);
  const Value is_shared =
      lies_in(base, (*special_register(s.scope, "%cluster_nctarank") - 1) * emulator::kSharedWindow + own_bytes);
  const Value is_local = lies_in(s.scope.special(Special::Stack), s.scope.special(Special::StackBytes));
  s.write(any_block           ? is_shared
          : space == "local"  ? is_local
          : space == "global" ? ~(is_shared | is_local)
                              : is_own_shared);
}

// The same place in the shared memory of another block of the cluster.
void lower_map_address(Statement& s) {
  const Space space = take_space(s);
  const ptx::Type type = s.take_type({"u32", "u64"});
  const Value rank = s.read(2), offset = shared_offset(s, type, space);
  const Value moved = (narrow(offset) & (emulator::kSharedWindow - 1)) + rank * emulator::kSharedWindow;
  s.write(space == Space::Shared ? moved : widen(moved) + s.scope.special(Special::SharedMemory));
}

}  // namespace

const Handlers kDataHandlers{
    {"mov", lower_move},
    {"cvt", lower_conversion},
    {"selp",
     [](Statement& s) {
       const ptx::Type type = s.take_type();
       s.write(select(s.read_predicate(3), s.read(1, type), s.read(2, type)));
     }},
    {"slct", lower_select_by_sign},
    {"cvta", lower_address_conversion},
    {"isspacep", lower_space_test},
    {"mapa", lower_map_address},
    {"getctarank",
     [](Statement& s) {
       const Space space = take_space(s);
       s.write(divide(narrow(shared_offset(s, s.take_type({"u32", "u64"}), space)),
                      s.builder.word(emulator::kSharedWindow)));
     }},
};

}  // namespace accy::generator::lower
