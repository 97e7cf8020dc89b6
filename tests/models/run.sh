#!/usr/bin/env bash
# Model-checks the scheduler's protocols: see docs/architecture/protocols.md.
# Usage: run.sh [--deep] [MODEL]
set -euo pipefail
# shellcheck source=scripts/packages.sh
source "$(dirname "$0")/../../scripts/packages.sh"

level=quick job_count=$(nproc) build_flags=-Og search_flags='-m200000 -w22'
if [[ ${1:-} == --deep ]]; then
    # The searches run serially, because each may use 2 GB of memory.
    level=deep job_count=1 build_flags='-O2 -DCOLLAPSE' search_flags='-m2000000 -w25'
    shift
fi
selected_model=${1:-}
model_directory=$PWD/tests/models
if (($# > 1)) || [[ -n $selected_model && ! -f $model_directory/$selected_model.pml ]]; then
    echo "Usage: $0 [--deep] [MODEL]" >&2
    echo "MODEL is split_deque, parking, group, injection_queue or replicated_task_slot." >&2
    exit 2
fi

install_packages spin gcc libc6-dev
temp_directory=$(mktemp -d)
trap 'rm -rf "$temp_directory"' EXIT

# run_search BUILD_FLAGS MODEL DEFINITION...
# Builds the model's verifier in the current directory, and runs it.
# shellcheck disable=SC2086 # The flag variables must be split into words.
run_search() {
    local flags=$1 model=$2
    shift 2
    cp "$model_directory"/*.pml . &&
        spin "${@/#/-D}" -a "$model.pml" &&
        gcc -w $flags -DSAFETY -DNOFAIR -DNOREDUCE -DMEMLIM=2000 -o pan pan.c &&
        ./pan -n $search_flags
}

# run_check MODEL DEFINITION...
# A mutation must violate an assertion or deadlock. An unmutated model must pass a complete search.
run_check() {
    local log verdict=
    cd "$(mktemp -d -p "$temp_directory")" || return
    if [[ $* == *WITHOUT_* ]]; then
        # The search finds the error in less time than an optimized build takes.
        log=$(run_search -O0 "$@" 2>&1)
        case $log in
        *'invalid array index'*) ;;
        *'pan:1: assertion violated'*) verdict='caught: assertion' ;;
        *'pan:1: invalid end state'*) verdict='caught: deadlock' ;;
        esac
    elif log=$(run_search "$build_flags" "$@" 2>&1) && [[ $log == *'errors: 0'* ]] &&
        ! grep -qE 'not completed|too small|MEMLIM|out of memory' <<<"$log"; then
        verdict=$(awk '/states, stored/ { print $1, "states" }' <<<"$log")
    fi
    printf '%-20s %s\n' "${verdict:-FAILED}" "$*"
    [[ -n $verdict ]] || { echo "$log" && false; }
}

# list_checks LEVEL
# Prints the arguments of `run_check` for each check of LEVEL, one check on each line.
list_checks() {
    awk -v level="$1" -v selected="$selected_model" '
        /^[a-z]/ { matches = $1 == level && (selected == "" || $2 == selected); $1 = ""; model = $0
                   if (matches) print model }
        /^ +WITHOUT_/ && matches { print model, $1 }' "$model_directory/checks.txt"
}

# Every mutation in a model must be listed in checks.txt.
for file in "$model_directory"/${selected_model:-*}.pml; do
    model=$(basename "$file" .pml)
    while read -r mutation; do
        grep -q "^ $model .* $mutation$" <<<"$(list_checks quick)" && continue
        echo "$model.pml has the mutation $mutation: add it to tests/models/checks.txt" >&2
        exit 1
    done < <(grep -o 'WITHOUT_[A-Z_]*' "$file")
done

export -f run_search run_check
export model_directory temp_directory build_flags search_flags
list_checks "$level" | xargs -P "$job_count" -L 1 bash -c 'run_check "$@"' run_check
echo "All $level checks passed in $SECONDS s."
