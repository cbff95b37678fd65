// Whether the loader may need an entry for a call that a preferred entry of its operation refuses.
#pragma once

#include <accy/accy.hpp>
#include <array>
#include <map>

#include "bundle/partial_program.hpp"

namespace accy::generator {

class PreferredEntry {
 public:
  explicit PreferredEntry(const schema::EntryT& entry);

  // Whether `other`, which has the same bounds, adds no call: it has all of this entry's requirements, takes no more
  // addresses, and asks no less of a GPU wherever this one could pass a limit. `bundle` has `other`.
  bool covers(const schema::EntryT& other, const Bundle& bundle) const;

 private:
  // Threads per block, dynamic shared bytes, the grid's three sizes, blocks per cluster, and cooperative blocks.
  using Demand = std::array<int64_t, 7>;
  struct Risk {
    KnownScalars call;
    accy_device_info gpu;
    Demand demand;  // 0 for what is sure to fit
  };

  static Demand demand_of(const schema::EntryT& entry, const KnownScalars& call, const accy_device_info& gpu);

  const schema::EntryT* entry_;
  std::map<std::string, std::string> conditions_;
  std::vector<Risk> risks_;
};

}  // namespace accy::generator
