#include "tuning/table.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include <charconv>
#include <nlohmann/json.hpp>
#include <set>

#include "support/error.hpp"
#include "support/process.hpp"
#include "support/text.hpp"

namespace accy::generator {
namespace {

using Json = nlohmann::ordered_json;

constexpr int64_t kFormatVersion = 1;
constexpr uint64_t kMaxBytes = 16 << 20;
constexpr size_t kMaxDepth = 16;
constexpr size_t kMaxKeys = 256;  // of one object
constexpr size_t kMaxValues = 1 << 20;

// A first pass, for what nlohmann_json would accept silently or crash on later.
class Screen : public nlohmann::json_sax<Json> {
 public:
  bool null() override { return add_value(); }
  bool boolean(bool) override { return add_value(); }
  bool number_integer(int64_t) override { return add_value(); }
  bool number_unsigned(uint64_t) override { return add_value(); }
  bool number_float(double, const std::string&) override { return add_value(); }
  bool string(std::string&) override { return add_value(); }
  bool binary(binary_t&) override { return add_value(); }
  bool start_object(size_t) override { return enter(); }
  bool start_array(size_t) override { return enter(); }
  bool end_object() override { return leave(); }
  bool end_array() override { return leave(); }

  bool key(std::string& name) override {
    if (open_.size() == 1) in_records_ = name == "records";
    if (!open_.back().keys.insert(name).second) refuse(concat("the key '", name, "' is repeated"));
    if (open_.back().keys.size() > kMaxKeys) refuse(concat("an object has more than ", kMaxKeys, " keys"));
    return true;
  }

  bool parse_error(size_t, const std::string&, const Json::exception& error) override {
    constexpr size_t kLongest = 300;  // it quotes the token
    const std::string_view text = error.what();
    refuse(text.substr(text.find(' ') + 1, kLongest));
  }

 private:
  struct Container {
    std::set<std::string> keys;
    size_t values = 0;
  };

  bool add_value() {
    if (!open_.empty()) ++open_.back().values;
    if (++values_ > kMaxValues) refuse(concat("the table holds more than ", kMaxValues, " values"));
    return true;
  }

  bool enter() {
    add_value();
    if (open_.size() == kMaxDepth) refuse(concat("values nest more than ", kMaxDepth, " deep"));
    open_.emplace_back();
    return true;
  }

  bool leave() {
    open_.pop_back();
    return true;
  }

  [[noreturn]] void refuse(std::string_view cause) const {
    if (!in_records_ || open_.size() < 2) fail(cause);
    fail("record ", open_[1].values + (open_.size() == 2), ": ", cause);
  }

  std::vector<Container> open_;
  size_t values_ = 0;
  bool in_records_ = false;
};

// A value with the name that errors give it.
struct Field {
  const Json& value;
  std::string name;

  void expect(bool holds, std::string_view kind) const {
    if (holds) return;
    const bool is_short = value.is_primitive() && value.dump().size() < 100;
    fail(name, " must be ", kind, ", not ", is_short ? value.dump() : concat("this ", value.type_name()));
  }

  const Json& object() const {
    expect(value.is_object(), "an object");
    return value;
  }

  bool has(const std::string& key) const { return object().contains(key) && !value.at(key).is_null(); }

  Field operator[](const std::string& key) const {
    if (!object().contains(key)) fail(name, " has no '", key, "'");
    return {value.at(key), concat('\'', key, '\'')};
  }

  std::string text() const {
    expect(value.is_string() && value.get<std::string>().find('\0') == std::string::npos, "text");
    return value.get<std::string>();
  }

  int64_t integer(int64_t min, int64_t max) const {
    const bool is_i64 = value.is_number_unsigned() ? value.get<uint64_t>() <= INT64_MAX : value.is_number_integer();
    if (!is_i64 || value.get<int64_t>() < min || value.get<int64_t>() > max) {
      expect(false, concat("an integer from ", min, " to ", max));
    }
    return value.get<int64_t>();
  }

  double duration() const {
    expect(value.is_number() && value.get<double>() >= 0, "a number that is not negative");
    return value.get<double>();
  }

  uint64_t fingerprint() const {
    const std::string digits = text();
    const char* end = digits.data() + digits.size();
    uint64_t bits = 0;
    expect(digits.size() == 16 && std::from_chars(digits.data(), end, bits, 16).ptr == end, "16 hex digits");
    return bits;
  }
};

schema::TuningRecordT from_json(const Field& given) {
  schema::TuningRecordT record;
  const Field key = given["key"];
  record.device = key["device"].text();
  record.family = key["family"].text();
  record.family_fingerprint = key["family_fingerprint"].fingerprint();
  record.version = key["version"].integer(0, UINT32_MAX);
  record.operation = key["operation"].text();
  const Field extents = key["extents"];
  for (const auto& item : extents.object().items()) {
    extents.expect(is_identifier(item.key()), "keyed by the names of scalars");
    auto& extent = record.extents.emplace_back(std::make_unique<schema::ExtentT>());
    extent->name = item.key();
    extent->value = extents[item.key()].integer(INT64_MIN, INT64_MAX);
  }
  record.target = given["target"].text();
  record.winner_median_ns = given["winner_median_ns"].duration();
  if (given.has("runner_up_median_ns")) record.runner_up_median_ns = given["runner_up_median_ns"].duration();
  record.sample_count = given["sample_count"].integer(1, UINT32_MAX);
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

// The JSON is kept so that adding a record leaves people's own fields in place.
struct Table {
  Json json;
  std::vector<schema::TuningRecordT> records;
};

Table parse(std::string_view text, const std::string& name) try {
  if (text.find('\0') != std::string_view::npos) fail("a tuning table is JSON, but this holds a NUL byte");
  Screen screen;
  Json::sax_parse(text, &screen);
  Table table{Json::parse(text)};
  const Field root{table.json, "the table"};
  if (const int64_t version = root.has("version") ? root["version"].integer(1, INT64_MAX) : 1;
      version > kFormatVersion) {
    fail("its format version, ", version, ", is newer than this accy reads (", kFormatVersion, "); update accy");
  }
  const Field records = root["records"];
  records.expect(records.value.is_array(), "a list");
  for (const Json& record : records.value) {
    try {
      table.records.push_back(from_json({record, "it"}));
    } catch (const Failure& error) {
      const size_t index = table.records.size();
      fail("record ", index + 1, " (records[", index, "]): ", error.what());
    }
  }
  return table;
} catch (const Failure& error) {
  fail(name, ": ", error.what());
}

Table read_or_start(const fs::path& path) {
  const std::string text = fs::is_regular_file(path) ? read_file(path, kMaxBytes) : "";
  return parse(text.empty() ? concat(R"({"version": )", kFormatVersion, R"(, "records": []})") : text, path);
}

// Locks the table's folder, because the table itself is replaced. The lock ends with the process at the latest.
class TableLock {
 public:
  explicit TableLock(const fs::path& table) {
    const fs::path folder = fs::weakly_canonical(fs::absolute(table)).parent_path();
    descriptor_ = open(folder.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (descriptor_ < 0 || flock(descriptor_, LOCK_EX) != 0) {
      fail("cannot lock ", folder.string(), ": ", std::generic_category().message(errno));
    }
  }
  TableLock(const TableLock&) = delete;
  TableLock& operator=(const TableLock&) = delete;
  ~TableLock() { close(descriptor_); }

 private:
  int descriptor_;
};

}  // namespace

std::vector<schema::TuningRecordT> parse_tuning_table(std::string_view text, const std::string& name) {
  std::vector<schema::TuningRecordT> records;
  std::map<std::string, size_t> places;
  for (Table table = parse(text, name); schema::TuningRecordT & record : table.records) {
    const auto [place, is_new] = places.emplace(key_text(record), records.size());
    (is_new ? records.emplace_back() : records[place->second]) = std::move(record);
  }
  return records;
}

std::vector<schema::TuningRecordT> read_tuning_table(const fs::path& path) {
  return parse_tuning_table(read_file(path, kMaxBytes), path);
}

std::string key_text(const schema::TuningRecordT& record) {
  std::vector<std::string> extents;
  extents.reserve(record.extents.size());
  for (const auto& extent : record.extents) extents.push_back(extent->name + '=' + std::to_string(extent->value));
  std::ranges::sort(extents);
  return concat(record.family, " version ", record.version, " (", hex(record.family_fingerprint), ") with ",
                c_string_literal(record.operation), " at ", join(extents, " "), " on ", record.device);
}

void check_can_add_to(const fs::path& table) {
  read_or_start(table);
  const OutputFile never_committed(table);
}

void add_tuning_record(const fs::path& table, const schema::TuningRecordT& record) {
  const TableLock lock(table);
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
