#!/usr/bin/env bash
# Checks that CheckLayers.cmake rejects each kind of violation. $1 is the cmake program.
set -euo pipefail

cmake=$1
script=$(dirname "$0")/CheckLayers.cmake
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

# check_include FILE HEADER
# Runs the layer check on a source tree in which FILE includes HEADER.
check_include() {
    local tree
    tree=$(mktemp -d -p "$scratch")
    install -D /dev/null "$tree/$2"
    install -D <(echo "#include \"$2\"") "$tree/$1"
    "$cmake" -DSOURCE_DIRECTORY="$tree" -P "$script" 2>&1
}

# expect_rejection FILE HEADER MESSAGE
expect_rejection() {
    local output
    if output=$(check_include "$1" "$2") || [[ $(tr -s ' \n' ' ' <<<"$output") != *"$3"* ]]; then
        echo "Including $2 from $1 should fail with \"$3\", but the output is: $output" >&2
        exit 1
    fi
}

check_include tasks/A.cc scheduler/queues/B.hh
check_include tasks/wait/A.cc PTL/detail/tasks/B.hh
expect_rejection scheduler/A.cc tasks/B.hh '(tasks, layer 4)'
expect_rejection graph/A.cc algorithms/B.hh '(algorithms, layer 7)'
expect_rejection gpu/memory/A.cc gpu/launch/B.hh '(gpu/launch, layer 8.3)'
expect_rejection PTL/Graph.hh os/B.hh 'private header'
expect_rejection unknown/A.cc os/B.hh 'belongs to no layer'
