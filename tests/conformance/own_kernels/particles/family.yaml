family: own.particles
types:
  World: {cpp: "sim::World", header: world.h}
arguments:
  - {name: positions, inout: f32x4, shape: [count]}
  - {name: velocities, in: f32x4, shape: [count]}
  - {name: world, scalar: World}
  - {name: count, scalar: u32}
source: particles.cu
steps:
  - {kernel: advance, grid: ["ceil_div(count, 128)"], block: [128]}
cpu: emulated
