#!/usr/bin/env bash
# usage: deadline.sh CONFORMANCE_GUARDS
# The real harness's limits on time, and the words of it that gpu-check-run reads.
set -uo pipefail
program=$1

# expect STATUS PATTERN CASES VARIABLE=VALUE
expect() {
  local output status
  output=$(env "$4" "$program" cpu_baseline --no-skip --test-case="$3" 2>&1)
  status=$?
  [[ $status == "$1" && $output =~ $2 ]] && return
  printf '%s\n%s\n' "$3: expected status $1 and /$2/, but got $status and:" "$output"
  exit 1
}

late='out of time after [1-9][0-9]* launches, in "on request'
expect 0 'finished after 2 launches' 'a right write*,a wrong result fails' ACCY_TEST_SECONDS=1000
expect 0 "$late" 'a wrong result fails,*: launches without end' ACCY_TEST_SECONDS=1
expect 1 "$late" '*: a wrong result,*: launches without end' ACCY_TEST_SECONDS=1
expect 1 "$late" '*: a failed check*' ACCY_TEST_SECONDS=1
expect 143 'hung in a launch: test.stray.*a launch that hangs' '*hangs' ACCY_TEST_LAUNCH_SECONDS=1
expect 1 'ACCY_TEST_SECONDS must be a whole number' '*hangs' ACCY_TEST_SECONDS=soon
