#!/bin/sh
# `claw skill test` runs this in the skill's folder. It passes by exiting with 0.
set -eu
sample=$(mktemp)
echo "one two three" >"$sample"
test "$(sh scripts/count.sh "$sample")" = 3
