// What the threads of a warp, a block or a cluster do together.
#include "lower/statement.hpp"

namespace accy::generator::lower {
namespace {

Value ballot(Value members, Value predicate) {
  return members.builder->add_with_result(Effect::Ballot, Type::U32, {members, predicate});
}

void lower_shuffle(Statement& s) {
  s.take_one({"sync"});
  s.take_type({"b32"});
  const std::string_view mode = s.take_one({"up", "down", "bfly", "idx"});
  const Value lane = lane_of(s.scope), b = s.read(2) & 31, segment = s.read(3) >> 8 & 31;
  const Value first = lane & segment, bound = first | (s.read(3) & 31 & ~segment);
  const Value source = mode == "up"     ? lane - b
                       : mode == "down" ? lane + b
                       : mode == "bfly" ? lane ^ b
                                        : first | (b & ~segment);
  // Leaving out the test lets the translator see that a broadcast gives every lane the same.
  const bool is_always_inside = (mode == "idx" || mode == "bfly") && bound.constant() == 31;
  const Value is_inside = is_always_inside ? s.builder.predicate(true)
                          : mode == "up"   ? ~less(source, bound, true)
                                           : ~less(bound, source, true);
  s.write(s.items(0)[0], shuffle(s.read(4), s.read(1), select(is_inside, source, lane)));
  if (s.items(0).size() > 1) s.write(s.items(0)[1], is_inside);
}

void lower_vote(Statement& s) {
  s.take_one({"sync"});
  s.take_type({"pred", "b32"});
  const std::string_view mode = s.take_one({"ballot", "any", "all", "uni"});
  const Value members = s.read(2), predicate = s.read_predicate(1);
  if (mode == "ballot") return s.write(ballot(members, predicate));
  const auto none = [&](Value holds) { return equal(ballot(members, holds), 0); };
  s.write(mode == "any" ? ~none(predicate) : mode == "all" ? none(~predicate) : none(predicate) | none(~predicate));
}

void lower_match(Statement& s) {
  s.take_one({"sync"});
  const Value members = s.read(2), value = widen(s.read(1, s.take_type({"b32", "b64"})));
  const Value alike = s.builder.add_with_result(Effect::Match, Type::U32, {members, value});
  if (s.take_one({"any", "all"}) == "any") return s.write(alike);
  const Value are_all_alike = equal(alike, ballot(members, s.builder.predicate(true)));
  s.write(s.items(0)[0], alike & are_all_alike);
  if (s.items(0).size() > 1) s.write(s.items(0)[1], are_all_alike);
}

void lower_reduction(Statement& s) {
  s.take_one({"sync"});
  const bool is_signed = s.take_type({"u32", "s32", "b32"}).is_signed();
  const Update update = integer_update(s.take_one({"add", "min", "max", "and", "or", "xor"}), is_signed);
  s.write(s.builder.add_with_result(Effect::Reduce, Type::U32, {s.read(2), s.read(1)}, static_cast<uint8_t>(update)));
}

void lower_election(Statement& s) {
  s.take_one({"sync"});
  s.require(s.items(0).size() == 2);
  const Value present = ballot(s.read(1), s.builder.predicate(true));
  const Value leader = compute(Operation::LeadingZeros, {compute(Operation::ReverseBits, {present})});
  s.write(s.items(0)[0], leader);
  s.write(s.items(0)[1], equal(lane_of(s.scope), leader));
}

void lower_barrier(Statement& s) {
  Builder& builder = s.builder;
  const bool is_aligned = s.take("aligned") || s.opcode == "bar";
  if (s.take("warp") && s.take("sync")) return void(builder.add(Effect::WarpSync, {}, {s.read(0)}));
  if (s.take("cluster")) {
    s.take_any({"release", "relaxed", "acquire"});
    return void(
        builder.add(s.take_one({"arrive", "wait"}) == "wait" ? Effect::ClusterWait : Effect::ClusterArrive, {}, {}));
  }
  s.take("cta");
  const std::string_view action = s.take_one({"sync", "arrive", "red"});
  const bool counts = action == "red";
  const size_t first = counts ? 1 : 0;
  const Value number = s.read(first),
              threads = s.operand_count() > (counts ? 3 : 1) ? s.read(first + 1) : builder.word(0);
  if (action == "arrive") return void(builder.add(Effect::BarrierArrive, {}, {number, threads}));

  const std::string_view reduction = counts ? s.take_one({"popc", "and", "or"}) : "";
  const Value predicate = counts ? s.read_predicate(s.operand_count() - 1) : builder.predicate(false);
  const Value votes = builder.add_with_result(
      Effect::Barrier, Type::U32, {number, threads, reduction == "and" ? ~predicate : predicate}, counts ? 1 : 0);
  // Warps with different jobs meet at named barriers from different places.
  if (is_aligned && number.constant() == 0 && threads.constant() == 0)
    builder.function.blocks[builder.block].code.back().flags = emulator::kAligned;
  if (!counts) return;
  s.take_type({"u32", "pred"});
  s.write(reduction == "popc" ? votes : reduction == "and" ? equal(votes, 0) : ~equal(votes, 0));
}

}  // namespace

Value shuffle(Value members, Value value, Value source_lane) {
  if (value.is_wide())
    return widen(shuffle(members, narrow(value), source_lane)) |
           widen(shuffle(members, narrow(value >> 32), source_lane)) << 32;
  return members.builder->add_with_result(Effect::Shuffle, Type::U32, {members, value, source_lane});
}

const Handlers kCollectiveHandlers{
    {"shfl", lower_shuffle},
    {"vote", lower_vote},
    {"match", lower_match},
    {"redux", lower_reduction},
    {"elect", lower_election},
    {"activemask",
     [](Statement& s) { s.write(s.builder.add_with_result(Effect::ActiveMask, Type::U32, {}), s.take_type({"b32"})); }},
    {"bar", lower_barrier},
    {"barrier", lower_barrier},
    // Launches run one after another.
    {"griddepcontrol",
     [](Statement& s) {
       if (s.take_one({"wait", "launch_dependents"}) == "wait") s.builder.add(Effect::AwaitPrevious, {}, {});
     }},
};

}  // namespace accy::generator::lower
