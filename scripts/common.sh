# shellcheck shell=bash
# Set-up that the scripts share. It leaves the shell in the repository's root.

set -euo pipefail
caller_folder=$PWD
cd "$(dirname "${BASH_SOURCE[0]}")/.."

build=${ACCY_BUILD_DIR:-build}
jobs=${CMAKE_BUILD_PARALLEL_LEVEL:-$(nproc)}
export CMAKE_BUILD_PARALLEL_LEVEL=$jobs CMAKE_GENERATOR=${CMAKE_GENERATOR:-Ninja}

# Prints a path of the caller's as an absolute one.
absolute() { (cd "$caller_folder" && realpath -m -- "$1"); }

if [[ -n ${ACCY_DATA_DIR:-} ]]; then
  ACCY_DATA_DIR=$(absolute "$ACCY_DATA_DIR")
fi

# Prints the comment at the top of the calling script.
usage() {
  sed -n '2,/^[^#]/s/^# \{0,1\}//p' "$(absolute "$0")" >&2
  exit 2
}

# Installs those of the named Debian packages that are missing. On other systems, CMake names what it cannot find.
install_packages() {
  command -v dpkg-query >/dev/null || return 0
  local package missing=() as_root=()
  for package in "$@"; do
    [[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) == installed* ]] || missing+=("$package")
  done
  ((${#missing[@]} > 0)) || return 0
  ((EUID == 0)) || as_root=(sudo)
  echo "Installing ${missing[*]}"
  "${as_root[@]}" apt-get update -qq
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "${missing[@]}"
}

# configure FOLDER [CMAKE_OPTION...]
configure() {
  install_packages g++ cmake ninja-build make git pkg-config doctest-dev flatbuffers-compiler libboost-context-dev \
    libcli11-dev libdw-dev libflatbuffers-dev libhwy-dev libxxhash-dev libyaml-cpp-dev nlohmann-json3-dev
  cmake --log-level=WARNING -B "$1" -DBUILD_TESTING=ON -DACCY_DATA_DIR="${ACCY_DATA_DIR:-}" "${@:2}"
}

install_peers() { install_packages libboost-dev libeigen3-dev libnanoflann-dev librandom123-dev ocl-icd-opencl-dev; }

# Of the configured build.
has_toolkit() { grep -Eq '^ACCY_TEST_ARCHITECTURES:.*(sm|compute)_' "$build/CMakeCache.txt"; }

mention_toolkit() {
  has_toolkit || cat <<END

No CUDA toolkit was found, so this build has host code only. For GPU code, install one from
https://developer.nvidia.com/cuda-downloads, put its nvcc on the PATH, remove $build and run this again.
END
}

# build_sweeps ARCHITECTURES FOLDER [CATEGORY]: a bundle of tuning candidates for each category of benchmarks.
build_sweeps() {
  local manifest category
  mkdir -p "$2"
  for manifest in benchmarks/${3:-*}/sweep.yaml; do
    category=$(basename "$(dirname "$manifest")")
    "$build/bin/accy" build "$manifest" --arch "$1" -o "$2/$category.accy"
  done
}
