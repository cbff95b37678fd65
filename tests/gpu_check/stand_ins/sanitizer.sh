#!/usr/bin/env bash
# Stands for compute-sanitizer, in its words. It acts as $SANITIZER says.
echo "compute-sanitizer $*" >>"$CALLS"
tool=$2 status=0 errors=0
while [[ $1 != bin/* ]]; do shift; done

echo '========= COMPUTE-SANITIZER'
case ${SANITIZER:-} in
  hang) exec sleep 600 ;;
  silent) exit 0 ;;
  no_summary) exec "$@" ;;
  finding) echo '========= Invalid __global__ read of size 4 bytes' && status=1 errors=1 ;;
  warning) errors=1 ;;
  count)
    mkdir "$CALLS.running.$$"
    sleep 0.3
    compgen -G "$CALLS.running.*" | wc -l >>"$CALLS.at_once"
    rmdir "$CALLS.running.$$"
    ;;
esac
"$@" || status=$?
if [[ $tool == racecheck ]]; then
  echo "========= RACECHECK SUMMARY: $errors hazards displayed (0 errors, $errors warnings)"
else
  echo "========= ERROR SUMMARY: $errors errors"
fi
exit "$status"
