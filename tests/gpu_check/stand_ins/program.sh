#!/usr/bin/env bash
# Stands for every program of a pack. It acts as the word in the variable of its own name says, or else succeeds.
name=$(basename "$0" .sh)
echo "$name $* in ${ACCY_TEST_SECONDS:-no} seconds" >>"$CALLS"
behaviour=${!name:-}
[[ $* != *--count* || $behaviour == no_gpu ]] || exit 0

case $behaviour in
  no_gpu) echo "skipped: no driver" && exit 77 ;;
  slow) echo 'out of time after 12 launches, in "a case"' && exit 0 ;;
  too_slow) echo 'out of time after 0 launches, in "a case"' && exit 0 ;;
  wrong) seq 100000 && echo "element 5 of $name is wrong" && exit 1 ;;
  hang) echo "$name has begun" && echo $$ >>"$CALLS.hanging" && exec sleep 600 ;;
  meet) # ends only once all five runs of a category have begun
    until (($(grep -c "^$name .*abort" "$CALLS") == 5)); do sleep 0.05; done ;;
esac
echo '[doctest] test cases: 3 | 3 passed | 0 failed | 0 skipped'
echo 'finished after 40 launches'
