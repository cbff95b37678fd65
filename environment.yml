# conda env create -f environment.yml && conda activate accy
# cmake -B build -G Ninja && cmake --build build && ctest --test-dir build
name: accy
channels:
  - conda-forge
  - nodefaults
dependencies:
  - c-compiler
  - cxx-compiler
  - cmake
  - ninja
  - make
  - git
  - pkg-config
  - cli11
  - doctest
  - elfutils
  - flatbuffers
  - libhwy
  - libiconv
  - nlohmann_json
  - xxhash
  - yaml-cpp
  # For the Python package.
  - python
  - pip
  # The parts of the CUDA Toolkit that building and testing use.
  - cuda-nvcc
  - cuda-nvrtc
  - cuda-cudart-dev
  - cuda-cuobjdump
