#!/bin/sh
# usage: size.sh BUILD_TYPE STRIP LIBRARY STRIPPED_COPY
# Holds the stripped library to its budget.
set -eu
budget=256000
if [ "$1" != Release ]; then
  echo "The budget is for a Release build."
  exit 77
fi
"$2" -o "$4" "$3"
bytes=$(wc -c <"$4")
echo "The stripped library has $bytes bytes, and its budget is $budget."
[ "$bytes" -lt "$budget" ]
