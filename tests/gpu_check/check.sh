#!/usr/bin/env bash
# usage: check.sh CASE C_COMPILER
# Runs scripts/gpu-check-run in a pack of stand-ins.
set -euo pipefail
here=$(dirname "$(realpath "$0")")
compiler=$2
work=$(mktemp -d)
trap 'rm -r "$work"' EXIT
cd "$work"

mkdir -p "a pack"/{bin,sweeps} tools temporary
cp "$here/../../scripts/gpu-check-run" "a pack/gpu-check"
cp "$here/../../scripts/gpu-check-report" "a pack/report.sh"
for program in bin/{conformance_{one,two,three},bench_{one,two}_gpu,cuda_runtime} commands.sh; do
  cp "$here/stand_ins/program.sh" "a pack/$program"
done
cp "$here/stand_ins/sanitizer.sh" tools/compute-sanitizer
touch "a pack/sweeps/one.accy"
export PATH=$work/tools:$PATH CALLS=$work/calls TMPDIR=$work/temporary

fail() {
  cat output
  echo "$1"
  exit 1
}

# run STATUS [ARGUMENT...]
run() {
  local status=0
  "a pack/gpu-check" --results out "${@:2}" >output 2>&1 || status=$?
  ((status == $1)) || fail "the exit status is $status, and should be $1"
}

# A borrowed machine may show only the end.
says() { grep -Eq -- "$1" <(tail -c 12000 output) || fail "the output's end lacks /$1/"; }
called() { grep -Eq -- "$1" "$CALLS" || fail "no call matches /$1/"; }
# kept ARCHIVE FILE PATTERN
kept() { grep -Eq -- "$3" <(tar -xOzf "out/$1.tgz" "$1/$2") || fail "$2 in $1.tgz lacks /$3/"; }
results_are() { [[ $(echo out/*) == "$1" ]] || fail "the results are $(echo out/*)"; }

# Leaves a run, $run, in the middle of its second stage.
start_and_hang() {
  conformance_two=hang "a pack/gpu-check" --results out --jobs 1 --only programs,conformance 'two|commands' >output 2>&1 &
  run=$!
  until [[ -s $CALLS.hanging ]]; do sleep 0.05; done
}

case_clean() {
  run 0 --skip '*cluster*'
  says '^passed: commands cuda_runtime one.bench one.cuda .* two.synccheck$'
  called '^conformance_two cuda_graph .*--test-case-exclude=\*cluster\*'
  kept results report.md '^\| two.cuda_ptx \| [0-9]+ \| passed \| 3 cases, finished after 40 launches \|$'
  results_are out/results.tgz
  [[ -z $(ls temporary) ]] || fail "temporary files are left"
}

case_no_gpu() {
  conformance_one=no_gpu run 77
  says 'skipped: no driver'
}

case_wrong_usage() {
  run 2 --only nothing
  run 2 --seconds soon
  run 2 --jobs
  run 2 '('
  run 1 --only conformance four
  says '^FAILED: run$'
}

case_sanitizer_out_of_time() {
  conformance_one=slow run 0 --only sanitizer one
  says '^partial: one.initcheck one.memcheck one.racecheck one.synccheck$'
}

case_sanitizer_never_started() {
  SANITIZER=silent run 1 --only sanitizer one
  says '^FAILED, never started: one.initcheck one.memcheck one.racecheck one.synccheck$'
  conformance_one=too_slow run 1 --only sanitizer one
  says '^FAILED, never started: one.initcheck'
  SANITIZER=hang run 1 --only sanitizer --seconds 4 one
  says '^(FAILED, hung|INCOMPLETE, not started): .*one.memcheck'
}

case_sanitizer_finding() {
  SANITIZER=finding conformance_one=slow run 1 --only sanitizer one
  says '^FAILED: one.initcheck one.memcheck one.racecheck one.synccheck$'
  says 'Invalid __global__ read'
  for behaviour in warning no_summary; do
    SANITIZER=$behaviour run 1 --only sanitizer one
    says '^FAILED: one.initcheck one.memcheck one.racecheck one.synccheck$'
  done
}

case_out_of_time_or_hung() {
  conformance_one=slow conformance_two=hang run 1 --only conformance --seconds 5 'one|two'
  says '^INCOMPLETE, out of time: one.cuda '
  says '^FAILED, hung: two.cuda '
}

case_at_once() {
  conformance_one=meet run 0 --only conformance one
  SANITIZER=count run 0 --only sanitizer
  (($(sort -n "$CALLS.at_once" | tail -n 1) <= 8)) || fail "over 8 sanitizers ran at once"
  called '--tool memcheck --padding 256 .*--launch-timeout [1-9]'
}

case_shares() {
  run 0 --only conformance --seconds 9000 one
  called '^conformance_one cuda .* in (9000|8[0-9]{3}) seconds'
  run 0 --only bench --seconds 9000
  called '^bench_one_gpu .*--seconds 4[0-9]{3} '
  called '^bench_two_gpu .*--seconds (9000|8[0-9]{3}) '
}

case_interrupted() {
  start_and_hang
  kill $run
  ! wait $run || fail "an interrupted run passed"
  says '^INCOMPLETE, interrupted: run two.cuda$'
  kept results two.cuda.log 'has begun'
  kept results report.md 'commands .* passed'
  ! kill -0 "$(<"$CALLS.hanging")" 2>/dev/null || fail "a program is left running"
}

case_killed() {
  start_and_hang
  kill -KILL $run
  kill "$(<"$CALLS.hanging")"
  until grep -q '^two.cuda .*FAILED' output; do sleep 0.05; done  # its check has ended too
  kept results commands.verdict passed
}

case_second_run() {
  run 0 --only conformance one
  run 0 --only sweep
  results_are "out/results-2.tgz out/results.tgz"
  kept results report.md one.cuda
  kept results-2 report.md one.sweep
}

case_long_logs() {
  conformance_one=wrong conformance_two=wrong run 1 --only conformance
  says '^---- one.cuda.log$'
  says '^element 5 of conformance_one is wrong$'
  says '^FAILED: one.cuda .* two.cuda_threads$'
  says '^passed: probe three.cuda '
}

case_python_libraries() {
  mkdir -p site/nvidia/peer/lib
  "$compiler" -shared -fPIC -o site/nvidia/peer/lib/libpeer.so -xc - <<<'int peer(void) { return 0; }'
  "$compiler" -o "a pack/bin/bench_one_gpu" -xc - -Lsite/nvidia/peer/lib -lpeer \
    <<<'int peer(void); int main(void) { return peer(); }'
  run 1 --only bench
  says '^FAILED: libraries one.bench$'
  says 'libpeer.so => not found'
  command -v python3 >/dev/null || exit 77
  PYTHONPATH=$work/site run 0 --only bench
}

case_pytorch() {
  run 0 --only programs pytorch
  says '^skipped: pytorch$'
  command -v python3 >/dev/null || exit 77
  mkdir "a pack/python"
  touch "a pack/python/accy.py"
  echo 'class cuda: is_available = lambda: True' >"a pack/python/torch.py"
  echo 'import accy, sys; assert sys.argv[1] == "commands.accy"' >"a pack/python/torch_check.py"
  run 0 --only programs pytorch
  says '^passed: probe pytorch$'
  echo 'assert False' >"a pack/python/torch_check.py"
  run 1 --only programs pytorch
  says '^FAILED: pytorch$'
}

"case_$1"
