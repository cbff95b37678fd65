// The tuning table: a JSON file that says which entry won each workload.
#pragma once

#include <string_view>
#include <vector>

#include "bundle/contents.hpp"

namespace accy::generator {

// Of records with one key, the last is kept. An error starts with `name`, and gives the line at fault.
std::vector<schema::TuningRecordT> parse_tuning_table(std::string_view bytes, const std::string& name);
std::vector<schema::TuningRecordT> read_tuning_table(const fs::path& path);

// Equal for records of one device, family, version, operation and extents.
std::string key_text(const schema::TuningRecordT& record);

// Fails if add_tuning_record would find the table malformed, or have no place to write it. Makes its folder.
void check_can_add_to(const fs::path& table);
// Creates the table or adds to it, replacing only a record with the same key. Concurrent callers take turns.
void add_tuning_record(const fs::path& table, const schema::TuningRecordT& record);

// Removes the entries that resolving would choose only when asked for by a tunable parameter.
void keep_winners(Contents& contents);

}  // namespace accy::generator
