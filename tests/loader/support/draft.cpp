#include "draft.hpp"

#include <sys/utsname.h>

#include <accy/format/container.hpp>
#include <algorithm>
#include <bit>
#include <cstring>
#include <map>
#include <stdexcept>

#include "bundle/metadata.hpp"

namespace accy::test {
namespace {

using schema::StepKind;

constexpr SlotIndex kFacts = 4;
constexpr size_t kConstants = 24;  // set aside, so that instructions know their slots at once

template <typename T>
T& append(std::vector<std::unique_ptr<T>>& list) {
  return *list.emplace_back(std::make_unique<T>());
}

template <typename Table>
std::string serialised(const typename Table::NativeTableType& object, const char* identifier) {
  flatbuffers::FlatBufferBuilder builder;
  builder.Finish(Table::Pack(builder, &object), identifier);
  return {reinterpret_cast<const char*>(builder.GetBufferPointer()), builder.GetSize()};
}

std::string operation_of(const schema::EntryT& entry) {
  std::map<std::string, std::string> fixed;
  for (const auto& it : entry.parameters) {
    if (!it->tunable) fixed[it->name] = it->value;
  }
  std::string operation;
  for (const auto& [name, value] : fixed)
    operation.append(operation.empty() ? "" : ",").append(name + "=").append(value);
  return operation;
}

void add_record(schema::BundleT& bundle, const schema::EntryT& entry) {
  schema::EntryRecordT& record = append(bundle.entries);
  record.target = entry.target;
  record.family = entry.family;
  record.operation = operation_of(entry);
  const std::string nested = serialised<schema::Entry>(entry, nullptr);
  record.entry.assign(nested.begin(), nested.end());
  for (int i = 0; i < static_cast<int>(bundle.images.size()); ++i) {
    if (bundle.images[i]->kind == schema::ImageKind::Fatbin) {
      record.cuda_image = i;
    } else {
      if (record.emulator_image < 0) record.emulator_image = i;
      record.cpu_images.push_back(i);
    }
  }
}

}  // namespace

EntryDraft::EntryDraft(const std::string& target, const std::vector<Declared>& arguments) {
  about.target = about.entry_name = target;
  about.family = "demo.family";
  about.version = 1;
  about.family_fingerprint = 77;
  about.interface_hash = 11;
  about.operation_interface_hash = 22;
  about.kernels = std::make_unique<schema::PlanT>();
  about.program = std::make_unique<schema::ProgramT>();
  about.program->constants.resize(kConstants);
  for (const Declared& declared : arguments) {
    schema::ArgumentT& it = append(about.arguments);
    it.name = declared.name;
    it.access = declared.access;
    it.type = declared.type;
    if ((declared.type & 0xff) == ACCY_OPAQUE) {
      it.struct_index = about.structs.size();
      append(about.structs).size = accy_type_size(declared.type);
    } else {
      it.alignment = accy_type_size(declared.type & 0xff);
    }
  }
}

EntryDraft::EntryDraft(const schema::EntryT& generated) : about(generated) {}
EntryDraft::EntryDraft(const EntryDraft& other) = default;
EntryDraft::~EntryDraft() = default;

size_t EntryDraft::index_of(const std::string& name) {
  for (size_t i = 0; i < about.arguments.size(); ++i) {
    if (about.arguments[i]->name == name) return i;
  }
  for (size_t i = 0; i < plan().scratch.size(); ++i) {
    if (plan().scratch[i]->name == name) return about.arguments.size() + i;
  }
  throw std::logic_error("the draft has no " + name);
}

schema::ArgumentT& EntryDraft::argument(const std::string& name) { return *about.arguments.at(index_of(name)); }
SlotIndex EntryDraft::operator[](const std::string& argument_name) { return kFacts + index_of(argument_name); }

SlotIndex EntryDraft::constant(int64_t value) {
  std::vector<int64_t>& constants = about.program->constants;
  size_t index = 0;
  while (index < constants_used_ && constants[index] != value) ++index;
  if (index == constants_used_) constants.at(constants_used_++) = value;
  return kFacts + about.arguments.size() + index;
}

SlotIndex EntryDraft::fact(schema::Fact fact) {
  const auto number = static_cast<SlotIndex>(fact);
  if (number < kFacts) return number;
  return about.program->facts.emplace_back(fact, constant(INT64_MIN + number)).slot();  // a constant of its own
}

SlotIndex EntryDraft::real(double value) { return constant(std::bit_cast<int64_t>(value)); }
SlotIndex EntryDraft::apply(Op op, SlotIndex a, SlotIndex b) { return apply(op, a, b, a); }

SlotIndex EntryDraft::apply(Op op, SlotIndex a, SlotIndex b, SlotIndex c) {
  about.program->code.emplace_back(op, a, b, c);
  return kFacts + about.arguments.size() + kConstants + about.program->code.size() - 1;
}

Operand EntryDraft::pass(const std::string& name) {
  const size_t index = index_of(name);
  if (index < about.arguments.size() && argument(name).access == Access::Scalar) {
    return {schema::Source::Argument, static_cast<uint16_t>(index), argument(name).type};
  }
  return {schema::Source::Buffer, constant(static_cast<int64_t>(index)), 0};
}

void EntryDraft::bound(const std::string& name, int64_t min, int64_t max) {
  schema::ArgumentT& it = argument(name);
  it.bounded = true;
  it.min = min;
  it.max = max;
}

void EntryDraft::require(SlotIndex slot, const std::string& text, uint64_t arguments) {
  append(about.requirements) = {{}, slot, text, arguments};
}

void EntryDraft::parameter(const std::string& name, const std::string& value, bool tunable, bool is_default) {
  append(about.parameters) = {{}, name, value, tunable, is_default};
}

void EntryDraft::scratch(const std::string& name, SlotIndex bytes) { append(plan().scratch) = {{}, name, bytes}; }

schema::StepT& EntryDraft::step(StepKind kind, const std::string& name, const std::vector<Operand>& operands) {
  schema::StepT& it = append(plan().steps);
  it.kind = kind;
  it.when = constant(1);
  it.name = it.symbol = it.host_symbol = name;
  it.operands = operands;
  return it;
}

schema::StepT& EntryDraft::kernel(const std::string& name, const std::vector<Operand>& operands, SlotIndex blocks,
                                  SlotIndex threads) {
  schema::StepT& it = step(StepKind::Kernel, name, operands);
  it.grid = {blocks, constant(1), constant(1)};
  it.block = {threads, constant(1), constant(1)};
  it.shared_bytes = constant(0);
  return it;
}

schema::StepT& EntryDraft::fill(const std::string& buffer, Operand with, SlotIndex count) {
  return step(StepKind::Fill, "", {pass(buffer), with, value(count, ACCY_U64)});
}

schema::StepT& EntryDraft::copy(const std::string& from, const std::string& variable, SlotIndex bytes) {
  return step(StepKind::Copy, variable, {pass(from), value(bytes, ACCY_U64)});
}

void EntryDraft::start_native_plan() { about.native = std::make_unique<schema::PlanT>(); }

EntryDraft saxpy(const std::string& target, int threads) {
  EntryDraft it(target, {{"y", Access::InOut, ACCY_F32},
                         {"x", Access::In, ACCY_F32},
                         {"n", Access::Scalar, ACCY_U32},
                         {"a", Access::Scalar, ACCY_F32}});
  it.argument("y").shape = it.argument("x").shape = {it["n"]};
  it.argument("n").is_extent = true;
  it.bound("n", 0, INT32_MAX);
  it.require(it.apply(Op::Finite, it["a"], it["a"]), "finite(a)", 1 << 3);
  it.kernel("first", {it.pass("y"), it.pass("x"), it.pass("n"), it.pass("a")},
            it.apply(Op::CeilDiv, it["n"], it.constant(threads)), it.constant(threads));
  return it;
}

EntryDraft pipeline() {
  EntryDraft it("pipeline", {{"out", Access::Out, ACCY_F32},
                             {"in", Access::In, ACCY_F32},
                             {"n", Access::Scalar, ACCY_U32},
                             {"scale", Access::Scalar, ACCY_F64}});
  it.about.family = "demo.pipeline";
  it.parameter("dtype", "f32", false, true);
  it.argument("out").shape = it.argument("in").shape = {it["n"]};
  it.argument("in").optional = true;
  it.scratch("counter", it.constant(4));
  it.scratch("partial", it.apply(Op::Multiply, it["n"], it.constant(4)));
  it.fill("counter", EntryDraft::value(it.constant(0), ACCY_U32), it.constant(1));
  it.copy("scale", "variable", it.constant(8));
  const SlotIndex source = it.apply(Op::Select, it["in"], it.pass("in").index(), it.pass("out").index());
  it.kernel("first", {it.pass("counter"), it.pass("partial"), {schema::Source::Buffer, source, 0}},
            it.apply(Op::Min, it["n"], static_cast<SlotIndex>(schema::Fact::SmCount)), it.constant(32))
      .overlap = true;
  schema::StepT& last =
      it.kernel("second", {it.pass("out"), EntryDraft::value(it["scale"], ACCY_F32)}, it.constant(1), it["n"]);
  last.when = it.apply(Op::Less, it.constant(4), it["n"]);
  last.overlap = true;
  it.start_native_plan();
  it.scratch("tallies", it.apply(Op::Multiply, static_cast<SlotIndex>(schema::Fact::CpuThreads), it.constant(32)));
  it.step(StepKind::Native, "native", {it.pass("out"), it.pass("tallies")});
  return it;
}

ImageDraft fatbin(const std::vector<std::string>& architectures) {
  constexpr std::array<uint64_t, 5> kWords{0x0010'0001'BA55ED50, 24, 0x10'0101'0002, 8, 0x1234};
  ImageDraft image{{}, {reinterpret_cast<const char*>(kWords.data()), sizeof kWords}};
  image.about.architectures = architectures;
  image.about.min_driver = 12000;
  return image;
}

ImageDraft shared_object(const std::string& bytes, schema::CpuLevel level) {
  utsname system{};
  uname(&system);
  ImageDraft image{{}, bytes};
  image.about.kind = schema::ImageKind::SharedObject;
  image.about.machine = system.machine;
  image.about.level = level;
  return image;
}

std::string pack(const std::vector<EntryDraft>& entries, const std::vector<ImageDraft>& images,
                 const std::function<void(schema::BundleT&)>& edit) {
  schema::BundleT bundle;
  bundle.name = "draft";
  std::string payload;
  for (const ImageDraft& image : images) {
    schema::ImageT& about = append(bundle.images) = image.about;
    payload.resize(container::aligned(payload.size()));
    about.name = "image" + std::to_string(bundle.images.size());
    about.offset = payload.size();
    about.size = image.bytes.size();
    about.checksum = 1;  // not the default, so that the field is there to be set
    payload += image.bytes;
  }
  for (const EntryDraft& entry : entries) add_record(bundle, entry.about);
  std::sort(bundle.entries.begin(), bundle.entries.end(), [](auto& a, auto& b) { return a->target < b->target; });
  if (edit) edit(bundle);
  std::string placed;
  for (const auto& record : bundle.entries) {
    if (!record->place) record->place = std::make_unique<schema::EntryPlace>(placed.size(), record->entry.size(), 0);
    placed.append(record->entry.begin(), record->entry.end());
    record->entry.clear();
  }

  const std::string metadata = serialised<schema::Bundle>(bundle, schema::BundleIdentifier()) + placed;
  const container::Header header{.entries_size = static_cast<uint32_t>(placed.size()),
                                 .metadata_size = metadata.size()};
  std::string file = std::string(reinterpret_cast<const char*>(&header), sizeof header) + metadata;
  if (!payload.empty()) file.resize(container::images_start(header));
  file += payload;
  reseal(file);
  return file;
}

void reseal(std::string& bundle) {
  container::Header header;
  if (bundle.size() < sizeof header) return;
  std::memcpy(&header, bundle.data(), sizeof header);
  header.file_size = bundle.size();
  if (header.metadata_size <= bundle.size() - sizeof header && header.entries_size <= header.metadata_size) {
    auto* metadata = reinterpret_cast<uint8_t*>(bundle.data()) + sizeof header;
    // Damaged tables may share bytes, so the checksums are written to the bundle, and all is read from a copy.
    const std::vector<uint8_t> index(metadata, metadata + container::index_size(header));
    const auto seal = [&](const uint8_t* field, uint64_t begin, uint64_t size) {
      if (field == nullptr || begin > bundle.size() || size > bundle.size() - begin) return;
      const uint64_t checksum = container::checksum(bundle.data() + begin, size);
      std::memcpy(metadata + (field - index.data()), &checksum, sizeof checksum);
    };
    flatbuffers::Verifier::Options options;
    options.check_nested_flatbuffers = false;
    if (flatbuffers::Verifier verifier(index.data(), index.size(), options); schema::VerifyBundleBuffer(verifier)) {
      for (const auto* image : loader::items(schema::GetBundle(index.data())->images())) {
        seal(reinterpret_cast<const flatbuffers::Table*>(image)->GetAddressOf(schema::Image::VT_CHECKSUM),
             container::images_start(header) + image->offset(), image->size());
      }
      for (const auto* record : loader::items(schema::GetBundle(index.data())->entries())) {
        const schema::EntryPlace* place = record->place();
        if (place == nullptr) continue;
        const uint8_t* last_field = reinterpret_cast<const uint8_t*>(place + 1) - sizeof(uint64_t);
        seal(last_field, container::entries_start(header) + place->offset(), place->size());
      }
    }
    header.metadata_checksum = container::checksum(metadata, header.metadata_size);
  }
  header.header_checksum = container::checksum(header);
  std::memcpy(bundle.data(), &header, sizeof header);
}

}  // namespace accy::test
