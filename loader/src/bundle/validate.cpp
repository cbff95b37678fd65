#include "bundle/validate.hpp"

#include <accy/format/architecture.hpp>
#include <accy/format/container.hpp>
#include <accy/format/opcodes.hpp>
#include <bit>

#include "base/error.hpp"
#include "base/types.hpp"

namespace accy::loader {
namespace {

using schema::ImageKind;
using schema::Source;
using schema::StepKind;

class Subject {
 public:
  Subject(const Storage& storage, const char* kind, const flatbuffers::String* name)
      : storage_(storage), kind_(kind), name_(name->c_str()) {}

  void require(bool holds, const char* problem) const {
    if (!holds) fail(ACCY_ERROR_BAD_BUNDLE, "%s is inconsistent: %s %s %s", storage_.name(), kind_, name_, problem);
  }

  [[noreturn]] void fail_newer(const char* use) const {
    fail(ACCY_ERROR_NEWER_FORMAT, "%s: %s %s %s that accy %s does not know; upgrade accy", storage_.name(), kind_,
         name_, use, accy_version());
  }

 private:
  const Storage& storage_;
  const char* kind_;
  const char* name_;
};

// The verifier checks alignment only relative to the start, and asserts on a size of 2 GiB, which Storage refuses.
template <typename Root>
const Root* verified(const uint8_t* bytes, size_t size, const char* identifier) {
  flatbuffers::Verifier::Options options;
  options.check_nested_flatbuffers = false;
  options.max_tables = size / sizeof(flatbuffers::uoffset_t) + 1;
  if (reinterpret_cast<uintptr_t>(bytes) % alignof(int64_t) != 0) return nullptr;
  if (!flatbuffers::Verifier(bytes, size, options).VerifyBuffer<Root>(identifier)) return nullptr;
  return flatbuffers::GetRoot<Root>(bytes);
}

void validate_image(const Storage& storage, const schema::Image& image, uint64_t room) {
  const Subject subject(storage, "image", image.name());
  const char* name = image.name()->c_str();
  const size_t plain = std::strspn(name, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-.");
  subject.require(plain == image.name()->size() && std::strspn(name, ".") < plain, "has a name that is not plain");
  subject.require(image.kind() <= ImageKind::MAX && image.level() <= schema::CpuLevel::MAX, "is of an unknown kind");
  subject.require(image.offset() % container::kAlignment == 0, "is misaligned");
  subject.require(image.size() != 0 && image.size() <= room && image.offset() <= room - image.size(),
                  "is empty or lies outside the file");
  for (const auto* architecture : items(image.architectures())) {
    subject.require(image.kind() != ImageKind::Fatbin || GpuCode::named(architecture->c_str()).capability != 0,
                    "lists an unknown architecture");
  }
}

void validate_record(const Subject& subject, const schema::Bundle& bundle, const schema::EntryRecord& record,
                     uint64_t room) {
  const schema::EntryPlace* place = record.place();
  subject.require(place == nullptr || uint64_t{place->offset()} + place->size() <= room, "lies outside the metadata");
  const auto& images = items(bundle.images());
  const auto is_image = [&](uint32_t index, ImageKind kind) {
    return index < images.size() && images[index]->kind() == kind;
  };
  constexpr const char* kNoHostImage = "has a host image that is not a shared object of the bundle";
  for (uint32_t number = 0; number < image_set_count(record); ++number) {
    const ImageSet set = image_set(record, number);
    subject.require(set.cuda == -1 || is_image(set.cuda, ImageKind::Fatbin),
                    "has a CUDA image that is not a fatbin of the bundle");
    subject.require(set.emulator == -1 || is_image(set.emulator, ImageKind::SharedObject), kNoHostImage);
    for (const uint32_t index : set.cpu) subject.require(is_image(index, ImageKind::SharedObject), kNoHostImage);
  }
}

class EntryValidator : Subject {
 public:
  EntryValidator(const Subject& subject, const schema::Bundle& bundle, const schema::EntryRecord& record,
                 const schema::Entry& entry)
      : Subject(subject),
        bundle_(bundle),
        record_(record),
        entry_(entry),
        arguments_(items(entry.arguments())),
        constants_(*entry.program()->constants()),
        first_constant_(program::kFactCount + arguments_.size()),
        slot_count_(first_constant_ + constants_.size()) {}

  void run() {
    require(same(text(entry_.target()), text(record_.target())) && same(text(entry_.family()), text(record_.family())),
            "has another target or family than its record");
    require(arguments_.size() <= program::kMaxArguments, "has too many arguments");
    require(is_operation_of(text(record_.operation()), entry_, false),
            "has an operation that differs from its parameters");
    facts();
    instructions();
    for (uint32_t i = 0; i < arguments_.size(); ++i) argument(i);
    for (const auto* requirement : items(entry_.requirements())) {
      slot(requirement->slot());
      argument_mask(requirement->arguments());
    }
    plan(*entry_.kernels(), false);
    if (entry_.native() != nullptr) plan(*entry_.native(), true);
  }

 private:
  void slot(uint16_t index) const { require(index < slot_count_, "reads a slot that is not set before"); }

  bool is_constant(uint16_t index) const {
    return index >= first_constant_ && index - first_constant_ < constants_.size();
  }
  void fact_slot(uint16_t index) const {
    require(is_constant(index), "has a device fact in a slot that is not a constant");
  }

  void slots(const flatbuffers::Vector<uint16_t>* indices) const {
    for (const uint16_t index : items(indices)) slot(index);
  }

  void argument_mask(uint64_t mask) const {
    require(static_cast<uint32_t>(std::bit_width(mask)) <= arguments_.size(), "refers to an argument that it lacks");
  }

  void facts() const {
    for (const auto* it : items(entry_.program()->facts())) {
      if (it->fact() > schema::Fact::MAX) fail_newer("reads a device fact");
      fact_slot(it->slot());
    }
    for (const auto* it : items(entry_.program()->architectures())) fact_slot(it->slot());
  }

  void instructions() {
    const auto& code = *entry_.program()->code();
    require(slot_count_ + code.size() <= program::kMaxSlots, "has too long a program");
    require(constants_.size() == 0 || reinterpret_cast<uintptr_t>(constants_.Data()) % alignof(int64_t) == 0,
            "has misaligned constants");
    for (const auto* instruction : code) {
      require(instruction->op() <= schema::Op::MAX, "has an unknown instruction");
      slot(std::max({instruction->a(), instruction->b(), instruction->c()}));
      ++slot_count_;
    }
  }

  void argument(uint32_t index) const {
    const schema::Argument& it = *arguments_[index];
    const accy_type type = it.type();
    require(it.access() <= schema::Access::MAX && accy_type_size(type) != 0, "has an argument of an unknown type");
    if (is_struct(type)) {
      const auto& structs = items(entry_.structs());
      require(it.struct_index() < structs.size() && structs[it.struct_index()]->size() == accy_type_size(type),
              "has an argument that differs from its struct type");
    }
    slots(it.shape());
    require(std::has_single_bit(it.alignment()), "has an alignment that is not a power of two");
    argument_mask(it.may_alias());
    for (uint32_t other = 0; other < arguments_.size(); ++other) {
      require((it.may_alias() >> other & 1) == (arguments_[other]->may_alias() >> index & 1),
              "has a one-sided may_alias");
    }
    const bool number = !is_buffer(it) && (is_integral(type) || is_real(type));
    require(number || !(it.bounded() || it.is_static()), "bounds an argument that is not a number");
    require(number || !it.has_default(), "has a default for an argument that is not a number");
    require(!it.is_extent() || (number && is_integral(type)), "has an extent that is not an integer");
    const bool ordered =
        is_real(type) ? program::as_float(it.min()) <= program::as_float(it.max()) : it.min() <= it.max();
    require(it.is_static() ? it.min() == it.max() : !it.bounded() || ordered, "has bounds that contradict each other");
  }

  void plan(const schema::Plan& it, bool native) const {
    const auto& scratch = items(it.scratch());
    require(scratch.size() <= program::kMaxArguments && items(it.steps()).size() <= program::kMaxSteps,
            "has too many steps or scratch buffers");
    for (const auto* buffer : scratch) slot(buffer->bytes());
    slot(it.has_code());
    // A step for other architectures than the bundle's is compiled nowhere.
    const bool is_restricted = items(entry_.program()->architectures()).size() != 0;
    const bool on_cpu = items(record_.cpu_images()).size() != 0 && native == (entry_.native() != nullptr);
    const bool on_host = on_cpu || (!native && record_.emulator_image() >= 0);
    const bool on_gpu = !native && record_.cuda_image() >= 0;
    for (const auto* step : items(it.steps())) {
      require(step->kind() <= StepKind::MAX && step->kind() != (native ? StepKind::Kernel : StepKind::Native),
              "has a step of a kind that its plan cannot run");
      require(step->kind() == StepKind::Fill || is_restricted ||
                  ((!on_gpu || *text(step->symbol()) != '\0') && (!on_host || *text(step->host_symbol()) != '\0')),
              "has a step with no symbol");
      require(step->image_set() < image_set_count(record_), "has a step in images that it lacks");
      require(!step->sizes_workspace() ||
                  (step->kind() == StepKind::Native && it.steps()->size() == 1 && scratch.size() == 0),
              "has a step that sizes a workspace which is not its own");
      slot(step->when());
      require(step->operands()->size() <= program::kMaxArguments, "has a step with too many operands");
      for (const auto* each : *step->operands()) operand(*step, *each, scratch.size());
      members(*step, scratch.size());
      if (step->kind() == StepKind::Kernel) kernel(*step);
      if (step->kind() == StepKind::Fill || step->kind() == StepKind::Copy) transfer(*step);
    }
  }

  void operand(const schema::Step& step, const schema::Operand& it, uint32_t scratch_count) const {
    switch (it.source()) {
      case Source::Argument:
        return require(it.index() < arguments_.size() && !is_buffer(*arguments_[it.index()]),
                       "passes a scalar that it lacks");
      case Source::Value:
        slot(it.index());
        return require(accy_type_size(it.type()) != 0, "passes a value of an unknown type");
      case Source::Buffer: return buffer(it.index(), scratch_count);
      case Source::Part:
        require(it.index() < items(step.parts()).size(), "passes a part of a buffer that it lacks");
        slot(step.parts()->Get(it.index())->offset());
        return buffer(step.parts()->Get(it.index())->buffer(), scratch_count);
      case Source::Members:
        return require(step.kind() == StepKind::Kernel || step.kind() == StepKind::Native,
                       "fills in a struct for a fill or a copy");
    }
    require(false, "has an operand of an unknown kind");
  }

  // A launch checks the buffer numbers that are computed.
  void buffer(uint16_t index, uint32_t scratch_count) const {
    slot(index);
    if (!is_constant(index)) return;
    const int64_t number = constants_[index - first_constant_];
    const bool scalar = number >= 0 && number < arguments_.size() && !is_buffer(*arguments_[number]);
    require(number >= -1 && number < arguments_.size() + scratch_count && !scalar, "passes a buffer that it lacks");
  }

  void members(const schema::Step& step, uint32_t scratch_count) const {
    const auto& operands = *step.operands();
    uint64_t bytes = 0;
    for (const auto* it : operands) bytes += it->source() == Source::Members ? accy_type_size(it->type()) : 0;
    require(bytes <= program::kMaxMemberBytes && items(step.members()).size() <= program::kMaxMembers,
            "has a step whose structs are too large");
    for (const auto* member : items(step.members())) {
      const schema::Operand& value = *member->value();
      operand(step, value, scratch_count);
      require(
          member->operand() < operands.size() && operands[member->operand()]->source() == Source::Members &&
              value.source() != Source::Members &&
              member->byte_offset() + bytes_of(entry_, value) <= accy_type_size(operands[member->operand()]->type()),
          "has a member that lies outside its struct");
    }
  }

  void kernel(const schema::Step& step) const {
    const uint32_t cluster = items(step.cluster()).size();
    require(items(step.grid()).size() == 3 && items(step.block()).size() == 3 && (cluster == 0 || cluster == 3),
            "has a launch without three dimensions");
    for (const auto* dimensions : {step.grid(), step.block(), step.cluster()}) slots(dimensions);
    slot(step.shared_bytes());
    if (step.resident_blocks() != 0) fact_slot(step.resident_blocks());
    const int image = image_set(record_, step.image_set()).cuda;
    for (const auto* usage : items(step.usage())) {
      require(image < 0 || usage->architecture() < items(bundle_.images()->Get(image)->architectures()).size(),
              "reports usage for an architecture that its image lacks");
    }
  }

  void transfer(const schema::Step& step) const {
    const auto& operands = *step.operands();
    const bool fill = step.kind() == StepKind::Fill;
    const uint32_t count = operands.size();
    require(count == (fill ? 3 : 2) && operands[count - 1]->source() == Source::Value &&
                operands[count - 1]->type() == ACCY_U64 &&
                (!fill || (is_buffer(*operands[0]) && !is_buffer(*operands[1]))),
            "has a fill or a copy with the wrong operands");
  }

  const schema::Bundle& bundle_;
  const schema::EntryRecord& record_;
  const schema::Entry& entry_;
  const flatbuffers::Vector<flatbuffers::Offset<schema::Argument>>& arguments_;
  const flatbuffers::Vector<int64_t>& constants_;
  size_t first_constant_;
  size_t slot_count_;
};

}  // namespace

const schema::Bundle& validate_bundle(const Storage& storage, const Storage::Metadata& metadata) {
  const auto* bundle = verified<schema::Bundle>(metadata.index.get(), metadata.index_size, schema::BundleIdentifier());
  if (bundle == nullptr) storage.fail_damaged("its metadata is malformed");
  const uint64_t room = storage.size() - std::min(storage.size(), metadata.images_start);
  for (const auto* image : items(bundle->images())) validate_image(storage, *image, room);
  const char* previous = "";
  for (const auto* record : items(bundle->entries())) {
    const char* target = text(record->target());
    const Subject subject(storage, "entry", record->target());
    subject.require(std::strcmp(previous, target) < 0 && std::strlen(target) == record->target()->size(),
                    "is repeated, out of order or badly named");
    validate_record(subject, *bundle, *record, metadata.end - metadata.entries_start);
    previous = target;
  }
  return *bundle;
}

const schema::Entry& validate_entry(const Storage& storage, const schema::Bundle& bundle,
                                    const schema::EntryRecord& record, std::span<const uint8_t> buffer) {
  const Subject subject(storage, "entry", record.target());
  const auto* entry = verified<schema::Entry>(buffer.data(), buffer.size(), nullptr);
  subject.require(entry != nullptr, "is malformed");
  EntryValidator(subject, bundle, record, *entry).run();
  return *entry;
}

}  // namespace accy::loader
