#!/usr/bin/env bash
# usage: ACCY_TEST_INSTALL=1 install.sh
# Installs accy with pip in each way, into fresh virtual environments, and uses it there as a new user would.
# It builds accy three times and downloads gigabytes, PyTorch among them. The git URL has what is committed.
set -euo pipefail
if [[ -z ${ACCY_TEST_INSTALL:-} ]]; then
  echo "skipped: set ACCY_TEST_INSTALL=1"
  exit 77
fi
root=$(realpath "$(dirname "$0")/../..")
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"
unset CUDA_HOME CUDA_PATH PYTHONPATH
export ACCY_CACHE_DIR=$work/cache PIP_DISABLE_PIP_VERSION_CHECK=1
set -x

# environment NAME REQUIREMENT...
environment() {
  python3 -m venv "$1"
  "$1/bin/pip" install --quiet --no-compile "${@:2}"
}

scans() {
  "$1/bin/python" - <<'END'
import accy, numpy
kernels = accy.build({"instances": [{"family": "scan.prefix_sum"}]}, architectures="cpu", options=["--cpu-levels=baseline"])
assert kernels["scan.prefix_sum"](data=numpy.ones(3, "float32")).tolist() == [1, 2, 3]
END
}

environment checkout "$root"
scans checkout
environment url "accy @ git+file://localhost$root@$(git -C "$root" rev-parse HEAD)"
scans url

url/bin/pip wheel --quiet --no-deps "$root" -w wheels
wheel=$(echo wheels/accy-*.whl)
environment builder "${wheel}[cuda]" hatchling
package=$(echo "$work"/builder/lib/python*/site-packages/accy)
[[ -f $package/py.typed && -f $package/_core.pyi ]]

# Nothing of the system's is used but the C and C++ runtimes and the host compiler.
ldd "$package/bin/accy" "$package"/_core.*.so | grep '=>' | grep -Fv "=> $package/" >libraries
[[ $(grep -Evc '^\s*lib(c|m|gcc_s|stdc\+\+)\.so' libraries) == 0 ]]
echo 'instances: [{family: histogram.histogram}]' >kernels.yaml
builder/bin/accy build kernels.yaml --arch sm_90,cpu --cpu-levels baseline -o kernels.accy --depfile read
builder/bin/accy verify kernels.accy --for sm_90
grep -q "site-packages/nvidia/cu13/.*libnvrtc" read
grep -q "$package/share/accy/include/hwy/highway.h" read

builder/bin/pip wheel --quiet --no-build-isolation --no-deps "$root/examples/python_package" -w wheels
environment user "$wheel" wheels/leaky-*.whl
PATH=/nowhere user/bin/python -c 'import leaky, numpy; assert leaky.relu(numpy.array([-4.0, 3]), 0.5).tolist() == [-2, 3]'

user/bin/pip install --quiet --no-compile "${wheel}[cuda]" scipy torch
user/bin/python "$root/tests/python/pages.py"
