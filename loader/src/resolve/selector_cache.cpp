// Resolving for a device that is only described, with the selectors that a bundle keeps for it.
#include <accy/format/facts.hpp>
#include <array>
#include <mutex>
#include <string>

#include "base/error.hpp"
#include "resolve/selector.hpp"

namespace accy::loader {
namespace {

// All that a selector depends on. `String` is a view in a look-up, so that finding one allocates nothing.
template <typename String>
struct Question {
  const TuningTables::Node* tuning;
  std::array<int64_t, 2 + program::kFactNames.size()> device;  // its kind, its level and its facts
  String fingerprint, family, parameters;

  auto tied() const { return std::tie(tuning, device, fingerprint, family, parameters); }
};

Question<std::string_view> question_of(const accy_bundle& bundle, const accy_device_info& device, const char* family,
                                       const char* parameters) {
  Question<std::string_view> question{
      bundle.tuning.newest(), {device.kind, device.cpu_level}, device.fingerprint, family, parameters};
  for (size_t fact = 0; fact < program::kFactNames.size(); ++fact) {
    question.device[2 + fact] = program::fact_value(static_cast<schema::Fact>(fact), device);
  }
  return question;
}

// Without the tuning tables, so that a selector for newer ones pushes out those for older ones.
size_t hash_of(const Question<std::string_view>& question) {
  size_t hash = 0;
  for (const int64_t number : question.device) hash = 31 * hash + number;
  for (const std::string_view text : {question.fingerprint, question.family, question.parameters}) {
    hash = 31 * hash + std::hash<std::string_view>()(text);
  }
  return hash;
}

struct CachedSelector : Counted {
  CachedSelector(const accy_bundle& bundle, const accy_device_info& device, const Question<std::string_view>& asked)
      : question{asked.tuning, asked.device, std::string(asked.fingerprint), std::string(asked.family),
                 std::string(asked.parameters)},
        selector(bundle, question.tuning, device, question.family.c_str(), question.parameters.c_str()) {
    for (Selector::Candidate& candidate : selector.candidates()) candidate.plan.estimate_limits(device);
  }

  Question<std::string> question;
  Selector selector;
};

// The selectors that a bundle has lately used. It is set-associative, so that its size and the cost of a look-up are
// bounded whatever a program asks. A family's kernel owns its own selector.
class SelectorCache : public Attachment {
 public:
  Reference<const CachedSelector> find_or_make(const accy_bundle& bundle, const accy_device_info& device,
                                               const char* family, const char* parameters) {
    const auto question = question_of(bundle, device, family, parameters);
    Set& set = sets_[hash_of(question) % sets_.size()];
    {
      const std::lock_guard guard(lock_);
      for (const auto& way : set.ways) {
        if (way != nullptr && way->question.tied() == question.tied()) return retained(*way);
      }
    }
    const ExactFloats exact;
    Reference<const CachedSelector> made(new CachedSelector(bundle, device, question));
    const std::lock_guard guard(lock_);
    set.ways[set.oldest++ % set.ways.size()] = retained(*made);
    return made;
  }

 private:
  struct Set {
    std::array<Reference<const CachedSelector>, 8> ways;
    size_t oldest = 0;
  };

  Lock lock_;
  std::array<Set, 32> sets_;
};

SelectorCache& cache_of(const accy_bundle& bundle) {
  Attachment* cache = bundle.selectors;
  if (cache == nullptr) {
    auto made = std::make_unique<SelectorCache>();
    if (bundle.selectors.compare_exchange_strong(cache, made.get())) cache = made.release();
  }
  return static_cast<SelectorCache&>(*cache);
}

}  // namespace
}  // namespace accy::loader

accy_status accy_bundle_resolve_sized(size_t device_size, const accy_bundle* bundle, const accy_device_info* device,
                                      const char* family, const char* parameters, const accy_named_scalar* scalars,
                                      size_t scalar_count, const accy_entry** out, char* explanation,
                                      size_t explanation_size) {
  using namespace accy::loader;
  return guarded([&] {
    const accy_entry*& entry = output(out);
    if (explanation != nullptr && explanation_size != 0) *explanation = '\0';
    if (scalar_count != 0) required(scalars, "scalars");
    accy_device_info described{};
    std::memcpy(&described, &required(device, "device"), std::min(device_size, sizeof described));
    if (described.fingerprint == nullptr) described.fingerprint = "";
    const auto cached =
        cache_of(required(bundle, "bundle"))
            .find_or_make(*bundle, described, &required(family, "family"), parameters != nullptr ? parameters : "");
    with_frame(cached->selector.slot_count(), [&](Frame& frame) {
      entry =
          &cached->selector.choose(std::span(scalars, scalar_count), frame, {explanation, explanation_size}).entry();
    });
  });
}

#undef accy_bundle_resolve
accy_status accy_bundle_resolve(const accy_bundle* bundle, const accy_device_info* device, const char* family,
                                const char* parameters, const accy_named_scalar* scalars, size_t scalar_count,
                                const accy_entry** out, char* explanation, size_t explanation_size) {
  return accy_bundle_resolve_sized(offsetof(accy_device_info, l2_bytes), bundle, device, family, parameters, scalars,
                                   scalar_count, out, explanation, explanation_size);
}
