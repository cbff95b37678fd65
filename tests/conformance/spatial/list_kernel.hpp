// Calls neighbor_list in any of its forms, and checks the result against the reference.
#pragma once

#include "list_reference.hpp"

namespace accy::conformance {

struct Lists {
  std::vector<std::int64_t> offsets;
  Ints neighbors;
  Ints shifts;
};

class ListKernel {
 public:
  static std::vector<ListKernel> every(const std::string& parameters = "") {
    const std::vector<Kernel> kernels = Kernel::every("spatial.neighbor_list", parameters);
    return {kernels.begin(), kernels.end()};
  }

  explicit ListKernel(const Kernel& entry)
      : kernel(entry),
        dims(std::stoi(entry.parameter("dims"))),
        is_f32(entry.parameter("dtype") == "f32"),
        is_periodic(entry.parameter("periodic") == "true"),
        is_half(entry.parameter("pairs") == "half") {}

  // The system as this kernel sees it: rounded to its type, and without z in 2-D.
  System fitted(System system) const {
    const auto fit = [&](Triple& vector) {
      for (int k = 0; k < 3; ++k) vector[k] = k < dims ? rounded(vector[k]) : 0;
    };
    std::ranges::for_each(system.positions, fit);
    std::ranges::for_each(system.box, fit);
    if (dims == 2) system.box[2] = {0, 0, 1};
    system.radius = rounded(system.radius);
    system.periodic_axes &= is_periodic ? (1 << dims) - 1 : 0;
    return system;
  }

  Lists call(const System& system, std::uint64_t capacity) const {
    Lists lists;
    with_arguments(lists, system, capacity,
                   [&](const auto& arguments) { kernel.shifted(capacity % 3).launch(arguments); });
    return lists;
  }

  void check_refuses(const System& system) const {
    Lists lists;
    with_arguments(lists, system, 1,
                   [&](const auto& arguments) { kernel.check_refuses(ACCY_ERROR_REQUIREMENT, arguments); });
  }

  std::size_t workspace_size(std::uint32_t count) const {
    Lists lists;
    std::size_t bytes = 0;
    with_arguments(lists, {}, 0, [&](std::vector<Argument> arguments) {
      arguments[is_periodic ? 5 : 3] = count;
      bytes = kernel.workspace_size(arguments);
    });
    return bytes;
  }

  // As a user would: with a guess, and then with enough room. A half list is returned with both sides of each pair.
  std::vector<ListEntry> sorted_entries(const System& system) const {
    Lists lists = call(system, 40 * system.positions.size());
    const std::int64_t total = lists.offsets.back();
    REQUIRE(lists.offsets.front() == 0);
    REQUIRE(std::ranges::is_sorted(lists.offsets));
    if (total > std::ssize(lists.neighbors)) lists = call(system, total);

    std::vector<ListEntry> entries;
    for (std::int32_t point = 0; point < std::ssize(system.positions); ++point) {
      for (std::int64_t at = lists.offsets[point]; at < lists.offsets[point + 1]; ++at) {
        ListEntry entry{point, lists.neighbors[at], {}};
        if (is_periodic) std::copy_n(&lists.shifts[at * dims], dims, entry.shift.begin());
        if (entry.neighbor < 0 || entry.neighbor >= std::ssize(system.positions))
          FAIL("no such point: ", entry.neighbor);
        entries.push_back(entry);
        if (is_half) entries.push_back(entry.mirrored());
      }
    }
    std::ranges::sort(entries);
    return entries;
  }

  // Checks every entry, and that no entry is missing: of all points up to 320, and then of a sample. Returns the number
  // of entries in a full list.
  std::size_t check(const System& unfitted) const {
    const System system = fitted(unfitted);
    INFO(kernel.name(), " with ", system.positions.size(), " points, radius ", system.radius, " and periodic axes ",
         system.periodic_axes);
    const ListReference reference(system, is_f32, is_periodic);
    const std::vector<ListEntry> entries = sorted_entries(system);
    const auto expect = [](bool holds, const char* fault, const ListEntry& entry) {
      if (holds) return;
      FAIL(doctest::String(fault), ": ", entry.point, " to ", entry.neighbor, " with the shift ", entry.shift[0], " ",
           entry.shift[1], " ", entry.shift[2]);
    };
    for (std::size_t i = 0; i < entries.size(); ++i) {
      expect(reference.allows(entries[i]), "no neighbour", entries[i]);
      expect(i == 0 || entries[i] != entries[i - 1], "listed twice", entries[i]);
      expect(is_half || std::ranges::binary_search(entries, entries[i].mirrored()), "one-sided", entries[i]);
    }
    const std::int64_t count = std::ssize(system.positions);
    for (std::int64_t point = 0; point < count; point += 1 + count * count / 102401) {
      for (const ListEntry& entry : reference.demands(point)) {
        expect(std::ranges::binary_search(entries, entry), "missing", entry);
      }
    }
    return entries.size();
  }

  double rounded(double value) const { return rounded_to(is_f32, value); }

  Kernel kernel;
  int dims;
  bool is_f32;
  bool is_periodic;
  bool is_half;

 private:
  template <typename Use>
  void with_arguments(Lists& lists, const System& system, std::uint64_t capacity, Use use) const {
    const auto count = static_cast<std::uint32_t>(system.positions.size());
    lists = {std::vector<std::int64_t>(count + 1), Ints(capacity), Ints(is_periodic ? capacity * dims : 0)};
    const auto use_as = [&](auto radius) {
      std::vector<decltype(radius)> positions, box;
      for (const Triple& row : system.positions) positions.insert(positions.end(), row.begin(), row.begin() + dims);
      for (int a = 0; a < dims; ++a) box.insert(box.end(), system.box[a].begin(), system.box[a].begin() + dims);
      if (is_periodic) {
        use(std::vector<Argument>{out(lists.offsets), out(lists.neighbors), out(lists.shifts), in(positions), in(box),
                                  count, capacity, radius, system.periodic_axes});
      } else {
        use(std::vector<Argument>{out(lists.offsets), out(lists.neighbors), in(positions), count, capacity, radius});
      }
    };
    is_f32 ? use_as(static_cast<float>(system.radius)) : use_as(system.radius);
  }
};

}  // namespace accy::conformance
