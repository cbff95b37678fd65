#!/usr/bin/env bash
# usage: check.sh CASE BUILD_FOLDER
set -euo pipefail
source_folder=$(realpath "$(dirname "$0")/../..")
build_folder=$2
temporary=$(mktemp -d)
trap 'rm -rf "$temporary"' EXIT
mkdir "$temporary/with spaces é 核"
cd "$temporary/with spaces é 核"
cp -R "$source_folder/examples/tutorial" "$source_folder"/tests/package/{c_app,fetched,layout,linked} .

fail() {
  echo "FAILED: $*" >&2
  exit 1
}
skip() {
  echo "skipped: $*"
  exit 77
}
prints() { [[ $("${@:2}") == *"$1" ]] || fail "${*:2} does not print $1"; }

install_and_move() {
  cmake --install "$build_folder" --prefix "$temporary/first" "$@" >/dev/null
  mkdir -p "moved prefix"
  cp -a "$temporary/first/." "moved prefix"
  rm -r "$temporary/first"
  ! grep -rIlF -e "$source_folder/" -e "$build_folder" -e "$temporary" "moved prefix" || fail "these name a folder that is gone"
}

build_tutorial() {
  cmake -B out -DTUTORIAL_ARCHITECTURES="${ARCHITECTURES//,/;}" "$@"
  cmake --build out
  prints ": 1.0 3.0 3.0 1.0" "$(find out -type f -name tutorial)"
}

rebuilds_bundle() { [[ $(cmake --build out) == *"Building the bundle"* ]]; }
# Some file systems count time in steps of several milliseconds.
change() { sleep 0.05 && touch "$1"; }

check_reruns() {
  ! rebuilds_bundle || fail "reran with nothing changed"
  echo "#define FACTOR 1" >"tutorial/kernels/a header.h"
  sed -i '1i #include "../a header.h"' tutorial/kernels/saxpy/saxpy.cu
  rebuilds_bundle || fail "missed a changed source"
  for file in tutorial/kernels.yaml tutorial/kernels/saxpy/family.yaml "tutorial/kernels/a header.h" "moved prefix/bin/accy"; do
    change "$file"
    rebuilds_bundle || fail "missed $file"
    ! rebuilds_bundle || fail "did not settle after $file"
  done
  change "moved prefix/share/accy/families/sort/radix_pairs/family.yaml"
  ! rebuilds_bundle || fail "reran for a family that it does not use"

  sed -i '1d; s/+= a/+= 0 * a/' tutorial/kernels/saxpy/saxpy.cu
  rm "tutorial/kernels/a header.h"
  rebuilds_bundle || fail "missed a changed source"
  prints ": 4.0 4.0 0.0 0.0" out/tutorial
  ! rebuilds_bundle || fail "did not settle after a header was deleted"

  sed -i '1i #if __has_include("new.h")\n#include "new.h"\n#endif' tutorial/kernels/saxpy/saxpy.cu
  rebuilds_bundle || fail "missed a changed source"
  sleep 0.05
  echo "// found" >tutorial/kernels/saxpy/new.h
  rebuilds_bundle || fail "missed a new header"
  ! rebuilds_bundle || fail "did not settle after a new header"
}

installed_ninja() {
  install_and_move
  build_tutorial -S tutorial -G Ninja -DCMAKE_PREFIX_PATH="$PWD/moved prefix"
  check_reruns
}

installed_make() {
  install_and_move
  build_tutorial -S tutorial -G "Unix Makefiles" -DCMAKE_PREFIX_PATH="$PWD/moved prefix"
  check_reruns
}

layout() {
  install_and_move
  cmake -S layout -B out -G "Ninja Multi-Config" -DCMAKE_PREFIX_PATH="$PWD/moved prefix"
  for configuration in Debug Release; do
    cmake --build out --config $configuration
    prints "1 3 1 3" out/$configuration/layout
  done
}

# A compiler cache sees only the preprocessed source, and not what the assembler includes.
embedded() {
  install_and_move
  cmake -S c_app -B out -G Ninja -DCMAKE_PREFIX_PATH="$PWD/moved prefix"
  preprocessed() {
    cmake --build out >&2
    "${CC:-cc}" -E out/gpu_accy/gpu.c
  }
  local before
  before=$(preprocessed)
  echo "name: other" >>c_app/kernels.yaml
  [[ $(preprocessed) != "$before" ]] || fail "another bundle has the same source"
  prints "31 62" out/c_app
}

# The kernel's source fails unless it gets all that the targets ask for.
linked() {
  install_and_move
  cmake -S linked -B out -G Ninja -DCMAKE_PREFIX_PATH="$PWD/moved prefix" -DFACTOR=3
  cmake --build out
  prints "3017" out/linked
  ! rebuilds_bundle || fail "reran with nothing changed"
  cmake -B out -S linked -DFACTOR=4
  rebuilds_bundle || fail "missed a changed definition"
  prints "4017" out/linked
}

# From a repository of the sources as they are now, committed or not.
fetched() {
  mkdir origin
  cp -R "$source_folder"/{CMakeLists.txt,cmake,emulator,families,generator,loader,schemas} origin
  git -C origin init --quiet --initial-branch=main
  git -C origin add .
  git -C origin -c user.name=test -c user.email=test@invalid -c commit.gpgsign=false commit --quiet --message=accy
  build_tutorial -S fetched -G Ninja -DACCY_URL="file://$PWD/origin" -DACCY_GENERATOR="$build_folder/bin/accy"
  # Building the generator once more would take minutes, so this only sees that its target can be planned.
  cmake -S fetched -B whole -G Ninja -DACCY_URL="file://$PWD/origin"
  [[ $(ninja -C whole -t commands tutorial/tutorial) == *generator/main.cpp* ]] || fail "would not build the generator"
  prints "31 62" out/c_app/c_app
}

# CMake takes the target for another machine. It builds only the bundle, as `fetched` covers the rest.
cross() {
  local options=(-S c_app -G "Unix Makefiles" -DACCY_SOURCE="$source_folder" -DCMAKE_SYSTEM_NAME=Linux)
  [[ $(cmake -B refused "${options[@]}" 2>&1) == *ACCY_GENERATOR* ]] || fail "did not ask for a generator"
  # Like ccache, env makes a compiler of two words.
  CXX="env ${CXX:-c++}" cmake -B out "${options[@]}" -DACCY_GENERATOR="$build_folder/bin/accy"
  cmake --build out --target gpu_bundle
  "$build_folder/bin/accy" verify out/gpu.accy
}

# The loader's two packages alone, with no generator.
prebuilt() {
  "$build_folder/bin/accy" build c_app/kernels.yaml --arch emulator -o gpu.accy --header gpu.h --namespace app::kernels
  install_and_move --component runtime
  install_and_move --component development
  [[ ! -e "moved prefix/bin" ]] || fail "the loader's packages hold a program"
  local library flags
  # Unlike pkgconf, pkg-config 0.29 does not escape the spaces in a prefix.
  ln -s "$PWD/moved prefix" "$temporary/plain"
  library=$(dirname "$(find "$temporary/plain/" -name libaccy.so)")
  read -r -a flags < <(PKG_CONFIG_PATH=$library/pkgconfig pkg-config --cflags --libs accy)
  "${CC:-cc}" c_app/main.c -I. -DPREBUILT='"gpu.accy"' "${flags[@]}" -o shared
  prints "31 62" env LD_LIBRARY_PATH="$library" ./shared

  cmake -S c_app -B out -DCMAKE_PREFIX_PATH="$PWD/moved prefix" -DACCY_GENERATOR="$build_folder/bin/accy"
  cmake --build out
  prints "31 62" out/c_app
}

packages() {
  type dpkg-shlibdeps file &>/dev/null || skip "it needs dpkg-dev and file"
  [[ -z ${CONDA_PREFIX:-} ]] || skip "Debian packages cannot depend on conda's libraries"
  cpack --config "$build_folder/CPackConfig.cmake" -B "$temporary/packages"
  cd "$temporary/packages"
  tar -xzf accy-*.tar.gz
  [[ $("$(echo accy-*/bin/accy)" families) == *histogram.histogram* ]] || fail "the tarball's program finds no families"
  [[ $(dpkg-deb --contents libaccy0_*.deb) == *libaccy.so.0* ]] || fail "libaccy0 lacks the library"
  [[ $(dpkg-deb --field libaccy0_*.deb Depends) != *yaml* ]] || fail "the loader depends on the generator's libraries"
  [[ $(dpkg-deb --contents libaccy-dev_*.deb) == *accyConfig.cmake* ]] || fail "libaccy-dev lacks the CMake package"
  [[ $(dpkg-deb --contents accy_*.deb) == *usr/bin/accy* ]] || fail "accy lacks the program"
}

"$1"
