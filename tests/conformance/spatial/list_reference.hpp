// The plain reference for neighbor_list, which tests all pairs and all their images.
#pragma once

#include <array>

#include "reference.hpp"

namespace accy::conformance {

using Triple = std::array<double, 3>;
using Shift = std::array<std::int32_t, 3>;

// A call's input. In 2-D every z is 0, and the box's last row is the unit vector along z.
struct System {
  std::vector<Triple> positions;
  double radius = 1;
  std::array<Triple, 3> box{{{1, 0, 0}, {0, 1, 0}, {0, 0, 1}}};
  std::uint32_t periodic_axes = 0;
};

struct ListEntry {
  std::int32_t point;
  std::int32_t neighbor;
  Shift shift;

  auto operator<=>(const ListEntry&) const = default;
  ListEntry mirrored() const { return {neighbor, point, {-shift[0], -shift[1], -shift[2]}}; }
};

// The volatile keeps a compiler from fusing across the rounding, or from dropping it, as GCC 12's vectorizer does.
inline double rounded_to(bool is_f32, double value) {
  const volatile double stored = is_f32 ? static_cast<float>(value) : value;
  return stored;
}

class ListReference {
 public:
  ListReference(const System& system, bool is_f32, bool is_periodic)
      : system_(system), is_f32_(is_f32), is_periodic_(is_periodic) {
    const auto& box = system.box;
    for (int a = 0; a < 3; ++a) {
      const Triple &b = box[(a + 1) % 3], &c = box[(a + 2) % 3];
      const Triple cross{b[1] * c[2] - b[2] * c[1], b[2] * c[0] - b[0] * c[2], b[0] * c[1] - b[1] * c[0]};
      const double volume = cross[0] * box[a][0] + cross[1] * box[a][1] + cross[2] * box[a][2];
      for (int k = 0; k < 3; ++k) duals_[a][k] = cross[k] / volume;
      spreads_[a] = 1.001 * system.radius * std::hypot(duals_[a][0], duals_[a][1], duals_[a][2]);
    }
  }

  bool allows(const ListEntry& entry) const {
    for (int a = 0; a < 3; ++a) {
      if (entry.shift[a] != 0 && !repeats(a)) return false;
    }
    return (entry.point != entry.neighbor || entry.shift != Shift{}) && is_within(entry, 1);
  }

  // What a full list of the point must hold.
  std::vector<ListEntry> demands(std::int32_t point) const {
    std::vector<ListEntry> entries;
    const Triple& own = system_.positions[point];
    for (std::int32_t other = 0; other < std::ssize(system_.positions); ++other) {
      const Triple& position = system_.positions[other];
      Shift first{}, last{};
      for (int a = 0; a < 3; ++a) {
        if (!repeats(a)) continue;
        double boxes = 0;
        for (int k = 0; k < 3; ++k) boxes += (own[k] - position[k]) * duals_[a][k];
        if (!std::isfinite(boxes)) continue;
        first[a] = static_cast<std::int32_t>(std::ceil(boxes - spreads_[a]));
        last[a] = static_cast<std::int32_t>(std::floor(boxes + spreads_[a]));
      }
      for (std::int32_t x = first[0]; x <= last[0]; ++x) {
        for (std::int32_t y = first[1]; y <= last[1]; ++y) {
          for (std::int32_t z = first[2]; z <= last[2]; ++z) {
            const ListEntry entry{point, other, {x, y, z}};
            if (is_within(entry, -1) && allows(entry)) entries.push_back(entry);
          }
        }
      }
    }
    return entries;
  }

 private:
  bool repeats(int axis) const { return (system_.periodic_axes >> axis & 1) != 0; }

  double rounded(double value) const { return rounded_to(is_f32_, value); }

  // Open space has one answer. In a box, `leniency` says which way a pair goes that is within rounding of the radius.
  bool is_within(const ListEntry& entry, int leniency) const {
    const Triple &from = system_.positions[entry.point], &to = system_.positions[entry.neighbor];
    if (!is_periodic_) {
      double sum = 0;
      for (int k = 0; k < 3; ++k) sum = rounded(sum + rounded(rounded(to[k] - from[k]) * rounded(to[k] - from[k])));
      return sum <= rounded(system_.radius * system_.radius);
    }
    double sum = 0, size = system_.radius, way = 0;
    for (int k = 0; k < 3; ++k) {
      double separation = to[k] - from[k];
      for (int a = 0; a < 3; ++a) {
        separation += entry.shift[a] * system_.box[a][k];
        if (!repeats(a) || system_.box[a][k] == 0) continue;
        size += std::abs(system_.box[a][k]);
        way += std::abs(to[k]) + std::abs(from[k]) + std::abs(entry.shift[a] * system_.box[a][k]);
      }
      sum += separation * separation;
    }
    const double rounding = 4 * ((is_f32_ ? 0x1p-24 : 0x1p-53) * size + 0x1p-53 * way);
    return std::sqrt(sum) <= system_.radius + leniency * rounding;
  }

  const System& system_;
  bool is_f32_;
  bool is_periodic_;
  std::array<Triple, 3> duals_;
  Triple spreads_;  // the radius, in boxes along each axis
};

}  // namespace accy::conformance
