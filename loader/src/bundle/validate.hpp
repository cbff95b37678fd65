// Checks metadata for structure and self-consistency, so that no later code need distrust an index, count or enum.
#pragma once

#include <span>

#include "bundle/metadata.hpp"
#include "bundle/storage.hpp"

namespace accy::loader {

// The index, without the entries.
const schema::Bundle& validate_bundle(const Storage& storage, const Storage::Metadata& metadata);

const schema::Entry& validate_entry(const Storage& storage, const schema::Bundle& bundle,
                                    const schema::EntryRecord& record, std::span<const uint8_t> buffer);

}  // namespace accy::loader
