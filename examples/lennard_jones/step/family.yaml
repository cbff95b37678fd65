family: md.step
summary: One leapfrog step of atoms with Lennard-Jones forces, given their full neighbour lists
arguments:
  - {name: next_positions, out: f64, shape: [atoms, 3]}
  - {name: velocities, inout: f64, shape: [atoms, 3], summary: Half a step behind the positions.}
  - {name: energies, out: f64, shape: [atoms], summary: Each atom's share at the start of the step.}
  - {name: positions, in: f64, shape: [atoms, 3]}
  - {name: box, in: f64, shape: [3, 3]}
  - {name: offsets, in: i64, shape: [atoms + 1]}
  - {name: neighbors, in: i32, shape: [capacity]}
  - {name: shifts, in: i32, shape: [capacity, 3]}
  - {name: atoms, scalar: u32, axis: n}
  - {name: capacity, scalar: u64}
  - {name: cutoff, scalar: f64}
  - {name: dt, scalar: f64}
source: step.cu
steps:
  - {kernel: step_atoms, grid: ["ceil_div(atoms, 128)"], block: [128]}
cpu: emulated
