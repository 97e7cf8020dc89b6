#!/usr/bin/env bash
# Runs the ptl-info program, named by $1, as a user would.
set -euo pipefail
# shellcheck source=tests/harness/program.sh
source "$(dirname "$0")/../harness/program.sh"

# expect_json JQ_CONDITION [LAUNCHER...]
expect_json() {
    "${@:2}" "$program" --json >"$scratch/out" 2>"$scratch/err" || fail "--json exited with $?"
    jq -e "$1" "$scratch/out" >/dev/null || fail "${*:2} --json does not satisfy $1"
}

cpu_count=$("$program" --json | jq .process.default_pool_size)
first_cpu=$("$program" --json | jq '.process.allowed_cpus[0]')

expect_output '--json' --help
expect_output "^host $(uname -n)$"
PTL_NUM_THREADS=3 expect_output 'default pool size +3: PTL_NUM_THREADS'
CUDA_VISIBLE_DEVICES='' expect_output 'reason +.*no GPU'

expect_json '.process.local_rank == null and .build.version != null'
expect_json '(.devices | length > 0) == (.selection.device != null)'
expect_json ".process.allowed_cpus == [$first_cpu] and .process.default_pool_size == 1" taskset -c "$first_cpu"
expect_json '.devices == [] and .selection.device == null' env CUDA_VISIBLE_DEVICES=
expect_json ".process.local_rank.rank == 0 and .process.default_pool_size == $(((cpu_count + 1) / 2))" \
    env LOCAL_RANK=0 LOCAL_WORLD_SIZE=2
expect_json '.selection.device == null' env CUDA_DEVICE=$'"\xff\n"'

expect_error '--colour' --colour
LOCAL_RANK=first expect_error 'LOCAL_RANK is "first"'
