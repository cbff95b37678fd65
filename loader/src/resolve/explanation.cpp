// Puts a selector's choice, or its lack of one, into words.
#include <cstdio>

#include "base/error.hpp"
#include "resolve/rank.hpp"
#include "resolve/selector.hpp"

namespace accy::loader {

// The entry that came closest speaks for all: the latest stage of refusal, then the entry that takes the most calls.
void Selector::fail_call(Admit admit, Frame& frame) const {
  const Plan* closest = nullptr;
  std::tuple<int, bool, bool> best;
  for (const Candidate& candidate : candidates_) {
    const Refusal refusal = (candidate.plan.*admit)(frame);
    const std::tuple closeness(candidate.only_if_tuned && !refusal.is_final() ? 0 : refusal.stage(),
                               Rank(candidate.plan.entry()).is_general(), candidate.takes_any_addresses);
    if (!refusal || (closest != nullptr && closeness <= best)) continue;
    closest = &candidate.plan;
    best = closeness;
  }
  if (closest != nullptr) closest->fail_refused((closest->*admit)(frame), frame);
  fail(ACCY_ERROR_NOT_FOUND, "%s", explain({}, admit, frame).c_str());
}

std::string Selector::explain(Choice choice, Admit admit, Frame& frame) const {
  const accy_entry* winner = choice.candidate != nullptr ? &choice.candidate->plan.entry() : nullptr;
  std::string lines;
  if (winner == nullptr) {
    lines += format("no entry of %s admits the call", family_.c_str());
  } else if (choice.record != nullptr) {
    std::string extents;
    for (const auto* it : items(choice.record->about->extents())) {
      add_item(extents, format("%s = %" PRId64, text(it->name()), it->value()));
    }
    lines += format("%s: the %s tuning record (%s) names it", winner->target(), choice.exact ? "exact" : "nearest",
                    extents.c_str());
  } else {
    lines += format("%s: it is the closest to the family's defaults, and no tuning record applies", winner->target());
  }
  for (const Candidate& candidate : candidates_) {
    if (&candidate == choice.candidate) continue;
    const accy_entry& entry = candidate.plan.entry();
    lines += format("\n  not %s: ", entry.target());
    if (const Refusal refusal = (candidate.plan.*admit)(frame)) {
      lines += candidate.plan.reason_for(refusal, frame).text;
    } else if (choice.record != nullptr) {
      lines += "the record names another";
    } else if (candidate.only_if_tuned || winner == nullptr) {
      lines += "it is chosen only when named or tuned";
    } else if (Rank(entry).distance != Rank(*winner).distance) {
      lines += "it is further from the defaults";
    } else {
      lines += Rank(entry).key() != Rank(*winner).key() ? "it is less specialised" : "it is later in target order";
    }
  }
  for (const accy_entry* entry : without_code_) lines += format("\n  not %s: no code for the device", entry->target());
  if (!records_.empty() && nearest_record(frame, {}).record == nullptr) {
    lines += format("\n  tuning records whose extents are too far from the call's: %zu", records_.size());
  }
  if (records_passed_over_ != 0) {
    lines +=
        format("\n  tuning records passed over as stale, or for other devices or entries: %u", records_passed_over_);
  }
  return lines;
}

void Selector::explain(Choice choice, Admit admit, Frame& frame, Explanation explanation) const {
  if (explanation.text == nullptr) return;
  std::snprintf(explanation.text, explanation.size, "%s", explain(choice, admit, frame).c_str());
}

}  // namespace accy::loader
