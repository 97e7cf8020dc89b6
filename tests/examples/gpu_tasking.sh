#!/usr/bin/env bash
# Runs the gpu_tasking program, named by $1, as a user would.
set -euo pipefail
# shellcheck source=tests/harness/program.sh
source "$(dirname "$0")/../harness/program.sh"

printf '\x00\x00\xc0\x3f\x00\x00\x00\xc0\x00\x00\x80\x40' >"$scratch/three values" # 1.5, -2, 4
printf '\x00\x00\x80\x3f\x00\x00\xc0\x7f' >"$scratch/nan"
printf '12345' >"$scratch/truncated"
: >"$scratch/empty"

expect_output '--threads' --help
expect_output '^check +passed' --size 1M --tasks 37 --threads 3
expect_output '^data +10 values' --size 010
expect_output '^sum +3\.5$' "$scratch/three values"
expect_output '^squares +22\.25$' --file "$scratch/three values" --tasks 2
CUDA_VISIBLE_DEVICES='' expect_output '^device +none.*no GPU' --size 1k
PTL_NUM_THREADS=' 3 ' expect_output 'on 3 threads' --size 1k

expect_error 'missing: No such file' "$scratch/missing"
expect_error 'Is a directory' "$scratch"
expect_error 'has 5 bytes' "$scratch/truncated"
expect_error 'has 0 bytes' "$scratch/empty"
expect_error 'nan at index 1' "$scratch/nan"
expect_error 'excludes' --size 5 "$scratch/three values"
expect_error '--colour' --colour
expect_error '--threads' --threads 0
expect_error '--tasks' --tasks many
expect_error '--size' --size=-5
PTL_NUM_THREADS=four expect_error 'PTL_NUM_THREADS is "four"' --size 1k
