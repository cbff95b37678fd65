// What a language binding asks: the arguments of an entry or an operation, and the call that given arrays make.
#include <optional>

#include "base/error.hpp"
#include "base/types.hpp"
#include "launch/shapes.hpp"
#include "resolve/operation.hpp"
#include "resolve/rank.hpp"

using namespace accy;
using namespace accy::loader;

namespace {

accy_argument_info describe(const schema::Argument& it) {
  accy_arg default_value{ACCY_ARG_MISSING, it.type(), 0, 0};
  if (it.has_default()) default_value = {ACCY_ARG_SCALAR, it.type(), scalar_bits(it.default_value(), it.type()), 0};
  return {.name = text(it.name()),
          .type = it.type(),
          .access = static_cast<accy_access>(it.access()),
          .rank = items(it.shape()).size(),
          .optional = it.optional(),
          .default_value = default_value,
          .alignment = it.alignment()};
}

}  // namespace

struct accy_signature {
  // `entries` has the most general first.
  accy_signature(std::span<const accy_entry* const> entries, const accy_device_info& device, Statics statics)
      : bundle(retained(*entries[0]->bundle)) {
    const ExactFloats exact;
    const accy_entry& first = *entries[0];
    const bool all_have_statics = Rank(first).static_count != 0;
    for (const accy_entry* entry : entries) {
      require_same_arguments(first, *entry);
      Specializer specializer(*entry, device, statics);
      slot_count = std::max(slot_count, specializer.slot_count());
      members.push_back(std::make_unique<Signature>(*entry, statics, specializer));
      if (shapes.empty() || all_have_statics) shapes.push_back(std::make_unique<Shapes>(*entry, device, statics));
    }
    for (const CallArgument& it : call_arguments(first, statics)) arguments.push_back(describe(*it.about));
  }

  // Of several entries with static values, the first that takes the arrays whole, else the first that takes them at
  // all.
  size_t best_fitting(PartialCall call, const Shapes::Arrays& arrays, Frame& frame) const {
    std::optional<size_t> longer;
    const uint32_t fewest_statics = Rank(members[0]->entry()).static_count;
    for (size_t i = 0; i < shapes.size(); ++i) {
      read(call, arguments.size(), frame);
      shapes[i]->infer(call, arrays, frame);
      if (members[i]->admit(frame)) continue;
      const Shapes::Fit fit = shapes[i]->fit(call, arrays, frame);
      if (fit == Shapes::Fit::Exact) return i;
      // An entry must not take part of the arrays that a more general one refused.
      if (fit == Shapes::Fit::Longer && !longer && Rank(members[i]->entry()).static_count == fewest_statics) longer = i;
    }
    return longer.value_or(0);
  }

  void read(PartialCall call, size_t arg_count, Frame& frame) const {
    frame.unknown = 0;
    members[0]->read({call.args, arg_count}, frame, true);
  }

  const accy_entry& first_admitting(Frame& frame) const {
    for (const auto& member : members) {
      if (!member->admit(frame)) return member->entry();
    }
    const accy_entry& first = members[0]->entry();
    fail_for(first, reason_of_scalars(first, members[0]->admit(frame), frame));
  }

  Reference<const accy_bundle> bundle;
  std::vector<accy_argument_info> arguments;
  std::vector<std::unique_ptr<Signature>> members;
  // Those of the first member serve all, unless it has static values in them. Then there is one for each.
  std::vector<std::unique_ptr<Shapes>> shapes;
  size_t slot_count = 0;
};

accy_status accy_signature_open(const accy_entry* entry, const accy_device_info* device, accy_signature** out) {
  return guarded([&] {
    accy_signature*& signature = output(out);
    required(entry, "entry");
    signature = new accy_signature({&entry, 1}, required(device, "device"), Statics::Bound);
  });
}

accy_status accy_signature_open_family(const accy_bundle* bundle, const accy_device_info* device, const char* family,
                                       const char* parameters, accy_signature** out) {
  return guarded([&] {
    accy_signature*& signature = output(out);
    std::vector<const accy_entry*> entries;
    for (const Member& member : members_of_operation(required(bundle, "bundle"), &required(family, "family"),
                                                     parameters != nullptr ? parameters : "")) {
      entries.insert(std::ranges::upper_bound(entries, member.entry, is_more_general), member.entry);
    }
    signature = new accy_signature(entries, required(device, "device"), Statics::Passed);
  });
}

void accy_signature_close(accy_signature* signature) { delete signature; }

size_t accy_signature_argument_count(const accy_signature* signature) {
  return signature != nullptr ? signature->arguments.size() : 0;
}

const accy_argument_info* accy_signature_argument(const accy_signature* signature, size_t index) {
  return index < accy_signature_argument_count(signature) ? &signature->arguments[index] : nullptr;
}

const accy_entry* accy_signature_entry(const accy_signature* signature, size_t index) {
  return signature != nullptr && index < signature->members.size() ? &signature->members[index]->entry() : nullptr;
}

accy_field_info accy_entry_field(const accy_entry* entry, const char* argument, size_t index) {
  const schema::Argument* it =
      entry != nullptr && argument != nullptr ? find_argument(entry->about(), argument) : nullptr;
  if (it == nullptr || !is_struct(it->type())) return {};
  const auto& fields = items(entry->about().structs()->Get(it->struct_index())->fields());
  if (index >= fields.size()) return {};
  return {text(fields[index]->name()), text(fields[index]->type()), fields[index]->bit_offset()};
}

accy_status accy_signature_infer(const accy_signature* signature, accy_arg* args, accy_shape* shapes, size_t arg_count,
                                 const accy_entry** out) {
  return guarded([&] {
    if (out != nullptr) *out = nullptr;
    with_frame(required(signature, "signature").slot_count, [&](Frame& frame) {
      const PartialCall call{args, shapes};
      signature->read(call, arg_count, frame);
      if (arg_count != 0) required(shapes, "shapes");
      Shapes::Arrays arrays;
      signature->shapes[0]->read(call, arrays);
      size_t index = 0;
      if (signature->shapes.size() > 1) {
        index = signature->best_fitting(call, arrays, frame);
        signature->read(call, arg_count, frame);
      }
      const Shapes& used = *signature->shapes[index];
      used.infer(call, arrays, frame);
      const accy_entry& entry = signature->first_admitting(frame);
      const bool is_complete = used.complete(call, arrays, frame);
      if (out != nullptr) *out = &entry;
      if (!is_complete) used.fail_missing(call, arrays, frame);
    });
  });
}
