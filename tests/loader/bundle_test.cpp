// Opening bundles, and refusing those that are damaged or contradict themselves.
#include <sys/stat.h>
#include <unistd.h>

#include <accy/format/container.hpp>
#include <cstdio>
#include <fstream>

#include "fixture.hpp"

namespace accy::test {
namespace {

class File {
 public:
  explicit File(const std::string& bytes) {
    close(mkstemp(path.data()));
    write(bytes);
  }
  ~File() { std::remove(path.c_str()); }
  void write(const std::string& bytes) const { std::ofstream(path, std::ios::binary) << bytes; }

  std::string path = "loader-test-XXXXXX";
};

std::string small_bundle() {
  return pack({saxpy(), pipeline()}, {fatbin(), shared_object("never loaded")},
              [](schema::BundleT& bundle) { add_record(bundle, "some GPU", 10, "saxpy"); });
}

accy_status open_and_verify(const std::string& bytes) {
  accy_bundle* bundle = nullptr;
  accy_status status = accy_bundle_open_memory(bytes.data(), bytes.size(), &bundle);
  if (status == ACCY_OK) status = accy_bundle_verify(bundle);
  accy_bundle_close(bundle);
  return status;
}

void check_bad(const std::string& phrase, const std::string& bytes) {
  check_fails(ACCY_ERROR_BAD_BUNDLE, {phrase}, [&] { check(open_and_verify(bytes)); });
}

std::string with_header(const std::function<void(container::Header&)>& edit) {
  std::string bytes = small_bundle();
  edit(*reinterpret_cast<container::Header*>(bytes.data()));
  reseal(bytes);
  return bytes;
}

TEST_CASE("a bundle lists and finds its entries, from a file or from misaligned memory") {
  const std::string shifted = " " + small_bundle();
  const File file(small_bundle());
  for (const Bundle& bundle : {Bundle(file.path), Bundle(shifted.data() + 1, shifted.size() - 1)}) {
    bundle.verify();
    REQUIRE(bundle.size() == 2);
    const Entry entry = bundle.find("pipeline");
    CHECK(entry.get() == bundle.entry(0).get());
    CHECK(entry.family() == "demo.pipeline");
    CHECK(entry.parameter("dtype") == "f32");
    CHECK(accy_entry_parameter(entry.get(), "threads") == nullptr);
    CHECK(entry.argument_count() == 4);
    check_fails(ACCY_ERROR_NOT_FOUND, {"no entry 'saxp'", "saxpy"}, [&] { bundle.find("saxp"); });
    check_fails(ACCY_ERROR_NOT_FOUND, {"no entry 2"}, [&] { bundle.entry(2); });
  }
  open_bytes(pack({}, {})).verify();
  check_fails(ACCY_ERROR_NOT_FOUND, {"none at all"}, [] { open_bytes(pack({}, {})).find("saxpy"); });
}

TEST_CASE("what is not a bundle file is named") {
  check_fails(ACCY_ERROR_IO, {"no/such.accy", "No such file"}, [] { return Bundle("no/such.accy"); });
  check_fails(ACCY_ERROR_IO, {"not a regular file"}, [] { return Bundle("."); });
  const File fifo("");
  std::remove(fifo.path.c_str());
  REQUIRE(mkfifo(fifo.path.c_str(), 0600) == 0);
  check_fails(ACCY_ERROR_IO, {"not a regular file"}, [&] { return Bundle(fifo.path); });
  check_bad("is empty", "");
  check_bad("not an accy bundle", "instances: []");
  check_fails(ACCY_ERROR_NEWER_FORMAT, {"version 3", "upgrade"},
              [] { open_bytes(with_header([](auto& header) { header.version = 3; })); });
  check_bad("reserved", with_header([](auto& header) { header.reserved[3] = 1; }));
  check_bad("version", with_header([](auto& header) { header.version = 0; }));
  check_bad("impossible", with_header([](auto& header) { header.metadata_size = UINT64_MAX - 8; }));
  check_bad("impossible", with_header([](auto& header) { header.entries_size = header.metadata_size + 1; }));
  check_bad("malformed", with_header([](auto& header) { header.entries_size = header.metadata_size - 3; }));
}

TEST_CASE("every truncation, extension and changed byte is caught") {
  std::string bytes = small_bundle();
  REQUIRE(open_and_verify(bytes) == ACCY_OK);
  check_bad("too long", bytes + '\0');
  for (size_t at = 0; at < bytes.size(); ++at) {
    CAPTURE(at);
    CHECK(open_and_verify(bytes.substr(0, at)) == ACCY_ERROR_BAD_BUNDLE);
    const bool in_version = at >= 8 && at < 12;
    bytes[at] ^= static_cast<char>(2 << at % 7);
    CHECK(open_and_verify(bytes) == (in_version ? ACCY_ERROR_NEWER_FORMAT : ACCY_ERROR_BAD_BUNDLE));
    bytes[at] ^= static_cast<char>(2 << at % 7);
  }
}

TEST_CASE("opening finds a changed byte anywhere in many entries") {
  std::vector<EntryDraft> entries;
  while (entries.size() < 200) entries.push_back(saxpy("saxpy" + std::to_string(entries.size())));
  const std::string whole = pack(entries, {});
  open_bytes(whole).verify();
  for (size_t at = whole.size() - 1; at > 10'000; at -= 10'000) {
    std::string bytes = whole;
    bytes[at] ^= 1;
    check_fails(ACCY_ERROR_BAD_BUNDLE, {"the metadata's checksum"}, [&] { return Bundle(bytes.data(), bytes.size()); });
  }
}

TEST_CASE("damage to an image or an entry is found when it is first used, and no sooner") {
  std::string bytes = pack({saxpy("bad"), saxpy("good")}, {host_image()},
                           [](schema::BundleT& bundle) { bundle.entries[0]->entry.assign(40, 0xff); });
  bytes.back() ^= 1;
  const Bundle bundle = open_bytes(bytes);
  check_fails(ACCY_ERROR_BAD_BUNDLE, {"entry bad is malformed"}, [&] { bundle.find("bad"); });
  const accy_entry_names names = accy_bundle_entry_names(bundle.get(), 0);
  CHECK(std::string(names.target) == "bad");
  CHECK(std::string(names.family) == bundle.find("good").family());
  CHECK(std::string(accy_bundle_entry_names(bundle.get(), 2).target).empty());

  const Entry entry = bundle.find("good");
  const double wide = 0;
  std::int64_t length = 1;
  std::vector<accy_arg> args(entry.argument_count(), {.kind = ACCY_ARG_MISSING});
  args[1] = accy_const_buffer(ACCY_F64, &wide, 1);
  std::vector<accy_shape> shapes(args.size(), {.sizes = &length, .rank = 1});
  check_fails(ACCY_ERROR_ARGUMENT_TYPE, {"'x' must be"},
              [&] { Signature(entry, Device("cpu").info()).infer(args.data(), shapes.data(), args.size()); });
  check_fails(ACCY_ERROR_BAD_BUNDLE, {"checksum of image image1"}, [&] { return Kernel(entry, Device("cpu")); });
}

TEST_CASE("a file may be replaced, overwritten or truncated while it is open") {
  const File file(pack({saxpy()}, {host_image()}));
  const Bundle bundle(file.path), loaded(file.path);
  const Device cpu("cpu");
  const Kernel running(loaded.find("saxpy"), cpu);
  SUBCASE("replaced") {
    const File other(small_bundle());
    REQUIRE(std::rename(other.path.c_str(), file.path.c_str()) == 0);
    bundle.verify();
    CHECK(saxpy_works(Kernel(bundle.find("saxpy"), cpu)));
  }
  SUBCASE("overwritten") {
    file.write(pack({saxpy()}, {host_image('B')}));
    check_fails(ACCY_ERROR_BAD_BUNDLE, {"checksum"}, [&] { return Kernel(bundle.find("saxpy"), cpu); });
  }
  SUBCASE("overwritten with another entry") {
    file.write(pack({saxpy("saxpy", 128)}, {host_image()}));
    check_fails(ACCY_ERROR_BAD_BUNDLE, {"checksum of entry saxpy"}, [&] { bundle.find("saxpy"); });
  }
  SUBCASE("truncated") {
    file.write("");
    check_fails(ACCY_ERROR_BAD_BUNDLE, {"truncated"}, [&] { return Kernel(bundle.find("saxpy"), cpu); });
  }
  CHECK(saxpy_works(running));
}

TEST_CASE("opening, loading, failing and closing leaves no descriptor and no thread") {
  const Environment threads("ACCY_THREADS", "3");
  const File good(pack({saxpy()}, {host_image()})), unloadable(small_bundle()), bad("x");
  const size_t descriptors = count_entries("/proc/self/fd"), tasks = count_entries("/proc/self/task");
  for (int round = 0; round < 5; ++round) {
    CHECK(saxpy_works(Kernel(Bundle(good.path).find("saxpy"), Device("cpu"))));
    check_fails(ACCY_ERROR_NO_CODE, {"cannot load image"},
                [&] { return Kernel(Bundle(unloadable.path).find("saxpy"), Device("cpu")); });
    CHECK_THROWS_AS(Bundle(bad.path), Error);
  }
  CHECK(count_entries("/proc/self/fd") == descriptors);
  // A joined thread leaves /proc a moment later.
  for (int wait = 0; wait < 5000 && count_entries("/proc/self/task") > tasks; ++wait) usleep(1000);
  CHECK(count_entries("/proc/self/task") <= tasks);
}

TEST_CASE("a bundle that contradicts itself is refused, though its checksums are right") {
  const auto refused = [](const char* phrase, const std::function<void(schema::BundleT&)>& edit) {
    check_bad(phrase, pack({saxpy(), pipeline()}, {fatbin(), shared_object("never loaded")}, edit));
  };
  using Draft = schema::BundleT&;
  refused("out of order", [](Draft it) { std::swap(it.entries[0], it.entries[1]); });
  refused("repeated", [](Draft it) { it.entries[0]->target = "saxpy"; });
  refused("badly named", [](Draft it) { it.entries[0]->target += '\0'; });
  refused("another target", [](Draft it) { it.entries[0]->target = "other"; });
  refused("another target", [](Draft it) { it.entries[0]->family = "other"; });
  refused("operation", [](Draft it) { it.entries[0]->operation = "dtype=f64"; });
  refused("operation", [](Draft it) { it.entries[1]->operation = "dtype=f32"; });
  refused("outside the metadata",
          [](Draft it) { it.entries[0]->place = std::make_unique<schema::EntryPlace>(UINT32_MAX, 8, 0); });
  refused("malformed", [](Draft it) { it.entries[0]->entry.clear(); });
  refused("not a fatbin", [](Draft it) { it.entries[0]->cuda_image = 1; });
  refused("not a fatbin", [](Draft it) { it.entries[0]->cuda_image = -2; });
  refused("not a shared object", [](Draft it) { it.entries[0]->emulator_image = 0; });
  refused("not a shared object", [](Draft it) { it.entries[0]->cpu_images = {2}; });
  refused("no entry uses", [](Draft it) { it.entries[0]->cuda_image = it.entries[1]->cuda_image = -1; });
  refused("not plain", [](Draft it) { it.images[0]->name = "../x"; });
  refused("not plain", [](Draft it) { it.images[0]->name = ".."; });
  refused("two images", [](Draft it) { it.images[0]->name = it.images[1]->name; });
  refused("unknown kind", [](Draft it) { it.images[1]->level = schema::CpuLevel{3}; });
  refused("unknown architecture", [](Draft it) { it.images[0]->architectures = {"sm_90x"}; });
  refused("misaligned", [](Draft it) { it.images[1]->offset -= 8; });
  refused("outside the file", [](Draft it) { it.images[1]->size += 1; });
  refused("outside the file", [](Draft it) { it.images[0]->offset = UINT64_MAX - 63; });
  refused("overlap or leave a gap", [](Draft it) { it.images[1]->offset = 0; });
  refused("is not zero", [](Draft it) { it.images[1]->size -= 1; });
  std::string longer = small_bundle() + std::string(128, '\0');
  reseal(longer);
  check_bad("leave a gap", longer);
}

TEST_CASE("a fatbin whose headers run past its end is refused") {
  // The magic, the header's size, the payload's size, and then the same two of the member.
  for (const size_t at : {0, 7, 8, 15, 20, 24, 31}) {
    ImageDraft image = fatbin();
    image.bytes[at] += 1;
    check_bad("not a whole fatbin", pack({saxpy()}, {image}));
  }
}

TEST_CASE("an entry that contradicts itself is refused") {
  const auto refused = [](const char* phrase, const std::function<void(EntryDraft&, schema::StepT&)>& edit) {
    EntryDraft entry = pipeline();
    edit(entry, *entry.about.kernels->steps[2]);
    check_bad(phrase, pack({entry}, {fatbin(), shared_object("never loaded")}));
  };
  using Draft = EntryDraft&;
  using Step = schema::StepT&;
  using schema::Source;
  constexpr SlotIndex kLate = 999;
  refused("not set before", [](Draft it, Step) { it.apply(Op::Add, 0, it.apply(Op::Add, 0, 0) + 1); });
  refused("not set before", [](Draft it, Step) { it.argument("out").shape = {kLate}; });
  refused("not set before", [](Draft it, Step) { it.require(kLate, "late", 0); });
  refused("not set before", [](Draft it, Step) { it.scratch("late", kLate); });
  refused("not set before", [](Draft, Step step) { step.when = kLate; });
  refused("not set before", [](Draft, Step step) { step.shared_bytes = kLate; });
  refused("not set before", [](Draft, Step step) { step.cluster = {0, 0, kLate}; });
  refused("not set before", [](Draft, Step step) { step.operands[0] = {Source::Value, kLate, ACCY_I32}; });
  refused("unknown instruction", [](Draft it, Step) { it.apply(Op{999}, 0, 0); });
  refused("too long a program", [](Draft it, Step) { it.about.program->code.resize(2048); });
  refused("unknown type", [](Draft it, Step) { it.argument("out").type = 99; });
  refused("unknown type", [](Draft it, Step) { it.argument("out").access = Access{4}; });
  refused("struct type", [](Draft it, Step) { it.argument("out").type = ACCY_STRUCT(12); });
  refused("power of two", [](Draft it, Step) { it.argument("out").alignment = 0; });
  refused("one-sided", [](Draft it, Step) { it.argument("out").may_alias = 2; });
  refused("argument that it lacks", [](Draft it, Step) { it.require(0, "fifth", 1 << 4); });
  refused("not a number", [](Draft it, Step) { it.argument("out").is_static = true; });
  refused("not an integer", [](Draft it, Step) { it.argument("scale").is_extent = true; });
  refused("bounds that contradict", [](Draft it, Step) { it.bound("n", 2, 1); });
  refused("cannot run", [](Draft, Step step) { step.kind = schema::StepKind::Native; });
  refused("cannot run", [](Draft it, Step) { it.kernel("first", {}, 0, 0); });
  refused("no symbol", [](Draft, Step step) { step.symbol = ""; });
  refused("no symbol", [](Draft, Step step) { step.host_symbol = ""; });
  refused("three dimensions", [](Draft, Step step) { step.grid.pop_back(); });
  refused("too many operands", [](Draft, Step step) { step.operands.resize(65, step.operands[0]); });
  refused("unknown kind", [](Draft, Step step) { step.operands[0] = {Source{5}, 0, 0}; });
  refused("part of a buffer that it lacks", [](Draft, Step step) { step.operands[0] = {Source::Part, 0, ACCY_F32}; });
  refused("not a constant", [](Draft, Step step) { step.resident_blocks = 1; });
  refused("too large", [](Draft, Step step) { step.operands[0] = {Source::Members, 0, ACCY_STRUCT(4097)}; });
  refused("outside its struct", [](Draft, Step step) {
    schema::MemberT& member = *step.members.emplace_back(std::make_unique<schema::MemberT>());
    member.name = "out";
    member.byte_offset = 9;
    member.value = std::make_unique<Operand>(std::exchange(step.operands[0], {Source::Members, 0, ACCY_STRUCT(16)}));
  });
  refused("scalar that it lacks", [](Draft, Step step) { step.operands[0] = {Source::Argument, 0, ACCY_F32}; });
  refused("unknown type", [](Draft, Step step) { step.operands[0] = {Source::Value, 0, 0}; });
  refused("buffer that it lacks", [](Draft it, Step step) { step.operands[0] = {Source::Buffer, it.constant(6), 0}; });
  refused("buffer that it lacks", [](Draft it, Step step) { step.operands[0] = {Source::Buffer, it.constant(2), 0}; });
  refused("wrong operands", [](Draft it, Step) { it.about.kernels->steps[0]->operands.pop_back(); });
  refused("wrong operands", [](Draft it, Step) { it.about.kernels->steps[1]->operands.clear(); });
  refused("architecture that its image lacks", [](Draft, Step step) { step.usage = {{2, 0, 0, 0, 0}}; });
  refused("too many steps", [](Draft it, Step) {
    for (int i = 0; i < 128; ++i) it.step(schema::StepKind::Native, "native", {});
  });
  check_bad("too many arguments", pack({EntryDraft("wide", {65, {"a", Access::Scalar, ACCY_I32}})}, {}));
}

}  // namespace
}  // namespace accy::test
