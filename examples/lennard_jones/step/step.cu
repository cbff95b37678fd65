// The potential 4 (r^-12 - r^-6) and its slope, for atoms of unit size and mass.
struct Pair {
  double energy;
  double slope;
};

__device__ Pair lennard_jones(double r) {
  const double inverse = 1 / r;
  const double cube = inverse * inverse * inverse;
  const double sixth = cube * cube;
  return {4 * sixth * (sixth - 1), -24 * sixth * (2 * sixth - 1) * inverse};
}

__global__ void step_atoms(double* next_positions, double* velocities, double* energies, const double* positions,
                           const double* box, const long long* offsets, const int* neighbors, const int* shifts,
                           unsigned atoms, unsigned long long capacity, double cutoff, double dt) {
  const size_t atom = blockIdx.x * blockDim.x + threadIdx.x;
  if (atom >= atoms) return;
  // The host does not read the lists' total, so lists that failed or did not fit must show in the energy.
  const bool is_complete = static_cast<unsigned long long>(offsets[atoms]) <= capacity;
  double energy = is_complete ? 0 : nan("");

  // The potential is tilted so that both it and the force reach 0 at the cutoff.
  const Pair at_cutoff = lennard_jones(cutoff);
  double force[3] = {};
  for (long long entry = offsets[atom]; is_complete && entry < offsets[atom + 1]; ++entry) {
    const double* other = positions + 3ll * neighbors[entry];
    const int* shift = shifts + 3 * entry;
    double d[3];
    for (int k = 0; k < 3; ++k) {
      d[k] = other[k] - positions[3 * atom + k] + shift[0] * box[k] + shift[1] * box[3 + k] + shift[2] * box[6 + k];
    }
    const double r = sqrt(d[0] * d[0] + d[1] * d[1] + d[2] * d[2]);
    const Pair pair = lennard_jones(r);
    energy += (pair.energy - at_cutoff.energy - (r - cutoff) * at_cutoff.slope) / 2;
    for (int k = 0; k < 3; ++k) force[k] += (pair.slope - at_cutoff.slope) / r * d[k];
  }

  for (int k = 0; k < 3; ++k) {
    const size_t at = 3 * atom + k;
    const double now = velocities[at] + force[k] * dt / 2;
    energy += now * now / 2;
    velocities[at] = is_complete ? now + force[k] * dt / 2 : energy;
    next_positions[at] = positions[at] + velocities[at] * dt;
  }
  energies[atom] = energy;
}
