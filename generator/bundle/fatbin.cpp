// A fatbin is a header and a run of entries. Each entry is a header of its own, and a cubin or PTX.
#include "bundle/fatbin.hpp"

#include <cstring>

#include "model/architecture.hpp"

namespace accy::generator {
namespace {

struct FatbinHeader {
  uint32_t magic;
  uint16_t version, header_bytes;
  uint64_t entries_bytes;
};

struct EntryHeader {
  Architecture architecture() const {
    constexpr uint64_t kForOneGpu = 1 << 20, kForOneFamily = 1 << 21;
    constexpr uint16_t kPtx = 1;
    return {kind == kPtx ? Architecture::Kind::Ptx : Architecture::Kind::Cubin, static_cast<int>(capability),
            (flags & kForOneGpu) != 0      ? "a"
            : (flags & kForOneFamily) != 0 ? "f"
                                           : ""};
  }

  uint16_t kind, version;
  uint32_t header_bytes;
  uint64_t code_bytes;
  uint32_t compressed_bytes, options_offset, code_version, capability, name_offset, name_bytes;
  uint64_t flags;
};

template <typename Header>
Header header_of(std::string_view bytes) {
  Header header;
  if (bytes.size() < sizeof(header)) fail("a fatbin is cut short");
  std::memcpy(&header, bytes.data(), sizeof(header));
  return header;
}

void add_entries(const Image& fatbin, std::map<Architecture, std::string_view>& entries) {
  const size_t start = header_of<FatbinHeader>(fatbin.bytes).header_bytes;
  for (auto rest = std::string_view(fatbin.bytes).substr(std::min(start, fatbin.bytes.size())); !rest.empty();) {
    const auto header = header_of<EntryHeader>(rest);
    const std::string_view entry =
        rest.substr(0, std::max<uint64_t>(header.header_bytes + header.code_bytes, sizeof(header)));
    const std::string name = header.architecture().name();
    if (std::ranges::count(fatbin.metadata.architectures, name) == 0)
      fail(fatbin.metadata.name, " holds code for ", name, " and does not list it");
    if (entries.try_emplace(header.architecture(), entry).first->second != entry)
      fail("its code for ", name, " differs");
    rest.remove_prefix(entry.size());
  }
}

}  // namespace

Image fatbin_union(const Image& first, const Image& second) {
  auto header = header_of<FatbinHeader>(first.bytes);
  std::map<Architecture, std::string_view> entries;
  add_entries(first, entries);
  add_entries(second, entries);
  Image both{{}, std::string(sizeof(header), '\0')};
  both.metadata.min_driver = std::max(first.metadata.min_driver, second.metadata.min_driver);
  both.metadata.min_ptx_driver = std::max(first.metadata.min_ptx_driver, second.metadata.min_ptx_driver);
  for (const auto& [architecture, bytes] : entries) {
    both.metadata.architectures.push_back(architecture.name());
    both.bytes += bytes;
  }
  header.entries_bytes = both.bytes.size() - sizeof(header);
  std::memcpy(both.bytes.data(), &header, sizeof(header));
  return both;
}

}  // namespace accy::generator
