#include "tuning/table.hpp"

#include <dirent.h>
#include <sys/file.h>

#include <charconv>
#include <nlohmann/json.hpp>

#include "document/encoding.hpp"
#include "document/fields.hpp"
#include "support/process.hpp"
#include "support/text.hpp"

namespace accy::generator {
namespace {

using Json = nlohmann::ordered_json;

constexpr int64_t kFormatVersion = 1;
constexpr uint64_t kMaxBytes = 16 << 20;
constexpr size_t kMaxKeys = 256;                      // of one object: rewriting a table takes time with their square
constexpr limits::Size kMaxSize{1 << 21, kMaxBytes};  // keys count as values

// Null if it is missing or null.
NodePtr optional_member(const Node& object, const std::string& key) {
  if (object.kind != Node::Kind::Map) fail_at(object.place, "this must be an object");
  const NodePtr value = find_member(object, key);
  return value && value->kind != Node::Kind::Null ? value : nullptr;
}

const Node& member(const Node& object, const std::string& key) {
  const NodePtr value = optional_member(object, key);
  if (!value) fail_at(object.place, "this object has no '", key, "'");
  return *value;
}

// JSON tells a number from text, as a manifest does not.
const Node& scalar(const Node& object, const std::string& key, bool is_text) {
  const Node& value = member(object, key);
  if (value.kind != Node::Kind::Scalar || value.is_quoted != is_text)
    fail_at(value.place, "'", key, "' must be ", is_text ? "text" : "a number");
  return value;
}

const std::string& text(const Node& object, const std::string& key) { return scalar(object, key, true).text; }

int64_t integer(const Node& object, const std::string& key, int64_t min, int64_t max) {
  const Node& value = scalar(object, key, false);
  const int64_t number = integer_of(value, "'" + key + "'");
  if (number < min || number > max) fail_at(value.place, "'", key, "' must be an integer from ", min, " to ", max);
  return number;
}

double duration(const Node& object, const std::string& key) {
  const Node& value = scalar(object, key, false);
  const double nanoseconds = float_of(value, "'" + key + "'");
  if (nanoseconds < 0) fail_at(value.place, "'", key, "' must not be negative");
  return nanoseconds;
}

uint64_t fingerprint(const Node& key) {
  const Node& value = scalar(key, "family_fingerprint", true);
  const char* end = value.text.data() + value.text.size();
  uint64_t bits = 0;
  if (value.text.size() != 16 || std::from_chars(value.text.data(), end, bits, 16).ptr != end)
    fail_at(value.place, "'family_fingerprint' must be 16 hex digits");
  return bits;
}

void check_key_counts(const Node& node) {
  if (node.members.size() > kMaxKeys) fail_at(node.place, "an object has more than ", kMaxKeys, " keys");
  for (const NodePtr& item : node.items) check_key_counts(*item);
  for (const auto& [key, value] : node.members) check_key_counts(*value);
}

schema::TuningRecordT read_record(const Node& given) {
  schema::TuningRecordT record;
  const Node& key = member(given, "key");
  record.device = text(key, "device");
  record.family = text(key, "family");
  record.family_fingerprint = fingerprint(key);
  record.version = integer(key, "version", 0, UINT32_MAX);
  record.operation = text(key, "operation");
  const Node& extents = member(key, "extents");
  if (extents.kind != Node::Kind::Map) fail_at(extents.place, "'extents' must be an object");
  for (const auto& [name, value] : extents.members) {
    auto& extent = record.extents.emplace_back(std::make_unique<schema::ExtentT>());
    extent->name = identifier_of(*name, "an extent's name");
    extent->value = integer(extents, extent->name, INT64_MIN, INT64_MAX);
  }
  record.target = text(given, "target");
  record.winner_median_ns = duration(given, "winner_median_ns");
  if (optional_member(given, "runner_up_median_ns"))
    record.runner_up_median_ns = duration(given, "runner_up_median_ns");
  record.sample_count = integer(given, "sample_count", 1, UINT32_MAX);
  return record;
}

Json to_json(const schema::TuningRecordT& record) {
  Json extents = Json::object();
  for (const auto& extent : record.extents) extents[extent->name] = extent->value;
  Json json;
  Json& key = json["key"];
  key["device"] = record.device;
  key["family"] = record.family;
  key["family_fingerprint"] = hex(record.family_fingerprint);
  key["version"] = record.version;
  key["operation"] = record.operation;
  key["extents"] = std::move(extents);
  json["target"] = record.target;
  json["winner_median_ns"] = record.winner_median_ns;
  json["runner_up_median_ns"] = record.runner_up_median_ns > 0 ? Json(record.runner_up_median_ns) : Json();
  json["sample_count"] = record.sample_count;
  return json;
}

std::vector<schema::TuningRecordT> read_records(std::string_view bytes, const std::string& name) {
  const NodePtr root = parse_json(std::string(bytes), name, kMaxSize);
  check_key_counts(*root);
  const int64_t version = optional_member(*root, "version") ? integer(*root, "version", 1, INT64_MAX) : 1;
  if (version > kFormatVersion)
    fail(name, ": its format version, ", version, ", is newer than this accy reads (", kFormatVersion,
         "); update accy");
  const Node& list = member(*root, "records");
  if (list.kind != Node::Kind::List) fail_at(list.place, "'records' must be a list");
  std::vector<schema::TuningRecordT> records;
  for (const NodePtr& item : list.items) {
    try {
      records.push_back(read_record(*item));
    } catch (const Failure& error) {
      fail(name, ": record ", records.size() + 1, " (records[", records.size(), "]), at ", error.what());
    }
  }
  return records;
}

// The JSON is kept so that adding a record leaves people's own fields in place.
struct Table {
  std::vector<schema::TuningRecordT> records;
  Json json;
};

Table read_or_start(const fs::path& path) {
  std::string bytes = fs::is_regular_file(path) ? read_file(path, kMaxBytes) : "";
  if (bytes.empty()) bytes = concat(R"({"version": )", kFormatVersion, R"(, "records": []})");
  return {read_records(bytes, path), Json::parse(as_plain_text(bytes, path))};
}

// Locks the table's folder, because the table itself is replaced. The lock ends with the process at the latest.
auto lock_table(const fs::path& table) {
  const fs::path folder = fs::weakly_canonical(fs::absolute(table)).parent_path();
  std::unique_ptr<DIR, int (*)(DIR*)> lock(opendir(folder.c_str()), closedir);
  if (!lock || flock(dirfd(lock.get()), LOCK_EX) != 0) fail_with_errno("lock", folder);
  return lock;
}

}  // namespace

std::vector<schema::TuningRecordT> parse_tuning_table(std::string_view bytes, const std::string& name) {
  std::vector<schema::TuningRecordT> records;
  std::map<std::string, size_t> places;
  for (schema::TuningRecordT& record : read_records(bytes, name)) {
    const auto [place, is_new] = places.emplace(key_text(record), records.size());
    (is_new ? records.emplace_back() : records[place->second]) = std::move(record);
  }
  return records;
}

std::vector<schema::TuningRecordT> read_tuning_table(const fs::path& path) {
  return parse_tuning_table(read_file(path, kMaxBytes), path);
}

std::string key_text(const schema::TuningRecordT& record) {
  auto extents = mapped(record.extents, [](const auto& it) { return it->name + '=' + std::to_string(it->value); });
  std::ranges::sort(extents);
  return concat(record.family, " version ", record.version, " (", hex(record.family_fingerprint), ") with ",
                c_string_literal(record.operation), " at ", join(extents, " "), " on ", record.device);
}

void check_can_add_to(const fs::path& table) {
  read_or_start(table);
  const OutputFile never_committed(table);
}

void add_tuning_record(const fs::path& table, const schema::TuningRecordT& record) {
  const auto lock = lock_table(table);
  Table earlier = read_or_start(table);
  Json records = Json::array();
  const std::string key = key_text(record);
  for (size_t i = 0; i < earlier.records.size(); ++i) {
    if (key_text(earlier.records[i]) != key) records.push_back(std::move(earlier.json["records"][i]));
  }
  records.push_back(to_json(record));
  earlier.json["records"] = std::move(records);
  const std::string text = earlier.json.dump(2) + '\n';
  if (text.size() > kMaxBytes) fail(table.string(), " is full: a table is limited to ", kMaxBytes, " bytes");
  const DeferredInterrupts interrupts;
  write_file(table, text);
}

}  // namespace accy::generator
