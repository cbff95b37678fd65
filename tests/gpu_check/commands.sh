#!/usr/bin/env bash
# usage: commands.sh ACCY BUNDLE DEVICE
# Runs accy's run, bench and tune on a device, and compares their sums with the CPU's. BUNDLE is kernels.yaml's.
set -euo pipefail
accy=$1 bundle=$2 device=$3
work=$(mktemp -d)
trap 'rm -r "$work"' EXIT
set -x

"$accy" run "$bundle" random.threefry count=50001 seed=1 offset=0 --device cpu --out dst="$work/terms.npy"
call=("$bundle" scan.prefix_sum data="$work/terms.npy")
"$accy" run "${call[@]}" --device cpu --out dst="$work/expected.npy"

"$accy" run "${call[@]}" --device "$device" --out dst="$work/run.npy"
cmp "$work/expected.npy" "$work/run.npy"

"$accy" bench "${call[@]}" --device "$device" --samples 5 --out dst="$work/bench.npy"
cmp "$work/expected.npy" "$work/bench.npy"

# tune itself checks that the candidates agree. A runner-up shows that both ran.
"$accy" tune "${call[@]}" --device "$device" --samples 5 -o "$work/table.json"
grep -E '"runner_up_median_ns": *[1-9]' "$work/table.json"
