# shellcheck shell=bash
# Set-up that the scripts share. It leaves the shell in the repository's root.

set -euo pipefail
caller_folder=$PWD
cd "$(dirname "${BASH_SOURCE[0]}")/.."

build=${ACCY_BUILD_DIR:-build}
own_toolkit=$(realpath -m "$build/cuda")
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

# Where accy would find no CUDA toolkit, installs NVIDIA's compiler from PyPI into the build folder, and names it.
install_toolkit() {
  if [[ -n ${CUDA_HOME:-}${CUDA_PATH:-} || -x /usr/local/cuda/bin/nvcc ]] || command -v nvcc >/dev/null; then
    return
  fi
  if [[ ! -d $own_toolkit ]]; then
    echo "No CUDA toolkit was found. Installing NVIDIA's compiler from PyPI into $own_toolkit"
    install_packages python3-pip
    rm -rf "$own_toolkit.partial"
    python3 -m pip install --quiet --target "$own_toolkit.partial" \
      'cuda-toolkit[nvcc,nvvm,crt,nvrtc,cudart,cccl]==13.0.2' || {
      echo "That failed, so this build has native CPU code only" >&2
      return 0
    }
    mv "$own_toolkit.partial" "$own_toolkit"
  fi
  export CUDA_HOME=$own_toolkit/nvidia/cu13
}

# configure FOLDER [CMAKE_OPTION...]
configure() {
  install_packages g++ cmake ninja-build make git pkg-config doctest-dev flatbuffers-compiler libcli11-dev libdw-dev \
    libflatbuffers-dev libhwy-dev libxxhash-dev libyaml-cpp-dev nlohmann-json3-dev
  install_toolkit
  cmake --log-level=WARNING -B "$1" -DBUILD_TESTING=ON -DACCY_DATA_DIR="${ACCY_DATA_DIR:-}" "${@:2}"
}

# Installs what the Python package's build, tests and lint need into the build folder, and sets `python_options` for
# `configure`. The interpreter is ACCY_PYTHON, else the build's so far, else python3. Its own packages stay in sight,
# PyTorch among them.
install_python() {
  local interpreter=${ACCY_PYTHON:-$(cached Python_EXECUTABLE 2>/dev/null)}
  interpreter=${interpreter:-python3}
  [[ $interpreter != */* ]] || interpreter=$(cd "$caller_folder" && realpath -s -- "$interpreter")
  case $(command -v "$interpreter" || echo "$interpreter") in
    python3 | /bin/python3 | /usr/bin/python3) install_packages python3-dev python3-pip ;;
  esac
  python=$("$interpreter" -c 'import sys; print(sys.executable)')
  python_packages=$(realpath -m "$build/python-packages/$("$python" -V | cat - python/requirements.txt | cksum | tr ' ' -)")
  if [[ ! -d $python_packages ]]; then
    echo "Installing python/requirements.txt into $python_packages"
    rm -rf "$python_packages.partial"
    "$python" -m pip install --quiet --no-compile --target "$python_packages.partial" -r python/requirements.txt
    mv "$python_packages.partial" "$python_packages"
  fi
  python_options=(-DACCY_BUILD_PYTHON=ON -DPython_EXECUTABLE:FILEPATH="$python" -DACCY_PYTHON_PACKAGES="$python_packages")
  # CMake would keep an earlier interpreter's headers.
  python_options+=(-U '_Python*')
}

install_peers() {
  install_packages libboost-dev libeigen3-dev libnanoflann-dev librandom123-dev libtbb-dev ocl-icd-opencl-dev
}

# These two are of the configured build.
cached() { sed -n "s/^$1:[A-Z]*=//p" "$build/CMakeCache.txt"; }
has_toolkit() { [[ -x $(cached ACCY_NVCC) ]]; }

mention_toolkit() {
  if [[ ${CUDA_HOME:-} == "$own_toolkit"/* ]]; then
    printf '\nTo run accy yourself with the CUDA compiler in the build folder: export CUDA_HOME=%q\n' "$CUDA_HOME"
  fi
  has_toolkit || cat <<END

No CUDA toolkit was found, so this build has native CPU code only. For GPU code and the emulator, install one from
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
