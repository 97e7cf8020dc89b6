#!/usr/bin/env bash
# Runs the mpi_sum program, named by $1, under Open MPI on this host only.
set -euo pipefail
# shellcheck source=tests/harness/program.sh
source "$(dirname "$0")/../harness/program.sh"

example=$program
program=mpirun
export OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1
loopback_options=(--oversubscribe --mca pml ob1 --mca btl 'self,tcp' --mca btl_tcp_if_include lo --mca oob_tcp_if_include lo)
expected_sum='^sum 24975000136$' # 50,000 times 0 + ... + 999, and 0 + ... + 16

expect_output "$expected_sum" "${loopback_options[@]}" -n 1 --bind-to none "$example"
cpu_count=$(grep -oP 'pool of \K[0-9]+' "$scratch/out")

expect_output "$expected_sum" "${loopback_options[@]}" -n 2 --bind-to none "$example"
grep -q "^rank 0 .*pool of $(((cpu_count + 1) / 2))," "$scratch/out" || fail "rank 0 did not use half of $cpu_count CPUs"

expect_output "$expected_sum" "${loopback_options[@]}" -n 2 --bind-to hwthread:overload-allowed "$example"
[[ $(grep -c 'pool of 1,' "$scratch/out") == 2 ]] || fail "a rank that is bound to one CPU has a larger pool"
