#!/bin/sh
# Prints the number of words in a file.
set -eu
count=$(wc -w <"$1")
echo $((count))
