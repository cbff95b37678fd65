# Kernels in the styles that people bring, none written for accy.
families: [.]
instances:
  - {family: own.reduction, threads: [64, 256]}
  - {family: own.convolution, radius: [1, 3]}
  - {family: own.particles}
  - {family: own.layer_norm}
  - {family: own.softmax}
  - {family: own.frame}
  - {family: own.rotation}
