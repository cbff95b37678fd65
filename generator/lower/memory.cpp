// Loads, stores, atomics, fences and asynchronous copies.
#include <algorithm>

#include "lower/statement.hpp"

namespace accy::generator::lower {
namespace {

constexpr uint32_t kWidestAccess = 16;
constexpr uint32_t kMostValues = 4;

Instruction& add_access(Builder& builder, Effect effect, Address address, uint32_t width,
                        const std::vector<Value>& results, std::vector<Value> operands, bool is_strong = false) {
  operands.insert(operands.begin(), address.base);
  Instruction& access = builder.add(effect, results, operands);
  access.space = address.space;
  access.offset = static_cast<int32_t>(address.offset);
  access.width = width;
  access.flags = is_strong ? emulator::kStrong : 0;
  return access;
}

Address operator+(Address address, int64_t bytes) { return {address.space, address.base, address.offset + bytes}; }

// They only steer caches.
void take_hints(Statement& s) {
  while (!s.take_any({"nc", "ca", "cs", "lu", "wb", "wt", "L1::evict_normal", "L1::evict_unchanged", "L1::evict_first",
                      "L1::evict_last", "L1::no_allocate", "L2::evict_normal", "L2::evict_first", "L2::evict_last",
                      "L2::cache_hint", "L2::64B", "L2::128B", "L2::256B"})
              .empty()) {
  }
}

void lower_hint(Statement& s) {
  take_space(s);
  take_hints(s);
  s.take_any({"L1", "L2"});
}

// How an access is ordered. Fences stand in for acquiring and releasing.
struct Ordering {
  Ordering(Statement& s, std::string_view implied = {})
      : builder(s.builder),
        name(s.take_any({"weak", "volatile", "relaxed", "acquire", "release", "acq_rel", "sc", "cg", "cv"})),
        within_block(s.take_any({"cta", "cluster", "gpu", "sys"}) == "cta") {
    if (name.empty()) name = implied;
  }

  bool is_strong() const { return !name.empty() && name != "weak"; }
  void fence() const { builder.add(Effect::Fence, {}, {}).detail = within_block ? 0 : 1; }
  void around(const auto& access) const {
    if (name == "release" || name == "acq_rel") fence();
    access();
    if (name == "acquire" || name == "acq_rel") fence();
  }

  Builder& builder;
  std::string_view name;
  bool within_block;
};

uint32_t take_vector_size(Statement& s) {
  const std::string_view name = s.take_any({"v2", "v4", "v8"});
  return name.empty() ? 1 : name[1] - '0';
}

// A kernel's pointer parameter leads into the buffer that the loader checked.
void note_buffer(Statement& s, Address address, Value loaded) {
  const KernelState& state = s.scope.state();
  if (address.space != Space::Parameter || !loaded.is_wide()) return;
  for (const BufferPlace& buffer : state.buffers) {
    if (state.kernel.parameters.at(buffer.parameter).offset + buffer.byte_offset == address.offset)
      s.builder.function.registers[loaded.id].points_into = {Origin::Buffer, static_cast<uint16_t>(buffer.index)};
  }
}

void lower_load_or_store(Statement& s) {
  const bool loads = s.opcode != "st";
  const Ordering ordering(s);
  take_hints(s);
  const Address address = s.read_address(loads ? 1 : 0, take_space(s));
  const ptx::Type type = s.take_type();
  const std::span<const ptx::Operand> items = s.items(loads ? 0 : 1);
  s.require(items.size() == take_vector_size(s));
  const uint32_t width = type.total_bits() / 8;
  const size_t count = std::min<size_t>({items.size(), kMostValues, kWidestAccess / width});
  ordering.around([&] {
    for (size_t first = 0; first < items.size(); first += count) {
      std::vector<Value> values(count);
      for (size_t i = 0; i < count; ++i)
        values[i] = loads ? s.builder.variable(type_of(type)) : s.read(items[first + i], type);
      const Address part = address + first * width;
      if (!loads) {
        add_access(s.builder, Effect::Store, part, width, {}, values, ordering.is_strong());
        continue;
      }
      add_access(s.builder, Effect::Load, part, width, values, {}, ordering.is_strong());
      note_buffer(s, part, values[0]);
      // A load fills the rest of 32 bits with zeros.
      const ptx::Type loaded = type.is_signed() ? type : ptx::Type{type.kind, std::max(type.bits, 32U)};
      for (size_t i = 0; i < count; ++i) s.write(items[first + i], values[i], loaded);
    }
  });
}

Update take_update(Statement& s, ptx::Type type, Space space) {
  const std::string_view name = s.take_one({"add", "exch", "cas", "and", "or", "xor", "min", "max", "inc", "dec"});
  if (!type.is_integer()) {
    s.require(name == "add" && s.take("noftz") == type.is_half());
    if (type.is_half()) return type.kind == ptx::Type::Bfloat ? Update::AddBfloat : Update::AddHalf;
    return type.bits == 64 ? Update::AddF64 : space == Space::Shared ? Update::AddF32 : Update::AddF32Flushed;
  }
  if (type.bits == 16 && name == "cas") return Update::Swap16;
  s.require(type.bits >= 32 && !type.is_pair);
  if (name == "inc" || name == "dec") {
    s.require(type.bits == 32);
    return name == "inc" ? Update::Increment : Update::Decrement;
  }
  return Update(static_cast<int>(integer_update(name, type.is_signed())) + (type.bits == 64 ? 1 : 0));
}

Value update(Builder& builder, Address address, Update how, uint32_t width, Value b, Value c) {
  const Value old = builder.variable(width == 8 ? Type::U64 : Type::U32);
  add_access(builder, Effect::Atomic, address, width, {old}, {b, c}, true).detail = static_cast<uint8_t>(how);
  return old;
}

// Each element of a pair or a vector is an atomic of its own, as on a GPU.
void lower_atomic(Statement& s) {
  const size_t first = s.opcode == "atom" ? 1 : 0;
  const Ordering ordering(s);
  take_hints(s);
  const Address address = s.read_address(first, take_space(s));
  const ptx::Type type = s.take_type();
  const Update how = take_update(s, type, address.space);
  const bool swaps = how == Update::Swap16 || how == Update::Swap32 || how == Update::Swap64;
  const std::span<const ptx::Operand> items = s.items(first + 1);
  s.require(items.size() == take_vector_size(s));
  ordering.around([&] {
    for (size_t i = 0; i < items.size(); ++i) {
      const Value b = s.read(items[i], type), c = swaps ? s.read(first + 2, type) : b.like(0);
      const Address own = address + i * type.total_bits() / 8;
      Value old = update(s.builder, own, how, type.bits / 8, b, c);
      if (type.is_pair) old = old | update(s.builder, own + 2, how, 2, b >> 16, c) << 16;
      if (first == 1 && s.operand(0).kind != ptx::Operand::Sink) s.write(s.items(0)[i], old);
    }
  });
}

// What a barrier object counts, for the size of a bulk copy.
Value as_arrivals(Value bytes) { return widen(bytes) << emulator::meaning::kBarrierBytesShift; }

// Those with a tensor map, and those to several blocks, are refused.
void lower_bulk_copy(Statement& s) {
  Builder& builder = s.builder;
  take_hints(s);
  if (s.take("prefetch")) return lower_hint(s);
  const bool signals = s.take_one({"mbarrier::complete_tx::bytes", "bulk_group"}) != "bulk_group";
  const Address to = s.read_address(0, take_space(s)), from = s.read_address(1, take_space(s));
  const Value size = s.read(2);
  builder.when(~equal(size, 0), [&] {
    repeat(size, kWidestAccess, [&](Value done) {
      const auto next = [&](Address start) {
        return Address{start.space, start.base + (start.base.is_wide() ? widen(done) : done), start.offset};
      };
      const std::vector<Value> words{builder.variable(Type::U64), builder.variable(Type::U64)};
      add_access(builder, Effect::Load, next(from), 8, words, {});
      add_access(builder, Effect::Store, next(to), 8, {}, words);
    });
  });
  if (!signals) return;
  Ordering(s).fence();
  update(builder, s.read_address(3, Space::Shared), Update::Arrive, 8, as_arrivals(size), builder.wide(0));
}

// A copy is complete at once, so waiting for it does nothing.
void lower_asynchronous_copy(Statement& s) {
  Builder& builder = s.builder;
  s.take_one({"async"});
  const bool is_bulk = s.take("bulk");
  if (!s.take_any({"commit_group", "wait_group", "wait_all"}).empty()) return void(s.take("read"));
  if (is_bulk) return lower_bulk_copy(s);
  if (s.take("mbarrier") && s.take("arrive") && s.take("b64")) {
    const Address barrier = s.read_address(0, take_space(s));
    Ordering(s).fence();
    if (s.take("noinc")) update(builder, barrier, Update::Arrive, 8, builder.wide(1), builder.wide(0));
    return;
  }
  s.take("cg");
  const bool has_policy = s.take("L2::cache_hint");
  take_hints(s);
  s.take_one({"shared", "shared::cta"});
  s.take_one({"global"});
  const Address to = s.read_address(0, Space::Shared), from = s.read_address(1, Space::Global);
  const uint64_t bytes = s.read(2).constant().value_or(0);
  s.require(bytes == 4 || bytes == 8 || bytes == 16);
  // The rest is filled with zeros. A predicate in place of the size asks for nothing else.
  Value size = s.operand_count() > (has_policy ? 4 : 3) ? s.read(3) : builder.word(bytes);
  if (size.type() == Type::Predicate) size = ~size & bytes;
  std::vector<Value> words(bytes / 4);
  for (Value& word : words) builder.assign(word = builder.variable(Type::U32), builder.word(0));
  builder.when(equal(size, bytes), [&] { add_access(builder, Effect::Load, from, 4, words, {}); });
  builder.when(less(size - 1, size.like(bytes - 1)), [&] {
    for (uint32_t i = 0; i + 1 < bytes; ++i) {
      builder.when(less(size.like(i), size),
                   [&] { builder.assign(words[i / 4], words[i / 4] | load(builder, from + i, 1) << i % 4 * 8); });
    }
  });
  add_access(builder, Effect::Store, to, 4, {}, words);
}

// A barrier object in shared memory. Update::Arrive has its layout.
void lower_memory_barrier(Statement& s) {
  Builder& builder = s.builder;
  const std::string_view action =
      s.take_one({"init", "inval", "arrive", "arrive_drop", "expect_tx", "complete_tx", "test_wait", "try_wait"});
  s.take_type({"b64"});
  const bool arrives = action.starts_with("arrive"), waits = action.ends_with("wait");
  const Address barrier = s.read_address(arrives || waits ? 1 : 0, take_space(s));
  const Value none = builder.wide(0);
  if (action == "init") {
    const Value count = widen(s.read(1));
    store(builder, barrier, 8, count | count << emulator::meaning::kBarrierExpectedShift);
  } else if (action.ends_with("tx")) {
    const Value bytes = as_arrivals(s.read(1));
    Ordering(s).around(
        [&] { update(builder, barrier, Update::Arrive, 8, action == "expect_tx" ? 0 - bytes : bytes, none); });
  } else if (arrives) {
    s.take("noComplete");
    const bool expects = s.take("expect_tx");
    const Value count = s.operand_count() > 2 && !expects ? widen(s.read(2)) : builder.wide(1);
    const Value arrivals = expects ? count - as_arrivals(s.read(2)) : count;
    Ordering(s, "release").around([&] {
      s.write(update(builder, barrier, Update::Arrive, 8, arrivals, action == "arrive" ? none : count));
    });
  } else if (waits) {
    const Value awaited = s.take("parity") ? widen(s.read(2)) << 63 : s.read(2, {ptx::Type::Bits, 64});
    const Value now = builder.variable(Type::U64);
    Ordering(s, "acquire").around([&] { add_access(builder, Effect::Load, barrier, 8, {now}, {}, true); });
    s.write(less(now ^ awaited, now.like(0), true));
  }
}

void lower_fence(Statement& s) {
  s.take_any({"gl", "mbarrier_init"});
  if (s.take("proxy")) s.take_one({"alias", "async"});
  take_space(s);
  Ordering(s).fence();
}

}  // namespace

Update integer_update(std::string_view name, bool is_signed) {
  static const std::map<std::string_view, Update> kUpdates{{"add", Update::Add32},  {"exch", Update::Exchange32},
                                                           {"cas", Update::Swap32}, {"and", Update::And32},
                                                           {"or", Update::Or32},    {"xor", Update::Xor32}};
  if (name == "min") return is_signed ? Update::MinS32 : Update::MinU32;
  if (name == "max") return is_signed ? Update::MaxS32 : Update::MaxU32;
  return kUpdates.at(name);
}

Space take_space(Statement& s) {
  const std::string_view name = s.take_any(
      {"global", "const", "local", "shared", "shared::cta", "shared::cluster", "param", "param::entry", "param::func"});
  if (name.starts_with("shared")) return Space::Shared;
  if (name.starts_with("param")) return Space::Parameter;
  return name.empty() ? Space::Generic : name == "local" ? Space::Local : Space::Global;
}

Value load(Builder& builder, Address address, uint32_t bytes) {
  const Value value = builder.variable(bytes == 8 ? Type::U64 : Type::U32);
  add_access(builder, Effect::Load, address, bytes, {value}, {});
  return value;
}

void store(Builder& builder, Address address, uint32_t bytes, Value value) {
  add_access(builder, Effect::Store, address, bytes, {}, {value});
}

const Handlers kMemoryHandlers{
    {"ld", lower_load_or_store},
    {"ldu", lower_load_or_store},
    {"st", lower_load_or_store},
    {"atom", lower_atomic},
    {"red", lower_atomic},
    {"cp", lower_asynchronous_copy},
    {"mbarrier", lower_memory_barrier},
    {"membar", lower_fence},
    {"fence", lower_fence},
    {"prefetch", lower_hint},
    {"prefetchu", lower_hint},
    {"applypriority", lower_hint},
    {"discard", lower_hint},
    {"createpolicy",
     [](Statement& s) {
       lower_hint(s);
       s.take_any({"fractional", "range", "cvt"});
       s.take("L2::evict_unchanged");
       s.write(s.builder.wide(0), s.take_type({"b64"}));
     }},
};

}  // namespace accy::generator::lower
