// Molecular dynamics: a crystal of Lennard-Jones atoms melts in a skewed periodic box. Each step lists the neighbours
// with a built-in family, and moves the atoms with the CUDA kernel in step/. Only the total energy comes back.
#include <accy/accy.hpp>
#include <cmath>
#include <cstdio>

#include "command_line.hpp"
#include "testdata/random.hpp"

namespace {

using namespace accy::data;
using Numbers = std::vector<double>;

constexpr double kDensity = 0.8442;
constexpr double kTemperature = 2;
constexpr double kCutoff = 2.5;
constexpr double kTimeStep = 0.004;
constexpr std::uint64_t kRoomPerAtom = 70;  // An atom has about 55 neighbours.
constexpr int kStepsPerReport = 50;

struct Crystal {
  std::uint32_t atoms;
  Numbers box, positions, velocities;
};

// Face-centred cubic, as `side` primitive cells along each of three edges that meet at 60 degrees.
Crystal make_crystal(std::uint32_t side) {
  const double a = side * std::cbrt(0.5 / kDensity);
  Crystal crystal{side * side * side, {0, a, a, a, 0, a, a, a, 0}, {}, {}};
  for (std::uint32_t atom = 0; atom < crystal.atoms; ++atom) {
    const std::uint32_t i = atom % side, j = atom / side % side, k = atom / side / side;
    for (const std::uint32_t steps : {j + k, i + k, i + j}) crystal.positions.push_back(a * steps / side);
  }
  const double fastest = std::sqrt(3 * kTemperature);
  crystal.velocities = Random(1).values<double>(3 * crystal.atoms, -fastest, fastest);
  return crystal;
}

class Simulation {
 public:
  Simulation(const accy::Bundle& bundle, const accy::Device& device, const Crystal& start)
      : atoms_(start.atoms),
        capacity_(kRoomPerAtom * atoms_),
        list_(bundle, device, "spatial.neighbor_list", "dtype=f64,periodic=true"),
        step_(bundle, device, "md.step"),
        sum_(bundle, device, "reduce.reduce", "dtype=f64"),
        box_(device, start.box),
        positions_(device, start.positions),
        next_positions_(device, start.positions.size()),
        velocities_(device, start.velocities),
        energies_(device, atoms_),
        total_(device, 1),
        offsets_(device, atoms_ + 1),
        neighbors_(device, capacity_),
        shifts_(device, 3 * capacity_) {}

  // Atoms are never wrapped back into the box: the lists' shifts allow for that.
  void step() {
    list_(offsets_, neighbors_, shifts_, positions_, box_, atoms_, capacity_, kCutoff, /*periodic_axes=*/7u);
    step_(next_positions_, velocities_, energies_, positions_, box_, offsets_, neighbors_, shifts_, atoms_, capacity_,
          kCutoff, kTimeStep);
    std::swap(positions_, next_positions_);
  }

  // Per atom, at the start of the latest step.
  double energy() {
    sum_(total_, energies_, std::uint64_t{atoms_});
    const double energy = total_.to_host()[0] / atoms_;
    if (std::isnan(energy)) throw std::runtime_error("the neighbour lists failed, or outgrew their room");
    return energy;
  }

  Crystal state() const { return {atoms_, box_.to_host(), positions_.to_host(), velocities_.to_host()}; }

 private:
  std::uint32_t atoms_;
  std::uint64_t capacity_;
  accy::Kernel list_, step_, sum_;
  accy::Array<double> box_, positions_, next_positions_, velocities_, energies_, total_;
  accy::Array<std::int64_t> offsets_;
  accy::Array<std::int32_t> neighbors_, shifts_;
};

// The energy per atom at `now`, from all pairs. The velocities are the mean of those before and after its step.
double plain_energy(const Crystal& now, const Numbers& later_velocities) {
  const auto potential = [](double r) { return 4 * (std::pow(r, -12) - std::pow(r, -6)); };
  const double slope = 24 * std::pow(kCutoff, -7) - 48 * std::pow(kCutoff, -13);
  const Numbers& p = now.positions;
  const double a = now.box[1];
  double energy = 0;
  for (std::size_t i = 0; i < p.size(); ++i) energy += std::pow((now.velocities[i] + later_velocities[i]) / 2, 2) / 2;
  for (std::size_t i = 0; i < p.size(); i += 3) {
    for (std::size_t j = 0; j < i; j += 3) {
      // The box is over two cutoffs high, so only the image within half a box along each edge can be near.
      const double x = p[j] - p[i], y = p[j + 1] - p[i + 1], z = p[j + 2] - p[i + 2];
      const auto nearest = [&](double length) { return length / 2 - a * std::round(length / 2 / a); };
      const double u = nearest(y + z - x), v = nearest(x + z - y), w = nearest(x + y - z);
      const double r = std::hypot(v + w, u + w, u + v);
      if (r <= kCutoff) energy += potential(r) - potential(kCutoff) - (r - kCutoff) * slope;
    }
  }
  return energy / now.atoms;
}

void run(const CommandLine& line) {
  const double side = line.number("--side"), steps = line.number("--steps");
  if (!(side >= 6 && side <= 1000)) throw std::runtime_error("--side must be from 6 to 1000");
  const Crystal crystal = make_crystal(static_cast<std::uint32_t>(side));
  const accy::Bundle bundle(BUNDLE_PATH);
  const accy::Device device(line.device(), bundle);
  std::printf("%u atoms, on %s\n", crystal.atoms, device.info().name);

  Simulation simulation(bundle, device, crystal);
  double first_energy = 0, drift = 0;
  for (std::int64_t step = 0; step <= steps; ++step) {
    simulation.step();
    if (step % kStepsPerReport != 0) continue;
    const double energy = simulation.energy();
    if (step == 0) first_energy = energy;
    drift = std::max(drift, std::abs(energy - first_energy));
    std::printf("step %4lld: energy per atom %.5f\n", static_cast<long long>(step), energy);
  }

  if (!line.check) return;
  const Crystal last = simulation.state();
  simulation.step();
  const double error = std::abs(simulation.energy() - plain_energy(last, simulation.state().velocities));
  std::printf("the energy moved by %.1e, and is within %.1e of that from all pairs\n", drift, error);
  if (!(drift < 2e-3)) throw std::runtime_error("the energy is not conserved");
  if (!(error < 1e-10)) throw std::runtime_error("the lists miss pairs");
}

}  // namespace

int main(int argc, char** argv) { return run_example(argc, argv, "", {{"--side", "8"}, {"--steps", "300"}}, run); }
