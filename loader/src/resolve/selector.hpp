// Chooses among the interchangeable entries of one family, for one device and one state of the tuning tables.
// candidates.cpp gathers them once, selector.cpp chooses at each call, and explanation.cpp says why.
#pragma once

#include <span>
#include <vector>

#include "launch/plan.hpp"

namespace accy::loader {

// Where the caller wants the reasons for a choice.
struct Explanation {
  char* text = nullptr;
  size_t size = 0;
};

class Selector {
 public:
  struct Candidate {
    Plan plan;
    bool only_if_tuned;
    bool takes_any_addresses = false;  // that another candidate takes
  };

  // The caller then gives each candidate's plan the device's limits.
  Selector(const accy_bundle& bundle, const TuningTables::Node* tuning, const accy_device_info& device,
           const char* family, const char* parameters);

  // Best first, for when no tuning record applies.
  std::vector<Candidate>& candidates() { return candidates_; }
  size_t slot_count() const { return slot_count_; }

  // Each of these reads the arguments into `frame`. If no entry admits them, it fails as the closest one would.
  // This leaves the frame ready to run the plan.
  const Plan& prepare(Arguments args, Frame& frame) const;
  // As prepare() would choose, or by the scalars alone if no entry takes the buffers.
  const Plan& choose(Arguments args, Frame& frame, Explanation explanation) const;
  // The most that an entry needs which prepare() could choose for these scalars.
  uint64_t workspace_size(Arguments args, Frame& frame) const;

  // Fails with ACCY_ERROR_NOT_FOUND if no entry admits the scalars.
  const Plan& choose(std::span<const accy_named_scalar> scalars, Frame& frame, Explanation explanation) const;

 private:
  // A record says nothing of calls far from its own, so it applies only while each extent is within a factor of its
  // own. An entry that is only on request may be slow by orders of magnitude elsewhere. These are the factors' log2.
  static constexpr double kReach = 4;
  static constexpr double kReachOnRequest = 1;
  // A call tries no more entries that records name, before it turns to the default rule.
  static constexpr size_t kMostWinnersTried = 16;

  struct Record {
    const Candidate* winner;
    double reach;
    uint32_t first_extent;
    const schema::TuningRecord* about;
  };
  struct Extent {
    int64_t value;
    double logarithm;
  };
  struct Choice {
    const Candidate* candidate = nullptr;
    const Record* record = nullptr;
    bool exact = false;
  };
  // Plan::admit_call or Plan::admit_scalars.
  using Admit = Refusal (Plan::*)(Frame&) const;

  void gather_candidates(const accy_bundle& bundle, const accy_device_info& device, const char* parameters);
  void compare_candidates();
  void gather_records(const TuningTables::Node* tuning, const char* fingerprint);
  bool add_record(const schema::TuningRecord& record, const char* fingerprint);

  const Plan& first_plan() const { return candidates_.front().plan; }
  void read(std::span<const accy_named_scalar> scalars, Frame& frame) const;
  Choice nearest_record(const Frame& frame, std::span<const Candidate* const> tried) const;
  // Offers the choices to `take` in the order of the rules, and returns the one that it takes.
  template <typename Take>
  Choice first_taken(const Frame& frame, Take take) const;
  Choice first_admitted(Admit admit, Frame& frame) const;

  [[noreturn]] void fail_call(Admit admit, Frame& frame) const;
  std::string explain(Choice choice, Admit admit, Frame& frame) const;
  void explain(Choice choice, Admit admit, Frame& frame, Explanation explanation) const;

  static double logarithm(int64_t extent) { return std::log2(1 + static_cast<double>(std::max<int64_t>(extent, 0))); }

  std::string family_;
  std::vector<Candidate> candidates_;
  size_t slot_count_ = 0;  // of the longest program
  std::vector<uint8_t> extent_arguments_;
  std::vector<Record> records_;  // newest first
  std::vector<Extent> extents_;  // of each record, in the order of extent_arguments_
  std::vector<const accy_entry*> without_code_;
  uint32_t records_passed_over_ = 0;
};

}  // namespace accy::loader
