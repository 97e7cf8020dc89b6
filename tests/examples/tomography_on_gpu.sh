#!/usr/bin/env bash
# Checks the tomography program, named by $1, for equal errors on the GPU and the CPU.
# Skips if there is no GPU.
set -euo pipefail
# shellcheck source=tests/harness/program.sh
source "$(dirname "$0")/../harness/program.sh"

scan=(--size 65 --slices 5 --angles 90 --output "$scratch/picture.png")

read_error_percent() {
    awk '$1 == "error" { print $2 + 0 }' "$scratch/out"
}

expect_output '^device' "${scan[@]}" --iterations 1
if grep -Eq '^device +CPU' "$scratch/out"; then
    echo "Skipped: no GPU"
    exit 77
fi

expect_output '^ratio' "${scan[@]}" --iterations 40 --compare
gpu_error=$(read_error_percent)
expect_output '^device +CPU' "${scan[@]}" --iterations 40 --cpu
cpu_error=$(read_error_percent)
awk -v gpu="$gpu_error" -v cpu="$cpu_error" 'BEGIN { exit !(cpu < 25 && (gpu - cpu) ^ 2 < 0.05 ^ 2) }' ||
    fail "the error is $gpu_error% on the GPU and $cpu_error% on the CPU"
