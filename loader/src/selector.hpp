// Chooses among the interchangeable entries of one family, for one device and one state of the tuning tables.
// candidates.cpp gathers them once, and selector.cpp chooses at each call.
#pragma once

#include "signature.hpp"

namespace accy::loader {

// Where the caller wants the reasons for a choice.
struct Explanation {
  char* text = nullptr;
  size_t size = 0;
};

class Selector {
 public:
  struct Candidate {
    Signature signature;
    Program requirements;
    bool only_if_tuned;
  };

  // The bundle's own for this question, made the first time that it is asked.
  static const Selector& of(const accy_bundle& bundle, const accy_device_info& device, const char* family,
                            const char* parameters);

  ~Selector();

  // Best first, for when no tuning record applies.
  const List<Candidate>& candidates() const { return candidates_; }

  // Each returns an index into candidates(). If no entry admits a call, it fails as the most general of them would; a
  // question by names fails with ACCY_ERROR_NOT_FOUND.
  size_t choose(Arguments args, Frame& frame, Explanation explanation = {}) const;
  size_t choose(const accy_named_scalar* scalars, size_t count, Frame& frame, Explanation explanation) const;

 private:
  struct Record {
    uint32_t candidate;
    uint32_t first_extent;
    const schema::TuningRecord* about;
  };
  struct Extent {
    int64_t value;
    double logarithm;
  };
  struct Choice {
    size_t candidate;
    const Record* record;
    bool exact;
  };

  Selector(const accy_bundle& bundle, const accy_device_info& device, const char* family, const char* parameters);
  bool answers(const accy_bundle& bundle, const accy_device_info& device, const char* family,
               const char* parameters) const;
  void gather_candidates(const accy_bundle& bundle);
  void check_interfaces();
  void gather_records();
  bool add_record(const schema::TuningRecord& record);

  Refusal admit(size_t candidate, Slot* slots, uint64_t unknown) const;
  Choice nearest_record(Slot* slots, uint64_t unknown) const;
  size_t choose(Slot* slots, uint64_t unknown, Explanation explanation) const;  // candidates_.size() for none
  [[noreturn]] void fail_call(Slot* slots) const;
  Text explain(Choice choice, Slot* slots, uint64_t unknown) const;

  static double logarithm(int64_t extent) { return std::log2(1 + static_cast<double>(std::max<int64_t>(extent, 0))); }

  Text family_, parameters_, fingerprint_;
  accy_device_info device_;  // without its strings
  const TuningTables::Node* tuning_;

  List<Candidate> candidates_;
  List<uint8_t> extent_arguments_{program::kMaxArguments};
  List<Record> records_;  // newest first
  List<Extent> extents_;  // of each record, in the order of extent_arguments_
  List<const accy_entry*> without_code_;
  uint32_t records_passed_over_ = 0;
};

}  // namespace accy::loader
